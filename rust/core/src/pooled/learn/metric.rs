//! Learns from the assembly itself which mixtures of codon words tell its genomes apart.

use super::Member;
use crate::composition::codon_words::{CONTRAST_SCALE, FREQUENCY_SCALE, MEAN_FREQUENCY, WORDS, unpack};
use crate::matrix::Matrix;
use crate::pooled::Params;
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::composition::{AXES, CompositionNoise};
use crate::pooled::evidence::length::UNIT_LENGTH;
use crate::simd::lanes;

/// Each contig's place on the axes along which genomes differ most, for their noise.
pub fn positions(lengths: &[f32], words: &[&[u8]], contrasts: &[i16], params: &Params) -> Matrix {
    let words = |contig: usize, row: &mut [f32]| unpack(words[contig], row);
    let (examples, centre) = examples(lengths, WORDS, words, params);
    let contrasts =
        Matrix { columns: WORDS, values: contrasts.iter().map(|&value| f32::from(value)).collect() };
    // Counting noise stands in for the contrasts that a small assembly lacks.
    let counting = |_| CONTRAST_SCALE * CONTRAST_SCALE * MEAN_FREQUENCY / FREQUENCY_SCALE;
    let mut noise = covariance(&contrasts, params.ridge, params.covariance_prior, counting);
    lanes::scale(&mut noise.values, (FREQUENCY_SCALE / CONTRAST_SCALE).powi(2) / (UNIT_LENGTH / 3.0));
    let least_spread = chance_spread(lengths, examples.rows(), contrasts.rows(), params);
    discriminants(&noise, &examples, least_spread).project(lengths.len(), |contig, row| {
        words(contig, row);
        lanes::add_scaled(row, &centre, -1.0);
    })
}

/// The spread that noise alone could give an axis. With few examples, axes that were chosen by such
/// chance would make each contig a genome of its own; with many, they do no harm.
fn chance_spread(lengths: &[f32], examples: usize, contrasts: usize, params: &Params) -> f32 {
    let variances =
        lengths.iter().map(|&length| example_weight(length, params) * CompositionNoise::START.at(length));
    let noise = variances.sum::<f32>() / lengths.len() as f32;
    let marchenko_pastur_edge = noise * ((examples as f32).sqrt() + (WORDS as f32).sqrt()).powi(2);
    // Words overlap, so their real noise is up to 3.3 times the counting noise that was assumed.
    let assumed_share = params.covariance_prior / (params.covariance_prior + contrasts as f32);
    let shortfall = (1.0 - examples as f32 / params.metric_examples as f32).max(0.0);
    marchenko_pastur_edge * (1.0 + 2.3 * assumed_share) * shortfall
}

fn example_weight(length: f32, params: &Params) -> f32 {
    (length / params.full_example_length).min(1.0)
}

/// The axes of the same space, with the noise now measured around the clusters' means, across contigs.
pub fn refitted(evidence: &Evidence, members: &[Member]) -> Matrix {
    let (composition, params) = (&evidence.composition, evidence.params);
    let residuals = Matrix::from_rows(members.len(), AXES, |index, row| {
        let Member { contig, cluster, share, .. } = members[index];
        let variance = composition.noise.at(evidence.lengths[contig]) * (1.0 - share);
        standardised(composition.positions.row(contig), &cluster.summary.composition, variance, row);
    });
    let position = |contig: usize, row: &mut [f32]| row.copy_from_slice(composition.positions.row(contig));
    let (examples, _) = examples(&evidence.lengths, AXES, position, params);
    let noise = covariance(&residuals, 0.0, params.covariance_prior, |_| 1.0);
    discriminants(&noise, &examples, 0.0)
}

/// The variance along each axis that is due to genomes differing, and not to noise.
pub fn diversity(evidence: &Evidence) -> Vec<f32> {
    let (composition, params) = (&evidence.composition, evidence.params);
    let (mut sums, mut total) = (vec![0.0; AXES], 0.0);
    for contig in (0..evidence.count()).step_by(evidence.count().div_ceil(params.metric_examples)) {
        let length = evidence.lengths[contig];
        let (noise, weight) = (composition.noise.at(length), length.min(params.full_example_length));
        for (sum, value) in sums.iter_mut().zip(composition.positions.row(contig)) {
            *sum += weight * (value * value - noise);
        }
        total += weight;
    }
    sums.iter().map(|sum| (sum / total).max(0.0)).collect()
}

/// A contig's residual, scaled half by the expected `variance` and half by its own size, so that a
/// contig of another genome has little effect.
#[inline(always)]
pub fn standardised(position: &[f32], mean: &[f32], variance: f32, residual: &mut [f32]) {
    residual.copy_from_slice(position);
    lanes::add_scaled(residual, mean, -1.0);
    lanes::scale(residual, 1.0 / (0.5 * (variance + lanes::dot(residual, residual) / AXES as f32)).sqrt());
}

/// The covariance of `samples`, drawn towards the variances `assumed`.
pub fn covariance(samples: &Matrix, ridge: f32, prior: f32, assumed: impl Fn(usize) -> f32) -> Matrix {
    let mut sums = samples.scatter();
    let count = samples.rows() as f32 + prior;
    for axis in 0..samples.columns {
        let row = sums.row_mut(axis);
        row[axis] = row[axis] * (1.0 + ridge) + prior * assumed(axis);
        row.iter_mut().for_each(|value| *value /= count);
    }
    sums
}

/// The projection that whitens `noise` and keeps the axes along which `examples` vary most.
fn discriminants(noise: &Matrix, examples: &Matrix, least_spread: f32) -> Matrix {
    let whitener = noise.whitener();
    let spread = whitener.dot_rows(&whitener.dot_rows(&examples.scatter()));
    spread.leading_axes(AXES, least_spread).dot_rows(&whitener.transposed())
}

/// Contigs spread evenly over the assembly, centred and scaled down by their noise; and their centre.
pub fn examples(
    lengths: &[f32],
    columns: usize,
    fill: impl Fn(usize, &mut [f32]) + Sync,
    params: &Params,
) -> (Matrix, Vec<f32>) {
    let weight = |contig: usize| example_weight(lengths[contig], params);
    let step = (0..lengths.len()).map(|contig| f64::from(weight(contig))).sum::<f64>()
        / params.metric_examples as f64;
    let mut passed = 0.0;
    let due = |&contig: &usize| {
        let before = passed;
        passed += f64::from(weight(contig)) / step;
        passed as u64 > before as u64
    };
    let chosen: Vec<usize> = (0..lengths.len()).filter(due).collect();
    let mut examples = Matrix::from_rows(chosen.len(), columns, |index, row| fill(chosen[index], row));
    let centre = examples.centre();
    for (row, &contig) in examples.values.chunks_mut(columns).zip(&chosen) {
        lanes::scale(row, weight(contig).sqrt());
    }
    (examples, centre)
}
