//! Works out from a table's opening lines what each column holds.

use super::headings::{contig_rank, key};
use super::numbers::{self, Comma};
use super::samples::first_of_names;
use super::{MAX_SAMPLES, Sample, Unit};
use crate::io::chunks::Chunk;
use crate::io::rows::{self, Row, Splitter};
use crate::io::text::Source;
use crate::{Error, Result};

const PROBED_ROWS: usize = 200;
const SAMTOOLS_COVERAGE: &str =
    "rname startpos endpos numreads covbases coverage meandepth meanbaseq meanmapq";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Ignored,
    Contig,
    /// The names again, in tables that were put side by side.
    SameContig,
    Length,
    Mean(usize),
    Variance(usize),
    Deviation(usize),
}

#[derive(Debug)]
pub struct Layout {
    pub separator: u8,
    pub comma: Comma,
    pub roles: Vec<Role>,
    pub samples: Vec<Sample>,
    /// One for each column, or none.
    pub headings: Vec<String>,
    /// For each column that the user asked for, whether it is here.
    pub choices_found: Vec<bool>,
    /// Where each row names its sample, in a table with a row for each sample and contig.
    pub sample_column: Option<usize>,
    pub header: Option<Row>,
    pub first_line: u64,
}

fn names_contig_column(row: &Row) -> bool {
    let is_known = |column| {
        // A contig could be called "contig", but hardly "contigname".
        contig_rank(&key(&row.text(column))).is_some_and(|rank| {
            let has_words = || !row.fields().skip(1).all(numbers::looks_numeric);
            rank == 0 || !is_data(row) || (column == 0 && has_words())
        })
    };
    row.len() > 1 && (0..row.len()).any(is_known)
}

fn is_remark(row: &Row) -> bool {
    row.field(0).starts_with(b"#")
}

fn is_data(row: &Row) -> bool {
    !is_remark(row) && !row.field(0).is_empty() && row.fields().skip(1).take(2).any(numbers::looks_numeric)
}

impl Layout {
    pub fn detect(opening: &Chunk, source: Source, choices: &[String]) -> Result<Self> {
        refuse_other_formats(&opening.text).map_err(|cause| source.error(cause))?;
        let separator = rows::sniff_separator(opening);
        let mut splitter = Splitter::new(separator);
        let mut probe: Vec<Row> = Vec::new();
        for (number, line) in rows::lines(opening).take(PROBED_ROWS) {
            let row = splitter.split(number, line);
            if row.len() > 2 * MAX_SAMPLES + 3 {
                return Err(source.error(format_args!("more samples than the limit of {MAX_SAMPLES}")));
            }
            probe.extend((!row.is_empty()).then(|| row.clone()));
        }
        let (header, body) = split_header(&probe).ok_or_else(|| {
            source.error("not a coverage table: expected rows with a contig's name and then its depths")
        })?;
        let mut layout = Self {
            separator,
            comma: Comma::Unknown,
            roles: Vec::new(),
            samples: Vec::new(),
            headings: Vec::new(),
            choices_found: Vec::new(),
            sample_column: None,
            header: header.cloned(),
            first_line: header.map_or_else(|| body[0].line, |header| header.line + 1),
        };
        let body: Vec<&Row> = body.iter().filter(|row| !is_remark(row)).collect();
        layout.comma = Comma::detect(body.iter().flat_map(|row| row.fields().skip(1)));
        match header {
            Some(header) => layout.read_header(header, &body),
            None => layout.infer_columns(&body),
        }
        if !choices.is_empty() {
            layout.choices_found = layout.choose(choices);
        }
        layout.order_samples();
        if layout.samples.is_empty() {
            let cause = match choices {
                [] => "no column holds a mean depth; if one does, name it with --columns",
                _ => "none of the columns that --columns names is here",
            };
            return Err(Error::at_line(source.name, header.map_or(layout.first_line, |row| row.line), cause));
        }
        if layout.samples.len() > MAX_SAMPLES {
            return Err(source.error(format_args!("more samples than the limit of {MAX_SAMPLES}")));
        }
        Ok(layout)
    }

