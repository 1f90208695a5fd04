//! Joins pools bottom-up, the surest pair first.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::embedding::Embedding;
use super::kinship::kinship;
use super::neighbours::{NOBODY, nearest};
use super::parts::Part;
use super::pool::{Contigs, Pool};
use crate::{Control, Result};

const NEIGHBOURS: usize = 12;
/// A pool's old partners are weighed again only once it has grown by this factor.
const GROWTH_BEFORE_REVIEW: f32 = 1.3;

/// A pair that may merge, as long as neither pool has changed since.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    /// The bits of a positive float sort as the float does.
    odds: u32,
    pair: [u32; 2],
    sizes: [u32; 2],
}

struct Graph<'a> {
    contigs: &'a Contigs,
    /// An absorbed pool is left empty.
    pools: Vec<Pool>,
    /// For each pool the one that absorbed it, or itself.
    heirs: Vec<u32>,
    partners: Vec<Vec<u32>>,
    reviewed_at: Vec<f32>,
}

pub fn merge(
    contigs: &Contigs,
    embedding: &Embedding,
    pools: Vec<Pool>,
    control: &Control,
) -> Result<Vec<Pool>> {
    let vectors = embedding.embed(pools.len(), |pool| pools[pool].point());
    let pairs = pairs(nearest::<NEIGHBOURS>(&vectors, &vectors, contigs.uses(Part::Cells), control)?);
    let mut graph = Graph::new(contigs, pools, &pairs);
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
    graph.pools.retain(|pool| !pool.members.is_empty());
    Ok(graph.pools)
}

/// Each pair of neighbours once.
fn pairs(neighbours: Vec<[u32; NEIGHBOURS]>) -> Vec<[u32; 2]> {
    let of_one = |(a, found): (u32, [u32; NEIGHBOURS])| {
        found.into_iter().filter(move |&b| b != a && b != NOBODY).map(move |b| [a.min(b), a.max(b)])
    };
    let mut pairs: Vec<[u32; 2]> = (0..).zip(neighbours).flat_map(of_one).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

impl<'a> Graph<'a> {
    fn new(contigs: &'a Contigs, pools: Vec<Pool>, pairs: &[[u32; 2]]) -> Self {
        let mut partners = vec![Vec::new(); pools.len()];
        for &[a, b] in pairs {
            partners[a as usize].push(b);
            partners[b as usize].push(a);
        }
        let reviewed_at = pools.iter().map(|pool| pool.weight).collect();
        Self { contigs, heirs: (0..pools.len() as u32).collect(), pools, partners, reviewed_at }
    }

    fn sizes(&self, pair: [u32; 2]) -> [u32; 2] {
        pair.map(|pool| self.pools[pool as usize].members.len() as u32)
    }

    fn offer(&self, pair: [u32; 2]) -> Option<Offer> {
        let odds = kinship(self.contigs, &self.pools[pair[0] as usize], &self.pools[pair[1] as usize]);
        (odds > 0.0).then(|| Offer { odds: odds.to_bits(), pair, sizes: self.sizes(pair) })
    }

    fn join(&mut self, pair: [u32; 2], offers: &mut BinaryHeap<Offer>) {
        let [a, b] = pair.map(|pool| pool as usize);
        let (kept, gone) = if self.pools[a].weight >= self.pools[b].weight { (a, b) } else { (b, a) };
        self.heirs[gone] = kept as u32;
        let absorbed = std::mem::take(&mut self.pools[gone]);
        self.pools[kept].absorb(absorbed);
        let mut unweighed = std::mem::take(&mut self.partners[gone]);
        if self.pools[kept].weight > GROWTH_BEFORE_REVIEW * self.reviewed_at[kept] {
            self.reviewed_at[kept] = self.pools[kept].weight;
            unweighed.append(&mut self.partners[kept]);
        }
        unweighed.iter_mut().for_each(|pool| *pool = self.last_heir(*pool));
        unweighed.retain(|&pool| pool as usize != kept);
        unweighed.sort_unstable();
        unweighed.dedup();
        offers.extend(unweighed.iter().filter_map(|&pool| self.offer([kept as u32, pool])));
        self.partners[kept].append(&mut unweighed);
    }

    fn last_heir(&mut self, mut pool: u32) -> u32 {
        while self.heirs[pool as usize] != pool {
            self.heirs[pool as usize] = self.heirs[self.heirs[pool as usize] as usize];
            pool = self.heirs[pool as usize];
        }
        pool
    }
}
