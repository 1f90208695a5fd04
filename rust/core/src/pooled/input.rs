//! What the method is given, and the order in which it takes the contigs.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::Params;
use super::evidence::{Composition, Contacts, Depth, Evidence, Families, Homology, Links, Markers};
use super::learn::{metric, units};
use crate::composition::codon_words::WORDS;
use crate::homology::Seed;
use crate::links::{Link, contig_of};
use crate::markers::Hit;

/// An assembly's features. Contigs are numbered by their row in `lengths` and `depths`.
pub struct Input<'a> {
    /// Counting only A, C, G and T.
    pub lengths: &'a [i64],
    /// The contigs that have a row in `word_roots`, in order.
    pub described: &'a [i64],
    pub word_roots: &'a [u8],
    pub contrasts: &'a [i16],
    pub hits: &'a [(u32, Hit)],
    /// For the same contigs as `word_roots`.
    pub seeds: &'a [&'a [Seed]],
    pub samples: usize,
    pub depths: &'a [f32],
    /// The contigs that are known to be circles.
    pub circular: &'a [bool],
    /// Between the contigs that are to be clustered, as [`crate::links::follow`] returns them.
    pub links: &'a [Link],
    /// Shorter contigs may join a cluster but cannot start one.
    pub min_seed_length: i64,
    pub min_bin_size: i64,
}

/// Where to find one of the contigs that are to be clustered.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Its place in the output.
    pub place: u32,
    pub contig: u32,
    word_row: u32,
}

impl Input<'_> {
    /// The evidence on the contigs of `order`, which are numbered by their place in it from here on.
    pub(super) fn evidence<'p>(&'p self, order: &[Entry], params: &'p Params) -> Evidence<'p> {
        let lengths: Vec<f32> = order.iter().map(|&entry| self.length(entry) as f32).collect();
        let words: Vec<&[u8]> = order.iter().map(|&entry| self.words(entry)).collect();
        let positions = metric::positions(&lengths, &words, self.contrasts, params);
        let depths = |contig: usize| self.depth(order[contig]);
        let mut numbers = vec![0; self.lengths.len()];
        (0..).zip(order).for_each(|(number, entry)| numbers[entry.contig as usize] = number);
        Evidence {
            genomes: 1.0,
            unclustered: 0.0,
            composition: Composition::new(words, positions, params),
            depth: Depth::new(
                order.len(),
                &units::samples(&lengths, self.samples, depths, params),
                depths,
                params,
            ),
            markers: Markers::new(order.par_iter().map(|&entry| self.families(entry)).collect(), params),
            homology: Homology::new(
                order.iter().map(|entry| self.seeds[entry.word_row as usize]).collect(),
                params,
            ),
            links: Links::new(
                self.links.iter().map(|link| (link.ends.map(|end| numbers[contig_of(end)]), link)),
                params,
            ),
            contacts: Contacts::new(order.len(), Vec::new()),
            circular: order.iter().map(|entry| self.circular[entry.contig as usize]).collect(),
            seeds: order.partition_point(|&entry| self.length(entry) >= self.min_seed_length),
            min_cluster_bases: params.min_cluster_bases.min(self.min_bin_size as f32),
            min_bin_size: self.min_bin_size as f32,
            lengths,
            params,
        }
    }

    fn length(&self, entry: Entry) -> i64 {
        self.lengths[entry.contig as usize]
    }

    fn words(&self, entry: Entry) -> &[u8] {
        &self.word_roots[entry.word_row as usize * WORDS..][..WORDS]
    }

    fn depth(&self, entry: Entry) -> &[f32] {
        &self.depths[entry.contig as usize * self.samples..][..self.samples]
    }

    fn families(&self, entry: Entry) -> Families {
        let later = &self.hits[self.hits.partition_point(|(contig, _)| *contig < entry.contig)..];
        let mut families = Families::default();
        later.iter().take_while(|(contig, _)| *contig == entry.contig).for_each(|(_, hit)| families.add(hit));
        families
    }

    /// Longest first, with ties broken by content, so that the FASTA's order changes nothing.
    pub(super) fn entries(&self, chosen: &[i64]) -> Vec<Entry> {
        let entry = |(place, contig): (usize, &i64)| Entry {
            place: place as u32,
            contig: *contig as u32,
            word_row: self.described.binary_search(contig).expect("a chosen contig has features") as u32,
        };
        let mut entries: Vec<Entry> = chosen.par_iter().enumerate().map(entry).collect();
        entries.par_sort_by_cached_key(|&entry| {
            (std::cmp::Reverse(self.length(entry)), XxHash3_64::oneshot(self.words(entry)))
        });
        entries
    }
}
