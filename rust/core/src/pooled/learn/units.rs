//! The unit of each sample. Counting noise is part of the model, so depths are brought to coverage
//! by short reads: roughly from their size here, and then by the fit of the noise.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::random::scramble;

/// Contigs that a sample's level is measured on.
const EXAMPLES: usize = 4000;
/// Aligned bases that the median contig with any read, and the tenth percentile, cannot be under.
const LEAST_ALIGNED: [f32; 2] = [100.0, 10.0];
/// Aligned bases that the tenth percentile is given at most, in a sample that fails that test.
const FEW_READS: f32 = 1000.0;
/// Where the tenth percentile has only so many, at least [`SOME_EMPTY`] of the contigs must have no read.
const TWO_READS: f32 = 400.0;
const SOME_EMPTY: f32 = 0.002;
/// The median depth that is assumed of a sample in another unit, and the greatest that is believed.
const TYPICAL_DEPTH: f32 = 5.0;
const MAX_DEPTH: f32 = 300.0;

/// The columns that say something, each with the factor that brings it to coverage. Those of zeros
/// say nothing, nor does one that repeats an earlier one.
pub fn samples<'a>(
    lengths: &[f32],
    columns: usize,
    row: impl Fn(usize) -> &'a [f32] + Sync,
) -> Vec<(usize, f32)> {
    let add = |mut digests: Vec<u64>, contig: usize| {
        let place = scramble(contig as u64) | 1;
        for (digest, depth) in digests.iter_mut().zip(row(contig)) {
            *digest = digest.wrapping_add(place.wrapping_mul(u64::from(depth.abs().to_bits())));
        }
        digests
    };
    let sum = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a.wrapping_add(b)).collect();
    let digests =
        (0..lengths.len()).into_par_iter().fold(|| vec![0; columns], add).reduce(|| vec![0; columns], sum);
    let mut seen = BTreeSet::from([0]);
    let kept: Vec<usize> = (0..columns).filter(|&column| seen.insert(digests[column])).collect();
    let examples = (0..lengths.len()).step_by(lengths.len().div_ceil(EXAMPLES));
    let scale = |column: usize| scale(examples.clone().map(|contig| (row(contig)[column], lengths[contig])));
    kept.into_par_iter().map(|column| (column, scale(column))).collect()
}

/// From the depth and the length of some contigs.
fn scale(contigs: impl ExactSizeIterator<Item = (f32, f32)>) -> f32 {
    let count = contigs.len() as f32;
    let (mut depths, mut aligned): (Vec<f32>, Vec<f32>) =
        contigs.filter(|(depth, _)| *depth > 0.0).map(|(depth, length)| (depth, depth * length)).unzip();
    if depths.is_empty() {
        return 1.0;
    }
    let lacks_some = (depths.len() as f32) < (1.0 - SOME_EMPTY) * count;
    let quantile = |values: &mut [f32], part: usize| {
        *values.select_nth_unstable_by(values.len() / part, f32::total_cmp).1
    };
    let (depth, [median, low]) = (quantile(&mut depths, 2), [2, 10].map(|part| quantile(&mut aligned, part)));
    if !lacks_some && low < TWO_READS {
        (TYPICAL_DEPTH / depth).clamp(1.0, f32::MAX)
    } else if median < LEAST_ALIGNED[0] || low < LEAST_ALIGNED[1] && depth < TYPICAL_DEPTH {
        (TYPICAL_DEPTH / depth).min(FEW_READS / low).min(f32::MAX)
    } else if depth > MAX_DEPTH {
        (TYPICAL_DEPTH * MAX_DEPTH).sqrt() / depth
    } else {
        1.0
    }
}
