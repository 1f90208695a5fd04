//! Whether two pools are one genome: the one judgement behind both merging and splitting.

use super::evidence::{depth_fit, shape_misfit, shape_odds};
use super::markers::Families;
use super::noise::Noise;
use super::pool::{Contigs, Pool};
use crate::simd;

const PRIOR_ODDS: f32 = 3.0;
const SHAPE_WEIGHT: f32 = 10.0;
const NEUTRAL_MISFIT: f32 = 1.6;
/// The chance that two parts of one genome differ in depth by a stray factor.
const STRAYS: f32 = 0.01;
/// However large, two parts of a genome differ as much as two contigs of this length do.
const MAX_LENGTH: f32 = 50_000.0;

// Without markers nothing vetoes a merge of relatives. So from `WARY_BASES` on, a like composition
// counts for less and an unlike depth for more, and up to `GENOME_BASES` the prior falls.
const WARY_BASES: f32 = 100_000.0;
const WARY_OF_SHAPE: f32 = 0.6;
const WARY_OF_DEPTH: f32 = 2.5;
const GENOME_BASES: f32 = 2e6;
const GENOME_ODDS: f32 = 8.0;
/// Even eukaryotes have a marker in this many bases.
const MARKERLESS_BASES: f32 = 1e6;

/// The log odds that two pools are of one genome.
pub fn kinship(contigs: &Contigs, a: &Pool, b: &Pool) -> f32 {
    let (small, large) = if a.bases <= b.bases { (a, b) } else { (b, a) };
    let (genes, bases) = (a.genes + b.genes, a.bases + b.bases);
    let markerless = (1.0 - genes * MARKERLESS_BASES / bases).max(0.0);
    let [wary, warier] = [WARY_BASES, GENOME_BASES].map(|full| markerless * (small.bases / full).min(1.0));
    simd::dispatch(
        #[inline(always)]
        || {
            let noise = contigs.noise.at(small.bases.min(MAX_LENGTH));
            let noise = noise.plus(&contigs.noise.at(large.bases.min(MAX_LENGTH)), 1.0);
            let noise = Noise { dropouts: noise.dropouts && wary < 0.5, ..noise };
            let misfit = shape_misfit(small.point(), large.point(), &noise);
            let shape = SHAPE_WEIGHT * shape_odds(misfit, NEUTRAL_MISFIT);
            let (depth, _) = depth_fit(small.point(), large.point(), &noise).odds(&noise, STRAYS);
            let markers = Families::relevance(genes, bases) * a.families.odds(b.families);
            let caution = wary * (WARY_OF_SHAPE * shape.max(0.0) - WARY_OF_DEPTH * depth.min(0.0));
            PRIOR_ODDS + shape + depth + markers - caution - warier * GENOME_ODDS
        },
    )
}
