//! Composition: each contig is a point, and a genome's contigs scatter around its mean.

use super::length::{decays, weighted_sum};
use crate::matrix::Matrix;
use crate::pooled::Params;
use crate::simd::lanes::{self, ln};

pub const AXES: usize = 96;
/// The leading axes, which are enough to find candidates by.
pub const CANDIDATE_AXES: usize = 40;

/// The weights of the [`decays`] in the variance along each axis.
#[derive(Clone, Copy, Debug)]
pub struct CompositionNoise(pub [f32; 3]);

impl CompositionNoise {
    pub const START: Self = Self([0.7, 0.15, 0.005]);

    #[inline(always)]
    pub fn at(&self, length: f32) -> f32 {
        weighted_sum(&self.0, &decays(length))
    }
}

pub struct Composition<'p> {
    /// Each contig's codon words, as [stored roots](crate::composition::codon_words::stored_root).
    pub words: Vec<&'p [u8]>,
    pub positions: Matrix,
    pub noise: CompositionNoise,
    /// The variance along each axis that is due to genomes differing, and not to noise.
    pub diversity: Vec<f32>,
    params: &'p Params,
}

/// One contig, ready to be compared with clusters.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    position: &'a [f32],
    pub variance: f32,
    neutral_misfit: f32,
    weight: f32,
}

/// The squared distance in units of what one genome would give.
#[inline(always)]
pub fn misfit(a: &[f32], b: &[f32], variance: f32) -> f32 {
    lanes::squared_distance(a, b) / (a.len() as f32 * variance)
}

impl<'p> Composition<'p> {
    pub fn new(words: Vec<&'p [u8]>, positions: Matrix, params: &'p Params) -> Self {
        Self { words, positions, noise: CompositionNoise::START, diversity: Vec::new(), params }
    }

    /// For comparing clusters with one another only: the odds have no meaningful zero.
    #[inline(always)]
    pub fn relative_query(&self, contig: usize, length: f32) -> Query<'_> {
        let (params, variance) = (self.params, self.noise.at(length));
        let share = 1.0 + params.composition_weight_slope * ln(4.0 * variance);
        let weight = params.composition_weight * share.max(params.min_composition_weight);
        Query { position: self.positions.row(contig), variance, neutral_misfit: 1.0, weight }
    }

    /// The odds are zero where a cluster explains the contig no better than an unknown genome of this
    /// assembly would. Where genomes differ along few axes, that takes a much closer fit.
    #[inline(always)]
    pub fn query(&self, contig: usize, length: f32) -> Query<'_> {
        let (query, diversity) = (self.relative_query(contig, length), &self.diversity);
        let mean = |sum: f32| sum / diversity.len() as f32;
        let misfit = lanes::sum_pairs(query.position, diversity, |value, wide| {
            value * value / (wide + query.variance)
        });
        let log_width = lanes::sum_pairs(diversity, diversity, |wide, _| ln(1.0 + wide / query.variance));
        let neutral = mean(misfit) * libm::expf(mean(log_width));
        Query {
            neutral_misfit: neutral.clamp(self.params.min_neutral_misfit, self.params.max_neutral_misfit),
            ..query
        }
    }

    /// `uncertainty` is the variance of the cluster's `mean` over the contig's, and `stretch` a factor
    /// on the squared distance.
    #[inline(always)]
    pub fn contig_odds(&self, query: &Query, mean: &[f32], uncertainty: f32, stretch: f32) -> f32 {
        let misfit = misfit(query.position, mean, query.variance + uncertainty * query.variance) * stretch;
        query.weight * (self.closeness(misfit, query.neutral_misfit) - 0.5 * ln(1.0 + uncertainty))
    }

    #[inline(always)]
    pub fn pair_odds(&self, means: [&[f32]; 2], lengths: [f32; 2]) -> f32 {
        let misfit = misfit(means[0], means[1], self.noise.at(lengths[0]) + self.noise.at(lengths[1]));
        self.params.pair_composition_weight * self.closeness(misfit, self.params.pair_neutral_misfit)
    }

    /// Zero at the misfit `neutral`. It falls only with the logarithm, because islands lie far out.
    #[inline(always)]
    fn closeness(&self, misfit: f32, neutral: f32) -> f32 {
        ln((self.params.misfit_offset + neutral) / (self.params.misfit_offset + misfit))
    }
}
