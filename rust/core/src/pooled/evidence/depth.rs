//! Depth, in two parts: one factor that all samples share, and the profile across the samples.

use rayon::prelude::*;

use super::Part;
use super::depth_noise::{DepthNoise, Noise};
use crate::matrix::Matrix;
use crate::pooled::Params;
use crate::random::scramble;
use crate::simd::lanes::{self, LANES, Lanes, ln};

/// A depth that is as good as none.
const TRACE: f32 = 1e-3;

pub struct Depth<'p> {
    pub samples: usize,
    /// Rows are padded with zeros to whole lanes.
    pub depths: Matrix,
    totals: Vec<f32>,
    pub noise: DepthNoise,
    params: &'p Params,
}

/// The depths of a contig or a cluster in each sample, and their sum.
#[derive(Clone, Copy)]
pub struct Profile<'a> {
    pub depths: &'a [f32],
    pub total: f32,
}

/// What a cluster keeps: the weighted mean of its members' profiles.
#[derive(Clone, Debug, Default)]
pub struct MeanDepth {
    depths: Vec<f32>,
    total: f32,
}

impl MeanDepth {
    pub fn zeros(depth: &Depth) -> Self {
        Self { depths: vec![0.0; depth.depths.columns], total: 0.0 }
    }

    #[inline(always)]
    pub fn profile(&self) -> Profile<'_> {
        Profile { depths: &self.depths, total: self.total }
    }

    #[inline(always)]
    pub fn add(&mut self, profile: Profile, weight: f32) {
        lanes::add_scaled(&mut self.depths, profile.depths, weight);
        self.total += weight * profile.total;
    }

    #[inline(always)]
    pub fn scale(&mut self, factor: f32) {
        lanes::scale(&mut self.depths, factor);
        self.total *= factor;
    }

    /// Sets this to a weighted sum, in which rounding leaves no depth below zero.
    #[inline(always)]
    pub fn set_sum(&mut self, [a, b]: [Profile; 2], weights: [f32; 2]) {
        let sum = |a: f32, b: f32| (a * weights[0] + weights[1] * b).max(0.0);
        self.depths.clear();
        self.depths.extend(a.depths.iter().zip(b.depths).map(|(&a, &b)| sum(a, b)));
        self.total = sum(a.total, b.total);
    }
}

/// How one profile lies beside another.
#[derive(Clone, Copy, Default)]
pub struct DepthFit {
    /// The first one's depth over the second's.
    pub ratio: f32,
    /// The variance of its logarithm that counting reads explains.
    pub counting: f32,
    profile_odds: f32,
    is_accessory: bool,
}

#[derive(Clone, Copy, Default)]
pub struct DepthOdds {
    pub odds: f32,
    /// The chance that the shared factor is an outlier.
    pub outlier: f32,
}

/// One sample's depth beside the depth that was expected.
pub struct Residual {
    pub level: f32,
    pub inverse_variance: f32,
    /// The density of Student's t with three degrees of freedom is this squared, up to a constant.
    pub closeness: f32,
    /// The likelihood ratio of a match to chance, and that of a dropout or a spike.
    pub matched: f32,
    pub unmatched: f32,
    peak: f32,
}

