//! Sums of depth over bins and over samples.

use crate::{Control, Result};

pub struct Totals {
    /// Depth times length: a row for each bin and a last one for the unbinned, a column for each sample.
    pub aligned_bases: Vec<f64>,
    /// Each contig's depth, summed over the samples.
    pub contig_depth: Vec<f64>,
}

/// `depths` has a row for each contig. A label outside `0..bins` is unbinned.
pub fn totals(
    depths: &[f32],
    lengths: &[i64],
    labels: &[i32],
    bins: usize,
    control: &Control,
) -> Result<Totals> {
    let samples = depths.len().checked_div(lengths.len()).unwrap_or(0);
    let mut aligned_bases = vec![0.0; (bins + 1) * samples];
    let mut contig_depth = vec![0.0; lengths.len()];
    let contigs = depths.chunks_exact(samples.max(1)).zip(lengths).zip(labels);
    for (((row, &length), &label), total) in contigs.zip(&mut contig_depth) {
        control.check()?;
        let bin = usize::try_from(label).map_or(bins, |label| label.min(bins));
        for (sum, &depth) in aligned_bases[bin * samples..].iter_mut().zip(row) {
            *sum += f64::from(depth) * length as f64;
            *total += f64::from(depth);
        }
    }
    Ok(Totals { aligned_bases, contig_depth })
}
