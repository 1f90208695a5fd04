//! Joins clusters bottom-up, the surest pair first.

use std::collections::{BTreeMap, BinaryHeap};

use rayon::prelude::*;

use super::candidates::Embedding;
use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::{Contact, Evidence};
use crate::{Control, Result};

const NEIGHBOURS: usize = 12;

/// A pair that may merge, as long as neither cluster has changed since.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    /// The bits of a positive float sort as the float does.
    odds: u32,
    pair: [u32; 2],
    sizes: [u32; 2],
}

/// The clusters' sizes, as far as their entropy needs them.
pub struct Sizes {
    bases: f64,
    weighted_logs: f64,
}

impl Sizes {
    pub fn of(clusters: &[Cluster]) -> Self {
        let sizes = clusters.iter().map(|cluster| cluster.bases);
        Self { bases: sizes.clone().map(f64::from).sum(), weighted_logs: sizes.map(weighted_log).sum() }
    }

    /// The number of equal clusters that have the same entropy.
    pub fn effective_count(&self) -> f32 {
        (self.bases * libm::exp(-self.weighted_logs / self.bases.max(1.0))) as f32
    }

    fn join(&mut self, a: f32, b: f32) {
        self.weighted_logs += weighted_log(a + b) - weighted_log(a) - weighted_log(b);
    }
}

fn weighted_log(bases: f32) -> f64 {
    f64::from(bases) * libm::log(f64::from(bases.max(1.0)))
}

struct Graph<'a> {
    sizes: Sizes,
    evidence: &'a Evidence<'a>,
    /// An absorbed cluster is left empty.
    clusters: Vec<Cluster>,
    /// For each cluster the one that absorbed it, or itself.
    parents: Vec<u32>,
    partners: Vec<Vec<u32>>,
    reviewed_at: Vec<f32>,
    contacts: Vec<BTreeMap<u32, Contact>>,
}

/// Joining is serial, so many clusters are first joined within their neighbourhoods, side by side.
pub fn merge(
    evidence: &Evidence,
    embedding: &Embedding,
    mut clusters: Vec<Cluster>,
    control: &Control,
) -> Result<Vec<Cluster>> {
    let most = evidence.params.neighbourhood_clusters;
    if clusters.len() > 2 * most {
        let least = evidence.merge_threshold(Sizes::of(&clusters).effective_count());
        let groups = neighbourhoods(&embedding.neighbours(evidence, &clusters, control)?, most);
        let (mut labels, mut next) = (vec![NONE; evidence.count()], 0);
        let take = |group: Vec<u32>| {
            let take = |&cluster: &u32| std::mem::take(&mut clusters[cluster as usize]);
            let (first, group) = (next, Vec::from_iter(group.iter().map(take)));
            for cluster in &group {
                cluster.contigs().for_each(|contig| labels[contig] = next);
                next += 1;
            }
            (first, group)
        };
        let groups: Vec<_> = groups.into_iter().map(take).collect();
        let joined = groups.into_par_iter().with_max_len(1).map(|(first, group)| {
            let contacts = cluster::contacts_among(evidence, &group, &labels, first);
            join_surest(evidence, embedding, (group, contacts), |_| least, control)
        });
        clusters = joined.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    }
    let contacts = cluster::contacts(evidence, &clusters);
    let least = |sizes: &Sizes| evidence.merge_threshold(sizes.effective_count());
    join_surest(evidence, embedding, (clusters, contacts), least, control)
}

