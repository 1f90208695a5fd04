//! Cuts a pool in two wherever the halves would not have been merged.

use super::assign::Comparison;
use super::markers::Families;
use super::merge::kinship;
use super::noise::length_class;
use super::pool::{Contigs, Pool};
use crate::simd;

knobs! {
    S_MARGIN = 1.0;
    S_SMALLEST = 100000.0;
    S_VOTERS = 80.0;
    S_STEPS = 4.0;
    S_TRIES = 3.0;
    S_HOPELESS = 10.0;
    S_MARKER = 1.0;
}

pub fn split(contigs: &Contigs, mut pool: Pool) -> Vec<Pool> {
    if pool.members.len() < 2 || pool.bases < 2.0 * *S_SMALLEST {
        return vec![pool];
    }
    pool.members.sort_unstable();
    let voters = &voters(contigs, &pool.members);
    let one = |contig: u32| Pool::of(contigs, vec![contig]);
    let clashing = clashing_pairs(contigs, voters).into_iter().map(|pair| pair.map(one));
    let outlying = outliers(contigs, &pool, voters).into_iter().map(|contig| [pool.clone(), one(contig)]);
    let worst = (clashing.chain(outlying))
        .filter_map(|start| settle(contigs, voters, start))
        .filter(|[a, b]| a.bases.min(b.bases) >= *S_SMALLEST / 4.0)
        .map(|halves| (kinship(contigs, &halves[0], &halves[1]), halves))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    let halves =
        worst.and_then(|(odds, halves)| (odds < 3.0).then(|| divide(contigs, &pool.members, &halves))?);
    match halves {
        Some([a, b]) if kinship(contigs, &a, &b) < -*S_MARGIN => {
            let (mut first, second) = rayon::join(|| split(contigs, a), || split(contigs, b));
            first.extend(second);
            first
        }
        _ => vec![pool],
    }
}

/// The longest members, those with markers, and some of the rest.
fn voters(contigs: &Contigs, members: &[u32]) -> Vec<u32> {
    let (longest, mut bearers) = (*S_VOTERS as usize, 0..2 * *S_VOTERS as usize);
    let stride = members.len() / longest + 1;
    let mut votes = |&(rank, &contig): &(usize, &u32)| {
        rank < longest
            || rank % stride == 0
            || !contigs.families[contig as usize].is_empty() && bearers.next().is_some()
    };
    members.iter().enumerate().filter(&mut votes).map(|(_, &contig)| contig).collect()
}

/// The pairs of contigs that share the most families.
fn clashing_pairs(contigs: &Contigs, members: &[u32]) -> Vec<[u32; 2]> {
    let families = |contig: u32| contigs.families[contig as usize];
    let bearers: Vec<u32> = members.iter().copied().filter(|&contig| !families(contig).is_empty()).collect();
    let pairs = bearers.iter().enumerate().flat_map(|(i, &a)| bearers[..i].iter().map(move |&b| [b, a]));
    let mut pairs: Vec<(f32, [u32; 2])> = pairs
        .map(|[a, b]| (families(a).shared(families(b)).sqrt() * contigs.weight(b as usize), [a, b]))
        .filter(|(strength, _)| *strength > 0.0)
        .collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.into_iter().take(*S_TRIES as usize).map(|(_, pair)| pair).collect()
}

/// The worst fitting contig among the longest few, among several times as many, and so on.
fn outliers(contigs: &Contigs, pool: &Pool, members: &[u32]) -> Vec<u32> {
    let odds: Vec<f32> = members.iter().map(|&contig| fit(contigs, contig as usize, pool)).collect();
    let worst = |count: usize| (0..count.min(members.len())).min_by(|&a, &b| odds[a].total_cmp(&odds[b]));
    let mut found: Vec<u32> = (0..*S_TRIES as usize)
        .filter_map(|try_| worst(6 << (2 * try_)))
        .map(|index| members[index])
        .collect();
    found.dedup();
    found
}

fn fit(contigs: &Contigs, contig: usize, pool: &Pool) -> f32 {
    let strays = contigs.noise.strays[length_class(contigs.lengths[contig])];
    simd::dispatch(
        #[inline(always)]
        || {
            let point = contigs.point(contig);
            let comparison = Comparison::new(point, &contigs.noise(contig), pool.point(), f32::INFINITY);
            comparison.shape_odds() + comparison.depth_odds(point, pool.point(), strays).0
        },
    )
}

/// Divides the members again and again, unless the halves stop changing or plainly belong together.
fn settle(contigs: &Contigs, members: &[u32], mut halves: [Pool; 2]) -> Option<[Pool; 2]> {
    for step in 0..*S_STEPS as usize {
        let before = halves[0].bases;
        halves = divide(contigs, members, &halves)?;
        if halves[0].bases == before || step > 0 && kinship(contigs, &halves[0], &halves[1]) > *S_HOPELESS {
            break;
        }
    }
    Some(halves)
}

/// Gives each member to the likelier half; the surest go first and claim their markers.
fn divide(contigs: &Contigs, members: &[u32], halves: &[Pool; 2]) -> Option<[Pool; 2]> {
    let leaning =
        |contig: u32| fit(contigs, contig as usize, &halves[1]) - fit(contigs, contig as usize, &halves[0]);
    let mut leanings: Vec<(f32, u32)> = members.iter().map(|&contig| (leaning(contig), contig)).collect();
    leanings.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let (mut sides, mut claimed) = ([Vec::new(), Vec::new()], [Families::default(); 2]);
    for (leaning, contig) in leanings {
        let families = contigs.families[contig as usize];
        let side =
            usize::from(leaning > *S_MARKER * (families.shared(claimed[1]) - families.shared(claimed[0])));
        claimed[side] = claimed[side].with(families);
        sides[side].push(contig);
    }
    sides.iter().all(|side| !side.is_empty()).then(|| sides.map(|side| Pool::of(contigs, side)))
}
