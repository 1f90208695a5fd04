//! Tetranucleotide frequencies (TNF): a tetramer and its reverse complement share a counter.

use crate::io::bases::UNKNOWN;

pub const TETRAMERS: usize = 136;

/// The reverse complement of a word of `k` bases, packed with its first base highest.
pub const fn reverse_complement(word: usize, k: usize) -> usize {
    let (mut reversed, mut i) = (0, 0);
    while i < k {
        reversed = reversed << 2 | (3 - (word >> (2 * i) & 3));
        i += 1;
    }
    reversed
}

/// Each tetramer's counter; counters are in the alphabetical order of the lesser word of a pair.
const COUNTER: [u8; 256] = {
    let (mut counter, mut used, mut word) = ([0; 256], 0, 0);
    while word < 256 {
        if word <= reverse_complement(word, 4) {
            counter[word] = used;
            counter[reverse_complement(word, 4)] = used;
            used += 1;
        }
        word += 1;
    }
    counter
};

/// Counts every window of four known bases.
pub fn count(codes: &[u8]) -> [u32; TETRAMERS] {
    let mut words = [0u32; 256];
    let mut start = 0;
    for end in memchr::memchr_iter(UNKNOWN, codes).chain([codes.len()]) {
        for window in codes[start..end].windows(4) {
            let four = u32::from_le_bytes([window[0], window[1], window[2], window[3]]);
            // One multiplication gathers the four two-bit codes in the top byte.
            words[(four.wrapping_mul(0x4010_0401) >> 24) as usize] += 1;
        }
        start = end + 1;
    }
    let mut counts = [0; TETRAMERS];
    for (&counter, seen) in COUNTER.iter().zip(words) {
        counts[usize::from(counter)] += seen;
    }
    counts
}

/// The counts scaled to unit Euclidean length; all zero if the sequence has no window.
pub fn frequencies(codes: &[u8]) -> [f32; TETRAMERS] {
    scale(count(codes))
}

pub fn scale(counts: [u32; TETRAMERS]) -> [f32; TETRAMERS] {
    let counts = counts.map(f64::from);
    let norm = counts.iter().map(|count| count * count).sum::<f64>().sqrt().max(1.0);
    counts.map(|count| (count / norm) as f32)
}
