//! Average nucleotide identity: shared seeds are chained, and the bases between them are aligned.
//!
//! Only what lies within a chain counts, so missing and foreign contigs do not lower the identity.
//! The share of seeds that match would overstate it, since real differences come in clusters.

use std::cmp::Reverse;

use super::{edits, kmers};
use crate::io::bases::{self, UNKNOWN};
use crate::io::text::Source;
use crate::{Control, Result};

pub const SEED_LENGTH: usize = 16;
const SPARSITY: u64 = 128;
/// A seed with more copies in its genome is left out.
const MAX_COPIES: usize = 4;
/// Between neighbours in a chain, in bases. Contigs are laid further apart than this.
const MAX_GAP: i64 = 2500;
/// The largest insertion or deletion between neighbours in a chain. Larger ones do not count in ANI.
const MAX_DRIFT: i64 = 100;
/// About this many of the gaps between matched seeds are aligned.
const ALIGNED_GAPS: usize = 3000;
/// A gap counts as differing at no more than one base in so many.
const BASES_PER_EDIT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seed {
    pub key: u32,
    /// The position of its last base, above a bit for the strand.
    place: u32,
}

pub struct Genome {
    codes: Vec<u8>,
    /// In the order of their keys.
    pub seeds: Vec<Seed>,
    /// In their order along the genome.
    places: Vec<u32>,
}

/// Two equal seeds.
#[derive(Clone, Copy)]
struct Anchor {
    /// Among the seeds along the genome.
    rank: usize,
    position: i64,
    /// Negative if the other genome's reverse strand matches.
    other_position: i64,
}

/// What a genome has in common with another.
pub struct Overlap {
    /// Neighbours in a chain.
    gaps: Vec<[Anchor; 2]>,
    /// The identity that the share of matching seeds implies, which is seldom too low.
    pub rough_identity: f64,
    /// The share of the genome, and that of the other one.
    pub aligned: [f64; 2],
}

/// The base codes of a FASTA file's contigs. `visit` gets each one's start and letters.
pub fn read_codes(source: Source, control: &Control, mut visit: impl FnMut(usize, &[u8])) -> Result<Vec<u8>> {
    let mut codes = Vec::new();
    kmers::for_each_contig(source, control, |letters| {
        if (codes.len() + letters.len()) >> 30 > 0 {
            return Err(source.error("is too large for one genome; is it a whole assembly?"));
        }
        visit(codes.len(), letters);
        codes.extend(letters.iter().map(|&letter| bases::code(letter)));
        codes.resize(codes.len() + MAX_GAP as usize, UNKNOWN);
        Ok(())
    })?;
    Ok(codes)
}

impl Genome {
    pub fn read(source: Source, control: &Control) -> Result<Self> {
        let mut seeds = Vec::new();
        let codes = read_codes(source, control, |start, letters| {
            kmers::sample::<SEED_LENGTH, SPARSITY>(letters, |end, key, reverse| {
                seeds.push(Seed { key, place: ((start + end) as u32) << 1 | u32::from(reverse) });
            });
        })?;
        seeds.sort_unstable();
        let mut seeds =
            Vec::from_iter(by_key(&seeds).filter(|run| run.len() <= MAX_COPIES).flatten().copied());
        seeds.shrink_to_fit();
        let mut places = Vec::from_iter(seeds.iter().map(|seed| seed.place));
        places.sort_unstable();
        Ok(Self { codes, seeds, places })
    }

    /// With the `seeds` of another genome. None if no chain has a seed between its ends.
    pub fn overlap(&self, other: &[Seed]) -> Option<Overlap> {
        let (mut chains, mut is_taken) = (chains(self.anchors(other)), vec![false; self.places.len()]);
        let (mut gaps, mut ends, mut inner) = (Vec::new(), 0, 0);
        // Where the copies of a repeat give chains that overlap, the longest wins.
        chains.sort_by_key(|chain| Reverse(chain.len()));
        for mut chain in chains {
            chain.retain(|anchor| !is_taken[anchor.rank]);
            for run in chain.chunk_by(can_follow) {
                let [first, .., last] = run else { continue };
                is_taken[first.rank..=last.rank].fill(true);
                gaps.extend(run.windows(2).map(|pair| [pair[0], pair[1]]));
                (ends, inner) = (ends + 2, inner + last.rank - first.rank - 1);
            }
        }
        // A chain's ends match by definition, so they say nothing on how many seeds do.
        let matched = Some(gaps.len() - ends / 2).filter(|&matched| matched > 0)?;
        let share = matched as f64 / inner as f64;
        let aligned = [self.seeds.len(), other.len()]
            .map(|all| ((matched + ends) as f64 / share / all as f64).min(1.0));
        Some(Overlap { gaps, rough_identity: libm::pow(share, 1.0 / SEED_LENGTH as f64), aligned })
    }

