//! Writes columns as tab-separated text.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use crate::{Control, Error, Result};

const ROWS_AT_ONCE: usize = 1 << 13;

pub enum Column<'a> {
    Text(Vec<&'a str>),
    Whole(&'a [i64]),
    /// Values and their number of decimals. NaN is written as `NA`.
    Real(&'a [f64], u8),
}

impl Column<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Text(values) => values.len(),
            Self::Whole(values) => values.len(),
            Self::Real(values, _) => values.len(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Layout<'a> {
    /// This text, then names exactly as they are, for tools that join on them.
    ForTools(&'a str),
    /// This header, then text in the form that a spreadsheet takes for text.
    ForPeople(&'a [&'a str]),
}

pub fn write(path: &Path, layout: Layout, columns: &[Column], control: &Control) -> Result<()> {
    let rows = columns.first().map_or(0, Column::len);
    if columns.iter().any(|column| column.len() != rows) {
        return Err(Error::Parameter("a table's columns differ in length".into()));
    }
    control.begin("writing tables", rows as u64);
    let failed = |cause| Error::output(path, cause);
    let mut file = File::create(path).map_err(failed)?;
    let mut text = Vec::new();
    match layout {
        Layout::ForTools(preamble) => text.extend_from_slice(preamble.as_bytes()),
        Layout::ForPeople(header) => line(header, &mut text, |name, text| inert(name, text)),
    }
    file.write_all(&text).map_err(failed)?;
    let format = |first: usize| {
        let mut text = Vec::new();
        for row in first..rows.min(first + ROWS_AT_ONCE) {
            line(columns, &mut text, |column, text| match (column, layout) {
                (Column::Text(values), Layout::ForTools(_)) => text.extend_from_slice(values[row].as_bytes()),
                (Column::Text(values), Layout::ForPeople(_)) => inert(values[row], text),
                (Column::Whole(values), _) => fixed_point(values[row], 0, text),
                (Column::Real(values, decimals), _) => real(values[row], *decimals, text),
            });
        }
        text
    };
    let firsts = Vec::from_iter((0..rows).step_by(ROWS_AT_ONCE));
    for wave in firsts.chunks(4 * rayon::current_num_threads()) {
        for text in wave.par_iter().copied().map(format).collect::<Vec<_>>() {
            file.write_all(&text).map_err(failed)?;
            control.advance(ROWS_AT_ONCE as u64)?;
        }
    }
    Ok(())
}

fn line<T>(cells: &[T], text: &mut Vec<u8>, write_cell: impl Fn(&T, &mut Vec<u8>)) {
    for (at, cell) in cells.iter().enumerate() {
        write_cell(cell, text);
        text.push(if at + 1 == cells.len() { b'\n' } else { b'\t' });
    }
}

/// Puts an apostrophe before what would run as a formula, and quotes what would break the row.
fn inert(cell: &str, text: &mut Vec<u8>) {
    let guard = if cell.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    if cell.bytes().fold(false, |found, byte| found | matches!(byte, b'"' | b'\t' | b'\n' | b'\r')) {
        text.extend_from_slice(format!("\"{guard}{}\"", cell.replace('"', "\"\"")).as_bytes());
    } else {
        text.extend_from_slice(guard.as_bytes());
        text.extend_from_slice(cell.as_bytes());
    }
}

fn real(value: f64, decimals: u8, text: &mut Vec<u8>) {
    let scaled = (value * 10u64.pow(decimals.into()) as f64).round_ties_even();
    if value.is_nan() {
        text.extend_from_slice(b"NA");
    } else if scaled.abs() < 1e18 {
        fixed_point(scaled as i64, decimals, text);
    } else {
        text.extend_from_slice(format!("{value:e}").as_bytes());
    }
}

/// Writes `units / 10^decimals`, several times faster than `write!` does a float.
fn fixed_point(units: i64, decimals: u8, text: &mut Vec<u8>) {
    if units < 0 {
        text.push(b'-');
    }
    let (start, mut rest, mut digits) = (text.len(), units.unsigned_abs(), 0);
    while rest > 0 || digits <= decimals {
        if digits == decimals && digits > 0 {
            text.push(b'.');
        }
        text.push(b'0' + (rest % 10) as u8);
        (rest, digits) = (rest / 10, digits + 1);
    }
    text[start..].reverse();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reals_match_the_standard_library() {
        for value in [0.0, 0.00004, 0.5, 7.0, 17.5, -3.25, 99.99996, 123_456.789] {
            for decimals in 0..5 {
                let mut text = Vec::new();
                real(value, decimals, &mut text);
                assert_eq!(text, format!("{value:.*}", usize::from(decimals)).as_bytes(), "{value}");
            }
        }
    }
}