/// Groups of up to `most` clusters. Each joins its nearest neighbour's group, then that of the next, and so on.
fn neighbourhoods(neighbours: &[[u32; NEIGHBOURS]], most: usize) -> Vec<Vec<u32>> {
    let mut homes: Vec<u32> = (0..neighbours.len() as u32).collect();
    let mut groups: Vec<Vec<u32>> = homes.iter().map(|&cluster| vec![cluster]).collect();
    for rank in 0..NEIGHBOURS {
        for (cluster, found) in neighbours.iter().enumerate().filter(|(_, found)| found[rank] != NONE) {
            let mut pair = [cluster, found[rank] as usize].map(|cluster| homes[cluster] as usize);
            pair.sort_by_key(|&home| groups[home].len());
            if pair[0] != pair[1] && groups[pair[0]].len() + groups[pair[1]].len() <= most {
                let moved = std::mem::take(&mut groups[pair[0]]);
                moved.iter().for_each(|&cluster| homes[cluster as usize] = pair[1] as u32);
                groups[pair[1]].extend(moved);
            }
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Joins the surest pair again and again, while its odds reach `least`.
fn join_surest(
    evidence: &Evidence,
    embedding: &Embedding,
    (clusters, contacts): (Vec<Cluster>, Vec<BTreeMap<u32, Contact>>),
    least: impl Fn(&Sizes) -> f32,
    control: &Control,
) -> Result<Vec<Cluster>> {
    let pairs = pairs(embedding.neighbours(evidence, &clusters, control)?, &contacts);
    let mut graph = Graph::new(evidence, clusters, &pairs, contacts);
    let offers = pairs.par_iter().take_any_while(|_| control.check().is_ok());
    let mut offers = BinaryHeap::from(offers.filter_map(|&pair| graph.offer(pair)).collect::<Vec<_>>());
    while let Some(Offer { odds, pair, sizes }) = offers.pop() {
        control.check()?;
        if f32::from_bits(odds) < least(&graph.sizes) {
            break;
        }
        let now = graph.sizes(pair);
        if now == sizes {
            graph.join(pair, &mut offers);
        } else if !now.contains(&0) {
            offers.extend(graph.offer(pair));
        }
    }
    control.check()?;
    graph.clusters.retain(|cluster| !cluster.members.is_empty());
    Ok(graph.clusters)
}

/// Each pair of neighbours, and of linked clusters, once.
fn pairs(neighbours: Vec<[u32; NEIGHBOURS]>, contacts: &[BTreeMap<u32, Contact>]) -> Vec<[u32; 2]> {
    let of_one = |(a, found): (u32, [u32; NEIGHBOURS])| {
        let linked = contacts[a as usize].iter().filter(|(_, contact)| contact.clean_links > 0.0);
        found
            .into_iter()
            .chain(linked.map(|(b, _)| *b))
            .filter(move |&b| b != a && b != NONE)
            .map(move |b| [a.min(b), a.max(b)])
    };
    let mut pairs: Vec<[u32; 2]> = (0..).zip(neighbours).flat_map(of_one).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

impl<'a> Graph<'a> {
    fn new(
        evidence: &'a Evidence<'a>,
        clusters: Vec<Cluster>,
        pairs: &[[u32; 2]],
        contacts: Vec<BTreeMap<u32, Contact>>,
    ) -> Self {
        let mut partners = vec![Vec::new(); clusters.len()];
        for &[a, b] in pairs {
            partners[a as usize].push(b);
            partners[b as usize].push(a);
        }
        let reviewed_at = clusters.iter().map(|cluster| cluster.weight).collect();
        Self {
            sizes: Sizes::of(&clusters),
            evidence,
            parents: (0..clusters.len() as u32).collect(),
            clusters,
            partners,
            reviewed_at,
            contacts,
        }
    }

    fn sizes(&self, pair: [u32; 2]) -> [u32; 2] {
        pair.map(|cluster| self.clusters[cluster as usize].members.len() as u32)
    }

    fn offer(&self, pair: [u32; 2]) -> Option<Offer> {
        let contact = self.contacts[pair[0] as usize].get(&pair[1]).copied().unwrap_or_default();
        let odds = self.evidence.pair_odds(
            &self.clusters[pair[0] as usize],
            &self.clusters[pair[1] as usize],
            &contact,
        );
        (odds > 0.0).then(|| Offer { odds: odds.to_bits(), pair, sizes: self.sizes(pair) })
    }

    fn join(&mut self, pair: [u32; 2], offers: &mut BinaryHeap<Offer>) {
        let [a, b] = pair.map(|cluster| cluster as usize);
        let (kept, gone) = if self.clusters[a].weight >= self.clusters[b].weight { (a, b) } else { (b, a) };
        self.sizes.join(self.clusters[a].bases, self.clusters[b].bases);
        self.parents[gone] = kept as u32;
        let absorbed = std::mem::take(&mut self.clusters[gone]);
        self.clusters[kept].absorb(absorbed);
        for (other, contact) in std::mem::take(&mut self.contacts[gone]) {
            self.contacts[other as usize].remove(&(gone as u32));
            if other as usize != kept {
                *self.contacts[other as usize].entry(kept as u32).or_default() += contact;
                *self.contacts[kept].entry(other).or_default() += contact;
            }
        }
        let mut unweighed = std::mem::take(&mut self.partners[gone]);
        if self.clusters[kept].weight > self.evidence.params.growth_before_review * self.reviewed_at[kept] {
            self.reviewed_at[kept] = self.clusters[kept].weight;
            unweighed.append(&mut self.partners[kept]);
        }
        unweighed.iter_mut().for_each(|cluster| *cluster = self.root(*cluster));
        unweighed.retain(|&cluster| cluster as usize != kept);
        unweighed.sort_unstable();
        unweighed.dedup();
        offers.extend(unweighed.iter().filter_map(|&cluster| self.offer([kept as u32, cluster])));
        self.partners[kept].append(&mut unweighed);
    }

    fn root(&mut self, mut cluster: u32) -> u32 {
        while self.parents[cluster as usize] != cluster {
            self.parents[cluster as usize] = self.parents[self.parents[cluster as usize] as usize];
            cluster = self.parents[cluster as usize];
        }
        cluster
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbourhoods_are_bounded_and_keep_the_nearest_together() {
        // Each cluster's nearest is its twin, and the next ones lead along a ring.
        let ring = |cluster: u32| {
            std::array::from_fn(|rank| if rank == 0 { cluster ^ 1 } else { (cluster + rank as u32) % 100 })
        };
        let groups = neighbourhoods(&Vec::from_iter((0..100).map(ring)), 9);
        let mut all = groups.concat();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..100));
        for group in groups {
            assert!((3..=9).contains(&group.len()), "{group:?}");
            assert!(group.iter().all(|cluster| group.contains(&(cluster ^ 1))));
        }
    }
}
