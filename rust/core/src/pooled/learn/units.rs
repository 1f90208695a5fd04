//! The unit of each sample. Every sample is scaled by its own values, so the unit that it came in
//! cannot matter. The fit of the noise then finds how much reads count in each.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::pooled::Params;
use crate::random::scramble;

/// Contigs that a sample's level is measured on.
const EXAMPLES: usize = 4000;

/// The columns that say something, each with the factor that scales its depths. Those of zeros
/// say nothing, nor does one that repeats an earlier one.
pub fn samples<'a>(
    lengths: &[f32],
    columns: usize,
    row: impl Fn(usize) -> &'a [f32] + Sync,
    params: &Params,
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
    let scale =
        |column: usize| scale(examples.clone().map(|contig| (row(contig)[column], lengths[contig])), params);
    kept.into_par_iter().map(|column| (column, scale(column))).collect()
}

/// From the depth and the length of some contigs.
fn scale(contigs: impl Iterator<Item = (f32, f32)>, params: &Params) -> f32 {
    let mut contigs: Vec<(f32, f32)> = contigs.filter(|(depth, _)| *depth > 0.0).collect();
    if contigs.is_empty() {
        return 1.0;
    }
    contigs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let typical = params.typical_depth / contigs[contigs.len() / 2].0;
    let lowest = &contigs[..contigs.len().div_ceil(10)];
    let median = |contigs: &[(f32, f32)], of: fn(&(f32, f32)) -> f32| {
        quantile(&mut contigs.iter().map(of).collect::<Vec<_>>(), 0.5)
    };
    // Where the lowest depths are those of the longest contigs, they are single reads.
    let is_faint =
        median(lowest, |contig| contig.1) > params.faint_length_excess * median(&contigs, |contig| contig.1);
    let faint = params.faint_aligned_bases / median(lowest, |(depth, length)| depth * length);
    (if is_faint { typical.min(faint) } else { typical }).min(f32::MAX)
}

/// Reorders `values`. `share` is under 1.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    *values.select_nth_unstable_by((values.len() as f32 * share) as usize, f32::total_cmp).1
}
