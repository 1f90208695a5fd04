//! How much of a bin is there twice.

use rayon::prelude::*;

use super::orthology::{bases, is_duplicated, weighed_stretches};
use super::seeds::Seed;
use super::stretches::covered_share;
use crate::{Control, Result};

pub struct Duplication {
    /// Of the bin's bases, those in stretches which another of its contigs has too.
    pub share: f32,
    /// Each two contigs that share such stretches, and the bases of one copy of these.
    pub pairs: Vec<([usize; 2], f32)>,
}

/// `members` are indices into `contigs`. Exact copies of a contig count once.
pub fn duplication(contigs: &[&[Seed]], mut members: Vec<usize>) -> Duplication {
    // Chaining follows the first contig of a pair, so they are put in an order of their own.
    members.sort_by_key(|&member| contigs[member]);
    members.dedup_by_key(|member| contigs[*member]);
    let seeds: Vec<_> = members.iter().map(|&member| contigs[member]).collect();
    let mut duplicated = weighed_stretches(&seeds);
    duplicated.retain(|(stretch, odds)| is_duplicated(stretch, *odds));
    let pairs = duplicated.chunk_by(|a, b| a.0.contigs == b.0.contigs).map(|shared| {
        let pair = shared[0].0.contigs.map(|contig| members[contig as usize]);
        (pair, shared.iter().map(|(stretch, _)| bases(stretch)).sum())
    });
    Duplication {
        share: covered_share(duplicated.iter().map(|(stretch, _)| stretch), &seeds),
        pairs: pairs.collect(),
    }
}

/// The [`duplication`] of each of so many `bins`. A contig with any other label is in none.
pub fn duplications(
    contigs: &[&[Seed]],
    labels: &[i64],
    bins: usize,
    control: &Control,
) -> Result<Vec<Duplication>> {
    let mut members = vec![Vec::new(); bins];
    for (contig, &label) in labels.iter().enumerate() {
        if let Some(bin) = usize::try_from(label).ok().and_then(|label| members.get_mut(label)) {
            bin.push(contig);
        }
    }
    members.into_par_iter().map(|bin| control.check().map(|()| duplication(contigs, bin))).collect()
}
