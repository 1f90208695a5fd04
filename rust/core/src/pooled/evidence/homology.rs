//! Homology: contigs that share long stretches are from two genomes.
//!
//! Comparing all contigs would take too long in a large assembly. So each cluster's members are compared
//! with one another and with the contigs that nearly joined it, and what is found is kept.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Part;
use super::contacts::Contact;
use crate::homology::{Seed, homologs};
use crate::pooled::Params;
use crate::{Control, Result};

pub struct Homology<'p> {
    seeds: Vec<&'p [Seed]>,
    /// Sorted.
    pub pairs: Vec<([u32; 2], Contact)>,
    /// The contigs of each group that was compared, under its longest one.
    compared: BTreeMap<u32, Vec<u32>>,
    params: &'p Params,
}

impl<'p> Homology<'p> {
    pub fn new(seeds: Vec<&'p [Seed]>, params: &'p Params) -> Self {
        Self { seeds, pairs: Vec::new(), compared: BTreeMap::new(), params }
    }

    pub fn part(&self, part: Part) -> Self {
        let pairs = part.pairs(&self.pairs, |(pair, _)| *pair).map(|(pair, (_, contact))| (pair, *contact));
        Self { pairs: pairs.collect(), ..Self::new(part.values(&self.seeds), self.params) }
    }

    /// Compares the contigs within each sorted group, unless nearly all of them have been compared before.
    pub fn compare(&mut self, mut groups: Vec<Vec<u32>>, control: &Control) -> Result<()> {
        let size = |contig: &u32| self.seeds[*contig as usize].len() as f32;
        groups.retain(|group| {
            let known =
                group.first().and_then(|longest| self.compared.get(longest)).map_or(&[][..], Vec::as_slice);
            let new: f32 = group.iter().filter(|contig| known.binary_search(contig).is_err()).map(size).sum();
            group.len() > 1 && new > self.params.min_change * group.iter().map(size).sum::<f32>()
        });
        let found = groups.par_iter().with_max_len(1).map(|group| {
            control.check()?;
            let seeds: Vec<&[Seed]> = group.iter().map(|&contig| self.seeds[contig as usize]).collect();
            let pairs = homologs(&seeds).into_iter().map(|pair| {
                (
                    pair.contigs.map(|index| group[index as usize]),
                    Contact { homology: pair.odds, duplicated: pair.duplicated, ..Contact::default() },
                )
            });
            Ok(pairs.collect::<Vec<_>>())
        });
        // The sort is stable, so the latest comparison of a pair is the one that is kept.
        let mut pairs = found.collect::<Result<Vec<_>>>()?.concat();
        pairs.append(&mut self.pairs);
        pairs.par_sort_by_key(|(pair, _)| *pair);
        pairs.dedup_by_key(|(pair, _)| *pair);
        self.pairs = pairs;
        self.compared.extend(groups.into_iter().map(|group| (group[0], group)));
        Ok(())
    }

    /// For two clusters that have so many `bases` together.
    pub fn pair_odds(&self, contact: &Contact, bases: f32) -> f32 {
        -(contact.duplicated - self.params.tolerated_duplication * bases).max(0.0)
            / self.params.duplicated_bases_per_nat
    }

    /// From 0 to 1: whether contigs with so many `bases` have a relative, so that their homologs are
    /// likelier to be its genes than paralogues.
    pub fn relatedness(&self, duplicated: f32, bases: f32) -> f32 {
        (duplicated / bases / self.params.related_duplication).min(1.0)
    }
}
