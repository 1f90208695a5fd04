//! Byte-table and Bloom-filter kernels for the marker scan, each beside its plain twin.

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

pub const FILTER_WORDS: usize = 1 << 16;
/// How many residues make a seed. The low four bits of each count.
pub const SEED: usize = 6;
/// Neighbouring seeds mostly match together, so every second place does nearly as well as all.
pub const STRIDE: usize = 2;
/// How many residues [`keep_agreeing`] compares.
pub const WINDOW: usize = 32;
const MULTIPLIER: u32 = 0x9e37_79b1;

pub type Filter = [u32; FILTER_WORDS];

/// Replaces each byte under 64 by its entry in `table`, and every other by `otherwise`.
pub fn substitute(bytes: &mut [u8], table: &[u8; 64], otherwise: u8) {
    #[cfg(target_arch = "x86_64")]
    let bytes = match level() {
        // SAFETY: the CPU has AVX2.
        Level::Avx2 => unsafe { avx2::substitute(bytes, table, otherwise) },
        Level::Baseline => bytes,
    };
    for byte in bytes {
        *byte = table.get(usize::from(*byte)).copied().unwrap_or(otherwise);
    }
}

#[inline(always)]
pub fn key(residues: &[u8]) -> u32 {
    let word = u64::from_le_bytes(*residues.first_chunk().expect("residues are padded")) & 0x0f0f_0f0f_0f0f;
    let pairs = (word | word >> 4) & 0x00ff_00ff_00ff;
    (pairs & 0xff | pairs >> 8 & 0xff00 | pairs >> 16 & 0xff_0000) as u32
}

#[inline(always)]
pub fn hash(key: u32) -> u32 {
    key.wrapping_mul(MULTIPLIER)
}

/// The word of the filter that stands for a hash, and the three bits of it.
#[inline(always)]
pub fn filter_bits(hash: u32) -> (usize, u32) {
    ((hash >> 16) as usize, 1 << (hash >> 11 & 31) | 1 << (hash >> 6 & 31) | 1 << (hash >> 1 & 31))
}

/// Sets a bit for each `STRIDE`th place whose seed passes the filter, eight such places to a byte.
pub fn probe(residues: &[u8], filter: &Filter, passed: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx2 {
        // SAFETY: the CPU has AVX2.
        return unsafe { avx2::probe(residues, filter, passed) };
    }
    plain_probe(residues, filter, passed)
}

fn plain_probe(residues: &[u8], filter: &Filter, passed: &mut [u8]) {
    let mut seed = key(residues);
    for (byte, coming) in passed.iter_mut().zip(residues[SEED..].as_chunks::<{ 8 * STRIDE }>().0) {
        *byte = 0;
        for (lane, &[first, second]) in coming.as_chunks::<STRIDE>().0.iter().enumerate() {
            let (word, bits) = filter_bits(hash(seed));
            *byte |= u8::from(filter[word] & bits == bits) << lane;
            seed = seed >> 8 | u32::from(first & 15 | second << 4) << 16;
        }
    }
}

/// Keeps the pairs of a place in `residues` and a column where at least `needed` of the next
/// [`WINDOW`] residues are in their column's set, and returns how many. Bit `r & 7` of
/// `sets[r >> 3 & 1]` stands for residue `r`.
pub fn keep_agreeing(pairs: &mut [(u32, u32)], residues: &[u8], sets: &[Vec<u8>; 2], needed: u32) -> usize {
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx2 {
        // SAFETY: the CPU has AVX2.
        return unsafe { avx2::keep_agreeing(pairs, residues, sets, needed) };
    }
    plain_keep_agreeing(pairs, residues, sets, needed)
}

type Window = [u8; WINDOW];

#[inline(always)]
fn window(bytes: &[u8], start: u32) -> &Window {
    bytes[start as usize..].first_chunk().expect("residues and columns are padded")
}

