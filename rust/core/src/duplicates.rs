//! Contigs that have the same bases, on either strand.

use rayon::prelude::*;
use twox_hash::XxHash3_64;

use crate::io::bases::{self, complement};
use crate::simd;

/// Small enough for its reverse complement to stay in the cache.
const BLOCK: usize = 1 << 14;

/// Whether the other strand sorts first. Of two copies on different strands, exactly one is flipped.
pub fn is_flipped(codes: &[u8]) -> bool {
    codes.iter().rev().map(|&code| complement(code)).lt(codes.iter().copied())
}

/// The same for a sequence of base codes and its reverse complement. `scratch` is working memory.
pub fn digest(codes: &[u8], scratch: &mut Vec<u8>) -> u64 {
    if !is_flipped(codes) {
        return codes.chunks(BLOCK).fold(0, XxHash3_64::oneshot_with_seed);
    }
    codes.rchunks(BLOCK).fold(0, |digest, block| {
        block.clone_into(scratch);
        simd::dispatch(
            #[inline(always)]
            || bases::reverse_complement(scratch),
        );
        XxHash3_64::oneshot_with_seed(digest, scratch)
    })
}

/// For each contig, the first that has its bases. Those under `min_length` are not compared.
pub fn originals(digests: &[u64], lengths: &[i64], min_length: usize) -> Vec<i32> {
    let compared = (0..).zip(digests).filter(|&(row, _)| lengths[row as usize] >= min_length.max(1) as i64);
    let mut keys: Vec<(u64, i32)> = compared.map(|(row, &digest)| (digest, row)).collect();
    keys.par_sort_unstable();
    let mut originals: Vec<i32> = (0..digests.len() as i32).collect();
    for copies in keys.chunk_by(|a, b| a.0 == b.0 && lengths[a.1 as usize] == lengths[b.1 as usize]) {
        copies[1..].iter().for_each(|&(_, row)| originals[row as usize] = copies[0].1);
    }
    originals
}
