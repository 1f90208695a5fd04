//! From a contig to its hits: anchors, chains, rivalry between profiles, and the verdict.

use std::cmp::Reverse;
use std::ops::Range;

use super::Hit;
use super::align::{Aligner, Link, MAX_INSERTION, Segment};
use super::frames::{self, LETTERS, Strand};
use super::model::{Model, Profile, Scores, model};
use super::seeds::{Anchor, Sieves};
use crate::simd;

// Scores are in half bits.
const CANDIDATE_SCORE: i32 = 60;
/// What a whole gene must score at the least, and a cut one.
const LEAST_SCORE: [i32; 2] = [72, 90];
/// A match of fewer kinds of residue is a simple repeat, like the tails of some families.
const LEAST_VARIETY: u32 = 10;
/// The same for a seed with this many residues on either side.
const LEAST_ANCHOR_VARIETY: u32 = 6;
const ANCHOR_FLANK: usize = 8;
/// A gene that lacks fewer columns than this counts as whole.
const CUT_COLUMNS: i32 = 8;
/// Chaining is quadratic, so tandem repeats are taken in stretches of this many bases.
const MAX_LOCUS: usize = 30_000;
/// A longer contig is translated this many bases at a time, with a margin that holds any gene.
/// Both are multiples of the seeds' stride in codons, so the same seeds are tried.
const STRETCH: usize = 3 << 22;
const MARGIN: usize = 3 << 16;

/// One thread's working memory.
#[derive(Default)]
pub struct Scanner {
    strands: [Strand; 2],
    sieves: Sieves,
    anchors: Vec<Anchor>,
    segments: Vec<Segment>,
    links: Vec<Link>,
    chains: Vec<Segment>,
    chained: Vec<Chained>,
}

struct Chained {
    profile: u16,
    score: i32,
    bases: Range<usize>,
    segments: Range<usize>,
    beaten: bool,
}

/// The best match at a place, before the profile's thresholds are applied.
pub struct Candidate<'a> {
    pub hit: Hit,
    pub profile: u16,
    /// The score over what a member would score on the columns that fit on the contig.
    pub share: f32,
    aligner: Aligner<'a>,
    chain: &'a [Segment],
    score: i32,
}

impl Candidate<'_> {
    /// How much better the residues suit the profile than any paralogue, in half bits.
    pub fn lead(&self) -> i32 {
        let Aligner { strand, profile } = self.aligner;
        let total = |scores: &Scores| -> i32 {
            self.chain.iter().map(|segment| scores.sum(segment.residues(strand), segment.column)).sum()
        };
        let own: i32 = self.chain.iter().map(|segment| segment.score).sum();
        own + (profile.doubt * own as f32) as i32 - profile.decoys.iter().map(total).max().unwrap_or(0)
    }

    /// The letter in each of the profile's columns, or `-`.
    pub fn row(&self) -> String {
        let mut row = vec!['-'; self.aligner.profile.length];
        for segment in self.chain {
            for (letter, &residue) in
                row[segment.column as usize..].iter_mut().zip(segment.residues(self.aligner.strand))
            {
                *letter = char::from(LETTERS[usize::from(residue)]);
            }
        }
        row.into_iter().collect()
    }

    fn is_hit(&self) -> bool {
        let cut = usize::from(self.hit.is_cut());
        self.score >= LEAST_SCORE[cut]
            && self.share >= self.aligner.profile.needed[cut]
            && variety(self.chain.iter().flat_map(|segment| segment.residues(self.aligner.strand)))
                >= LEAST_VARIETY
            && self.lead() > 0
    }
}

impl Scanner {
    /// Appends the hits of one contig, given as base codes, in their order along it.
    pub fn scan(&mut self, codes: &[u8], hits: &mut Vec<Hit>) {
        let first = hits.len();
        self.candidates(model(), codes, |candidate| hits.extend(candidate.is_hit().then_some(candidate.hit)));
        hits[first..].sort_by_key(|hit| hit.start);
    }

    /// Visits every match that no other profile betters, which is what thresholds are fitted to.
    pub fn candidates(&mut self, model: &Model, codes: &[u8], mut visit: impl FnMut(Candidate)) {
        let length = codes.len();
        for reverse in [false, true] {
            for first in (0..length).step_by(STRETCH) {
                let along = first.saturating_sub(MARGIN)..(first + STRETCH + MARGIN).min(length);
                let bases = if reverse { length - along.end..length - along.start } else { along.clone() };
                if !reverse || length > STRETCH {
                    frames::translate(&codes[bases.clone()], &mut self.strands);
                }
                self.chain_strand(model, usize::from(reverse));
                settle_rivals(&mut self.chained);
                let is_inside =
                    |one: &Chained| (first..first + STRETCH).contains(&(along.start + one.bases.start));
                for chained in self.chained.iter().filter(|chained| !chained.beaten && is_inside(chained)) {
                    visit(self.candidate(model, chained, &bases, reverse));
                }
            }
        }
    }