    /// In their order along this genome.
    fn anchors(&self, mut other: &[Seed]) -> impl Iterator<Item = Anchor> {
        let mut pairs = Vec::new();
        for seed in &self.seeds {
            other = &other[other.iter().take_while(|theirs| theirs.key < seed.key).count()..];
            let equal = other.iter().take_while(|theirs| theirs.key == seed.key);
            pairs.extend(equal.map(|theirs| (seed.place, theirs.place)));
        }
        pairs.sort_unstable();
        let mut rank = 0;
        pairs.into_iter().map(move |(place, other_place)| {
            rank += self.places[rank..].iter().take_while(|&&earlier| earlier < place).count();
            let sign = if (place ^ other_place) & 1 == 1 { -1 } else { 1 };
            Anchor {
                rank,
                position: i64::from(place >> 1),
                other_position: sign * i64::from(other_place >> 1),
            }
        })
    }

    /// `other` has the codes of the genome that `overlap` is with. None if it has changed since.
    pub fn identity(&self, overlap: &Overlap, other: &[u8]) -> Option<f64> {
        let (mut edits, mut columns, mut theirs, mut scratch) = (0, 0, Vec::new(), Vec::new());
        for [from, to] in overlap.gaps.iter().step_by(overlap.gaps.len().div_ceil(ALIGNED_GAPS)) {
            let ours = &self.codes[from.position as usize + 1..=to.position as usize];
            let [start, end] = [from, to].map(|anchor| anchor.other_position.unsigned_abs() as usize + 1);
            if start < end {
                other.get(start..end)?.clone_into(&mut theirs);
            } else {
                other.get(end - SEED_LENGTH..start - SEED_LENGTH)?.clone_into(&mut theirs);
                bases::reverse_complement(&mut theirs);
            }
            if !ours.contains(&UNKNOWN) && !theirs.contains(&UNKNOWN) {
                let length = ours.len().max(theirs.len());
                edits += edits::distance(ours, &theirs, length / BASES_PER_EDIT, &mut scratch);
                columns += length;
            }
        }
        Some(if columns > 0 { 1.0 - edits as f64 / columns as f64 } else { overlap.rough_identity })
    }
}

fn can_follow(last: &Anchor, next: &Anchor) -> bool {
    let (gap, other_gap) = (next.position - last.position, next.other_position - last.other_position);
    (1..=MAX_GAP).contains(&gap)
        && (1..=MAX_GAP).contains(&other_gap)
        && (gap - other_gap).abs() <= MAX_DRIFT
        && (last.other_position < 0) == (next.other_position < 0)
}

fn chains(anchors: impl Iterator<Item = Anchor>) -> Vec<Vec<Anchor>> {
    let (mut open, mut closed) = (Vec::<Vec<Anchor>>::new(), Vec::new());
    for anchor in anchors {
        closed
            .extend(open.extract_if(.., |chain| anchor.position - chain[chain.len() - 1].position > MAX_GAP));
        let fitting = open.iter_mut().filter(|chain| can_follow(&chain[chain.len() - 1], &anchor));
        match fitting.max_by_key(|chain| chain.len()) {
            Some(chain) => chain.push(anchor),
            None => open.push(vec![anchor]),
        }
    }
    closed.into_iter().chain(open).filter(|chain| chain.len() > 1).collect()
}

pub fn by_key(seeds: &[Seed]) -> impl Iterator<Item = &[Seed]> {
    seeds.chunk_by(|one, other| one.key == other.key)
}
