//! A bit for each of 64 bytes, which compilers do not find by themselves.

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

/// Bit 1 of each byte, and bit 2 of each byte; the first byte's is the lowest.
#[inline(always)]
pub fn bits_1_and_2(bytes: &[u8; 64]) -> [u64; 2] {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8, _mm_slli_epi16};
        let mut planes = [0; 2];
        for (part, bytes) in bytes.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: every x86-64 CPU has SSE2, and the load may be unaligned and reads 16 bytes.
            let masks = unsafe {
                let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
                [_mm_movemask_epi8(_mm_slli_epi16::<6>(bytes)), _mm_movemask_epi8(_mm_slli_epi16::<5>(bytes))]
            };
            planes[0] |= (masks[0] as u64) << (16 * part);
            planes[1] |= (masks[1] as u64) << (16 * part);
        }
        planes
    }
    #[cfg(not(target_arch = "x86_64"))]
    by_multiplying(bytes)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn by_multiplying(bytes: &[u8; 64]) -> [u64; 2] {
    [1, 2].map(|bit| {
        bytes.as_chunks::<8>().0.iter().rfold(0, |plane, eight| {
            let bits = u64::from_le_bytes(*eight) >> bit & 0x0101_0101_0101_0101;
            plane << 8 | bits.wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_match_a_plain_loop() {
        let bytes: [u8; 64] = std::array::from_fn(|at| crate::random::scramble(at as u64) as u8);
        let expected = [1, 2].map(|bit| (0..64).map(|at| u64::from(bytes[at] >> bit & 1) << at).sum::<u64>());
        assert_eq!(bits_1_and_2(&bytes), expected);
        assert_eq!(by_multiplying(&bytes), expected);
    }
}