#[inline(always)]
fn plain_agreement(residues: &Window, low: &Window, high: &Window) -> u32 {
    let mut agreeing = 0;
    for lane in 0..WINDOW {
        // Selects, where a shift by a different count in each lane would not vectorise.
        let residue = residues[lane];
        let set = if residue & 8 == 0 { low[lane] } else { high[lane] };
        let set = if residue & 4 == 0 { set } else { set >> 4 };
        let set = if residue & 2 == 0 { set } else { set >> 2 };
        agreeing += if residue & 1 == 0 { set } else { set >> 1 } & 1;
    }
    u32::from(agreeing)
}

fn plain_keep_agreeing(
    pairs: &mut [(u32, u32)],
    residues: &[u8],
    [low, high]: &[Vec<u8>; 2],
    needed: u32,
) -> usize {
    let mut kept = 0;
    for index in 0..pairs.len() {
        let (place, column) = pairs[index];
        if plain_agreement(window(residues, place), window(low, column), window(high, column)) >= needed {
            pairs[kept] = (place, column);
            kept += 1;
        }
    }
    kept
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Filter, MULTIPLIER, window};

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load(bytes: &[u8; 32]) -> __m256i {
        // SAFETY: the reference covers the 32 bytes.
        unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn twice(bytes: &[u8; 16]) -> __m256i {
        // SAFETY: the reference covers the 16 bytes.
        _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) })
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn bit(numbers: __m256i) -> __m256i {
        _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_and_si256(numbers, _mm256_set1_epi32(31)))
    }

    /// Returns the tail that it leaves undone.
    #[target_feature(enable = "avx2")]
    pub fn substitute<'a>(bytes: &'a mut [u8], table: &[u8; 64], otherwise: u8) -> &'a mut [u8] {
        let quarters = table.as_chunks().0;
        let (blocks, tail) = bytes.as_chunks_mut::<32>();
        for block in blocks {
            let index = load(block);
            let a = _mm256_shuffle_epi8(twice(&quarters[0]), index);
            let b = _mm256_shuffle_epi8(twice(&quarters[1]), index);
            let c = _mm256_shuffle_epi8(twice(&quarters[2]), index);
            let d = _mm256_shuffle_epi8(twice(&quarters[3]), index);
            let (bit4, bit5) = (_mm256_slli_epi16::<3>(index), _mm256_slli_epi16::<2>(index));
            let entry =
                _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, bit4), _mm256_blendv_epi8(c, d, bit4), bit5);
            let outside = _mm256_or_si256(index, _mm256_slli_epi16::<1>(index));
            let result = _mm256_blendv_epi8(entry, _mm256_set1_epi8(otherwise as i8), outside);
            // SAFETY: the block has 32 bytes.
            unsafe { _mm256_storeu_si256(block.as_mut_ptr().cast(), result) };
        }
        tail
    }

    #[target_feature(enable = "avx2")]
    pub fn probe(residues: &[u8], filter: &Filter, passed: &mut [u8]) {
        // Lane i gathers the packed pairs of residues that start at 2i, 2i + 2 and 2i + 4 of its half.
        let lane_numbers =
            _mm256_mullo_epi32(_mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6), _mm256_set1_epi32(0x01_0101));
        let spread = _mm256_add_epi32(lane_numbers, _mm256_set1_epi32(i32::from_le_bytes([0, 2, 4, 0x80])));
        let residues = &residues[..16 * passed.len() + 8];
        for (index, byte) in passed.iter_mut().enumerate() {
            // SAFETY: the slice above covers these 24 bytes.
            let classes = unsafe {
                let low = residues.as_ptr().add(16 * index);
                _mm256_loadu2_m128i(low.add(8).cast(), low.cast())
            };
            let classes = _mm256_and_si256(classes, _mm256_set1_epi8(15));
            let pairs = _mm256_or_si256(classes, _mm256_slli_epi16::<4>(_mm256_srli_si256::<1>(classes)));
            let hash =
                _mm256_mullo_epi32(_mm256_shuffle_epi8(pairs, spread), _mm256_set1_epi32(MULTIPLIER as i32));
            // SAFETY: a 16-bit index is within the filter.
            let words =
                unsafe { _mm256_i32gather_epi32::<4>(filter.as_ptr().cast(), _mm256_srli_epi32::<16>(hash)) };
            let bits = _mm256_or_si256(bit(_mm256_srli_epi32::<11>(hash)), bit(_mm256_srli_epi32::<6>(hash)));
            let bits = _mm256_or_si256(bits, bit(_mm256_srli_epi32::<1>(hash)));
            let all_set = _mm256_cmpeq_epi32(_mm256_and_si256(words, bits), bits);
            *byte = _mm256_movemask_ps(_mm256_castsi256_ps(all_set)) as u8;
        }
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub fn keep_agreeing(
        pairs: &mut [(u32, u32)],
        residues: &[u8],
        sets: &[Vec<u8>; 2],
        needed: u32,
    ) -> usize {
        let bits = _mm256_set1_epi64x(i64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]));
        let (low, high, mut kept) = (&sets[0][..], &sets[1][..], 0);
        for index in 0..pairs.len() {
            let (place, column) = pairs[index];
            let around = load(window(residues, place));
            let set = _mm256_blendv_epi8(
                load(window(low, column)),
                load(window(high, column)),
                _mm256_slli_epi16::<4>(around),
            );
            let bit = _mm256_shuffle_epi8(bits, around);
            let agreeing = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(set, bit), bit));
            if agreeing.count_ones() >= needed {
                pairs[kept] = (place, column);
                kept += 1;
            }
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn bytes(random: &mut Random, count: usize, bound: usize) -> Vec<u8> {
        (0..count).map(|_| random.below(bound) as u8).collect()
    }

    #[test]
    fn substitutes_every_byte() {
        let table = std::array::from_fn(|index| 200 - index as u8);
        let mut all: Vec<u8> = (0..=255).chain(60..67).collect();
        let expected: Vec<u8> = all.iter().map(|&byte| if byte < 64 { 200 - byte } else { 7 }).collect();
        substitute(&mut all, &table, 7);
        assert_eq!(all, expected);
    }

    #[test]
    fn both_probes_list_what_passes_the_filter() {
        let mut random = Random::new(1);
        let filter: Vec<u32> = (0..FILTER_WORDS).map(|_| random.bits() as u32).collect();
        let residues = bytes(&mut random, 2008, 32);
        let passes = |place: &u16| {
            let (word, bits) = filter_bits(hash(key(&residues[STRIDE * usize::from(*place)..])));
            filter[word] & bits == bits
        };
        let expected: Vec<u16> = (0..1000).filter(passes).collect();
        for kernel in [probe, plain_probe] {
            let mut passed = [0xff; 125];
            kernel(&residues, filter.first_chunk().unwrap(), &mut passed);
            let set = |place: &u16| passed[usize::from(place / 8)] >> (place % 8) & 1 == 1;
            assert_eq!((0..1000).filter(set).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn both_comparisons_count_members() {
        let mut random = Random::new(2);
        let residues = bytes(&mut random, 300, 32);
        let sets = [bytes(&mut random, 300, 256), bytes(&mut random, 300, 256)];
        let pairs: Vec<_> = (0..500).map(|_| (random.below(268) as u32, random.below(268) as u32)).collect();
        let agrees = |&(place, column): &(u32, u32)| {
            let window = residues[place as usize..][..WINDOW].iter().zip(column as usize..);
            window.filter(|&(&r, column)| sets[usize::from(r >> 3 & 1)][column] >> (r & 7) & 1 == 1).count()
                >= 17
        };
        let expected: Vec<_> = pairs.iter().copied().filter(agrees).collect();
        let (mut best, mut plain) = (pairs.clone(), pairs);
        let kept = keep_agreeing(&mut best, &residues, &sets, 17);
        assert_eq!(best[..kept], expected);
        let kept = plain_keep_agreeing(&mut plain, &residues, &sets, 17);
        assert_eq!(plain[..kept], expected);
    }
}
