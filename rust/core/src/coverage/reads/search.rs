//! Finds each read's local alignments in each assembly.
//!
//! Reads go through in groups, a step at a time, so that the table's cache misses overlap. What is
//! found in one assembly never depends on the others in the index.

use std::ops::Range;

use super::extend::{Cursor, MATCH, Tuning, extend};
use super::index::{self, Entry, Index};
use super::planes::{self, WORD, Word};
use super::reference::Reference;
use super::seeds::{self, SEED_LENGTH};
use crate::random::scramble;

/// Of a seed's copies in one assembly, at most this many are tried.
const MAX_COPIES: usize = 32;
/// Once a read has been aligned this many times over, as in a tandem repeat, only unique seeds count.
const MAX_EFFORT: usize = 2 * MAX_COPIES;
/// How many of a read's latest segments a seed is checked against before it is extended.
const RECALLED: usize = 4 * MAX_COPIES;

/// An alignment without long gaps.
#[derive(Clone, Debug)]
pub struct Segment {
    pub contig: usize,
    pub reverse: bool,
    /// On the read's reverse complement if `reverse`.
    pub read: Range<usize>,
    pub positions: Range<usize>,
    pub score: i32,
    pub edits: u32,
    pub inserted: u32,
    pub deleted: u32,
}

impl Segment {
    #[inline(always)]
    fn holds(&self, reverse: bool, offset: usize, position: usize) -> bool {
        self.positions.contains(&position)
            && self.reverse == reverse
            && self.read.contains(&offset)
            && (offset - self.read.start).abs_diff(position - self.positions.start)
                <= self.inserted.max(self.deleted) as usize
    }
}

/// What one read has in one assembly.
#[derive(Clone, Default)]
pub struct Found {
    pub segments: Vec<Segment>,
    /// Of a segment that spans the read. An alignment with no more edits than this must hold one of
    /// the first `fewest_edits + 1` seeds that do not overlap, so the search can stop there.
    fewest_edits: u32,
    /// The segments' bases.
    aligned: usize,
}

#[derive(Clone, Copy)]
pub struct Packed {
    /// Where each strand starts in the group's words.
    strands: [usize; 2],
    pub length: usize,
    /// A hash of the read, which settles ties the same way whatever the order of the reads.
    pub lot: u64,
}

struct Seed<'a> {
    read: usize,
    offset: usize,
    key: u64,
    reverse: bool,
    /// How many seeds that do not overlap one another came before it.
    earlier: u32,
    entries: &'a [Entry],
}

pub struct Search<'a> {
    reference: &'a Reference,
    index: &'a Index,
    words: Vec<Word>,
    pub reads: Vec<Packed>,
    seeds: Vec<Seed<'a>>,
    /// For each read, one for each assembly.
    pub found: Vec<Found>,
}

