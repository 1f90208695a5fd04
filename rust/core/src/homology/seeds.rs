//! Seeds that survive synonymous change: the first two bases of a run of codons.

use crate::composition::reading_frames::BLOCK_CODONS;

/// A hash of the codons' first two bases, above [`WOBBLE_BITS`] of a hash of their third bases.
/// A contig's seeds are stored in order, so a seed's rank gives its place.
pub type Seed = u32;

pub const WOBBLE_BITS: u32 = 4;
const SEED_CODONS: usize = 9;
/// One codon in so many starts a seed.
const SPARSITY: u64 = 8;
pub const BASES_PER_SEED: f32 = 3.0 * SPARSITY as f32;

const BLOCK_BITS: usize = 6 * BLOCK_CODONS;
const CODONS: u64 = (1 << (6 * SEED_CODONS)) - 1;
/// The low four bits of every six.
const FIRST_TWO_BASES: u64 = CODONS / 63 * 15;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn add_seeds(windows: &[u64], seeds: &mut Vec<Seed>) {
    const BATCH: usize = 64;
    let (mut pairs, mut runs) = ([(0, 0); 2 * BATCH], [0; 2 * BLOCK_CODONS * BATCH]);
    // Each stage keeps an item by counting it, since a branch would often be mispredicted.
    for first in (0..windows.len()).step_by(BATCH) {
        let (mut in_frame, mut count) = (0, 0);
        for pair in windows[first..windows.len().min(first + BATCH + 1)].windows(2) {
            // Neighbouring windows of one gene share two bases. On the reverse strand, genes run backwards.
            for (before, after) in [(pair[0], pair[1]), (pair[1], pair[0])] {
                pairs[in_frame % pairs.len()] = (before, after);
                in_frame += usize::from((before >> BLOCK_BITS ^ after) & 15 == 0);
            }
        }
        for &(before, after) in &pairs[..in_frame] {
            let (head, tail) = (before >> 2 & ((1 << BLOCK_BITS) - 1), after >> 2);
            let room = runs[count..].first_chunk_mut::<BLOCK_CODONS>().expect("room for every run");
            let mut kept = 0;
            for codon in 0..BLOCK_CODONS {
                let run = head >> (6 * codon) | tail << (BLOCK_BITS - 6 * codon);
                room[kept] = run;
                kept += usize::from(hash(run & FIRST_TWO_BASES) < u64::MAX / SPARSITY);
            }
            count += kept;
        }
        seeds.extend(runs[..count].iter().map(|&run| {
            let key = (hash(run & FIRST_TWO_BASES).wrapping_mul(SPARSITY) >> (32 + WOBBLE_BITS)) as u32;
            key << WOBBLE_BITS | (hash(run & CODONS) >> (64 - WOBBLE_BITS)) as u32
        }));
    }
}

/// Never zero for zero, so that poly-A is no likelier a seed than any other run.
#[inline(always)]
fn hash(bits: u64) -> u64 {
    (!bits).wrapping_mul(MULTIPLIER)
}

/// The seeds of many contigs, one contig after the other.
#[derive(Debug, Default)]
pub struct Seeds {
    pub seeds: Vec<Seed>,
    /// Where each contig's seeds end.
    pub ends: Vec<i64>,
}

impl Seeds {
    /// Adds a contig, given as the windows of its reading frames.
    #[inline(always)]
    pub fn add(&mut self, windows: &[u64]) {
        add_seeds(windows, &mut self.seeds);
        self.ends.push(self.seeds.len() as i64);
    }

    pub fn append(&mut self, other: Seeds) {
        self.ends.extend(other.ends.iter().map(|end| end + self.seeds.len() as i64));
        self.seeds.extend(other.seeds);
    }
}

/// Each contig's part of [`Seeds::seeds`].
pub fn by_contig<'a>(seeds: &'a [Seed], ends: &[i64]) -> Vec<&'a [Seed]> {
    [0].iter().chain(ends).zip(ends).map(|(&start, &end)| &seeds[start as usize..end as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    /// The first base is lowest.
    fn packed(bases: &[u64]) -> u64 {
        bases.iter().rev().fold(0, |bits, base| bits << 2 | base)
    }

    fn seeds_base_by_base(windows: &[Vec<u64>]) -> Vec<Seed> {
        let mut seeds = Vec::new();
        let neighbours = windows.windows(2).flat_map(|pair| [(&pair[0], &pair[1]), (&pair[1], &pair[0])]);
        for (before, after) in neighbours.filter(|(before, after)| before[24..] == after[..2]) {
            let gene = [&before[1..25], &after[1..25]].concat();
            for run in gene.windows(3 * SEED_CODONS).step_by(3).take(BLOCK_CODONS) {
                let first_two: Vec<u64> = run.chunks(3).flat_map(|codon| [codon[0], codon[1], 0]).collect();
                let key = hash(packed(&first_two));
                if key < u64::MAX / SPARSITY {
                    seeds.push((((key * SPARSITY) >> 36) << 4 | hash(packed(run)) >> 60) as Seed);
                }
            }
        }
        seeds
    }

    #[test]
    fn seeds_are_those_of_a_walk_along_the_bases() {
        let random = &mut Random::new(1);
        for genes in [0, 1, 2, 30] {
            let mut windows = Vec::new();
            for gene in 0..genes {
                let bases: Vec<u64> = (0..26 + random.below(2000)).map(|_| random.bits() & 3).collect();
                let start = windows.len();
                windows.extend(bases.windows(26).step_by(24).map(<[u64]>::to_vec));
                if gene % 2 == 1 {
                    windows[start..].reverse();
                }
            }
            let mut found = Seeds::default();
            found.add(&windows.iter().map(|window| packed(window)).collect::<Vec<_>>());
            assert_eq!(found.seeds, seeds_base_by_base(&windows));
            assert!(2 * found.seeds.len() >= windows.len());
        }
    }
}
