//! How alike two things are, be they contigs or pools of contigs. Scores are log odds in nats.

use super::noise::Noise;
use crate::simd::lanes::{self, LANES, ln};

knobs! {
    SHAPE_TAIL = 0.2;
    PROFILE_PRIOR = 0.3;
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
        let inverse_variance = 1.0 / (noise.floor + level * (noise.counting + level * noise.profile));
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
    let prior = *PROFILE_PRIOR;
    let samples = || a.depth.as_chunks::<LANES>().0.iter().zip(b.depth.as_chunks::<LANES>().0);
    let mut ratio = rough;
    for _ in 0..2 {
        let (mut above, mut below) = ([0.0; LANES], [0.0; LANES]);
        for (a, b) in samples() {
            for lane in 0..LANES {
                let residual = Residual::new(a[lane], ratio * b[lane], noise, prior);
                let weight = residual.closeness * residual.level * residual.inverse_variance;
                above[lane] += weight * a[lane];
                below[lane] += weight * b[lane];
            }
        }
        ratio = (lanes::total(above) + 1e-9) / (lanes::total(below) + 1e-9);
    }
    let (mut odds, mut peaks) = ([0.0; LANES], [1.0f32; LANES]);
    for (a, b) in samples() {
        for lane in 0..LANES {
            let residual = Residual::new(a[lane], ratio * b[lane], noise, prior);
            odds[lane] += ln(residual.matched + residual.outlier * (1.0 - residual.closeness));
            peaks[lane] = if residual.peak > peaks[lane] { residual.peak } else { peaks[lane] };
        }
    }
    // The ratio was fitted, which makes one sample match for free.
    let free = ln(peaks.into_iter().fold(1.0, |a, b| if b > a { b } else { a }));
    // Many samples are never independent.
    let temper = (*PLAIN_SAMPLES / noise.samples as f32).min(1.0).sqrt();
    DepthFit { ratio, counting, profile_odds: temper * (lanes::total(odds) - free) }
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
