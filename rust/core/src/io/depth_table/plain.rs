//! The quick way through a row as programs write it: a name, then unsigned decimals.
//!
//! Each step is one loop without branches over all of a row's fields, which the compiler vectorises.

use super::MAX_DEPTH;
use crate::simd;

const WORD: usize = 8;
const BLOCK: usize = 64;
const ONES: u64 = u64::MAX / 255;
/// What [`convert`] gives for a field that is not for it.
const UNREAD: f64 = -1.0;

#[derive(Default)]
pub struct PlainRow {
    /// The line, with a word of padding before it and a block after.
    padded: Vec<u8>,
    /// Where each field ends in the line.
    ends: Vec<u32>,
    /// The word that ends where each number does, and how many bits of it lie before the number.
    words: Vec<u64>,
    spare_bits: Vec<u64>,
}

impl PlainRow {
    /// Fills `numbers` and returns the name, if the line is just that many numbers from 0 to [`MAX_DEPTH`].
    pub fn read<'a>(&mut self, line: &'a [u8], separator: u8, numbers: &mut [f64]) -> Option<&'a str> {
        self.padded.clear();
        self.padded.extend_from_slice(&[0; WORD]);
        self.padded.extend_from_slice(line);
        self.padded.extend_from_slice(&[!separator; BLOCK]);
        self.padded[WORD + line.len()] = separator;
        self.ends.resize(self.ends.len().max(self.padded.len()), 0);
        self.words.resize(numbers.len(), 0);
        self.spare_bits.resize(numbers.len(), 0);
        let name_length = simd::dispatch(
            #[inline(always)]
            || self.read_padded(separator, numbers),
        )?;
        let name = &line[..name_length];
        let is_odd = |byte: &u8| matches!(byte, 0..=b' ' | b'"' | b'#' | b'>' | 0x80..);
        if name.is_empty() || name.iter().any(is_odd) { None } else { str::from_utf8(name).ok() }
    }

    #[inline(always)]
    fn read_padded(&mut self, separator: u8, numbers: &mut [f64]) -> Option<usize> {
        let (padded, line) = (&self.padded[..], &self.padded[WORD..]);
        if find_all(separator, line, &mut self.ends) != numbers.len() + 1 {
            return None;
        }
        let ends = &self.ends[..=numbers.len()];
        let (words, spare_bits) = (&mut self.words[..numbers.len()], &mut self.spare_bits[..numbers.len()]);
        for at in 0..numbers.len() {
            let (before, end) = (ends[at] as usize, ends[at + 1] as usize);
            words[at] = u64::from_le_bytes(*padded[end..].first_chunk()?);
            // Dropping a leading zero lets 0.0123456 fit.
            let length = end - before - 1;
            let length = length - usize::from((length == WORD + 1) & (line[before + 1] == b'0'));
            spare_bits[at] = 8 * WORD.wrapping_sub(length) as u32 as u64;
        }
        let mut signs = 0;
        for at in 0..numbers.len() {
            numbers[at] = convert(words[at], spare_bits[at]);
            signs |= numbers[at].to_bits();
        }
        if f64::from_bits(signs).is_sign_negative() {
            for at in 0..numbers.len() {
                if numbers[at] == UNREAD {
                    numbers[at] = parse_long(&line[ends[at] as usize + 1..ends[at + 1] as usize])?;
                }
            }
        }
        Some(ends[0] as usize)
    }
}

/// Writes where `byte` stands in the whole blocks of `text` to `found`, and returns how often it does.
#[inline(always)]
fn find_all(byte: u8, text: &[u8], found: &mut [u32]) -> usize {
    let mut count = 0;
    for (index, block) in text.as_chunks::<BLOCK>().0.iter().enumerate() {
        let mut mask = simd::masks::equal_mask(block, byte);
        let hits = mask.count_ones() as usize;
        // Writing a few too many is cheaper than a loop whose end cannot be predicted.
        for group in found[count..].as_chunks_mut::<12>().0 {
            for slot in group {
                *slot = (BLOCK * index) as u32 + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
        count += hits;
    }
    count
}

/// Reads the top bytes of `word` as digits with at most one point. Dividing two exact doubles
/// rounds as a full parser does.
#[inline(always)]
fn convert(word: u64, spare_bits: u64) -> f64 {
    let field = if spare_bits < 64 { u64::MAX << spare_bits } else { 0 };
    let digits = (word ^ (ONES * u64::from(b'0'))) & field;
    let point = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
    let point_byte = (point << 8).wrapping_sub(point);
    let faults = ((digits ^ (ONES * u64::from(b'.' ^ b'0'))) & point_byte) | (point & point.wrapping_sub(1));
    let before = if point == 0 { 0 } else { point - 1 };
    let value = decimal((digits & before) << 8 | digits & !(before | point_byte));
    // A 1 in the point's place spells the power of ten to divide by.
    let scale = decimal(if point == 0 { 1 << 56 } else { point });
    if (faults == 0) & (field != point_byte) { value / scale } else { UNREAD }
}

/// Eight digits, the first in the lowest byte.
#[inline(always)]
fn decimal(digits: u64) -> f64 {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100).wrapping_add(pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours & 0xffff) * 10_000 + (fours >> 32);
    f64::from_bits(whole | TWO_TO_52.to_bits()) - TWO_TO_52
}

#[inline(never)]
fn parse_long(field: &[u8]) -> Option<f64> {
    fast_float2::parse(field)
        .ok()
        .filter(|value: &f64| value.is_sign_positive() && *value <= f64::from(MAX_DEPTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_full_parser() {
        let (alphabet, mut row) = (b"0019.5e-/:\xff\xba", PlainRow::default());
        for seed in 0..200_000u128 {
            let choices = if seed % 4 == 0 { alphabet.len() } else { 6 };
            let bits = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_be_bytes();
            let field = &bits.map(|byte| alphabet[byte as usize % choices])[..(seed / 4 % 12) as usize];
            let mut numbers = vec![0.0; 1 + (seed % 41) as usize];
            let line = [b"name", &[b"\t", field].concat().repeat(numbers.len())[..]].concat();
            let read = row.read(&line, b'\t', &mut numbers).map(|name| (name, numbers.clone()));
            let expected = parse_long(field).map(|value| ("name", vec![value; numbers.len()]));
            assert_eq!(read, expected, "{}", field.escape_ascii());
        }
    }
}
