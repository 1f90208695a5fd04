//! How alike two things are, be they contigs or pools of contigs. Scores are log odds in nats.

use super::noise::Noise;
use crate::simd::lanes::{self, LANES, Lanes, ln};

const SHAPE_TAIL: f32 = 0.2;
/// The variance of the log ratio of two unrelated genomes' depths in one sample.
const CHANCE_SPREAD: f32 = 0.7;
/// Above these odds a profile needs no dropouts to explain it.
const STEADY_ENOUGH: f32 = 3.0;
const DROPOUT_VARIANCE: f32 = 0.06;
const DROPOUT_CHANCE: f32 = 0.6;
/// The standard deviation of a stray log factor.
const STRAY_SPREAD: f32 = 0.75;
const INDEPENDENT_SAMPLES: f32 = 12.0;
/// A depth that is as good as none.
const TRACE: f32 = 1e-3;
/// The weight of composition for a contig of about 5 kb, and how it grows with the log of the noise.
const SHAPE_WEIGHT: f32 = 18.0;
const SHAPE_WEIGHT_SLOPE: f32 = 0.2;
const MAX_NEUTRAL: f32 = 2.5;
const MIN_NEUTRAL: f32 = 1.3;

#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub shape: &'a [f32],
    /// Padded with zeros to whole lanes.
    pub depth: &'a [f32],
    pub total_depth: f32,
}

/// The squared distance in composition, in units of what one genome would give.
#[inline(always)]
pub fn shape_misfit(a: Point, b: Point, noise: &Noise) -> f32 {
    lanes::squared_distance(a.shape, b.shape) / (a.shape.len() as f32 * noise.shape)
}

/// Zero at the misfit `neutral`, and heavy-tailed, because islands stray far.
#[inline(always)]
pub fn shape_odds(misfit: f32, neutral: f32) -> f32 {
    ln((SHAPE_TAIL + neutral) / (SHAPE_TAIL + misfit))
}

/// The misfit at which a pool explains a contig no better than an unknown genome of this assembly
/// would. Where genomes differ along few axes, a contig must fit much closer to be believed.
#[inline(always)]
pub fn neutral_misfit(contig: Point, noise: &Noise, diversity: &[f32]) -> f32 {
    let mean = |sum: f32| sum / diversity.len() as f32;
    let misfit =
        mean(lanes::sum_pairs(contig.shape, diversity, |value, wide| value * value / (wide + noise.shape)));
    let log_width = mean(lanes::sum_pairs(diversity, diversity, |wide, _| ln(1.0 + wide / noise.shape)));
    (misfit * libm::expf(log_width)).clamp(MIN_NEUTRAL, MAX_NEUTRAL)
}

/// Depth in two parts: one factor shared by all samples, and the profile across them.
#[derive(Clone, Copy, Default)]
pub struct DepthFit {
    /// `a`'s depth over `b`'s.
    pub ratio: f32,
    /// The variance of its logarithm that counting reads explains.
    pub counting: f32,
    pub profile_odds: f32,
}

/// One sample's depth beside the depth that was expected.
pub struct Residual {
    pub level: f32,
    pub inverse_variance: f32,
    /// The density of Student's t with three degrees of freedom is this squared, up to a constant.
    pub closeness: f32,
    /// The likelihood ratio of a match to chance, and that of an outlier.
    pub matched: f32,
    pub outlier: f32,
    peak: f32,
}

impl Residual {
    #[inline(always)]
    pub fn new(seen: f32, expected: f32, noise: &Noise) -> Self {
        let level = 0.5 * (seen + expected);
        let inverse_variance = 1.0 / noise.variance(level);
        let closeness = 3.0 / (3.0 + (seen - expected) * (seen - expected) * inverse_variance);
        let peak = (1.0 + CHANCE_SPREAD * seen * expected * inverse_variance).sqrt();
        let outlier = (1.0 - closeness) * if seen < expected { noise.lost } else { noise.gained };
        Self { level, inverse_variance, closeness, matched: peak * closeness * closeness, outlier, peak }
    }
}

