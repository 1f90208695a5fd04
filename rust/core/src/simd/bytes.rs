//! Byte comparisons whose result is a bit mask, which the compiler does not find by itself.

/// Bit `i` tells whether `block[i]` is `byte`.
#[inline(always)]
pub fn equal_mask(block: &[u8; 64], byte: u8) -> u64 {
    let mut mask = 0;
    for (index, lanes) in block.as_chunks::<16>().0.iter().enumerate() {
        mask |= u64::from(equal_lanes(lanes, byte)) << (16 * index);
    }
    mask
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn equal_lanes(lanes: &[u8; 16], byte: u8) -> u16 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};
    // SAFETY: every x86-64 CPU has SSE2, and the load reads exactly the 16 bytes of `lanes`.
    unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(lanes.as_ptr().cast()), _mm_set1_epi8(byte as i8)))
            as u16
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn equal_lanes(lanes: &[u8; 16], byte: u8) -> u16 {
    (0..16).fold(0, |mask, lane| mask | u16::from(lanes[lane] == byte) << lane)
}
