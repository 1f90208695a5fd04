//! How far a contig strays from its genome, by its length. Fitted to the assembly at hand.

use super::evidence::{self, Point, Residual, depth_fit};
use super::metric::UNIT_LENGTH;
use crate::simd::lanes::{self, ln};

/// Lengths are classed by powers of two, from under 1.4 kb up.
pub const LENGTH_CLASSES: usize = 8;

pub fn length_class(length: f32) -> usize {
    (((length / 700.0) as u32).max(1).ilog2() as usize).min(LENGTH_CLASSES - 1)
}

/// The noise of one comparison.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub samples: usize,
    /// The variance along each axis of composition.
    pub shape: f32,
    /// One sample's variance at depth `d` is `floor + counting * d + profile * d²`.
    pub floor: f32,
    pub counting: f32,
    pub profile: f32,
    /// The variance of the log factor that all samples share.
    pub factor: f32,
    /// The chances of a sample being far too low, and far too high.
    pub lost: f32,
    pub gained: f32,
}

impl Noise {
    /// Of one sample's depth.
    #[inline(always)]
    pub fn variance(&self, depth: f32) -> f32 {
        self.floor + depth * (self.counting + depth * self.profile)
    }

    /// The noise of the difference between two things.
    #[inline(always)]
    pub fn plus(&self, other: &Noise, share: f32) -> Noise {
        Noise {
            shape: self.shape + share * other.shape,
            floor: self.floor + share * other.floor,
            counting: self.counting + share * other.counting,
            profile: self.profile + share * other.profile,
            factor: self.factor + share * other.factor,
            ..*self
        }
    }
}

#[derive(Clone, Debug)]
pub struct NoiseModel {
    pub samples: usize,
    shape: [f32; 3],
    /// Weights of the floor, of short and of long reads' counting noise, and of the three [`decays`].
    sample: [f32; 6],
    factor: [f32; 3],
    lost: [f32; LENGTH_CLASSES],
    gained: [f32; LENGTH_CLASSES],
    pub strays: [f32; LENGTH_CLASSES],
}

/// The ways in which noise may fall with length.
#[inline(always)]
fn decays(length: f32) -> [f32; 3] {
    let share = UNIT_LENGTH / length;
    [share, share.sqrt(), 1.0]
}

/// The variance of a mean depth of 1, for short fragments and for long reads.
#[inline(always)]
fn read_counting(length: f32) -> [f32; 2] {
    [300.0, 10_000.0].map(|read| read / (length + read))
}

#[inline(always)]
fn weigh(weights: &[f32], terms: &[f32]) -> f32 {
    weights.iter().zip(terms).map(|(weight, term)| weight * term).sum()
}

/// A contig beside the rest of its bin.
pub struct Member<'a> {
    pub contig: Point<'a>,
    pub bin: Point<'a>,
    pub length: f32,
    /// The contig's share of the bin's weight.
    pub share: f32,
}

impl NoiseModel {
    pub fn new(samples: usize) -> Self {
        Self {
            samples,
            shape: [0.7, 0.15, 0.005],
            sample: [0.002, 1.0, 0.05, 0.003, 0.001, 0.0005],
            factor: [0.01, 0.005, 0.006],
            lost: [0.02; LENGTH_CLASSES],
            gained: [0.01; LENGTH_CLASSES],
            strays: [0.3, 0.25, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01],
        }
    }

    #[inline(always)]
    pub fn at(&self, length: f32) -> Noise {
        let (decays, class) = (decays(length), length_class(length));
        Noise {
            samples: self.samples,
            shape: weigh(&self.shape, &decays),
            floor: self.sample[0] + 1e-6,
            counting: weigh(&self.sample[1..3], &read_counting(length)),
            profile: weigh(&self.sample[3..], &decays) + 1e-4,
            factor: weigh(&self.factor, &decays) + 1e-3,
            lost: self.lost[class],
            gained: self.gained[class],
        }
    }

    pub fn refitted(&self, members: &[Member]) -> Self {
        let mut model = self.clone();
        (0..3).for_each(|_| model.refit(members));
        model
    }

