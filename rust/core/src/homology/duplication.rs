//! How much of a bin is there twice.

use rayon::prelude::*;

use super::orthology::{is_duplicated, weighed_stretches};
use super::seeds::Seed;
use super::stretches::covered_share;
use crate::{Control, Result};

/// The share of the contigs' bases that lie in stretches which another of them has too.
/// Exact copies of a contig count once.
pub fn duplicated_share(contigs: &[&[Seed]]) -> f32 {
    // Chaining follows the first contig of a pair, so they are put in an order of their own.
    let mut contigs = contigs.to_vec();
    contigs.sort_unstable();
    contigs.dedup();
    let weighed = weighed_stretches(&contigs);
    let duplicated = weighed.iter().filter(|(stretch, odds)| is_duplicated(stretch, *odds));
    covered_share(duplicated.map(|(stretch, _)| stretch), &contigs)
}

/// [`duplicated_share`] for each of so many `bins`. A contig with any other label is in none.
pub fn duplicated_shares(
    contigs: &[&[Seed]],
    labels: &[i64],
    bins: usize,
    control: &Control,
) -> Result<Vec<f32>> {
    let mut members = vec![Vec::new(); bins];
    for (&seeds, &label) in contigs.iter().zip(labels) {
        if let Some(bin) = usize::try_from(label).ok().and_then(|label| members.get_mut(label)) {
            bin.push(seeds);
        }
    }
    members.par_iter().map(|bin| control.check().map(|()| duplicated_share(bin))).collect()
}
