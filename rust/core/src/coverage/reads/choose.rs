//! From a read's segments in one assembly to the alignments that count: its best, and the best for
//! each part of the read that is left, like a BAM file's primary and supplementary records.

use std::cmp::Reverse;
use std::ops::Range;

use super::extend::{MATCH, Tuning};
use super::reference::Reference;
use super::search::Segment;
use crate::links::crossings::Placement;
use crate::random::scramble;

/// Mates on opposite strands of a contig, and no further apart than this, are a pair.
const MAX_FRAGMENT: usize = 1000;
/// What being a pair is worth: a little over two mismatches.
const PAIR_BONUS: i32 = 21;
/// A placement is sure if those elsewhere score less by this, which is about one mismatch.
const SURE_LEAD: i32 = 10;
/// Bases that defeat extension are taken to differ at one in so many.
const UNALIGNED_PER_EDIT: usize = 3;
/// How many earlier segments a chain may reach back over.
const LOOK_BACK: usize = 32;

/// Segments in a row on one contig, across long gaps.
#[derive(Clone)]
pub struct Chain {
    /// The last segment, and the chain that the others form.
    segment: usize,
    earlier: Option<usize>,
    pub contig: usize,
    reverse: bool,
    read: Range<usize>,
    positions: Range<usize>,
    score: i32,
    edits: u32,
    /// Matches, substitutions, and inserted and deleted bases.
    columns: u32,
    /// What the last segment covers, less what the one before it does and what the read lacks.
    covered: Range<usize>,
}

impl Chain {
    #[inline(always)]
    fn of(index: usize, segment: &Segment) -> Self {
        Self {
            segment: index,
            earlier: None,
            contig: segment.contig,
            reverse: segment.reverse,
            read: segment.read.clone(),
            positions: segment.positions.clone(),
            score: segment.score,
            edits: segment.edits,
            columns: segment.positions.len() as u32 + segment.inserted,
            covered: segment.positions.start..segment.positions.end - segment.deleted as usize,
        }
    }

    /// This chain with the one-segment chain `next` added, if that can follow it.
    fn joined(&self, next: &Self, tuning: &Tuning) -> Option<Self> {
        let in_read = next.read.start as isize - self.read.end as isize;
        let in_contig = next.positions.start as isize - self.positions.end as isize;
        let (gap, both) = (in_read.abs_diff(in_contig), in_read.min(in_contig));
        let (unaligned, overlap) = (both.max(0) as usize, (-both).max(0) as usize);
        let shortest = next.read.len().min(next.covered.len()).min(self.read.len()).min(self.positions.len());
        if gap > tuning.max_gap || unaligned > tuning.max_unaligned || overlap >= shortest {
            return None;
        }
        let substitutions = unaligned.div_ceil(UNALIGNED_PER_EDIT) as i32;
        let matches = unaligned as i32 - substitutions - overlap as i32;
        let gap_cost = if gap > 0 { 2 * tuning.gap_open + gap as i32 * tuning.long_gap / 16 } else { 0 };
        Some(Self {
            earlier: Some(self.segment),
            read: self.read.start..next.read.end,
            positions: self.positions.start..next.positions.end,
            score: self.score + next.score + MATCH * matches - tuning.mismatch * substitutions - gap_cost,
            edits: self.edits + next.edits + gap as u32 + substitutions as u32,
            columns: (self.columns + next.columns + (gap + unaligned) as u32) - overlap as u32,
            covered: next.covered.start + overlap - unaligned..next.covered.end,
            ..*next
        })
    }

    #[inline(always)]
    pub fn pairs_with(&self, mate: &Self) -> bool {
        let span =
            self.positions.end.max(mate.positions.end) - self.positions.start.min(mate.positions.start);
        self.contig == mate.contig && self.reverse != mate.reverse && span <= MAX_FRAGMENT
    }

    /// The part of the read, as it was sequenced.
    #[inline(always)]
    pub fn part(&self, length: usize) -> Range<usize> {
        if self.reverse { length - self.read.end..length - self.read.start } else { self.read.clone() }
    }

    /// In the reference.
    #[inline(always)]
    pub fn start(&self) -> usize {
        self.positions.start
    }

    /// With `clipped` further bases as errors.
    #[inline(always)]
    pub fn identity(&self, clipped: usize) -> f64 {
        f64::from(self.columns.saturating_sub(self.edits)) / (self.columns as usize + clipped) as f64
    }

    /// The share of differing bases, with the ends that differ too much to be aligned. Adapters and poor
    /// bases lie at a read's end, so the clip at its start stands for both.
    #[inline(always)]
    pub fn divergence(&self, length: usize, reference: &Reference) -> f64 {
        let contig = &reference.contigs[self.contig];
        let overhangs = if self.reverse {
            self.positions.end == contig.end
        } else {
            self.positions.start == contig.start
        };
        let clipped = if overhangs { 0.0 } else { 2.0 * self.part(length).start as f64 };
        (f64::from(self.edits) + clipped / UNALIGNED_PER_EDIT as f64) / (f64::from(self.columns) + clipped)
    }

    pub fn placement(&self, reference: &Reference, assembly: usize) -> Placement {
        let contig = &reference.contigs[self.contig];
        Placement {
            contig: (self.contig - reference.assemblies[assembly].0.start) as u32,
            contig_length: contig.len() as u32,
            reverse: self.reverse,
            bases: (self.positions.start - contig.start) as u32..(self.positions.end - contig.start) as u32,
        }
    }
}