    pub fn has_variance(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Variance(_) | Role::Deviation(_)))
    }

    pub fn contig_column(&self) -> usize {
        self.roles.iter().position(|role| *role == Role::Contig).unwrap_or(0)
    }

    /// The headings of the columns that are not read.
    pub fn unread(&self) -> Vec<String> {
        let is_unread =
            |column: usize| self.roles[column] == Role::Ignored && Some(column) != self.sample_column;
        let unread =
            self.headings.iter().enumerate().filter(|&(at, heading)| is_unread(at) && !heading.is_empty());
        unread.map(|(_, heading)| heading.clone()).collect()
    }

    fn read_header(&mut self, header: &Row, body: &[&Row]) {
        let mut headings: Vec<String> = (0..header.len()).map(|column| header.text(column).into()).collect();
        let has_row_names = |row: &&Row| row.len() == header.len() + 1;
        if !body.is_empty() && body.iter().all(has_row_names) {
            // R leaves its column of row names without a heading.
            let numbered = body.iter().all(|row| numbers::looks_numeric(row.field(0)));
            if numbered || !names_contig_column(header) {
                headings.insert(0, String::new());
            }
        }
        self.roles = vec![Role::Ignored; headings.len()];
        self.headings = headings;
        self.read_headings(body);
        // MetaBAT never reads its header, so variances may bear any heading; the totals show them.
        let is_metabat = self.roles.starts_with(&[Role::Contig, Role::Length, Role::Ignored])
            && key(&self.headings[2]).starts_with("total");
        if is_metabat && !self.has_variance() {
            self.read_as_metabat(body, [1, 2]);
        }
    }

    fn infer_columns(&mut self, body: &[&Row]) {
        let width = body.iter().find(|row| is_data(row)).map_or(2, |row| row.len());
        self.roles = vec![Role::Ignored; width];
        if body.iter().all(|row| self.is_samtools_coverage(row)) {
            self.headings = SAMTOOLS_COVERAGE.split(' ').map(Into::into).collect();
            return self.read_headings(body);
        }
        let contig = first_of_names(body);
        self.roles[contig] = Role::Contig;
        if self.read_as_metabat(body, [2, 1]) {
            return;
        }
        for column in contig + 1..width {
            if self.repeats_names(body, column) {
                self.roles[column] = Role::SameContig;
            } else {
                self.add_sample(column, "", Unit::Unknown);
            }
        }
    }

    /// True if the row starts at base 1 and its `coverage` is its `covbases` in per cent.
    fn is_samtools_coverage(&self, row: &Row) -> bool {
        let value = |column| numbers::parse(row.field(column), self.comma).unwrap_or(f64::NAN);
        row.len() == 9 && row.field(1) == b"1" && (100.0 * value(4) / value(2) - value(5)).abs() < 0.1
    }

    /// If the totals fit one of `steps`, makes a sample of every so many columns: a mean, and with two a variance.
    fn read_as_metabat(&mut self, body: &[&Row], steps: [usize; 2]) -> bool {
        let Some(step) = steps.into_iter().find(|&step| self.totals_fit(body, step)) else { return false };
        self.roles[1] = Role::Length;
        for column in (3..self.roles.len()).step_by(step) {
            let name = self.headings.get(column).cloned().unwrap_or_default();
            let sample = self.add_sample(column, &name, Unit::Unknown);
            if step == 2 {
                self.roles[column + 1] = Role::Variance(sample);
            }
        }
        true
    }

    /// True if nearly all rows hold a length, and then the sum (CoverM: the mean) of every `step` columns.
    fn totals_fit(&self, body: &[&Row], step: usize) -> bool {
        const SHORTEST_CONTIG: f64 = 50.0;
        let width = self.roles.len();
        let fits = |row: &Row| {
            let values = row.fields().skip(1).map(|field| numbers::parse(field, self.comma).ok());
            let values: Vec<f64> = values.collect::<Option<_>>().filter(|_| row.len() == width)?;
            let (length, total, means) = (values[0], values[1], values[2..].iter().step_by(step));
            let (sum, count) = (means.clone().sum::<f64>(), means.count() as f64);
            let is_near = |other: f64| (other - total).abs() <= 1e-3 * (1.0 + total);
            Some(length >= SHORTEST_CONTIG && length.fract() == 0.0 && (is_near(sum) || is_near(sum / count)))
        };
        if width < 4 || !(width - 3).is_multiple_of(step) {
            return false;
        }
        let verdicts: Vec<bool> = body.iter().filter_map(|row| fits(row)).collect();
        10 * verdicts.iter().filter(|&&fits| fits).count() > 9 * verdicts.len()
    }
}

fn refuse_other_formats(text: &[u8]) -> std::result::Result<(), &'static str> {
    let text = text.trim_ascii_start();
    let mut lines = text.split(|&byte| byte == b'\n');
    let (second, third) = (lines.nth(1).unwrap_or_default().trim_ascii(), lines.next().unwrap_or_default());
    match text.first() {
        None => Err("the file is empty"),
        Some(b'>') if !second.is_empty() && second.iter().all(u8::is_ascii_alphabetic) => {
            Err("this is FASTA, not a coverage table")
        }
        Some(b'@') if third.starts_with(b"+") => {
            Err("this is FASTQ, not a coverage table; give reads as --reads R1,R2")
        }
        _ if text.starts_with(b"PK\x03\x04") => {
            Err("this is a workbook or a zip archive; save the table as text")
        }
        _ if text[..text.len().min(4096)].contains(&0) => Err("this is binary data, not a coverage table"),
        _ => Ok(()),
    }
}

/// The header, if there is one, and the rows below it. Anything above is a title.
fn split_header(probe: &[Row]) -> Option<(Option<&Row>, &[Row])> {
    if let Some(at) = probe.iter().position(names_contig_column) {
        let like_data: Vec<&Row> = probe[..at].iter().filter(|row| is_data(row)).collect();
        if like_data.len() <= 2 && like_data.iter().all(|row| row.len() < probe[at].len()) {
            return Some((Some(&probe[at]), &probe[at + 1..]));
        }
    }
    let sound = probe.iter().find(|row| is_data(row))?;
    // A first row with a bad value must not pass for a header; its contig is named like the next.
    let stem = |row: &Row| row.contig(0).replace(|letter: char| letter.is_ascii_digit(), "");
    let is_named_alike = |row: &Row| !row.field(0).is_empty() && stem(row) == stem(sound);
    let (first, width) = (probe.iter().position(|row| is_data(row) || is_named_alike(row))?, sound.len());
    let above = probe[..first].last().filter(|row| row.len() > 1 && (!is_remark(row) || row.len() == width));
    Some((above, &probe[first..]))
}
