//! Finds the seeds that two contigs share.

use std::mem::replace;

use super::seeds::{Seed, WOBBLE_BITS};
use crate::simd;

/// A seed that a set of contigs has more often than this is from a mobile element or a common motif.
pub const MAX_COPIES: u8 = 5;
const KEY_BITS: u32 = Seed::BITS - WOBBLE_BITS;
/// Bits of a sieve for each seed in it. More let fewer seeds through, but outgrow the cache.
const SIEVE_BITS: usize = 16;
const PREFETCH_DISTANCE: usize = 16;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    /// Indices into the contigs that were compared, the lesser first.
    pub contigs: [u32; 2],
    /// Counted in seeds.
    pub places: [u32; 2],
    /// Whether the third bases have the same hash too.
    pub identical: bool,
}

#[derive(Clone, Copy)]
struct Occurrence {
    seed: Seed,
    contig: u32,
    place: u32,
}

/// Hands over the sorted matches of each pair of contigs that has any, in the order of the pairs.
pub fn for_each_pair(contigs: &[&[Seed]], mut take: impl FnMut(&[Match])) {
    let repeated = simd::dispatch(
        #[inline(always)]
        || maybe_repeated(contigs),
    );
    let next = next_copies(&repeated);
    let (mut matches, mut firsts) = (Vec::new(), next.iter());
    for on_contig in repeated.chunk_by(|a, b| a.contig == b.contig) {
        matches.clear();
        for (one, &first) in on_contig.iter().zip(&mut firsts) {
            let mut later = first;
            while let Some(other) = repeated.get(later as usize) {
                if other.contig != one.contig {
                    matches.push(Match {
                        contigs: [one.contig, other.contig],
                        places: [one.place, other.place],
                        identical: one.seed == other.seed,
                    });
                }
                later = next[later as usize];
            }
        }
        // They are in the order of their places already, which a stable sort keeps.
        matches.sort_by_key(|one| one.contigs[1]);
        matches.chunk_by(|a, b| a.contigs == b.contigs).for_each(&mut take);
    }
}

/// A set of keys that may hold others too.
struct Sieve {
    words: Vec<u64>,
    shift: u32,
}

impl Sieve {
    fn new(keys: usize) -> Self {
        let bits = (SIEVE_BITS * keys).next_power_of_two().ilog2().clamp(6, KEY_BITS);
        Self { words: vec![0; 1 << (bits - 6)], shift: u32::BITS - bits }
    }

    /// Returns whether the key seemed to be there already.
    fn insert(&mut self, key: u32) -> bool {
        let slot = key >> self.shift;
        let word = &mut self.words[slot as usize / 64];
        let before = *word;
        *word |= 1 << (slot % 64);
        before == *word
    }

    fn contains(&self, key: u32) -> bool {
        let slot = key >> self.shift;
        self.words[slot as usize / 64] >> (slot % 64) & 1 != 0
    }
}

/// Mixes all bits of a seed but those of its third bases into the highest.
fn rehash(seed: Seed) -> u32 {
    (seed >> WOBBLE_BITS).wrapping_mul(0x9e37_79b1)
}

/// In order, every seed that occurs twice, and a few of the rest.
#[inline(always)]
fn maybe_repeated(contigs: &[&[Seed]]) -> Vec<Occurrence> {
    let mut seen = Sieve::new(contigs.iter().map(|seeds| seeds.len()).sum());
    let mut again = Vec::new();
    for seeds in contigs {
        for_each_passing(seeds, |seed| seen.insert(seed), |_, seed| again.push(seed));
    }
    let mut suspects = Sieve::new(4 * again.len());
    for seed in again {
        suspects.insert(rehash(seed));
    }
    let mut repeated = Vec::new();
    for (contig, seeds) in (0..).zip(contigs) {
        let keep = |place, seed| repeated.push(Occurrence { seed, contig, place });
        for_each_passing(seeds, |seed| suspects.contains(rehash(seed)), keep);
    }
    repeated
}

/// A filter that tests 64 seeds at a time, since a branch on each would often be mispredicted.
#[inline(always)]
fn for_each_passing(seeds: &[Seed], mut passes: impl FnMut(Seed) -> bool, mut take: impl FnMut(u32, Seed)) {
    for (start, batch) in (0..).step_by(64).zip(seeds.chunks(64)) {
        let passed = batch.iter().fold(0, |passed, &seed| 2 * passed + u64::from(passes(seed)));
        let mut passed = passed.reverse_bits() >> (64 - batch.len());
        while passed != 0 {
            take(start + passed.trailing_zeros(), batch[passed.trailing_zeros() as usize]);
            passed &= passed - 1;
        }
    }
}

/// For each occurrence, the index of the next with its first two bases, or [`NONE`].
/// Seeds of more than [`MAX_COPIES`] are not chained.
fn next_copies(repeated: &[Occurrence]) -> Vec<u32> {
    let bits = (2 * repeated.len()).next_power_of_two().ilog2().clamp(1, u32::BITS);
    // A hash table of the earliest occurrence so far of each key.
    let mut earliest = vec![NONE; 1 << bits];
    let (mut next, mut copies) = (vec![NONE; repeated.len()], vec![0u8; repeated.len()]);
    let mut too_common = Vec::new();
    let home = |one: &Occurrence| (rehash(one.seed) >> (u32::BITS - bits)) as usize;
    for (index, one) in repeated.iter().enumerate().rev() {
        simd::prefetch(&earliest, home(&repeated[index.saturating_sub(PREFETCH_DISTANCE)]));
        let is_other = |other: &Occurrence| (other.seed ^ one.seed) >> WOBBLE_BITS != 0;
        let mut slot = home(one);
        while repeated.get(earliest[slot] as usize).is_some_and(is_other) {
            slot = (slot + 1) & (earliest.len() - 1);
        }
        next[index] = replace(&mut earliest[slot], index as u32);
        copies[index] = copies.get(next[index] as usize).map_or(1, |later| later.saturating_add(1));
        if copies[index] == MAX_COPIES + 1 {
            too_common.push(slot);
        }
    }
    for slot in too_common {
        let mut index = earliest[slot];
        while index != NONE {
            index = replace(&mut next[index as usize], NONE);
        }
    }
    next
}
