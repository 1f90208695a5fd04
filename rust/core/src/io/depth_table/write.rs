//! Writes the rows of MetaBAT's depth table.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use crate::{Control, Error, Result};

const BLOCK_VALUES: usize = 1 << 15;
const WAVE_BLOCKS: usize = 64;

/// The matrices have a row for each name.
pub struct Columns<'a> {
    pub names: &'a [&'a str],
    /// Lengths, and totals with them, are left out if this is `None`.
    pub lengths: Option<&'a [i64]>,
    pub mean: &'a [f32],
    pub variance: Option<&'a [f32]>,
    /// The rows to leave out.
    pub skipped: &'a [bool],
}

pub fn write(path: &Path, header: &str, columns: &Columns, control: &Control) -> Result<()> {
    let failed = |cause| Error::output(path, cause);
    let mut file = File::create(path).map_err(failed)?;
    file.write_all(header.as_bytes()).map_err(failed)?;
    let contigs = columns.names.len();
    let samples = columns.mean.len().checked_div(contigs).unwrap_or(0);
    let block = BLOCK_VALUES.div_ceil(samples + 2);
    control.begin("writing depths", contigs as u64);
    for first in (0..contigs).step_by(block * WAVE_BLOCKS) {
        let wave = first..contigs.min(first + block * WAVE_BLOCKS);
        let blocks = wave.clone().into_par_iter().fold_chunks(block, Vec::new, |mut text, row| {
            if !columns.skipped[row] {
                columns.format_row(row, samples, &mut text);
            }
            text
        });
        blocks.collect::<Vec<_>>().iter().try_for_each(|text| file.write_all(text)).map_err(failed)?;
        control.advance(wave.len() as u64)?;
    }
    Ok(())
}

impl Columns<'_> {
    fn format_row(&self, row: usize, samples: usize, text: &mut Vec<u8>) {
        let cells = row * samples..(row + 1) * samples;
        let name = self.names[row];
        if name.starts_with('"') {
            text.extend(format!("\"{}\"", name.replace('"', "\"\"")).bytes());
        } else {
            text.extend(name.bytes());
        }
        if let Some(lengths) = self.lengths {
            write!(text, "\t{}\t", lengths[row]).expect("writing to memory cannot fail");
            format_general(self.mean[cells.clone()].iter().fold(0.0, |sum, mean| sum + mean), text);
        }
        for cell in cells {
            for matrix in [Some(self.mean), self.variance].into_iter().flatten() {
                text.push(b'\t');
                format_general(matrix[cell], text);
            }
        }
        text.push(b'\n');
    }
}

/// Appends a finite value that is not negative as C's `%g` does: six significant digits.
fn format_general(value: f32, text: &mut Vec<u8>) {
    const TENS: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
    if value == 0.0 {
        return text.push(b'0');
    }
    // These products are exact: 24 bits times at most 21.
    let decimals = TENS.iter().filter(|&ten| f64::from(value) * ten < 99_999.95).count();
    if decimals == TENS.len() || value >= 999_999.5 {
        let scientific = format!("{value:.5e}");
        let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        return text.extend(format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0)).bytes());
    }
    // Adding 2^52 rounds to the nearest whole number, ties to even, and leaves it in the low bits.
    let rounded = (f64::from(value) * TENS[decimals] + 4_503_599_627_370_496.0).to_bits() as u32;
    // The text is put together in a register, its first byte lowest.
    let digits = three_digits(rounded / 1000) | three_digits(rounded % 1000) << 24;
    let significant = 8 - digits.leading_zeros() as usize / 8;
    let letters = u128::from(digits | u64::from_le_bytes(*b"000000\0\0"));
    let (spelt, length) = if decimals < 6 {
        let whole = 6 - decimals;
        let fraction = (letters >> (8 * whole)) << 8 | u128::from(b'.');
        let length = if significant > whole { significant + 1 } else { whole };
        (letters & ((1 << (8 * whole)) - 1) | fraction << (8 * whole), length)
    } else {
        let lead = decimals - 4;
        let zeros = u128::from(u64::from_le_bytes(*b"0.000\0\0\0")) & ((1 << (8 * lead)) - 1);
        (zeros | letters << (8 * lead), lead + significant)
    };
    let end = text.len() + length;
    text.extend_from_slice(&spelt.to_le_bytes());
    text.truncate(end);
}

fn three_digits(value: u32) -> u64 {
    u64::from((value / 100) | (value / 10 % 10) << 8 | (value % 10) << 16)
}