impl<'p> Depth<'p> {
    /// `samples` are columns of the rows, each with a factor on its depths.
    pub fn new<'a>(
        contigs: usize,
        samples: &[(usize, f32)],
        row: impl Fn(usize) -> &'a [f32] + Sync,
        params: &'p Params,
    ) -> Self {
        let depths = Matrix::from_rows(contigs, samples.len().next_multiple_of(LANES), |contig, depths| {
            let row = row(contig);
            depths
                .iter_mut()
                .zip(samples)
                .for_each(|(depth, &(column, factor))| *depth = row[column] * factor);
        });
        Self {
            samples: samples.len(),
            totals: row_sums(&depths, contigs),
            depths,
            noise: DepthNoise::START,
            params,
        }
    }

    pub fn part(&self, part: Part) -> Self {
        let (depths, totals) = (part.rows(&self.depths), part.values(&self.totals));
        Self { depths, totals, noise: self.noise.clone(), ..*self }
    }

    /// Multiplies each sample's depths by its factor.
    pub fn rescale(&mut self, factors: &[f32]) {
        let rows = self.depths.values.par_chunks_mut(self.depths.columns);
        rows.for_each(|row| row.iter_mut().zip(factors).for_each(|(depth, factor)| *depth *= factor));
        self.totals = row_sums(&self.depths, self.totals.len());
    }

    #[inline(always)]
    pub fn profile(&self, contig: usize) -> Profile<'_> {
        Profile { depths: self.depths.row(contig), total: self.totals[contig] }
    }

    /// `uncertainty` is the variance of the cluster's `mean` over the contig's `noise`.
    #[inline(always)]
    pub fn contig_odds(
        &self,
        (contig, noise): (Profile, &Noise),
        mean: Profile,
        uncertainty: f32,
        try_accessory: bool,
    ) -> DepthOdds {
        let noise = noise.plus(noise, uncertainty);
        self.odds(&self.fit(contig, mean, &noise, try_accessory), &noise)
    }

    /// No cluster gives a contig higher odds than this.
    #[inline(always)]
    pub fn bound(&self, contig: Profile, noise: &Noise) -> f32 {
        self.odds(&self.fit(contig, contig, noise, false), &Noise { outlier_rate: 0.0, ..*noise }).odds
    }

    /// The smaller cluster comes first.
    #[inline(always)]
    pub fn pair_odds(&self, [a, b]: [Profile; 2], lengths: [f32; 2], try_accessory: bool) -> f32 {
        let noise = self.noise.at(lengths[0]).plus(&self.noise.at(lengths[1]), 1.0);
        let noise = Noise { outlier_rate: self.params.pair_outlier_rate, ..noise };
        self.odds(&self.fit(a, b, &noise, try_accessory), &noise).odds
    }

    /// Log depths, scaled so that their plain distance is good enough to find candidates by.
    /// With fewer `coordinates` than samples, each gets several, with random signs that keep distances.
    pub fn candidate_coordinates(&self, profile: Profile, coordinates: &mut [f32]) {
        let params = self.params;
        let log = |depth: &f32| params.candidate_depth_scale * ln(depth + params.candidate_depth_offset);
        let (first, further) = profile.depths.split_at(coordinates.len());
        coordinates.iter_mut().zip(first).for_each(|(coordinate, depth)| *coordinate = log(depth));
        for (sample, depth) in further.iter().enumerate() {
            let sign = if scramble(sample as u64) & 1 == 0 { 1.0 } else { -1.0 };
            coordinates[sample % first.len()] += sign * log(depth);
        }
    }

    #[inline(always)]
    pub fn residual(&self, seen: f32, expected: f32, noise: &Noise) -> Residual {
        let level = 0.5 * (seen + expected);
        let inverse_variance = 1.0 / noise.variance(level);
        let closeness = 3.0 / (3.0 + (seen - expected) * (seen - expected) * inverse_variance);
        let peak = (1.0 + self.params.unrelated_profile_variance * seen * expected * inverse_variance).sqrt();
        let unmatched =
            (1.0 - closeness) * if seen < expected { noise.dropout_rate } else { noise.spike_rate };
        Residual {
            level,
            inverse_variance,
            closeness,
            matched: peak * closeness * closeness,
            unmatched,
            peak,
        }
    }

    /// With `try_accessory`, `a` may be a stretch that only some samples' strains of `b` carry.
    #[inline(always)]
    pub fn fit(&self, a: Profile, b: Profile, noise: &Noise, try_accessory: bool) -> DepthFit {
        let params = self.params;
        let rough = (a.total + TRACE) / (b.total + TRACE);
        let level = 0.5 * (a.total + b.total) + TRACE;
        let counting = (noise.counting + noise.floor / level) / level;
        if self.samples < 2 {
            return DepthFit { ratio: rough, counting, profile_odds: 0.0, is_accessory: false };
        }
        // One round of reweighting keeps a few odd samples from bending the ratio.
        let ratio = weighted_ratio(a, b, |seen, other| {
            let (level, gap) = (0.5 * (seen + rough * other), seen - rough * other);
            level / (3.0 * noise.variance(level) + gap * gap)
        });
        let core = DepthFit {
            ratio,
            counting,
            profile_odds: self.profile_odds(a, b, ratio, noise),
            is_accessory: false,
        };
        if !try_accessory
            || self.samples < params.min_accessory_samples
            || core.profile_odds > params.core_odds
        {
            return core;
        }
        let ratio = weighted_ratio(a, b, |seen, other| if seen > 0.5 * rough * other { 1.0 } else { 0.0 });
        let profile = noise.profile + params.accessory_variance;
        let loose = Noise { profile, dropout_rate: params.accessory_dropout_rate, ..*noise };
        let odds = self.profile_odds(a, b, ratio, &loose) + ln(noise.dropout_rate);
        if odds > core.profile_odds {
            DepthFit { ratio, counting, profile_odds: odds, is_accessory: true }
        } else {
            core
        }
    }

    #[inline(always)]
    fn profile_odds(&self, a: Profile, b: Profile, ratio: f32, noise: &Noise) -> f32 {
        let greater = |a: f32, b: f32| if b > a { b } else { a };
        let (mut odds, mut peaks) = ([0.0; LANES], [1.0; LANES]);
        let (mut informative, mut matching) = ([0.0; LANES], [0.0; LANES]);
        for (a, b) in sample_lanes(a, b) {
            for lane in 0..LANES {
                let residual = self.residual(a[lane], ratio * b[lane], noise);
                odds[lane] += ln(residual.matched + residual.unmatched);
                peaks[lane] = greater(peaks[lane], residual.peak);
                informative[lane] += (residual.level / self.params.informative_depth).min(1.0);
                matching[lane] += a[lane] * residual.closeness * residual.closeness;
            }
        }
        // Dropouts and spikes excuse a few samples, but not those that hold nearly all the depth of `a`.
        let least = self.params.min_matching_depth * a.total;
        let disjoint = ln(((lanes::total(matching) + TRACE) / (least + TRACE)).min(1.0));
        // The ratio was fitted, which makes one sample match for free.
        let free = ln(peaks.into_iter().fold(1.0, greater));
        (self.params.independent_samples / lanes::total(informative)).min(1.0).sqrt()
            * (lanes::total(odds) - free)
            + self.params.disjoint_weight * disjoint
    }

    /// Adds the odds of the shared factor to those of the profile.
    #[inline(always)]
    pub fn odds(&self, fit: &DepthFit, noise: &Noise) -> DepthOdds {
        if self.samples == 0 {
            return DepthOdds::default();
        }
        let squared = ln(fit.ratio) * ln(fit.ratio);
        // Student's t with five degrees of freedom, over the density of a chance ratio.
        let likelihood = |variance: f32| {
            let closeness = 5.0 * variance / (5.0 * variance + squared);
            1.4 * closeness * closeness * closeness / variance.sqrt()
        };
        let (variance, deviation) = (noise.factor + fit.counting, self.params.outlier_deviation);
        let rate = if fit.is_accessory && fit.ratio > 1.0 { self.params.accessory_repeat_rate } else { 1.0 };
        let outlier = rate * noise.outlier_rate * likelihood(variance + deviation * deviation);
        let either = (1.0 - noise.outlier_rate) * likelihood(variance) + outlier + 1e-30;
        DepthOdds { odds: fit.profile_odds + ln(either), outlier: outlier / either }
    }
}

fn row_sums(depths: &Matrix, rows: usize) -> Vec<f32> {
    (0..rows).into_par_iter().map(|row| depths.row(row).iter().sum()).collect()
}

#[inline(always)]
fn sample_lanes<'a>(a: Profile<'a>, b: Profile<'a>) -> impl Iterator<Item = (&'a Lanes, &'a Lanes)> {
    a.depths.as_chunks().0.iter().zip(b.depths.as_chunks().0)
}

#[inline(always)]
fn weighted_ratio(a: Profile, b: Profile, weight: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut above, mut below) = ([0.0; LANES], [0.0; LANES]);
    for (a, b) in sample_lanes(a, b) {
        for lane in 0..LANES {
            let weight = weight(a[lane], b[lane]);
            above[lane] += weight * a[lane];
            below[lane] += weight * b[lane];
        }
    }
    (lanes::total(above) + 1e-9) / (lanes::total(below) + 1e-9)
}
