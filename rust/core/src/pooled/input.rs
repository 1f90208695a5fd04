//! What the method is given, and the order in which it takes the contigs.

use rayon::prelude::*;

use super::markers::Families;
use super::parts::Part;
use crate::composition::codon_words::WORDS;
use crate::markers::Hit;
use crate::random::scramble;

/// Enough words to tell two contigs of one length apart.
const DIGEST_WORDS: usize = 32;

/// An assembly's features. Contigs are numbered by their row in `lengths` and `depths`.
pub struct Input<'a> {
    /// Counting only A, C, G and T.
    pub lengths: &'a [i64],
    /// The contigs that have a row in `frequencies`, in order.
    pub described: &'a [i64],
    pub frequencies: &'a [u16],
    pub contrasts: &'a [i16],
    pub hits: &'a [(u32, Hit)],
    pub samples: usize,
    pub depths: &'a [f32],
    /// The contigs that are known to be circles.
    pub circular: &'a [bool],
    /// Shorter contigs may join a cluster but cannot start one.
    pub min_seed_length: i64,
    pub min_bin_size: i64,
    pub without: &'a [Part],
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
    pub(super) fn length(&self, entry: Entry) -> i64 {
        self.lengths[entry.contig as usize]
    }

    pub(super) fn words(&self, entry: Entry) -> &[u16] {
        &self.frequencies[entry.word_row as usize * WORDS..][..WORDS]
    }

    pub(super) fn depth(&self, entry: Entry) -> &[f32] {
        &self.depths[entry.contig as usize * self.samples..][..self.samples]
    }

    pub(super) fn families(&self, entry: Entry) -> Families {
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
            let digest = self.words(entry)[..DIGEST_WORDS]
                .iter()
                .fold(0, |sum, &word| scramble(sum) ^ u64::from(word));
            (std::cmp::Reverse(self.length(entry)), digest)
        });
        entries
    }
}
