//! Fits the noise to the assembly at hand, from how contigs lie around their pools.

use super::evidence::{DepthFit, Point, Residual, depth_fit, shape_misfit};
use super::noise::{LENGTH_CLASSES, Noise, NoiseModel, decays, length_class, read_counting};
use crate::simd::lanes::ln;

const STEPS: usize = 3;
/// Samples with less depth than this say nothing.
const FAINT: f32 = 0.05;

/// A contig beside the rest of its bin.
pub struct Member<'a> {
    pub contig: Point<'a>,
    pub bin: Point<'a>,
    pub length: f32,
    /// The contig's share of the bin's weight.
    pub share: f32,
}

/// A few steps of expectation-maximisation.
pub fn refitted(model: &NoiseModel, members: &[Member]) -> NoiseModel {
    (0..STEPS).fold(model.clone(), |model, _| {
        let mut sums = Sums::default();
        members.iter().for_each(|member| sums.observe(&model, member));
        sums.update(model)
    })
}

/// The ratio of a squared residual to its variance, as Student's t would weigh it.
fn robust(squared: f32, freedom: f32) -> f32 {
    (freedom + 1.0) * squared / (freedom + squared)
}

#[derive(Default)]
struct Sums {
    shape: Variance<3>,
    sample: Variance<6>,
    factor: Variance<3>,
    lost: [Rate; LENGTH_CLASSES],
    gained: [Rate; LENGTH_CLASSES],
    strays: [Rate; LENGTH_CLASSES],
}

impl Sums {
    fn observe(&mut self, model: &NoiseModel, member: &Member) {
        let (own, decays, class) =
            (model.at(member.length), decays(member.length), length_class(member.length));
        // The bin's mean holds the contig itself, which shrinks the residual's variance.
        let noise = own.plus(&own, -member.share);
        self.shape.observe(
            decays,
            own.shape,
            robust(shape_misfit(member.contig, member.bin, &noise), 1.0),
            1.0,
        );
        if model.samples == 0 {
            return;
        }
        let fit = depth_fit(member.contig, member.bin, &noise);
        let (_, stray) = fit.odds(&noise, model.strays[class]);
        self.strays[class].observe(stray, 1.0);
        let variance = noise.factor + fit.counting;
        let excess = robust(ln(fit.ratio) * ln(fit.ratio) / variance, 5.0);
        let variance = variance / (1.0 - member.share);
        self.factor.observe(decays, variance, excess, 1.0 - stray);
        if model.samples > 1 {
            return self.observe_profile(member, &noise, &fit);
        }
        // With no profile, the counting noise can only be learnt from the factor.
        let [short, long] =
            read_counting(member.length).map(|term| term * fit.counting / noise.counting.max(1e-9));
        self.sample.observe([0.0, short, long, 0.0, 0.0, 0.0], variance, excess, 1.0 - stray);
    }

    fn observe_profile(&mut self, member: &Member, noise: &Noise, fit: &DepthFit) {
        let (class, [short, long]) = (length_class(member.length), read_counting(member.length));
        let pairs = member.contig.depth.iter().zip(member.bin.depth).take(noise.samples);
        let residuals =
            pairs.map(|(&seen, &bin)| (seen < fit.ratio * bin, Residual::new(seen, fit.ratio * bin, noise)));
        let precision = |residual: &Residual| residual.level * residual.level * residual.inverse_variance;
        let total: f32 =
            residuals.clone().map(|(_, residual)| precision(&residual) * residual.closeness).sum();
        for (low, residual) in residuals.filter(|(_, residual)| residual.level > FAINT) {
            // Fitting the ratio has used up some of this sample's freedom.
            let freedom = (1.0 - precision(&residual) * residual.closeness / total).max(0.05);
            let outlier = residual.outlier / (residual.outlier + residual.matched);
            // Only a sample that is deep enough can show an outlier at all.
            let telling = freedom * precision(&residual) / (precision(&residual) + 10.0);
            self.lost[class].observe(if low { outlier } else { 0.0 }, telling);
            self.gained[class].observe(if low { 0.0 } else { outlier }, telling);
            let level = residual.level;
            let [a, b, c] = decays(member.length).map(|decay| decay * level * level);
            let excess = robust(3.0 * (1.0 / residual.closeness - 1.0) / freedom, 3.0);
            let variance = 1.0 / (residual.inverse_variance * (1.0 - member.share));
            let terms = [1.0, short * level, long * level, a, b, c];
            self.sample.observe(terms, variance, excess, freedom * (1.0 - outlier));
        }
    }

    fn update(&self, mut model: NoiseModel) -> NoiseModel {
        let start = NoiseModel::new(model.samples, model.dropouts);
        self.shape.update(&mut model.shape, &start.shape);
        self.sample.update(&mut model.sample, &start.sample);
        self.factor.update(&mut model.factor, &start.factor);
        for class in 0..LENGTH_CLASSES {
            model.lost[class] = self.lost[class].estimate(start.lost[class]);
            model.gained[class] = self.gained[class].estimate(start.gained[class]);
            model.strays[class] = self.strays[class].estimate(start.strays[class]);
        }
        model
    }
}

/// Observations that the starting values are worth.
const PRIOR_WEIGHT: f32 = 10.0;

#[derive(Clone, Copy, Default)]
struct Rate {
    events: f32,
    trials: f32,
}

impl Rate {
    fn observe(&mut self, chance: f32, weight: f32) {
        self.events += chance * weight;
        self.trials += weight;
    }

    fn estimate(&self, prior: f32) -> f32 {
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
    fn observe(&mut self, terms: [f32; N], variance: f32, excess: f32, weight: f32) {
        for (rate, term) in self.0.iter_mut().zip(terms) {
            rate.observe(excess, weight * term / variance);
        }
    }

    fn update(&self, weights: &mut [f32; N], start: &[f32; N]) {
        for ((weight, rate), start) in weights.iter_mut().zip(self.0).zip(start) {
            let (events, trials) = (rate.events * *weight, rate.trials * *weight);
            let step = (events + (start / *weight).min(2.0)) / (trials + 1.0);
            // Overshooting halves the steps that the slowest terms need.
            *weight *= step * step.sqrt();
        }
    }
}
