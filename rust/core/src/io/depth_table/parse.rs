//! Parses a chunk of rows whose layout is known.

use std::collections::TryReserveError;

use super::layout::{Layout, Role};
use super::numbers::{self, Comma};
use super::{MAX_DEPTH, MAX_VARIANCE, Table};
use crate::io::chunks::Chunk;
use crate::io::rows::{self, Row, Splitter};
use crate::{Error, Result};

/// Rows as they stand in the file.
#[derive(Default)]
pub struct Part {
    pub table: Table,
    pub lines: Vec<u64>,
    /// Each row's sample and a line feed, if rows name their samples.
    pub row_samples: String,
}

impl Part {
    pub fn append(&mut self, part: Part) -> std::result::Result<(), TryReserveError> {
        fn extend<T: Copy>(all: &mut Vec<T>, more: &[T]) -> std::result::Result<(), TryReserveError> {
            all.try_reserve(more.len()).or_else(|_| all.try_reserve_exact(more.len()))?;
            all.extend_from_slice(more);
            Ok(())
        }
        let table = &mut self.table;
        extend(&mut table.mean, &part.table.mean)?;
        extend(&mut table.variance, &part.table.variance)?;
        extend(&mut table.lengths, &part.table.lengths)?;
        extend(&mut self.lines, &part.lines)?;
        for (all, more) in [(&mut table.names, &part.table.names), (&mut self.row_samples, &part.row_samples)]
        {
            all.try_reserve(more.len())?;
            all.push_str(more);
        }
        table.ends_abruptly = part.table.ends_abruptly;
        Ok(())
    }
}

pub struct Parser<'a> {
    layout: &'a Layout,
    file: &'a str,
    splitter: Splitter,
    /// The current row's means, then its variances, then its length, then a slot for the ignored.
    values: Vec<f64>,
    /// Where each column goes in `values`.
    slots: Vec<u32>,
    has_variance: bool,
    has_length: bool,
    /// True if rows are a name and then only numbers, which [`Self::read_plain`] can take.
    is_plain: bool,
    ends: Vec<u32>,
    padded: Vec<u8>,
}

impl<'a> Parser<'a> {
    pub fn new(layout: &'a Layout, file: &'a str) -> Self {
        let samples = layout.samples.len();
        let slot = |role: &Role| match *role {
            Role::Mean(sample) => sample,
            Role::Variance(sample) | Role::Deviation(sample) => samples + sample,
            Role::Length => 2 * samples,
            Role::Contig | Role::Ignored => 2 * samples + 1,
        };
        Self {
            layout,
            file,
            splitter: Splitter::new(layout.separator),
            values: vec![0.0; 2 * samples + 2],
            slots: layout.roles.iter().map(|role| slot(role) as u32).collect(),
            has_variance: layout.has_variance(),
            has_length: layout.roles.contains(&Role::Length),
            is_plain: layout.roles[0] == Role::Contig
                && layout.comma != Comma::Decimal
                && layout.sample_column.is_none()
                && !layout.roles.iter().any(|role| matches!(role, Role::Deviation(_))),
            ends: Vec::new(),
            padded: Vec::new(),
        }
    }

    pub fn parse(&mut self, chunk: &Chunk) -> Result<Part> {
        let mut part = Part::default();
        let samples = self.layout.samples.len();
        for (number, line) in rows::lines(chunk).skip_while(|(number, _)| *number < self.layout.first_line) {
            if let Some(name) = self.read_plain(line) {
                part.table.names.push_str(name);
            } else if !self.read_any(number, line, &mut part)? {
                continue;
            }
            let table = &mut part.table;
            table.names.push('\n');
            let narrow = |value: &f64| *value as f32;
            table.mean.extend(self.values[..samples].iter().map(narrow));
            if self.has_variance {
                table.variance.extend(self.values[samples..2 * samples].iter().map(narrow));
            }
            if self.has_length {
                table.lengths.push(self.values[2 * samples] as i64);
            }
            part.lines.push(number);
        }
        part.table.ends_abruptly = !matches!(chunk.text.last(), Some(b'\n' | b'\r'));
        Ok(part)
    }