    /// `bases` is the part of the contig that is translated.
    fn candidate<'a>(
        &'a self,
        model: &'a Model,
        chained: &Chained,
        bases: &Range<usize>,
        reverse: bool,
    ) -> Candidate<'a> {
        let profile = &model.profiles[usize::from(chained.profile)];
        let chain = &self.chains[chained.segments.clone()];
        let (mut hit, share) = describe(profile, chain, chained.score, bases.len(), reverse);
        hit.start += bases.start as u64;
        hit.end += bases.start as u64;
        let aligner = Aligner { strand: &self.strands[usize::from(reverse)], profile };
        Candidate { hit, profile: chained.profile, share, aligner, chain, score: chained.score }
    }

    fn chain_strand(&mut self, model: &Model, side: usize) {
        let Self { strands, sieves, anchors, segments, links, chains, chained } = self;
        let strand = &strands[side];
        anchors.clear();
        chains.clear();
        chained.clear();
        for (frame, residues) in strand.iter().enumerate() {
            model.seeds.search(residues, frame, sieves, anchors);
        }
        // A simple repeat anchors at every place and in many columns.
        anchors.retain(|anchor| {
            let around = &strand[anchor.base % 3][frames::PAD + anchor.base / 3 - ANCHOR_FLANK..];
            variety(&around[..3 * ANCHOR_FLANK]) >= LEAST_ANCHOR_VARIETY
        });
        anchors.sort_unstable_by_key(|anchor| (anchor.profile, anchor.base, anchor.column));
        let mut rest = &anchors[..];
        while let Some(first) = rest.first() {
            let profile = &model.profiles[usize::from(first.profile)];
            let reach = 3 * (profile.length + MAX_INSERTION);
            let together = |pair: &&[Anchor]| {
                pair[1].profile == first.profile
                    && pair[1].base <= (pair[0].base + reach).min(first.base + MAX_LOCUS)
            };
            let locus;
            (locus, rest) = rest.split_at(1 + rest.windows(2).take_while(together).count());
            let aligner = Aligner { strand, profile };
            segments.clear();
            simd::dispatch(
                #[inline(always)]
                || aligner.grow(locus, segments),
            );
            let mut start = chains.len();
            while let Some(score @ CANDIDATE_SCORE..) = aligner.take_chain(segments, links, chains) {
                let bases = chains[start].first_base()..chains[chains.len() - 1].end_base();
                chained.push(Chained {
                    profile: first.profile,
                    score,
                    bases,
                    segments: start..chains.len(),
                    beaten: false,
                });
                start = chains.len();
            }
            chains.truncate(start);
        }
    }
}

fn variety<'a>(residues: impl IntoIterator<Item = &'a u8>) -> u32 {
    residues.into_iter().fold(0u32, |kinds, residue| kinds | 1 << residue).count_ones()
}

/// Of two chains that share most of the shorter one's bases, the weaker is beaten.
fn settle_rivals(chained: &mut [Chained]) {
    chained.sort_unstable_by_key(|one| (one.bases.start, one.segments.start));
    for index in 0..chained.len() {
        let (one, later) = chained[index..].split_first_mut().expect("the index is in range");
        let end = one.bases.end;
        for other in later.iter_mut().take_while(|other| other.bases.start < end) {
            let shared = end.min(other.bases.end) - other.bases.start;
            if 2 * shared > one.bases.len().min(other.bases.len()) {
                let wins = (one.score, Reverse(one.profile)) >= (other.score, Reverse(other.profile));
                *(if wins { &mut other.beaten } else { &mut one.beaten }) = true;
            }
        }
    }
}

/// The hit that a chain would make, and its share of the expected score.
fn describe(profile: &Profile, chain: &[Segment], score: i32, bases: usize, reverse: bool) -> (Hit, f32) {
    let (first, last) = (chain[0], chain[chain.len() - 1]);
    let columns = profile.length as i32;
    let codons = |bases: usize| (bases / 3).min(profile.length) as i32;
    let from = (first.column - codons(first.first_base())).max(0);
    let to = (last.end_column() + codons(bases - last.end_base())).min(columns);
    let expected = profile.expected[to as usize] - profile.expected[from as usize];
    let (start, end) = (first.first_base(), last.end_base());
    let (start, end) = if reverse { (bases - end, bases - start) } else { (start, end) };
    let hit = Hit {
        family: profile.family,
        profile_start: first.column as u16,
        profile_end: last.end_column() as u16,
        profile_length: columns as u16,
        cut_start: from >= CUT_COLUMNS,
        cut_end: columns - to >= CUT_COLUMNS,
        reverse,
        start: start as u64,
        end: end as u64,
        bits: score as f32 / 2.0,
    };
    (hit, score as f32 / expected.max(1.0))
}
