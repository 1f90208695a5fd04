//! Fits the noise to the assembly at hand, from how contigs lie around their clusters.

use rayon::prelude::*;

use super::Member;
use super::units::quantile;
use crate::pooled::Params;
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::composition::{CompositionNoise, misfit};
use crate::pooled::evidence::depth::{Depth, DepthFit, Residual};
use crate::pooled::evidence::depth_noise::{DepthNoise, Noise, read_counting};
use crate::pooled::evidence::length::{LENGTH_CLASSES, decays, length_class};
use crate::simd::lanes::ln;

/// Samples with less depth than this say nothing.
const FAINT: f32 = 0.05;
/// Members that one task observes.
const BATCH: usize = 32;

/// How many members a fit needs. Each sample that has the contig is an observation.
pub fn members_needed(depth: &Depth) -> usize {
    let examples = (0..depth.depths.rows()).step_by(depth.depths.rows() / 200 + 1);
    let seen = examples.clone().flat_map(|contig| depth.depths.row(contig)).filter(|&&depth| depth > FAINT);
    (24_000 * examples.len() / seen.count().max(1)).clamp(200, 3000)
}

/// A few steps of expectation-maximisation. With several samples, it rescales their depths too.
pub fn refit(evidence: &mut Evidence, members: &[Member]) {
    let mut sums = Sums::default();
    for _ in 0..evidence.params.noise_steps {
        let observe = |members: &[Member]| {
            let mut sums = Sums { units: vec![Rate::default(); evidence.depth.samples], ..Sums::default() };
            members.iter().for_each(|member| sums.observe(evidence, member));
            sums
        };
        // Batches of a fixed size keep the order of the sums the same at any thread count.
        let batches: Vec<Sums> = members.par_chunks(BATCH).map(observe).collect();
        sums = batches.into_iter().reduce(Sums::plus).unwrap_or_default();
        sums.update(evidence);
    }
    if sums.units.len() > 1 {
        evidence.depth.rescale(&sums.unit_factors(evidence.params));
    }
}

/// The ratio of a squared residual to its variance, as Student's t would weigh it.
fn robust(squared: f32, freedom: f32) -> f32 {
    (freedom + 1.0) * squared / (freedom + squared)
}

#[derive(Default)]
struct Sums {
    composition: Variance<3>,
    sample: Variance<6>,
    factor: Variance<3>,
    dropouts: [Rate; LENGTH_CLASSES],
    spikes: [Rate; LENGTH_CLASSES],
    outliers: [Rate; LENGTH_CLASSES],
    /// Each sample's squared residuals over their variance, where counting reads should explain them.
    units: Vec<Rate>,
}

impl Sums {
    fn plus(mut self, mut other: Self) -> Self {
        self.rates().zip(other.rates()).for_each(|(sum, rate)| {
            (sum.events, sum.trials) = (sum.events + rate.events, sum.trials + rate.trials);
        });
        self
    }

    fn rates(&mut self) -> impl Iterator<Item = &mut Rate> {
        let Self { composition, sample, factor, dropouts, spikes, outliers, units } = self;
        [&mut composition.0[..], &mut sample.0, &mut factor.0, dropouts, spikes, outliers, units]
            .into_iter()
            .flatten()
    }

    fn observe(&mut self, evidence: &Evidence, member: &Member) {
        let (length, mean) = (evidence.lengths[member.contig], &member.cluster.summary);
        let (decays, depth) = (decays(length), &evidence.depth);
        let variance = evidence.composition.noise.at(length);
        // The cluster's mean holds the contig itself, which shrinks the residual's variance.
        let position = evidence.composition.positions.row(member.contig);
        let misfit = misfit(position, &mean.composition, variance - member.share * variance);
        self.composition.observe(decays, variance, robust(misfit, 1.0), 1.0);
        if depth.samples == 0 {
            return;
        }
        let own = depth.noise.at(length);
        let noise = own.plus(&own, -member.share);
        let fit = depth.fit(depth.profile(member.contig), mean.depth.profile(), &noise, true);
        let outlier = depth.odds(&fit, &noise).outlier;
        self.outliers[length_class(length)].observe(outlier, 1.0);
        let variance = noise.factor + fit.counting;
        let excess = robust(ln(fit.ratio) * ln(fit.ratio) / variance, 5.0);
        let variance = variance / (1.0 - member.share);
        self.factor.observe(decays, variance, excess, 1.0 - outlier);
        if depth.samples > 1 {
            return self.observe_profile(evidence, member, &noise, &fit);
        }
        // With no profile, the counting noise can only be learnt from the factor.
        let [short, long] = read_counting(length).map(|term| term * fit.counting / noise.counting.max(1e-9));
        self.sample.observe([0.0, short, long, 0.0, 0.0, 0.0], variance, excess, 1.0 - outlier);
    }