#[inline(always)]
pub fn depth_fit(a: Point, b: Point, noise: &Noise) -> DepthFit {
    let rough = (a.total_depth + TRACE) / (b.total_depth + TRACE);
    let level = 0.5 * (a.total_depth + b.total_depth) + TRACE;
    let counting = (noise.counting + noise.floor / level) / level;
    if noise.samples < 2 {
        return DepthFit { ratio: rough, counting, profile_odds: 0.0 };
    }
    // One round of reweighting keeps a few odd samples from bending the ratio.
    let ratio = weighted_ratio(a, b, |seen, other| {
        let (level, gap) = (0.5 * (seen + rough * other), seen - rough * other);
        level / (3.0 * noise.variance(level) + gap * gap)
    });
    let steady = DepthFit { ratio, counting, profile_odds: profile_odds(a, b, ratio, noise) };
    if !noise.dropouts || steady.profile_odds > STEADY_ENOUGH {
        return steady;
    }
    // A stretch that only some hosts' strains carry is low or missing in many samples at once.
    let ratio = weighted_ratio(a, b, |seen, other| if seen > 0.5 * rough * other { 1.0 } else { 0.0 });
    let loose = Noise { profile: noise.profile + DROPOUT_VARIANCE, lost: DROPOUT_CHANCE, ..*noise };
    let odds = profile_odds(a, b, ratio, &loose) + ln(noise.lost);
    if odds > steady.profile_odds { DepthFit { ratio, counting, profile_odds: odds } } else { steady }
}

#[inline(always)]
fn samples<'a>(a: Point<'a>, b: Point<'a>) -> impl Iterator<Item = (&'a Lanes, &'a Lanes)> {
    a.depth.as_chunks().0.iter().zip(b.depth.as_chunks().0)
}

#[inline(always)]
fn weighted_ratio(a: Point, b: Point, weight: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut above, mut below) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in samples(a, b) {
        for lane in 0..LANES {
            let weight = weight(a[lane], b[lane]);
            above[lane] += weight * a[lane];
            below[lane] += weight * b[lane];
        }
    }
    (lanes::total(above) + 1e-9) / (lanes::total(below) + 1e-9)
}

#[inline(always)]
fn profile_odds(a: Point, b: Point, ratio: f32, noise: &Noise) -> f32 {
    let greater = |a: f32, b: f32| if b > a { b } else { a };
    let (mut odds, mut peaks) = ([0.0; LANES], [1.0; LANES]);
    for (a, b) in samples(a, b) {
        for lane in 0..LANES {
            let residual = Residual::new(a[lane], ratio * b[lane], noise);
            odds[lane] += ln(residual.matched + residual.outlier);
            peaks[lane] = greater(peaks[lane], residual.peak);
        }
    }
    // The ratio was fitted, which makes one sample match for free.
    let free = ln(peaks.into_iter().fold(1.0, greater));
    // Many samples are never independent.
    (INDEPENDENT_SAMPLES / noise.samples as f32).min(1.0).sqrt() * (lanes::total(odds) - free)
}

impl DepthFit {
    /// The log odds of one genome, and the chance that the factor is a stray one (a repeat, or a
    /// stretch that only one strain has), where a share `strays` of contigs have such a factor.
    #[inline(always)]
    pub fn odds(&self, noise: &Noise, strays: f32) -> (f32, f32) {
        if noise.samples == 0 {
            return (0.0, 0.0);
        }
        let squared = ln(self.ratio) * ln(self.ratio);
        // Student's t with five degrees of freedom, over the density of a chance ratio.
        let likelihood = |variance: f32| {
            let closeness = 5.0 * variance / (5.0 * variance + squared);
            1.4 * closeness * closeness * closeness / variance.sqrt()
        };
        let variance = noise.factor + self.counting;
        let stray = strays * likelihood(variance + STRAY_SPREAD * STRAY_SPREAD);
        let either = (1.0 - strays) * likelihood(variance) + stray + 1e-30;
        (self.profile_odds + ln(either), stray / either)
    }
}

/// One contig beside one pool.
#[derive(Clone, Copy)]
pub struct Comparison {
    /// Of the difference.
    noise: Noise,
    pub misfit: f32,
    neutral: f32,
    weight: f32,
    /// The price of the pool's mean being uncertain.
    vagueness: f32,
}

impl Comparison {
    #[inline(always)]
    pub fn new(contig: Point, own: &Noise, mean: Point, pool_weight: f32, neutral: f32) -> Self {
        let share = 1.0 / (own.shape * pool_weight);
        let noise = own.plus(own, share);
        // A long contig's axes are far from independent, so composition counts for less there.
        let weight = SHAPE_WEIGHT * (1.0 + SHAPE_WEIGHT_SLOPE * ln(4.0 * own.shape)).max(0.4);
        Self {
            noise,
            neutral,
            misfit: shape_misfit(contig, mean, &noise),
            weight,
            vagueness: 0.5 * ln(1.0 + share),
        }
    }

    #[inline(always)]
    pub fn shape_odds(&self) -> f32 {
        self.weight * (shape_odds(self.misfit, self.neutral) - self.vagueness)
    }

    /// With the chance that the contig's depth is a stray one.
    #[inline(always)]
    pub fn depth_odds(&self, contig: Point, mean: Point, strays: f32) -> (f32, f32) {
        depth_fit(contig, mean, &self.noise).odds(&self.noise, strays)
    }
}
