//! Joins pools bottom-up, the surest pair first.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::embedding::Embedding;
use super::evidence::{depth_fit, shape_misfit, shape_odds};
use super::markers::Families;
use super::neighbours::{NOBODY, nearest};
use super::pool::{Contigs, Pool};
use crate::simd::{self, lanes::ln};
use crate::{Control, Result};

knobs! {
    M_SHAPE = 10.0;
    M_NEUTRAL = 1.6;
    M_PROFILE = 0.7;
    M_STRAYS = 0.01;
    M_BIAS = 3.0;
    M_LENGTH = 1.0;
    M_SAT = 1.0;
    M_SATCAP = 6.0;
    M_CAP = 50000.0;
}
const NEIGHBOURS: usize = 12;

/// The log odds that two pools are of one genome.
pub fn kinship(contigs: &Contigs, a: &Pool, b: &Pool) -> f32 {
    let relevance = Families::relevance(a.genes + b.genes, a.bases + b.bases);
    likeness(contigs, a, b)
        + relevance * a.families.odds(b.families)
        + *M_SAT * satellite(a, b).max(satellite(b, a))
}

/// The same by composition and depth alone.
pub fn likeness(contigs: &Contigs, a: &Pool, b: &Pool) -> f32 {
    simd::dispatch(
        #[inline(always)]
        || {
            let (a, b) = if a.bases <= b.bases { (a, b) } else { (b, a) };
            let noise =
                contigs.noise.at(a.bases.min(*M_CAP)).plus(&contigs.noise.at(b.bases.min(*M_CAP)), 1.0);
            let depth = depth_fit(a.point(), b.point(), &noise);
            *M_SHAPE * shape_odds(shape_misfit(a.point(), b.point(), &noise), *M_NEUTRAL)
                + depth.odds(&noise, *M_STRAYS).0
                - (1.0 - *M_PROFILE) * depth.profile_odds
                + *M_LENGTH * ln(0.3 / noise.shape)
                + *M_BIAS
        },
    )
}

/// How much `part` looks like the islands and plasmids of `host`, and not like a genome of its own.
#[inline(always)]
fn satellite(part: &Pool, host: &Pool) -> f32 {
    let lacking = (part.bases / 50_000.0 - 2.0 * part.families.count()).clamp(0.0, *M_SATCAP);
    lacking * (host.families.count() / 40.0).min(1.0)
}

/// A pair that may merge, as long as neither pool has changed since.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    /// The bits of a positive float sort as the float does.
    odds: u32,
    pair: [u32; 2],
    sizes: [usize; 2],
}

fn offer(contigs: &Contigs, pools: &[Pool], pair: [u32; 2]) -> Option<Offer> {
    let [a, b] = pair.map(|pool| &pools[pool as usize]);
    let odds = kinship(contigs, a, b);
    (odds > 0.0).then(|| Offer { odds: odds.to_bits(), pair, sizes: [a.members.len(), b.members.len()] })
}

pub fn merge(
    contigs: &Contigs,
    embedding: &Embedding,
    mut pools: Vec<Pool>,
    control: &Control,
) -> Result<Vec<Pool>> {
    let vectors = embedding.embed(pools.len(), |pool| pools[pool].point());
    let mut pairs: Vec<[u32; 2]> = (0u32..)
        .zip(nearest::<NEIGHBOURS>(&vectors, &vectors, control)?)
        .flat_map(|(a, found)| {
            found.into_iter().filter(move |&b| b != a && b != NOBODY).map(move |b| [a.min(b), a.max(b)])
        })
        .collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    let mut partners = vec![Vec::new(); pools.len()];
    for &[a, b] in &pairs {
        partners[a as usize].push(b);
        partners[b as usize].push(a);
    }
    let offers: Vec<Offer> = pairs.par_iter().filter_map(|&pair| offer(contigs, &pools, pair)).collect();
    let mut offers = BinaryHeap::from(offers);
    let mut heir: Vec<u32> = (0..pools.len() as u32).collect();
    let mut reviewed: Vec<f32> = pools.iter().map(|pool| pool.weight).collect();
    while let Some(best) = offers.pop() {
        control.check()?;
        let [a, b] = best.pair.map(|pool| resolve(&mut heir, pool));
        if a == b {
            continue;
        }
        if [a, b] != best.pair || [a, b].map(|pool| pools[pool as usize].members.len()) != best.sizes {
            let reviewed_since = [a, b] != best.pair;
            if !reviewed_since {
                offers.extend(offer(contigs, &pools, [a, b]));
            }
            continue;
        }
        let (kept, gone) = if pools[a as usize].weight >= pools[b as usize].weight { (a, b) } else { (b, a) };
        heir[gone as usize] = kept;
        let absorbed = std::mem::take(&mut pools[gone as usize]);
        pools[kept as usize].absorb(absorbed);
        // A pool's old partners are weighed again only once it has grown enough to have moved.
        let mut fresh = std::mem::take(&mut partners[gone as usize]);
        if pools[kept as usize].weight > 1.3 * reviewed[kept as usize] {
            reviewed[kept as usize] = pools[kept as usize].weight;
            fresh.append(&mut partners[kept as usize]);
        }
        fresh.iter_mut().for_each(|pool| *pool = resolve(&mut heir, *pool));
        fresh.sort_unstable();
        fresh.dedup();
        fresh.retain(|&pool| pool != kept);
        offers.extend(fresh.iter().filter_map(|&pool| offer(contigs, &pools, [kept, pool])));
        partners[kept as usize].append(&mut fresh);
    }
    pools.retain(|pool| !pool.members.is_empty());
    Ok(pools)
}

fn resolve(heir: &mut [u32], mut pool: u32) -> u32 {
    while heir[pool as usize] != pool {
        heir[pool as usize] = heir[heir[pool as usize] as usize];
        pool = heir[pool as usize];
    }
    pool
}
