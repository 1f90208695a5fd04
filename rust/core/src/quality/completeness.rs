//! Completeness, measured against the families that the bin's lineage has kept.
//!
//! A family is seen if the lineage kept it and the bin caught it. A partial genome lacks any
//! families, and a reduced one the same ones as its relatives, which tells the two apart.

use super::Frequencies;
use crate::markers::{Domain, model};
use crate::simd::lanes::ln;

/// The log odds by which a reduced lineage must beat an ordinary genome with parts missing.
const LINEAGE_ODDS: f32 = 6.0;
/// No genome of a reduced lineage is larger, in bases.
const LARGEST_REDUCED: f32 = 2_500_000.0;
/// The chance that even a whole genome shows a family that its lineage has kept.
const MOST_SEEN: f32 = 0.98;
const ROUNDS: usize = 30;

/// The chance that the bin's lineage has each family. It is 1 throughout for an ordinary genome.
pub fn lineage<'a>(
    presence: &[f32],
    domain: Domain,
    bases: u64,
    extra_genomes: f32,
    frequencies: &'a Frequencies,
) -> &'a [f32] {
    let ordinary = &frequencies.ordinary[..];
    if domain != Domain::Bacteria {
        return ordinary;
    }
    let is_small =
        |kept| bases as f32 <= LARGEST_REDUCED * (completeness(presence, domain, kept) + extra_genomes);
    let mut best = (log_likelihood(presence, domain, ordinary) + LINEAGE_ODDS, ordinary);
    for kept in &frequencies.reduced {
        let fit = log_likelihood(presence, domain, kept);
        if fit > best.0 && is_small(kept) {
            best = (fit, kept);
        }
    }
    best.1
}

/// From 0 to 1.
pub fn completeness(presence: &[f32], domain: Domain, kept: &[f32]) -> f32 {
    recovered(presence, kept, model().families.iter().map(|family| family.weights[domain as usize]))
}

/// The likeliest share of the genome that the bin holds, by expectation maximisation.
/// An absent family counts against the bin by the chance that the genome does have it.
fn recovered(presence: &[f32], kept: &[f32], weights: impl Iterator<Item = f32> + Clone) -> f32 {
    (0..ROUNDS).fold(0.5, |share, _| {
        let (mut found, mut missed) = (0.0, 0.0);
        for ((weight, &seen), &kept) in weights.clone().zip(presence).zip(kept) {
            let overlooked = if kept < 1.0 { kept * (1.0 - share) / (1.0 - kept * share) } else { 1.0 };
            found += weight * seen;
            missed += weight * (1.0 - seen) * overlooked;
        }
        found / (found + missed)
    })
}

fn log_likelihood(presence: &[f32], domain: Domain, kept: &[f32]) -> f32 {
    let counted = model().families.iter().map(|family| f32::from(family.weights[domain as usize] > 0.0));
    let share = recovered(presence, kept, counted.clone()).clamp(1.0 - MOST_SEEN, MOST_SEEN);
    let families = counted.zip(presence).zip(kept);
    families
        .map(|((counted, &seen), kept)| {
            counted * ln(if seen > 0.0 { share * kept } else { 1.0 - share * kept })
        })
        .sum()
}
