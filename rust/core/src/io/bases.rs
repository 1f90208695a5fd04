//! Letters to base codes and back: A, C, G and T are 0 to 3 in either case, so `3 - code` is the complement.

use crate::simd;

/// The code of N and of every other ambiguous letter.
pub const UNKNOWN: u8 = 4;

#[inline(always)]
pub const fn code(letter: u8) -> u8 {
    let lower = letter | 0x20;
    let known = (lower == b'a') | (lower == b'c') | (lower == b'g') | (lower == b't');
    if known { ((letter >> 1) ^ (letter >> 2)) & 3 } else { UNKNOWN }
}

/// The inverse of [`code`], as arithmetic so that it vectorises.
#[inline(always)]
pub fn letter(code: u8) -> u8 {
    b'A' + 2 * u8::from(code > 0) + 4 * u8::from(code > 1) + 13 * u8::from(code > 2) - 6 * u8::from(code > 3)
}

#[inline(always)]
pub fn complement(code: u8) -> u8 {
    code ^ if code == UNKNOWN { 0 } else { 3 }
}

#[inline(always)]
pub fn reverse_complement(codes: &mut [u8]) {
    codes.reverse();
    codes.iter_mut().for_each(|code| *code = complement(*code));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// A, C, G and T.
    pub known: u64,
    pub gc: u64,
    /// Bytes that are no letter at all.
    pub foreign: u64,
}

/// Turns letters into codes in place.
pub fn encode(letters: &mut [u8]) -> Tally {
    simd::dispatch(
        #[inline(always)]
        || {
            let mut tally = Tally::default();
            // Blocks this short let the sums stay in byte lanes.
            for block in letters.chunks_mut(128) {
                let (mut known, mut gc, mut foreign) = (0u8, 0u8, 0u8);
                for letter in block {
                    foreign += u8::from((*letter | 0x20).wrapping_sub(b'a') >= 26);
                    *letter = code(*letter);
                    known += u8::from(*letter != UNKNOWN);
                    gc += u8::from(letter.wrapping_sub(1) < 2);
                }
                tally.known += u64::from(known);
                tally.gc += u64::from(gc);
                tally.foreign += u64::from(foreign);
            }
            tally
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodes_either_case_and_tallies() {
        let mut letters = *b"ACGTacgtNry1";
        assert_eq!(encode(&mut letters), Tally { known: 8, gc: 4, foreign: 1 });
        assert_eq!(letters, [0, 1, 2, 3, 0, 1, 2, 3, 4, 4, 4, 4]);
    }
}