    /// One step of expectation-maximisation.
    fn refit(&mut self, members: &[Member]) {
        let start = Self::new(self.samples);
        let (mut shape, mut sample, mut factor) =
            (Variance::default(), Variance::default(), Variance::default());
        let [mut lost, mut gained, mut strays] = [[Rate::default(); LENGTH_CLASSES]; 3];
        for member in members {
            let (own, decays, class) =
                (self.at(member.length), decays(member.length), length_class(member.length));
            // The bin's mean holds the contig itself, which shrinks the residual's variance.
            let kept = 1.0 - member.share;
            let noise = own.plus(&own, -member.share);
            let misfit = lanes::squared_distance(member.contig.shape, member.bin.shape)
                / (member.contig.shape.len() as f32 * noise.shape);
            shape.observe(decays, own.shape, 2.0 * misfit / (1.0 + misfit), 1.0);
            if self.samples == 0 {
                continue;
            }
            let fit = depth_fit(member.contig, member.bin, &noise);
            let (_, stray) = fit.odds(&noise, self.strays[class]);
            strays[class].observe(stray, 1.0);
            let variance = noise.factor + fit.counting;
            let squared = ln(fit.ratio) * ln(fit.ratio) / variance;
            factor.observe(decays, variance / kept, 6.0 * squared / (5.0 + squared), 1.0 - stray);
            let reads = read_counting(member.length);
            if self.samples == 1 {
                let level = fit.counting / noise.counting.max(1e-9);
                let terms = [0.0, reads[0] * level, reads[1] * level, 0.0, 0.0, 0.0];
                sample.observe(terms, variance / kept, 6.0 * squared / (5.0 + squared), 1.0 - stray);
                continue;
            }
            let residuals = || {
                let pairs = member.contig.depth.iter().zip(member.bin.depth).take(self.samples);
                pairs.map(|(&seen, &bin)| {
                    (seen < fit.ratio * bin, Residual::new(seen, fit.ratio * bin, &noise, evidence::prior()))
                })
            };
            let information =
                |residual: &Residual| residual.level * residual.level * residual.inverse_variance;
            let all: f32 = residuals().map(|(_, residual)| information(&residual) * residual.closeness).sum();
            for (low, residual) in residuals().filter(|(_, residual)| residual.level > 0.05) {
                // Fitting the ratio has used up some of this sample's freedom.
                let freedom = (1.0 - information(&residual) * residual.closeness / all).max(0.05);
                let outlier = residual.outlier * (1.0 - residual.closeness);
                let outlier = outlier / (outlier + residual.matched);
                let telling = freedom * information(&residual) / (information(&residual) + 10.0);
                lost[class].observe(if low { outlier } else { 0.0 }, telling);
                gained[class].observe(if low { 0.0 } else { outlier }, telling);
                let (level, [a, b, c]) =
                    (residual.level, decays.map(|decay| decay * residual.level * residual.level));
                let squared = 3.0 * (1.0 / residual.closeness - 1.0) / freedom;
                let terms = [1.0, reads[0] * level, reads[1] * level, a, b, c];
                sample.observe(
                    terms,
                    1.0 / (residual.inverse_variance * kept),
                    4.0 * squared / (3.0 + squared),
                    freedom * (1.0 - outlier),
                );
            }
        }
        shape.update(&mut self.shape, &start.shape);
        sample.update(&mut self.sample, &start.sample);
        factor.update(&mut self.factor, &start.factor);
        for class in 0..LENGTH_CLASSES {
            self.lost[class] = lost[class].estimate(start.lost[class]);
            self.gained[class] = gained[class].estimate(start.gained[class]);
            self.strays[class] = strays[class].estimate(start.strays[class]);
        }
    }
}

/// Observations that the starting values are worth.
const PRIOR_WEIGHT: f32 = 10.0;

#[derive(Clone, Copy, Default)]
pub struct Rate {
    events: f32,
    trials: f32,
}

impl Rate {
    #[inline(always)]
    pub fn observe(&mut self, chance: f32, weight: f32) {
        self.events += chance * weight;
        self.trials += weight;
    }

    pub fn estimate(&self, prior: f32) -> f32 {
        (self.events + PRIOR_WEIGHT * prior) / (self.trials + PRIOR_WEIGHT)
    }
}

/// Fits the weights of a variance that is a sum of terms, by multiplicative updates.
struct Variance<const N: usize>([Rate; N]);

impl<const N: usize> Default for Variance<N> {
    fn default() -> Self {
        Self([Rate::default(); N])
    }
}

impl<const N: usize> Variance<N> {
    /// `excess` is a robust ratio of the squared residual to `variance`.
    #[inline(always)]
    fn observe(&mut self, terms: [f32; N], variance: f32, excess: f32, weight: f32) {
        for (rate, term) in self.0.iter_mut().zip(terms) {
            rate.observe(excess, weight * term / variance);
        }
    }

    fn update(&self, weights: &mut [f32; N], start: &[f32; N]) {
        for ((weight, rate), start) in weights.iter_mut().zip(self.0).zip(start) {
            let (events, trials) = (rate.events * *weight, rate.trials * *weight);
            let step = (events + (start / *weight).min(2.0)) / (trials + 1.0);
            *weight *= step * step.sqrt();
        }
    }
}
