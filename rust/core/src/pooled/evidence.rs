//! How alike two things are, be they contigs or pools of contigs. Scores are log odds in nats.

use super::noise::Noise;
use crate::simd::lanes::{self, LANES, Lanes, ln};

knobs! {
    SHAPE_TAIL = 0.2;
    PROFILE_PRIOR = 0.7;
    V_SAMPLES = 5.0;
    V_GOOD = 3.0;
    V_PROFILE = 0.06;
    V_LOST = 0.6;
    V_PRIOR = 1.0;
    STRAY_SPREAD = 0.9;
    PLAIN_SAMPLES = 12.0;
}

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
    ln((*SHAPE_TAIL + neutral) / (*SHAPE_TAIL + misfit))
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
    pub fn new(seen: f32, expected: f32, noise: &Noise, prior: f32) -> Self {
        let level = 0.5 * (seen + expected);
        let inverse_variance = 1.0 / noise.variance(level);
        let closeness = 3.0 / (3.0 + (seen - expected) * (seen - expected) * inverse_variance);
        let peak = (1.0 + prior * seen * expected * inverse_variance).sqrt();
        let outlier = if seen < expected { noise.lost } else { noise.gained };
        Self { level, inverse_variance, closeness, matched: peak * closeness * closeness, outlier, peak }
    }
}

pub fn prior() -> f32 {
    *PROFILE_PRIOR
}

const TINY: f32 = 1e-3;

#[inline(always)]
pub fn depth_fit(a: Point, b: Point, noise: &Noise) -> DepthFit {
    let rough = (a.total_depth + TINY) / (b.total_depth + TINY);
    let level = 0.5 * (a.total_depth + b.total_depth) + TINY;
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
    if noise.samples < *V_SAMPLES as usize || steady.profile_odds > *V_GOOD {
        return steady;
    }
    // A stretch that only some hosts' strains carry is low or missing in many samples at once.
    let ratio = weighted_ratio(a, b, |seen, other| if seen > 0.5 * rough * other { 1.0 } else { 0.0 });
    let loose = Noise { profile: noise.profile + *V_PROFILE, lost: *V_LOST, ..*noise };
    let odds = profile_odds(a, b, ratio, &loose) + ln(*V_PRIOR * noise.lost);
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
    let prior = *PROFILE_PRIOR;
    let greater = |a: f32, b: f32| if b > a { b } else { a };
    let (mut odds, mut peaks) = ([0.0; LANES], [1.0; LANES]);
    for (a, b) in samples(a, b) {
        for lane in 0..LANES {
            let residual = Residual::new(a[lane], ratio * b[lane], noise, prior);
            odds[lane] += ln(residual.matched + residual.outlier * (1.0 - residual.closeness));
            peaks[lane] = greater(peaks[lane], residual.peak);
        }
    }
    // The ratio was fitted, which makes one sample match for free.
    let free = ln(peaks.into_iter().fold(1.0, greater));
    // Many samples are never independent.
    (*PLAIN_SAMPLES / noise.samples as f32).min(1.0).sqrt() * (lanes::total(odds) - free)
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
        let stray = strays * likelihood(variance + *STRAY_SPREAD * *STRAY_SPREAD);
        let either = (1.0 - strays) * likelihood(variance) + stray + 1e-30;
        (self.profile_odds + ln(either), stray / either)
    }
}
