//! Tells a eukaryote from any mixture of bacteria and archaea.
//!
//! A eukaryote has some archaeal families from its ancestor and some bacterial ones from its
//! organelles, but lacks most of both. Its genes match the profiles weakly, and lie far apart.
//! No sign is enough alone: a mixture has both domains, a new phylum weak matches, a giant few genes.

use super::{Frequencies, Markers};
use crate::simd::lanes::ln;

/// The log odds that the signs must reach together.
const NEEDED_ODDS: f32 = 6.0;
/// With fewer bases to a hit, a bin is prokaryotic whatever else it shows.
const DENSEST: f32 = 40_000.0;
/// So many bases to a hit suit a large bacterium and a compact eukaryote equally.
const NEUTRAL_SPACING: f32 = 80_000.0;
/// Log odds for each e-fold of spacing. They are capped, since plasmids and viruses are sparse too.
const SPACING_ODDS: f32 = 3.0;
const MOST_SPACING_ODDS: f32 = 4.0;
/// A family is weak if its best hit has under this strength.
const WEAK: f32 = 0.8;

// Each list holds kinds of bin, as a prior chance and a value.
/// The share of weak families. Among prokaryotes it grows with the distance from the fitted genomes.
const PROKARYOTE_WEAK: [(f32, f32); 4] = [(0.6, 0.1), (0.3, 0.4), (0.095, 0.7), (0.005, 0.9)];
const EUKARYOTE_WEAK: [(f32, f32); 2] = [(0.8, 0.9), (0.2, 0.7)];
/// The amounts of a bacterium and of an archaeon.
const MIXTURES: [(f32, [f32; 2]); 5] =
    [(0.6, [1.0, 0.0]), (0.3, [0.0, 1.0]), (0.04, [1.0, 1.0]), (0.03, [0.2, 1.0]), (0.03, [1.0, 0.2])];
/// The chance of a family that the fitted eukaryotes lack. Plastids bring many such families.
const UNSEEN_FAMILY: [(f32, f32); 2] = [(0.8, 0.15), (0.2, 0.5)];

pub fn is_eukaryote(markers: &Markers, bases: u64, frequencies: &Frequencies) -> bool {
    let spacing = bases as f32 / (markers.0.iter().map(Vec::len).sum::<usize>() + 1) as f32;
    let spacing_odds = (SPACING_ODDS * ln(spacing.max(1.0) / NEUTRAL_SPACING)).min(MOST_SPACING_ODDS);
    spacing >= DENSEST
        && spacing_odds + family_odds(markers, frequencies) + weakness_odds(markers) > NEEDED_ODDS
}

fn family_odds(markers: &Markers, frequencies: &Frequencies) -> f32 {
    let draws = |frequency: &dyn Fn(usize) -> f32| {
        let total: f32 = (0..markers.0.len()).map(frequency).sum();
        let found = (0..markers.0.len()).filter(|&family| !markers.0[family].is_empty());
        found.map(|family| ln(frequency(family) / total)).sum()
    };
    let [bacteria, archaea] = &frequencies.present;
    average(UNSEEN_FAMILY, |least| draws(&|family| frequencies.in_eukaryotes[family].max(least)))
        - average(MIXTURES, |[b, a]| draws(&|family| b * bacteria[family] + a * archaea[family]))
}

fn weakness_odds(markers: &Markers) -> f32 {
    let draws = |share: f32| {
        let best = markers.0.iter().filter_map(|genes| genes.first());
        best.map(|gene| ln(if gene.strength < WEAK { share } else { 1.0 - share })).sum()
    };
    average(EUKARYOTE_WEAK, draws) - average(PROKARYOTE_WEAK, draws)
}

/// The log of the mean likelihood over `kinds`.
fn average<T, const N: usize>(kinds: [(f32, T); N], log_likelihood: impl Fn(T) -> f32) -> f32 {
    let terms = kinds.map(|(prior, kind)| ln(prior) + log_likelihood(kind));
    let most = terms.into_iter().fold(f32::MIN, f32::max);
    most + ln(terms.iter().map(|term| libm::expf(term - most)).sum())
}
