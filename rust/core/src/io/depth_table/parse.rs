//! Parses a chunk of rows whose layout is known.

use std::collections::TryReserveError;

use super::layout::{Layout, Role};
use super::numbers::{self, Comma};
use super::plain::PlainRow;
use super::{MAX_DEPTH, MAX_VARIANCE, Table};
use crate::io::chunks::Chunk;
use crate::io::rows::{self, Row, Splitter};
use crate::{Error, Result, simd};

/// Rows as they stand in the file.
#[derive(Default)]
pub struct Part {
    pub table: Table,
    pub lines: Vec<u64>,
    /// Each row's sample and a line feed, if rows name their samples.
    pub row_samples: String,
}

impl Part {
    /// Makes room for `factor` times as many rows, so that the matrices need not move.
    pub fn expect_growth(&mut self, factor: f64) {
        for matrix in [&mut self.table.mean, &mut self.table.variance] {
            let more = (matrix.len() as f64 * 1.1 * (factor - 1.0)) as usize;
            if crate::memory::fallibly(|| matrix.try_reserve_exact(more)).is_ok() {
                simd::pages::prefer_huge(matrix);
            }
        }
    }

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
    /// `None` unless rows are a name and then only numbers to be taken as they stand.
    plain: Option<PlainRow>,
    /// The current row's number in each column, and then a 0 for samples without a variance.
    values: Vec<f64>,
    mean_columns: Vec<usize>,
    /// Empty if no sample has one.
    variance_columns: Vec<usize>,
    length_column: Option<usize>,
    /// A little more than the last chunk had.
    expected_rows: usize,
}

impl<'a> Parser<'a> {
    pub fn new(layout: &'a Layout, file: &'a str) -> Self {
        let (roles, samples) = (&layout.roles, layout.samples.len());
        let mut mean_columns = vec![0; samples];
        let mut variance_columns = vec![roles.len(); if layout.has_variance() { samples } else { 0 }];
        for (column, role) in roles.iter().enumerate() {
            match *role {
                Role::Mean(sample) => mean_columns[sample] = column,
                Role::Variance(sample) | Role::Deviation(sample) => variance_columns[sample] = column,
                Role::Contig | Role::SameContig | Role::Length | Role::Ignored => {}
            }
        }
        let is_plain = roles[0] == Role::Contig
            && layout.comma != Comma::Decimal
            && layout.sample_column.is_none()
            && !roles.iter().any(|role| matches!(role, Role::Deviation(_) | Role::SameContig));
        Self {
            layout,
            file,
            splitter: Splitter::new(layout.separator),
            plain: is_plain.then(PlainRow::default),
            values: vec![0.0; roles.len() + 1],
            mean_columns,
            variance_columns,
            length_column: roles.iter().position(|role| *role == Role::Length),
            expected_rows: 0,
        }
    }

    pub fn parse(&mut self, chunk: &Chunk) -> Result<Part> {
        let mut part = Part::default();
        part.table.mean.reserve(self.expected_rows * self.mean_columns.len());
        part.table.variance.reserve(self.expected_rows * self.variance_columns.len());
        for (number, line) in rows::lines(chunk).skip_while(|(number, _)| *number < self.layout.first_line) {
            if let Some(name) = self.read_plain(line) {
                part.table.names.push_str(name);
            } else if !self.read_any(number, line, &mut part)? {
                continue;
            }
            let (table, values) = (&mut part.table, &self.values[..]);
            table.names.push('\n');
            table.mean.extend(self.mean_columns.iter().map(|&column| values[column] as f32));
            table.variance.extend(self.variance_columns.iter().map(|&column| values[column] as f32));
            if let Some(column) = self.length_column {
                table.lengths.push(values[column] as i64);
            }
            part.lines.push(number);
        }
        self.expected_rows = part.lines.len() * 9 / 8;
        part.table.ends_abruptly = !matches!(chunk.text.last(), Some(b'\n' | b'\r'));
        Ok(part)
    }

    /// Anything odd is left to [`Self::read_any`].
    fn read_plain<'line>(&mut self, line: &'line [u8]) -> Option<&'line str> {
        let layout = self.layout;
        let name =
            self.plain.as_mut()?.read(line, layout.separator, &mut self.values[1..layout.roles.len()])?;
        let length = self.length_column.map_or(0.0, |column| self.values[column]);
        let is_header = layout.header.as_ref().is_some_and(|header| header.field(0) == name.as_bytes());
        (length == length as i64 as f64 && !is_header).then_some(name)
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
            } else if role == Role::SameContig {
                if row.contig(column) != row.contig(layout.contig_column()) {
                    let cause = "is not this row's contig; give the pasted tables as separate files";
                    return Err(fail(blame(row, column, cause)));
                }
            } else if role != Role::Ignored {
                let value = read_value(row.field(column), role, layout.comma);
                self.values[column] = value.map_err(|cause| fail(blame(row, column, cause)))?;
            }
        }
        if let Some(column) = layout.sample_column {
            part.row_samples.extend([&row.text(column), "\n"]);
        }
        Ok(true)
    }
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
        _ if value < 0.0 => Err("is negative; if the column is no sample, name the samples with --columns"),
        _ if value > f64::from(limit) => Err(too_large),
        _ if matches!(role, Role::Deviation(_)) => Ok(value * value),
        _ => Ok(value.abs()),
    }
}

fn blame(row: &Row, column: usize, cause: &str) -> String {
    let shown: String = row.text(column).chars().take(40).flat_map(char::escape_debug).collect();
    format!("column {}: '{shown}' {cause}", column + 1)
}