    fn observe_profile(&mut self, evidence: &Evidence, member: &Member, noise: &Noise, fit: &DepthFit) {
        let (depth, length) = (&evidence.depth, evidence.lengths[member.contig]);
        let (class, [short, long]) = (length_class(length), read_counting(length));
        let means = member.cluster.summary.depth.profile().depths;
        let pairs = depth.profile(member.contig).depths.iter().zip(means).take(depth.samples);
        let residuals = pairs
            .map(|(&seen, &mean)| (seen < fit.ratio * mean, depth.residual(seen, fit.ratio * mean, noise)));
        let precision = |residual: &Residual| residual.level * residual.level * residual.inverse_variance;
        let total: f32 =
            residuals.clone().map(|(_, residual)| precision(&residual) * residual.closeness).sum();
        for (sample, (low, residual)) in
            residuals.enumerate().filter(|(_, (_, residual))| residual.level > FAINT)
        {
            // Fitting the ratio has used up some of this sample's freedom.
            let freedom = (1.0 - precision(&residual) * residual.closeness / total).max(0.05);
            let unmatched = residual.unmatched / (residual.unmatched + residual.matched);
            // Only a sample that is deep enough can show a dropout or a spike at all.
            let power = freedom * precision(&residual) / (precision(&residual) + 10.0);
            self.dropouts[class].observe(if low { unmatched } else { 0.0 }, power);
            self.spikes[class].observe(if low { 0.0 } else { unmatched }, power);
            let level = residual.level;
            let [a, b, c] = decays(length).map(|decay| decay * level * level);
            let excess = robust(3.0 * (1.0 / residual.closeness - 1.0) / freedom, 3.0);
            let variance = 1.0 / (residual.inverse_variance * (1.0 - member.share));
            let terms = [1.0, short * level, long * level, a, b, c];
            self.sample.observe(terms, variance, excess, freedom * (1.0 - unmatched));
            self.units[sample].observe(excess, freedom * noise.counting * level * residual.inverse_variance);
        }
    }

    /// A step towards bringing each sample's counting noise to that of the median sample.
    fn unit_factors(&self, params: &Params) -> Vec<f32> {
        let excess: Vec<f32> = self.units.iter().map(|unit| unit.estimate(1.0, params.rate_prior)).collect();
        let median = quantile(&mut excess.clone(), 0.5);
        // The robust excess grows far more slowly than the variance.
        excess.iter().map(|excess| (median / excess).powi(2)).collect()
    }

    fn update(&self, evidence: &mut Evidence) {
        self.composition.update(&mut evidence.composition.noise.0, &CompositionNoise::START.0);
        let (noise, start, trials) =
            (&mut evidence.depth.noise, DepthNoise::START, evidence.params.rate_prior);
        self.sample.update(&mut noise.sample, &start.sample);
        self.factor.update(&mut noise.factor, &start.factor);
        for class in 0..LENGTH_CLASSES {
            noise.dropout_rates[class] = self.dropouts[class].estimate(start.dropout_rates[class], trials);
            noise.spike_rates[class] = self.spikes[class].estimate(start.spike_rates[class], trials);
            noise.outlier_rates[class] = self.outliers[class].estimate(start.outlier_rates[class], trials);
        }
    }
}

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

    fn estimate(&self, prior: f32, prior_trials: f32) -> f32 {
        (self.events + prior_trials * prior) / (self.trials + prior_trials)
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
