//! Picks k-mers by their hash, alike on both strands.

use crate::io::bases::{self, UNKNOWN};
use crate::io::chunks::{Chunk, Chunks};
use crate::io::fasta;
use crate::io::text::Source;
use crate::random::scramble;
use crate::{Control, Result};

/// Calls `visit` with the key of one in `SPARSITY` of the k-mers that have no unknown base.
pub fn sample<const K: usize, const SPARSITY: u64>(letters: &[u8], mut visit: impl FnMut(u32)) {
    const CODES: [u8; 256] = {
        let (mut codes, mut letter) = ([0; 256], 0);
        while letter < 256 {
            codes[letter] = bases::code(letter as u8);
            letter += 1;
        }
        codes
    };
    let (mut forward, mut reverse, mut first_end) = (0u64, 0u64, K - 1);
    for (end, &letter) in letters.iter().enumerate() {
        let code = CODES[usize::from(letter)];
        if code == UNKNOWN {
            first_end = end + K;
            continue;
        }
        forward = (forward << 2 | u64::from(code)) & ((1 << (2 * K)) - 1);
        reverse = reverse >> 2 | u64::from(3 - code) << (2 * K - 2);
        // Inverted, so that poly-A is no likelier a pick than any other k-mer.
        let kmer = !forward.min(reverse);
        if kmer.wrapping_mul(0x9e37_79b9_7f4a_7c15) < u64::MAX / SPARSITY && end >= first_end {
            visit(scramble(kmer) as u32);
        }
    }
}

/// Calls `visit` with the letters of each contig of a FASTA file, on the calling thread.
pub fn for_each_contig(
    source: Source,
    control: &Control,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    // The caller counts files, so the bytes that are read go to another count.
    let bytes = Control::default();
    let mut chunks = Chunks::open(source, fasta::FRAMING, control)?;
    let (mut chunk, mut letters) = (Chunk::default(), Vec::new());
    while chunks.read(&mut chunk, &bytes)? {
        control.check()?;
        for record in fasta::records(&chunk, source.name) {
            record?.letters(&mut letters);
            visit(&letters)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn picks(letters: &[u8]) -> Vec<u32> {
        let mut found = Vec::new();
        sample::<16, 8>(letters, |key| found.push(key));
        found
    }

    #[test]
    fn are_those_of_each_kmer_alone_on_either_strand() {
        let mut random = Random::new(1);
        let codes = Vec::from_iter((0..8000).map(|at| if at % 500 == 9 { 4 } else { random.below(4) }));
        let letters = Vec::from_iter(codes.iter().map(|&code| b"ACGTN"[code]));
        let alone = letters.windows(16).flat_map(picks);
        let found = picks(&letters);
        assert!(found.iter().copied().eq(alone) && (850..1100).contains(&found.len()));
        let other = picks(&Vec::from_iter(codes.iter().rev().map(|&code| b"tgcan"[code])));
        assert!(other.iter().rev().eq(&found));
    }
}
