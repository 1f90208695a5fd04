//! Seeds: about one 20-mer in twelve, chosen by its own bases, and alike on both strands.
//!
//! With R for a purine and Y for a pyrimidine, a 20-mer is a seed if its middle reads RRYY, or if
//! it reads YYRR and RRYY is nowhere in it. Such words cannot overlap themselves, which spaces
//! seeds more evenly than a hash would; they are as common at any GC content; and 64 positions are
//! tested at once.

use std::ops::Range;

use super::planes::{WORD, Word, window};

pub const SEED_LENGTH: usize = 20;
pub const KEY_BITS: u32 = 2 * SEED_LENGTH as u32;
const MIDDLE: usize = SEED_LENGTH / 2 - 2;

/// Where the seeds that lie wholly in `bases` start. `bases` begins on a word's boundary.
#[inline(always)]
pub fn starts(words: &[Word], bases: Range<usize>) -> impl Iterator<Item = usize> {
    let end = (bases.end + 1).saturating_sub(SEED_LENGTH);
    let (mut next, mut marks) = (bases.start, 0u64);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while marks == 0 {
                if next >= end {
                    return None;
                }
                marks = mark(words, next / WORD) & (u64::MAX >> WORD.saturating_sub(end - next));
                next += WORD;
            }
            let start = next - WORD + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            Some(start)
        },
    )
}

#[inline(always)]
fn mark(words: &[Word], word: usize) -> u64 {
    let y = u128::from(words[word + 1].pyrimidine) << WORD | u128::from(words[word].pyrimidine);
    let (rr, yy) = (!(y | y >> 1), y & y >> 1);
    let (rryy, yyrr) = (rr & yy >> 2, yy & rr >> 2);
    let within = [1, 2, 4, 8, 1].iter().fold(rryy, |seen, shift| seen | seen >> shift);
    (rryy >> MIDDLE | yyrr >> MIDDLE & !within) as u64
}

/// A one-to-one hash of the lesser of the seed and its reverse complement, and whether that is the
/// reverse complement.
#[inline(always)]
pub fn key(words: &[Word], start: usize) -> (u64, bool) {
    const PLANE: u64 = (1 << SEED_LENGTH) - 1;
    let word = window(words, start);
    let (pyrimidine, strong) = (word.pyrimidine & PLANE, word.strong & PLANE);
    let forward = pyrimidine << SEED_LENGTH | strong;
    let reverse = (strong << SEED_LENGTH | pyrimidine ^ PLANE).reverse_bits() >> (64 - KEY_BITS);
    (forward.min(reverse).wrapping_mul(0x9e_3779_b97f) & ((1 << KEY_BITS) - 1), reverse < forward)
}

#[cfg(test)]
mod tests {
    use super::super::planes::pack;
    use super::*;
    use crate::random::Random;

    fn seeds(letters: &[u8]) -> Vec<(usize, u64)> {
        let mut words = Vec::new();
        pack(letters, &mut words);
        words.push(Word::default());
        starts(&words, 0..letters.len()).map(|start| (start, key(&words, start).0)).collect()
    }

    #[test]
    fn follow_the_rule_on_both_strands() {
        let mut random = Random::new(1);
        for length in (0..200).chain([5000]) {
            let codes: Vec<usize> = (0..length).map(|_| random.below(4)).collect();
            let kinds: String = codes.iter().map(|&code| ['R', 'Y', 'R', 'Y'][code]).collect();
            let expected = (0..(length + 1usize).saturating_sub(SEED_LENGTH)).filter(|&start| {
                let seed = &kinds[start..start + SEED_LENGTH];
                &seed[8..12] == "RRYY" || &seed[8..12] == "YYRR" && !seed.contains("RRYY")
            });
            let forward = seeds(&codes.iter().map(|&code| b"ACGT"[code]).collect::<Vec<_>>());
            assert!(forward.iter().map(|seed| seed.0).eq(expected));
            let reverse = seeds(&codes.iter().rev().map(|&code| b"tgca"[code]).collect::<Vec<_>>());
            assert!(
                reverse.iter().rev().map(|&(start, key)| (length - SEED_LENGTH - start, key)).eq(forward)
            );
        }
    }
}
