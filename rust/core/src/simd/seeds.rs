//! Byte-table and Bloom-filter kernels for the marker scan, each beside its plain twin.

#[cfg(target_arch = "x86_64")]
use super::{Level, level};

pub const FILTER_WORDS: usize = 1 << 16;
/// How many residues make a seed. The low four bits of each count.
pub const SEED: usize = 6;
/// How many residues [`keep_agreeing`] compares.
pub const WINDOW: usize = 32;
/// How far [`probe`] may read past the last place, and write past the last result.
pub const SLACK: usize = 16;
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

/// Lists the places under `count` whose seed passes the filter, and returns how many there are.
pub fn probe(residues: &[u8], count: usize, filter: &Filter, places: &mut [u16]) -> usize {
    assert!(count.is_multiple_of(8) && residues.len() >= count + SLACK && places.len() >= count + SLACK);
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx2 {
        // SAFETY: the CPU has AVX2, and the lengths are checked above.
        return unsafe { avx2::probe(residues, count, filter, places) };
    }
    plain_probe(residues, count, filter, places)
}

fn plain_probe(residues: &[u8], count: usize, filter: &Filter, places: &mut [u16]) -> usize {
    let (mut found, mut seed) = (0, key(residues));
    for (place, next) in residues[SEED..SEED + count].iter().enumerate() {
        let (word, bits) = filter_bits(hash(seed));
        places[found] = place as u16;
        found += usize::from(filter[word] & bits == bits);
        seed = seed >> 4 | u32::from(next & 15) << (4 * (SEED - 1));
    }
    found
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
    keep_by(pairs, residues, sets, needed, plain_agreement)
}

type Window = [u8; WINDOW];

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

#[inline(always)]
fn keep_by(
    pairs: &mut [(u32, u32)],
    residues: &[u8],
    [low, high]: &[Vec<u8>; 2],
    needed: u32,
    agreement: impl Fn(&Window, &Window, &Window) -> u32,
) -> usize {
    fn window(bytes: &[u8], start: u32) -> &Window {
        bytes[start as usize..].first_chunk().expect("both are padded")
    }
    let mut kept = 0;
    for index in 0..pairs.len() {
        let (place, column) = pairs[index];
        pairs[kept] = (place, column);
        kept += usize::from(
            agreement(window(residues, place), window(low, column), window(high, column)) >= needed,
        );
    }
    kept
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Filter, MULTIPLIER, Window};

    /// For each byte, the numbers of its set bits.
    static SET_BITS: [[u16; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut byte = 0;
        while byte < 256 {
            let (mut rest, mut filled) = (byte, 0);
            while rest != 0 {
                table[byte][filled] = rest.trailing_zeros() as u16;
                (rest, filled) = (rest & (rest - 1), filled + 1);
            }
            byte += 1;
        }
        table
    };

    #[target_feature(enable = "avx2")]
    fn load(bytes: &[u8; 32]) -> __m256i {
        // SAFETY: the reference covers the 32 bytes.
        unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
    }

    #[target_feature(enable = "avx2")]
    fn twice(bytes: &[u8; 16]) -> __m256i {
        // SAFETY: the reference covers the 16 bytes.
        _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) })
    }

    /// Returns the tail that it leaves undone.
    #[target_feature(enable = "avx2")]
    pub fn substitute<'a>(bytes: &'a mut [u8], table: &[u8; 64], otherwise: u8) -> &'a mut [u8] {
        let quarters: [__m256i; 4] = std::array::from_fn(|index| twice(&table.as_chunks().0[index]));
        let (blocks, tail) = bytes.as_chunks_mut::<32>();
        for block in blocks {
            let index = load(block);
            let [a, b, c, d] = quarters.map(|quarter| _mm256_shuffle_epi8(quarter, index));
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

    /// # Safety
    /// `residues` and `places` must each hold `count + SLACK` items.
    #[target_feature(enable = "avx2,popcnt")]
    pub unsafe fn probe(residues: &[u8], count: usize, filter: &Filter, places: &mut [u16]) -> usize {
        // Lane i gathers the packed pairs of residues that start at i, i + 2 and i + 4.
        let spread = load(&std::array::from_fn(|byte| match byte % 4 {
            3 => 0x80,
            pair => (byte / 4 + 2 * pair) as u8,
        }));
        let (one, five_bits) = (_mm256_set1_epi32(1), _mm256_set1_epi32(31));
        let bit = |number| _mm256_sllv_epi32(one, _mm256_and_si256(number, five_bits));
        let mut found = 0;
        for start in (0..count).step_by(8) {
            // SAFETY: 16 bytes from `start` lie within the slack.
            let classes = twice(unsafe { &*residues.as_ptr().add(start).cast() });
            let classes = _mm256_and_si256(classes, _mm256_set1_epi8(15));
            let pairs = _mm256_or_si256(classes, _mm256_slli_epi16::<4>(_mm256_srli_si256::<1>(classes)));
            let hash =
                _mm256_mullo_epi32(_mm256_shuffle_epi8(pairs, spread), _mm256_set1_epi32(MULTIPLIER as i32));
            // SAFETY: a 16-bit index is within the filter.
            let words =
                unsafe { _mm256_i32gather_epi32::<4>(filter.as_ptr().cast(), _mm256_srli_epi32::<16>(hash)) };
            let bits = _mm256_or_si256(bit(_mm256_srli_epi32::<11>(hash)), bit(_mm256_srli_epi32::<6>(hash)));
            let bits = _mm256_or_si256(bits, bit(_mm256_srli_epi32::<1>(hash)));
            let passed = _mm256_cmpeq_epi32(_mm256_and_si256(words, bits), bits);
            let passed = _mm256_movemask_ps(_mm256_castsi256_ps(passed)) as u8;
            // SAFETY: `found` is at most `start`, so eight more places fit.
            unsafe {
                let lanes = _mm_loadu_si128(SET_BITS[usize::from(passed)].as_ptr().cast());
                let lanes = _mm_add_epi16(lanes, _mm_set1_epi16(start as i16));
                _mm_storeu_si128(places.as_mut_ptr().add(found).cast(), lanes);
            }
            found += passed.count_ones() as usize;
        }
        found
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub fn keep_agreeing(
        pairs: &mut [(u32, u32)],
        residues: &[u8],
        sets: &[Vec<u8>; 2],
        needed: u32,
    ) -> usize {
        let bits = twice(&std::array::from_fn(|residue| 1 << (residue & 7)));
        super::keep_by(pairs, residues, sets, needed, |residues: &Window, low: &Window, high: &Window| {
            let residues = load(residues);
            let set = _mm256_blendv_epi8(load(low), load(high), _mm256_slli_epi16::<4>(residues));
            let bit = _mm256_shuffle_epi8(bits, residues);
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(set, bit), bit)).count_ones()
        })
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
        let residues = bytes(&mut random, 1000 + SLACK, 32);
        let passes = |place: &u16| {
            let (word, bits) = filter_bits(hash(key(&residues[usize::from(*place)..])));
            filter[word] & bits == bits
        };
        let expected: Vec<u16> = (0..1000).filter(passes).collect();
        for kernel in [probe, plain_probe] {
            let mut places = [0; 1000 + SLACK];
            let found = kernel(&residues, 1000, filter.first_chunk().unwrap(), &mut places);
            assert_eq!(places[..found], expected);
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
        let kept = keep_by(&mut plain, &residues, &sets, 17, plain_agreement);
        assert_eq!(plain[..kept], expected);
    }
}
