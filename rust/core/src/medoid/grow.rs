//! k-medoids without a k: grows one cluster at a time around the best seed that is left.

use std::ops::ControlFlow::{Break, Continue};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Settings;
use super::distance::{Reach, Space};
use super::search::Pool;
use crate::random::scramble;
use crate::{Control, Result};

/// The most seeds whose neighbours are sought together.
const MAX_BATCH: usize = 64;
/// The medoid of up to this many members is exact.
const EXACT_MEMBERS: usize = 32;

pub struct Cluster {
    pub medoid: u32,
    pub members: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Standing {
    Free,
    /// Of the growing cluster, under an earlier medoid.
    FormerMember,
    Member,
    Taken,
}

struct Grower<'a> {
    space: &'a Space<'a>,
    pool: Pool<'a>,
    standings: Vec<Standing>,
    settings: &'a Settings,
    control: &'a Control,
}

/// Puts each of `seeds`, which are the contigs of `pool` from best to worst, in one cluster.
pub fn partition<'a>(
    space: &'a Space<'a>,
    pool: Pool<'a>,
    seeds: &[u32],
    settings: &'a Settings,
    control: &'a Control,
) -> Result<Vec<Cluster>> {
    control.begin("growing clusters", seeds.len() as u64);
    let standings = vec![Standing::Free; space.lengths.len()];
    let mut grower = Grower { space, pool, standings, settings, control };
    let (mut clusters, mut waiting) = (Vec::new(), seeds.iter().copied());
    let (mut pooled, mut left, mut batch_size) = (seeds.len(), seeds.len(), 1);
    while left > 0 {
        // Most seeds stay alone, so searching for several at once gives the threads enough to share.
        let batch: Vec<u32> =
            waiting.by_ref().filter(|&seed| grower.is_free(seed)).take(batch_size).collect();
        let mut neighbours = grower.neighbours(&batch)?;
        let before = clusters.len();
        for seed in batch {
            // The medoid may move so far that the seed is left behind.
            while grower.is_free(seed) {
                let cluster = grower.grow(seed, neighbours.entry(seed).or_default())?;
                left -= cluster.members.len();
                control.advance(cluster.members.len() as u64)?;
                clusters.push(cluster);
            }
        }
        batch_size = (2 * (clusters.len() - before)).min(MAX_BATCH);
        if 4 * left < 3 * pooled {
            (grower.pool, pooled) = (grower.pool.retain(|contig| grower.is_free(contig)), left);
        }
    }
    Ok(clusters)
}

impl Grower<'_> {
    fn is_free(&self, contig: u32) -> bool {
        self.standings[contig as usize] != Standing::Taken
    }

    /// For each contig that has any, the free contigs within p1.
    fn neighbours(&self, contigs: &[u32]) -> Result<HashMap<u32, Vec<u32>>> {
        let reach = Reach::new(1.0 - self.settings.p1);
        let note = |near: &mut Option<Vec<u32>>, other, query| {
            if self.space.within(query, other, reach).is_some() {
                near.get_or_insert_default().push(query);
            }
            Continue(())
        };
        let mut lists: HashMap<u32, Vec<u32>> = HashMap::default();
        for (other, near) in
            self.pool.scan(contigs, reach, |other| self.is_free(other), note, self.control)?
        {
            near.into_iter().for_each(|contig| lists.entry(contig).or_default().push(other));
        }
        Ok(lists)
    }

    /// Gathers members and moves the medoid until it stays or comes back. The members are taken.
    fn grow(&mut self, seed: u32, neighbours: &[u32]) -> Result<Cluster> {
        let mut inner: Vec<u32> = neighbours.iter().copied().filter(|&other| self.is_free(other)).collect();
        let (mut medoid, mut tried, mut met) = (seed, Vec::new(), Vec::new());
        let mut searched = HashSet::default();
        loop {
            let members = self.gather(medoid, inner, &mut searched)?;
            met.extend(&members);
            tried.push(medoid);
            let next = centre(self.space, &members, self.control)?;
            if tried.contains(&next) {
                self.mark(&met, Standing::Free);
                self.mark(&members, Standing::Taken);
                return Ok(Cluster { medoid, members });
            }
            self.mark(&members, Standing::FormerMember);
            medoid = next;
            inner = self.neighbours(&[medoid])?.remove(&medoid).unwrap_or_default();
        }
    }

    fn mark(&mut self, contigs: &[u32], standing: Standing) {
        contigs.iter().for_each(|&contig| self.standings[contig as usize] = standing);
    }

    /// The medoid, its `inner` neighbours, and the free contigs within p2 of those.
    fn gather(&mut self, medoid: u32, mut inner: Vec<u32>, searched: &mut HashSet<u32>) -> Result<Vec<u32>> {
        let mut members = [&[medoid], &inner[..]].concat();
        self.mark(&members, Standing::Member);
        // Long contigs have the most neighbours, so they end most searches soonest.
        inner.sort_by_key(|&contig| -self.space.lengths[contig as usize]);
        // What was searched from an earlier medoid can reach only that medoid's members.
        let (fresh, known): (Vec<u32>, Vec<u32>) = inner.iter().partition(|&&contig| searched.insert(contig));
        let (space, reach) = (self.space, Reach::new(1.0 - self.settings.p2));
        let any = |distance: &mut Option<f32>, other, query| {
            *distance = space.within(query, other, reach);
            if distance.is_some() { Break(()) } else { Continue(()) }
        };
        for (queries, least) in [(known, Standing::FormerMember), (fresh, Standing::Free)] {
            if !queries.is_empty() {
                let wanted = |other: u32| (least..Standing::Member).contains(&self.standings[other as usize]);
                let found = self.pool.scan(&queries, reach, wanted, any, self.control)?;
                let outer: Vec<u32> = found.into_iter().map(|(contig, _)| contig).collect();
                self.mark(&outer, Standing::Member);
                members.extend(outer);
            }
        }
        // A fixed shuffle: the first few members are a fair sample, and much the same one after a move.
        members.sort_unstable_by_key(|&contig| scramble(contig.into()));
        Ok(members)
    }
}

/// The member with the least summed distance to the others; of equals, the first in the assembly.
/// In a large cluster that is a tournament: the best eighth goes on to meet eight times as many members.
fn centre(space: &Space, members: &[u32], control: &Control) -> Result<u32> {
    let mut candidates: Vec<(f32, u32)> = members.iter().map(|&member| (0.0, member)).collect();
    let (mut met, mut judges) = (0, (EXACT_MEMBERS.pow(2) / members.len()).max(4));
    while candidates.len() > 1 && met < members.len() {
        let round = &members[met..judges.min(members.len())];
        candidates.par_iter_mut().with_min_len(256usize.div_ceil(round.len())).try_for_each(
            |(sum, candidate)| {
                let others = round.iter().filter(|&judge| judge != candidate);
                *sum += others.map(|&judge| space.composite(*candidate, judge)).sum::<f32>();
                control.check()
            },
        )?;
        (met, judges) = (met + round.len(), judges * 8);
        // A judge has met one member fewer than the rest.
        let last_judge = scramble(members[met - 1].into());
        let mean = |&(sum, contig): &(f32, u32)| {
            sum / (met - usize::from(scramble(contig.into()) <= last_judge)) as f32
        };
        candidates.sort_unstable_by(|a, b| mean(a).total_cmp(&mean(b)).then(a.1.cmp(&b.1)));
        candidates.truncate(candidates.len().div_ceil(8));
    }
    Ok(candidates[0].1)
}
