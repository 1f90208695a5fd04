//! Joins clusters bottom-up, the surest pair first.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::candidates::Embedding;
use crate::pooled::cluster::{Cluster, NONE};
use crate::pooled::evidence::Evidence;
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

struct Graph<'a> {
    evidence: &'a Evidence<'a>,
    /// An absorbed cluster is left empty.
    clusters: Vec<Cluster>,
    /// For each cluster the one that absorbed it, or itself.
    parents: Vec<u32>,
    partners: Vec<Vec<u32>>,
    reviewed_at: Vec<f32>,
}

pub fn merge(
    evidence: &Evidence,
    embedding: &Embedding,
    clusters: Vec<Cluster>,
    control: &Control,
) -> Result<Vec<Cluster>> {
    let pairs = pairs(embedding.neighbours(evidence, &clusters, control)?);
    let mut graph = Graph::new(evidence, clusters, &pairs);
    let offers = pairs.par_iter().take_any_while(|_| control.check().is_ok());
    let mut offers = BinaryHeap::from(offers.filter_map(|&pair| graph.offer(pair)).collect::<Vec<_>>());
    while let Some(Offer { pair, sizes, .. }) = offers.pop() {
        control.check()?;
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

/// Each pair of neighbours once.
fn pairs(neighbours: Vec<[u32; NEIGHBOURS]>) -> Vec<[u32; 2]> {
    let of_one = |(a, found): (u32, [u32; NEIGHBOURS])| {
        found.into_iter().filter(move |&b| b != a && b != NONE).map(move |b| [a.min(b), a.max(b)])
    };
    let mut pairs: Vec<[u32; 2]> = (0..).zip(neighbours).flat_map(of_one).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

impl<'a> Graph<'a> {
    fn new(evidence: &'a Evidence<'a>, clusters: Vec<Cluster>, pairs: &[[u32; 2]]) -> Self {
        let mut partners = vec![Vec::new(); clusters.len()];
        for &[a, b] in pairs {
            partners[a as usize].push(b);
            partners[b as usize].push(a);
        }
        let reviewed_at = clusters.iter().map(|cluster| cluster.weight).collect();
        Self { evidence, parents: (0..clusters.len() as u32).collect(), clusters, partners, reviewed_at }
    }

    fn sizes(&self, pair: [u32; 2]) -> [u32; 2] {
        pair.map(|cluster| self.clusters[cluster as usize].members.len() as u32)
    }

    fn offer(&self, pair: [u32; 2]) -> Option<Offer> {
        let odds =
            self.evidence.pair_odds(&self.clusters[pair[0] as usize], &self.clusters[pair[1] as usize]);
        (odds > 0.0).then(|| Offer { odds: odds.to_bits(), pair, sizes: self.sizes(pair) })
    }

    fn join(&mut self, pair: [u32; 2], offers: &mut BinaryHeap<Offer>) {
        let [a, b] = pair.map(|cluster| cluster as usize);
        let (kept, gone) = if self.clusters[a].weight >= self.clusters[b].weight { (a, b) } else { (b, a) };
        self.parents[gone] = kept as u32;
        let absorbed = std::mem::take(&mut self.clusters[gone]);
        self.clusters[kept].absorb(absorbed);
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