/// One read's best chain ending in each of its segments.
#[derive(Default)]
pub struct Chains {
    chains: Vec<Chain>,
    pub length: usize,
}

impl Chains {
    #[inline(always)]
    pub fn link(&mut self, segments: &mut [Segment], length: usize) {
        self.chains.clear();
        self.length = length;
        if segments.len() > 1 {
            segments.sort_by_key(|segment| (segment.contig, segment.reverse, segment.positions.start));
        }
        for (index, segment) in segments.iter().enumerate() {
            let alone = Chain::of(index, segment);
            let mut best = alone.clone();
            for earlier in self.chains.iter().rev().take(LOOK_BACK) {
                if (earlier.contig, earlier.reverse) != (alone.contig, alone.reverse) {
                    break;
                }
                best = (earlier.joined(&alone, Tuning::of(length)))
                    .filter(|chain| chain.score > best.score)
                    .unwrap_or(best);
            }
            self.chains.push(best);
        }
    }

    /// Chains that share over half the bases of either one compete for that part of the read.
    fn are_rivals(&self, one: &Chain, other: &Chain) -> bool {
        let (one, other) = (one.part(self.length), other.part(self.length));
        let shared = one.end.min(other.end).saturating_sub(one.start.max(other.start));
        2 * shared > one.len().min(other.len())
    }

    /// What a good mapping quality says of a BAM record.
    pub fn is_sure_of(&self, chain: &Chain) -> bool {
        let is_elsewhere = |other: &Chain| {
            other.positions.end <= chain.positions.start || chain.positions.end <= other.positions.start
        };
        let is_close = |other: &&Chain| is_elsewhere(other) && other.score + SURE_LEAD > chain.score;
        !self.chains.iter().filter(is_close).any(|other| self.are_rivals(chain, other))
    }

    /// The stretches of its contig that `chain` gives depth to.
    #[inline(always)]
    pub fn covered<'a>(&'a self, chain: &'a Chain) -> impl Iterator<Item = Range<usize>> + 'a {
        std::iter::successors(Some(chain), |chain| chain.earlier.map(|earlier| &self.chains[earlier]))
            .map(|chain| chain.covered.clone())
    }
}

#[derive(Default)]
pub struct Chooser {
    ranks: Vec<(Reverse<i32>, u64, usize)>,
    chosen: Vec<usize>,
}

impl Chooser {
    /// The best chain first. Mates share their `lot`, so that they settle a tie the same way.
    #[inline(always)]
    pub fn choose<'a, 'r>(
        &'a mut self,
        read: &'r Chains,
        mate: &Chains,
        lot: u64,
        reference: &Reference,
        assembly: usize,
    ) -> impl Iterator<Item = &'r Chain> + use<'a, 'r> {
        let min_score = Tuning::of(read.length).min_score;
        self.chosen.clear();
        self.ranks.clear();
        match &read.chains[..] {
            [] => {}
            [only] if only.score >= min_score => self.chosen.push(0),
            _ => {
                self.rank(read, mate, lot, reference, assembly);
                self.take_disjoint(read);
            }
        }
        self.chosen(read)
    }

    /// Whether the last read's best chain won by lot, which depends on the order of the contigs.
    #[inline(always)]
    pub fn drew_lots(&self) -> bool {
        matches!(self.ranks[..], [best, next, ..] if best.0 == next.0)
    }

    /// What `choose` last returned.
    #[inline(always)]
    pub fn chosen<'a, 'r>(
        &'a self,
        read: &'r Chains,
    ) -> impl ExactSizeIterator<Item = &'r Chain> + use<'a, 'r> {
        self.chosen.iter().map(|&index| &read.chains[index])
    }

    /// The chains that the last read's best one won against, best first.
    #[inline(always)]
    pub fn rivals<'r>(&self, read: &'r Chains) -> impl Iterator<Item = &'r Chain> {
        let others = self.ranks.iter().skip(1).map(|&(.., index)| &read.chains[index]);
        others.filter(|other| read.are_rivals(&read.chains[self.chosen[0]], other))
    }

    fn rank(&mut self, read: &Chains, mate: &Chains, lot: u64, reference: &Reference, assembly: usize) {
        let best_mate = mate.chains.iter().map(|chain| chain.score).max().unwrap_or(0);
        let first_contig = reference.assemblies[assembly].0.start;
        for (index, chain) in read.chains.iter().enumerate() {
            let near = &mate.chains[mate.chains.partition_point(|other| other.contig < chain.contig)..];
            let near = near.iter().take_while(|other| other.contig == chain.contig);
            let paired =
                near.filter(|other| chain.pairs_with(other)).map(|other| other.score + PAIR_BONUS).max();
            if chain.score + paired.unwrap_or(0) >= Tuning::of(read.length).min_score {
                let region = (chain.positions.start - reference.contigs[chain.contig].start) / MAX_FRAGMENT;
                let draw = scramble(lot ^ ((chain.contig - first_contig) << 32 | region) as u64);
                self.ranks.push((Reverse(chain.score + paired.unwrap_or(0).max(best_mate)), draw, index));
            }
        }
        self.ranks.sort_unstable();
    }

    fn take_disjoint(&mut self, read: &Chains) {
        let min_score = Tuning::of(read.length).min_score;
        for &(_, _, index) in &self.ranks {
            let rival = |&better: &usize| read.are_rivals(&read.chains[index], &read.chains[better]);
            if self.chosen.is_empty()
                || read.chains[index].score >= min_score && !self.chosen.iter().any(rival)
            {
                self.chosen.push(index);
            }
        }
    }
}