    /// The quick way through a row as a program writes it. Anything odd is left to [`Self::read_any`].
    fn read_plain<'line>(&mut self, line: &'line [u8]) -> Option<&'line str> {
        if !self.is_plain {
            return None;
        }
        self.padded.clear();
        self.padded.extend_from_slice(line);
        self.padded.push(self.layout.separator);
        self.padded.resize(line.len() + 72, 0);
        let fields = find_all(self.layout.separator, &self.padded, &mut self.ends);
        let ends = &self.ends[..fields];
        let name = &line[..ends[0] as usize];
        let is_odd = |byte: &u8| matches!(byte, 0..=b' ' | b'"' | b'#' | b'>' | 0x80..);
        if fields != self.slots.len() || name.is_empty() || name.iter().any(is_odd) {
            return None;
        }
        for (bounds, &slot) in ends.windows(2).zip(&self.slots[1..]) {
            let (start, end) = (bounds[0] as usize + 1, bounds[1] as usize);
            let word = u64::from_le_bytes(*self.padded[start..].first_chunk()?);
            self.values[slot as usize] = match numbers::parse_short(word, end - start) {
                Some(value) => value,
                None => parse_long(&line[start..end])?,
            };
        }
        let length = self.values[self.values.len() - 2];
        let is_header = self.layout.header.as_ref().is_some_and(|header| header.field(0) == name);
        (length == length as i64 as f64 && !is_header).then(|| str::from_utf8(name).ok())?
    }

    /// False if the row holds no data.
    fn read_any(&mut self, number: u64, line: &[u8], part: &mut Part) -> Result<bool> {
        let layout = self.layout;
        let row = self.splitter.split(number, line);
        let is_header = layout.header.as_ref().is_some_and(|header| header.fields().eq(row.fields()));
        let is_remark = row.field(0).starts_with(b"#") && !row.fields().skip(1).any(numbers::looks_numeric);
        if row.is_empty() || is_header || is_remark {
            return Ok(false);
        }
        let fail = |cause: String| Error::at_line(self.file, number, cause);
        let needed = layout.roles.iter().rposition(|role| *role != Role::Ignored).unwrap_or(0) + 1;
        if !(needed..=layout.roles.len()).contains(&row.len()) {
            return Err(fail(format!("expected {} columns but found {}", layout.roles.len(), row.len())));
        }
        for (column, &role) in layout.roles.iter().enumerate() {
            if role == Role::Contig {
                let name = row.contig(column);
                if name.is_empty() {
                    return Err(fail("the contig has no name".into()));
                }
                part.table.names.push_str(&name);
            } else if role != Role::Ignored {
                let value = read_value(row.field(column), role, layout.comma);
                self.values[self.slots[column] as usize] =
                    value.map_err(|cause| fail(blame(row, column, cause)))?;
            }
        }
        if let Some(column) = layout.sample_column {
            part.row_samples.extend([&row.text(column), "\n"]);
        }
        Ok(true)
    }
}

/// Writes where `byte` stands in `text` to the start of `found`, and returns how often it does.
/// The text's last 63 bytes must be padding.
fn find_all(byte: u8, text: &[u8], found: &mut Vec<u32>) -> usize {
    if found.len() < text.len() {
        found.resize(text.len(), 0);
    }
    let mut count = 0;
    for (index, block) in text.as_chunks::<64>().0.iter().enumerate() {
        let flags = block.map(|other| u8::from(other == byte));
        let eights = flags.as_chunks::<8>().0.iter().map(|eight| u64::from_le_bytes(*eight));
        // The product gathers each byte's low bit in the top byte.
        let mut mask =
            eights.rev().fold(0, |mask, eight| mask << 8 | eight.wrapping_mul(0x0102_0408_1020_4080) >> 56);
        while mask != 0 {
            found[count] = 64 * index as u32 + mask.trailing_zeros();
            count += 1;
            mask &= mask - 1;
        }
    }
    count
}

#[inline(never)]
fn parse_long(field: &[u8]) -> Option<f64> {
    fast_float2::parse(field)
        .ok()
        .filter(|value: &f64| value.is_sign_positive() && *value <= f64::from(MAX_DEPTH))
}

fn read_value(field: &[u8], role: Role, comma: Comma) -> std::result::Result<f64, &'static str> {
    if role == Role::Length {
        return numbers::parse_length(field, comma).map(|length| length as f64);
    }
    let value = numbers::parse(field, comma)?;
    let (limit, too_large) = match role {
        Role::Variance(_) => (MAX_VARIANCE, "is above the limit of 1e18 for a variance"),
        _ => (MAX_DEPTH, "is above the limit of 1e9 for a depth"),
    };
    match value {
        _ if value.is_nan() => Err("is not a number"),
        _ if value < 0.0 => Err("is negative"),
        _ if value > f64::from(limit) => Err(too_large),
        _ if matches!(role, Role::Deviation(_)) => Ok(value * value),
        _ => Ok(value.abs()),
    }
}

fn blame(row: &Row, column: usize, cause: &str) -> String {
    let shown: String = row.text(column).chars().take(40).flat_map(char::escape_debug).collect();
    format!("column {}: '{shown}' {cause}", column + 1)
}
