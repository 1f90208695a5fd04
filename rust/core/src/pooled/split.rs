//! Cuts a pool in two wherever the halves would not have been merged.

use super::evidence::Comparison;
use super::kinship::kinship;
use super::markers::Families;
use super::pool::{Contigs, Pool};
use crate::simd;

const MIN_POOL_BASES: f32 = 200_000.0;
const MIN_HALF_BASES: f32 = 25_000.0;
/// How many of the longest members try a cut out; as many others and twice as many with markers join them.
const VOTERS: usize = 80;
/// Cuts that are tried from clashing markers, and again from outliers.
const TRIES: usize = 3;
const STEPS: usize = 4;
/// Bounds on the halves' kinship: to give a trial up, to try it on all members, and to cut.
const HOPELESS: f32 = 10.0;
const PROMISING: f32 = 3.0;
const DISTINCT: f32 = -1.0;

pub fn split(contigs: &Contigs, pool: Pool) -> Vec<Pool> {
    let Some([a, b]) = best_cut(contigs, &pool) else { return vec![pool] };
    let (mut first, second) = rayon::join(|| split(contigs, a), || split(contigs, b));
    first.extend(second);
    first
}

fn best_cut(contigs: &Contigs, pool: &Pool) -> Option<[Pool; 2]> {
    if pool.members.len() < 2 || pool.bases < MIN_POOL_BASES {
        return None;
    }
    let voters = &voters(contigs, &pool.members);
    let alone = |contig: u32| Pool::of(contigs, vec![contig]);
    let clashing = clashing_pairs(contigs, voters).map(|pair| pair.map(alone));
    let outlying = outliers(contigs, pool, voters).into_iter().map(|contig| [pool.clone(), alone(contig)]);
    let (_, halves) = (clashing.chain(outlying))
        .filter_map(|start| settle(contigs, voters, start))
        .filter(|(odds, [a, b])| *odds < PROMISING && a.bases.min(b.bases) >= MIN_HALF_BASES)
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    divide(contigs, &pool.members, &halves).filter(|[a, b]| kinship(contigs, a, b) < DISTINCT)
}

fn voters(contigs: &Contigs, members: &[u32]) -> Vec<u32> {
    let (stride, mut bearers) = (members.len() / VOTERS + 1, 0..2 * VOTERS);
    let votes = |&(rank, &contig): &(usize, &u32)| {
        let has_markers = !contigs.families[contig as usize].is_empty();
        rank < VOTERS || rank % stride == 0 || has_markers && bearers.next().is_some()
    };
    members.iter().enumerate().filter(votes).map(|(_, &contig)| contig).collect()
}

/// The longest pairs of contigs that share the most families.
fn clashing_pairs(contigs: &Contigs, members: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    let families = |contig: u32| contigs.families[contig as usize];
    let bearers: Vec<u32> = members.iter().copied().filter(|&contig| !families(contig).is_empty()).collect();
    let pairs = bearers.iter().enumerate().flat_map(|(i, &b)| bearers[..i].iter().map(move |&a| [a, b]));
    let mut clashes: Vec<(f32, [u32; 2])> = pairs
        .map(|[a, b]| (families(a).shared(families(b)), [a, b]))
        .filter(|(shared, _)| *shared > 0.0)
        .map(|(shared, pair)| (shared.sqrt() * contigs.weight(pair[1] as usize), pair))
        .collect();
    clashes.sort_by(|a, b| b.0.total_cmp(&a.0));
    clashes.into_iter().take(TRIES).map(|(_, pair)| pair)
}

/// The worst fitting contig among the 6 longest, among the 24 longest, and so on.
fn outliers(contigs: &Contigs, pool: &Pool, members: &[u32]) -> Vec<u32> {
    let odds: Vec<f32> = members.iter().map(|&contig| fits(contigs, contig, [pool])[0]).collect();
    let worst = |count: usize| (0..count.min(members.len())).min_by(|&a, &b| odds[a].total_cmp(&odds[b]));
    let mut found: Vec<u32> =
        (0..TRIES).filter_map(|i| worst(6 << (2 * i))).map(|rank| members[rank]).collect();
    found.dedup();
    found
}

fn fits<const N: usize>(contigs: &Contigs, contig: u32, pools: [&Pool; N]) -> [f32; N] {
    let contig = contig as usize;
    let strays = contigs.strays(contig);
    simd::dispatch(
        #[inline(always)]
        || {
            let (point, noise, mut odds) = (contigs.point(contig), contigs.noise(contig), [0.0; N]);
            for (odds, pool) in odds.iter_mut().zip(pools) {
                let comparison = Comparison::new(point, &noise, pool.point(), f32::INFINITY, 1.0);
                *odds = comparison.shape_odds() + comparison.depth_odds(point, pool.point(), strays).0;
            }
            odds
        },
    )
}

/// Divides the members until the halves stop changing, and returns them with their kinship.
fn settle(contigs: &Contigs, members: &[u32], mut halves: [Pool; 2]) -> Option<(f32, [Pool; 2])> {
    let mut odds = 0.0;
    for step in 0..STEPS {
        let before = halves[0].bases;
        halves = divide(contigs, members, &halves)?;
        odds = kinship(contigs, &halves[0], &halves[1]);
        if halves[0].bases == before || step > 0 && odds > HOPELESS {
            break;
        }
    }
    Some((odds, halves))
}

/// Gives each member to the likelier half; the surest go first and claim their markers.
fn divide(contigs: &Contigs, members: &[u32], halves: &[Pool; 2]) -> Option<[Pool; 2]> {
    let leaning = |&contig: &u32| {
        let [first, second] = fits(contigs, contig, halves.each_ref());
        (second - first, contig)
    };
    let mut leanings: Vec<(f32, u32)> = members.iter().map(leaning).collect();
    leanings.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let (mut sides, mut claimed) = ([Vec::new(), Vec::new()], [Families::default(); 2]);
    for (leaning, contig) in leanings {
        let families = contigs.families[contig as usize];
        let side = usize::from(leaning > families.shared(claimed[1]) - families.shared(claimed[0]));
        claimed[side] = claimed[side].with(families);
        sides[side].push(contig);
    }
    sides.iter().all(|side| !side.is_empty()).then(|| sides.map(|side| Pool::of(contigs, side)))
}