impl<'a> Search<'a> {
    pub fn new(reference: &'a Reference, index: &'a Index) -> Self {
        let words = vec![Word::default()];
        Self { reference, index, words, reads: Vec::new(), seeds: Vec::new(), found: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.words.truncate(1);
        self.reads.clear();
    }

    pub fn is_full(&self) -> bool {
        self.words.len() >= 512 || self.reads.len() >= 64
    }

    #[inline(always)]
    pub fn add(&mut self, letters: &[u8]) {
        let forward = self.words.len() * WORD;
        planes::pack(letters, &mut self.words);
        self.words.push(Word::default());
        let (first, reverse) = (self.words[forward / WORD], self.words.len() * WORD);
        planes::append_reverse_complement(&mut self.words, forward, letters.len());
        let lot = scramble(first.pyrimidine ^ first.strong.rotate_left(32));
        self.reads.push(Packed { strands: [forward, reverse], length: letters.len(), lot });
    }

    /// Fills `found` for the reads that were added.
    #[inline(always)]
    pub fn run(&mut self) {
        self.words.extend([Word::default(); 2]);
        let assemblies = self.reference.assemblies.len();
        let needed = self.reads.len() * assemblies;
        self.found.resize(needed.max(self.found.len()), Found::default());
        for found in &mut self.found[..needed] {
            found.segments.clear();
            (found.fewest_edits, found.aligned) = (u32::MAX, 0);
        }
        // One seed is enough for a read without errors, so the others wait for its outcome.
        for opening in [true, false] {
            self.seeds.clear();
            for read in 0..self.reads.len() {
                let found = &self.found[read * assemblies..][..assemblies];
                let edits = found.iter().map(|found| found.fewest_edits).max().unwrap_or(0);
                if opening || edits > 0 {
                    self.gather_seeds(read, opening, edits);
                }
            }
            self.look_up();
            for seed in 0..self.seeds.len() {
                self.follow(seed);
            }
        }
    }

    #[inline(always)]
    fn gather_seeds(&mut self, read: usize, opening: bool, edits: u32) {
        let Packed { strands: [first, _], length, .. } = self.reads[read];
        let spacing = Tuning::of(length).seed_spacing;
        let (mut earlier, mut next, mut clear) = (0, first, first);
        for start in seeds::starts(&self.words, first..first + length) {
            if start < next {
                continue;
            }
            if opening || earlier > 0 {
                let (key, reverse) = seeds::key(&self.words, start);
                self.index.prefetch(key);
                self.seeds.push(Seed { read, offset: start - first, key, reverse, earlier, entries: &[] });
            }
            next = start + spacing;
            if start >= clear {
                (earlier, clear) = (earlier + 1, start + SEED_LENGTH);
            }
            if opening || earlier > edits {
                break;
            }
        }
    }

    #[inline(always)]
    fn look_up(&mut self) {
        for seed in &mut self.seeds {
            seed.entries = self.index.bucket(seed.key);
        }
        for seed in &mut self.seeds {
            seed.entries = index::occurrences(seed.entries, seed.key);
        }
        self.seeds.retain(|seed| !seed.entries.is_empty());
        for seed in &self.seeds {
            for entry in seed.entries.iter().take(MAX_COPIES) {
                self.reference.prefetch(entry.position());
            }
        }
        for seed in &self.seeds {
            self.reference.prefetch_contig(seed.entries[0].position());
        }
    }

    #[inline(always)]
    fn follow(&mut self, seed: usize) {
        let (seed, reference) = (&self.seeds[seed], self.reference);
        let (read, mut rest) = (self.reads[seed.read], seed.entries);
        while let Some(first) = rest.first() {
            let assembly = reference.assembly_at(first.position());
            let end = reference.assemblies[assembly].1;
            let copies;
            let inside = |entry: &Entry| entry.position() < end;
            let count = if rest.get(1).is_some_and(inside) { rest.partition_point(inside) } else { 1 };
            (copies, rest) = rest.split_at(count);
            let found = &mut self.found[seed.read * reference.assemblies.len() + assembly];
            if seed.earlier > found.fewest_edits || count > 1 && found.aligned > MAX_EFFORT * read.length {
                continue;
            }
            let stride = copies.len().div_ceil(MAX_COPIES);
            let mut copy = if stride > 1 { read.lot as usize % stride } else { 0 };
            while let Some(entry) = copies.get(copy) {
                copy += stride;
                let reverse = entry.reverse() != seed.reverse;
                let offset = if reverse { read.length - SEED_LENGTH - seed.offset } else { seed.offset };
                let mut recalled = found.segments.iter().rev().take(RECALLED);
                if recalled.any(|segment| segment.holds(reverse, offset, entry.position())) {
                    continue;
                }
                let segment = align(&self.words, read, reverse, offset, reference, entry.position());
                if segment.read.len() == read.length {
                    found.fewest_edits = found.fewest_edits.min(segment.edits);
                }
                found.aligned += segment.read.len();
                found.segments.push(segment);
            }
        }
    }
}

/// Extends the seed that is at `offset` in the read and at `position` in the reference.
#[inline(always)]
fn align(
    words: &[Word],
    read: Packed,
    reverse: bool,
    offset: usize,
    reference: &Reference,
    position: usize,
) -> Segment {
    let (tuning, contig) = (Tuning::of(read.length), reference.contig_at(position));
    let (bounds, start) = (&reference.contigs[contig], read.strands[usize::from(reverse)] + offset);
    let (offset_after, position_after) = (offset + SEED_LENGTH, position + SEED_LENGTH);
    let before = extend::<true>(
        Cursor { words, position: start, room: offset },
        Cursor { words: &reference.words, position, room: position - bounds.start },
        tuning,
    );
    let after = extend::<false>(
        Cursor { words, position: start + SEED_LENGTH, room: read.length - offset_after },
        Cursor { words: &reference.words, position: position_after, room: bounds.end - position_after },
        tuning,
    );
    let read_span = offset - before.read_bases..offset_after + after.read_bases;
    // The bonus decides where to clip, and is no part of the score.
    let ends = i32::from(read_span.start == 0) + i32::from(read_span.end == read.length);
    Segment {
        contig,
        reverse,
        read: read_span,
        positions: position - before.contig_bases..position_after + after.contig_bases,
        score: before.score + after.score + MATCH * SEED_LENGTH as i32 - ends * tuning.end_bonus,
        edits: before.edits + after.edits,
        inserted: before.inserted + after.inserted,
        deleted: before.deleted + after.deleted,
    }
}
