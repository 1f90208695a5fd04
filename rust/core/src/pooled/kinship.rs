//! Whether two pools are one genome: the one judgement behind both merging and splitting.

use super::evidence::{depth_fit, shape_misfit, shape_odds};
use super::markers::Families;
use super::pool::{Contigs, Pool};
use crate::simd;

const PRIOR_ODDS: f32 = 3.0;
const SHAPE_WEIGHT: f32 = 10.0;
const NEUTRAL_MISFIT: f32 = 1.6;
/// The chance that two parts of one genome differ in depth by a stray factor.
const STRAYS: f32 = 0.01;
/// However large, two parts of a genome differ as much as two contigs of this length do.
const MAX_LENGTH: f32 = 50_000.0;

/// The log odds that two pools are of one genome.
pub fn kinship(contigs: &Contigs, a: &Pool, b: &Pool) -> f32 {
    let (small, large) = if a.bases <= b.bases { (a, b) } else { (b, a) };
    simd::dispatch(
        #[inline(always)]
        || {
            let noise = contigs.noise.at(small.bases.min(MAX_LENGTH));
            let noise = noise.plus(&contigs.noise.at(large.bases.min(MAX_LENGTH)), 1.0);
            let shape = shape_odds(shape_misfit(small.point(), large.point(), &noise), NEUTRAL_MISFIT);
            let (depth, _) = depth_fit(small.point(), large.point(), &noise).odds(&noise, STRAYS);
            let markers =
                Families::relevance(a.genes + b.genes, a.bases + b.bases) * a.families.odds(b.families);
            PRIOR_ODDS + SHAPE_WEIGHT * shape + depth + markers
        },
    )
}
