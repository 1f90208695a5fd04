//! Learns from the assembly itself which mixtures of codon words tell its genomes apart.

use super::evidence::Point;
use super::input::{Entry, Input};
use super::noise::NoiseModel;
use super::noise_fit::Member;
use super::pool::Contigs;
use crate::composition::codon_words::{CONTRAST_SCALE, FREQUENCY_SCALE, WORDS};
use crate::matrix::Matrix;
use crate::simd::lanes;

/// The share by which each word's variance is raised, to steady the inverse.
const RIDGE: f32 = 0.05;
/// How many samples the assumed noise is worth.
const PRIOR_SAMPLES: f32 = 300.0;
pub const AXES: usize = 96;
/// Contigs that show how genomes differ.
const EXAMPLES: usize = 2000;
/// Past this length an example is as good as noiseless.
const CLEAR_LENGTH: f32 = 20_000.0;
/// The length at which each axis has a noise variance of about 1.
pub const UNIT_LENGTH: f32 = 1000.0;

/// Each contig's place on the axes along which genomes differ most, for their noise.
pub fn shapes(input: &Input, order: &[Entry], lengths: &[f32]) -> Matrix {
    let words = |contig: usize, row: &mut [f32]| {
        row.iter_mut().zip(input.words(order[contig])).for_each(|(value, &word)| *value = f32::from(word));
    };
    let (examples, centre) = examples(lengths, WORDS, words);
    let contrasts =
        Matrix { columns: WORDS, values: input.contrasts.iter().map(|&value| f32::from(value)).collect() };
    // Counting noise stands in for the contrasts that a small assembly lacks.
    let counting = |word: usize| (centre[word] + 50.0) * CONTRAST_SCALE * CONTRAST_SCALE / FREQUENCY_SCALE;
    let mut noise = covariance(&contrasts, RIDGE, PRIOR_SAMPLES, counting);
    let to_frequency = (FREQUENCY_SCALE / CONTRAST_SCALE).powi(2) / (UNIT_LENGTH / 3.0);
    noise.values.iter_mut().for_each(|value| *value *= to_frequency);
    discriminants(&noise, &examples, chance_spread(lengths, examples.rows(), contrasts.rows())).project(
        order.len(),
        |contig, row| {
            words(contig, row);
            lanes::add_scaled(row, &centre, -1.0);
        },
    )
}

/// The spread that noise alone could give an axis. With few examples, axes that were chosen by such
/// chance would make each contig a genome of its own; with many, they do no harm.
fn chance_spread(lengths: &[f32], examples: usize, contrasts: usize) -> f32 {
    let model = NoiseModel::new(0, false);
    let noise = lengths.iter().map(|&length| clarity(length) * model.at(length).shape).sum::<f32>()
        / lengths.len() as f32;
    let marchenko_pastur_edge = noise * ((examples as f32).sqrt() + (WORDS as f32).sqrt()).powi(2);
    let assumed_share = PRIOR_SAMPLES / (PRIOR_SAMPLES + contrasts as f32);
    marchenko_pastur_edge * (1.0 + 2.3 * assumed_share) * (1.0 - examples as f32 / EXAMPLES as f32).max(0.0)
}

fn clarity(length: f32) -> f32 {
    (length / CLEAR_LENGTH).min(1.0)
}

/// The same space, with the noise now measured around the pools' means, across contigs.
pub fn sharpened(contigs: &Contigs, members: &[Member]) -> Matrix {
    let residuals = Matrix::from_rows(members.len(), AXES, |index, row| {
        let member = &members[index];
        standardised(
            member.contig,
            member.bin,
            contigs.noise.at(member.length).shape * (1.0 - member.share),
            row,
        );
    });
    let shape = |contig: usize, row: &mut [f32]| row.copy_from_slice(contigs.shapes.row(contig));
    let (examples, _) = examples(&contigs.lengths, AXES, shape);
    discriminants(&covariance(&residuals, 0.0, PRIOR_SAMPLES, |_| 1.0), &examples, 0.0)
        .project(contigs.count(), shape)
}

/// The variance along each axis that is due to genomes differing, and not to noise.
pub fn diversity(contigs: &Contigs) -> Vec<f32> {
    let step = contigs.count().div_ceil(EXAMPLES);
    let (mut sums, mut total) = (vec![0.0; AXES], 0.0);
    for contig in (0..contigs.count()).step_by(step) {
        let (noise, weight) = (contigs.noise(contig).shape, contigs.lengths[contig].min(CLEAR_LENGTH));
        sums.iter_mut()
            .zip(contigs.shapes.row(contig))
            .for_each(|(sum, value)| *sum += weight * (value * value - noise));
        total += weight;
    }
    sums.iter().map(|sum| (sum / total).max(0.0)).collect()
}

/// A contig's residual, scaled half by the variance `expected` and half by its own size, so that
/// no stranger has much say.
#[inline(always)]
pub fn standardised(contig: Point, mean: Point, expected: f32, residual: &mut [f32]) {
    residual.copy_from_slice(contig.shape);
    lanes::add_scaled(residual, mean.shape, -1.0);
    let scale = 1.0 / (0.5 * (expected + lanes::dot(residual, residual) / AXES as f32)).sqrt();
    residual.iter_mut().for_each(|value| *value *= scale);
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
fn examples(lengths: &[f32], columns: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> (Matrix, Vec<f32>) {
    let clarity = |contig: usize| clarity(lengths[contig]);
    let step = (0..lengths.len()).map(|contig| f64::from(clarity(contig))).sum::<f64>() / EXAMPLES as f64;
    let mut passed = 0.0;
    let due = |&contig: &usize| {
        let before = passed;
        passed += f64::from(clarity(contig)) / step;
        passed as u64 > before as u64
    };
    let chosen: Vec<usize> = (0..lengths.len()).filter(due).collect();
    let mut examples = Matrix::from_rows(chosen.len(), columns, |index, row| fill(chosen[index], row));
    let centre = examples.centre();
    for (row, &contig) in examples.values.chunks_mut(columns).zip(&chosen) {
        let scale = clarity(contig).sqrt();
        row.iter_mut().for_each(|value| *value *= scale);
    }
    (examples, centre)
}
