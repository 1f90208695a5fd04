//! Works out from a table's opening lines what each column holds.

use super::MAX_SAMPLES;
use super::numbers::{self, Comma};
use crate::io::chunks::Chunk;
use crate::io::rows::{self, Row, Splitter};
use crate::io::text::Source;
use crate::{Error, Result};

const PROBED_ROWS: usize = 200;
/// Headings are compared as [`key`] spells them.
const CONTIG_HEADINGS: [&str; 11] = [
    "contigname",
    "contig",
    "contigid",
    "contigs",
    "seqname",
    "rname",
    "scaffold",
    "sequenceid",
    "sequence",
    "name",
    "id",
];
const LENGTH_HEADINGS: [&str; 5] = ["contiglen", "contiglength", "length", "len", "endpos"];
const TOTAL_HEADINGS: [&str; 3] = ["totalavgdepth", "totaldepth", "total"];
/// The one depth among other statistics: of BBMap, Flye, `samtools coverage` and CoverM's sparse layout.
const SOLE_DEPTH_HEADINGS: [&str; 6] = ["avgfold", "cov", "meandepth", "mean", "trimmedmean", "depth"];
/// What `coverm contig` can add after a sample's name, the depths first.
const COVERM_METHODS: [&str; 10] = [
    " trimmed mean",
    " mean",
    " variance",
    " length",
    " covered fraction",
    " covered bases",
    " read count",
    " reads per base",
    " rpkm",
    " tpm",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Ignored,
    Contig,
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
    pub samples: Vec<String>,
    /// Where each row names its sample, in a table with a row for each sample and contig.
    pub sample_column: Option<usize>,
    pub header: Option<Row>,
    pub first_line: u64,
}

/// Lower-case letters and digits only.
fn key(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn find(keys: &[String], wanted: &[&str]) -> Option<usize> {
    wanted.iter().find_map(|wanted| keys.iter().position(|key| key == wanted))
}

fn names_contig_column(row: &Row) -> bool {
    let is_known = |column| {
        let key = key(&row.text(column));
        // A contig could be called "contig", but hardly "contigname".
        key == CONTIG_HEADINGS[0] || (CONTIG_HEADINGS.contains(&&*key) && !is_data(row))
    };
    row.len() > 1 && (0..row.len()).any(is_known)
}

fn is_remark(row: &Row) -> bool {
    row.field(0).starts_with(b"#")
}

fn is_data(row: &Row) -> bool {
    !is_remark(row) && !row.field(0).is_empty() && row.fields().skip(1).take(2).any(numbers::looks_numeric)
}

/// True for a column of words, such as someone's remarks.
fn holds_notes(body: &[&Row], column: usize) -> bool {
    let cells = || body.iter().map(|row| row.field(column)).filter(|cell| !cell.is_empty());
    cells().nth(1).is_some()
        && cells().all(|cell| cell[0].is_ascii_alphabetic() && !numbers::looks_numeric(cell))
}

impl Layout {
    pub fn detect(opening: &Chunk, source: Source) -> Result<Self> {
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
            sample_column: None,
            header: header.cloned(),
            first_line: header.map_or_else(|| body[0].line, |header| header.line + 1),
        };
        let body: Vec<&Row> = body.iter().filter(|row| !is_remark(row)).collect();
        layout.comma = Comma::detect(body.iter().flat_map(|row| row.fields().skip(1)));
        match header {
            Some(header) => layout
                .read_header(header, &body)
                .map_err(|cause| Error::at_line(source.name, header.line, cause))?,
            None => layout.infer_columns(&body),
        }
        if layout.samples.len() > MAX_SAMPLES {
            return Err(source.error(format_args!("more samples than the limit of {MAX_SAMPLES}")));
        }
        Ok(layout)
    }

    pub fn has_variance(&self) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Variance(_) | Role::Deviation(_)))
    }

    fn add_sample(&mut self, column: usize, name: &str) {
        self.roles[column] = Role::Mean(self.samples.len());
        self.samples.push(name.into());
    }

    fn read_header(&mut self, header: &Row, body: &[&Row]) -> std::result::Result<(), String> {
        let mut headings: Vec<String> = (0..header.len()).map(|column| header.text(column).into()).collect();
        let has_row_names = |row: &&Row| row.len() == header.len() + 1;
        if !body.is_empty() && body.iter().all(has_row_names) {
            // R leaves its column of row names without a heading.
            let numbered = body.iter().all(|row| numbers::looks_numeric(row.field(0)));
            if numbered || !names_contig_column(header) {
                headings.insert(0, String::new());
            }
        }
        let keys: Vec<String> = headings.iter().map(|heading| key(heading)).collect();
        self.roles = vec![Role::Ignored; headings.len()];
        let contig = find(&keys, &CONTIG_HEADINGS).unwrap_or(0);
        if let Some(length) = find(&keys, &LENGTH_HEADINGS) {
            self.roles[length] = Role::Length;
        }
        self.roles[contig] = Role::Contig;
        let statistics = ["variance", "stddev", "circ", "coveredpercent", "covbases", "sample"];
        let total = find(&keys, &TOTAL_HEADINGS);
        let has_statistics = total.is_none() && find(&keys, &statistics).is_some();
        if let Some(depth) =
            find(&keys, &SOLE_DEPTH_HEADINGS).filter(|&column| has_statistics && column != contig)
        {
            self.add_sample(depth, "");
            let free = |wanted| find(&keys, &[wanted]).filter(|&column| column != contig);
            self.sample_column = free("sample");
            if let Some(column) = free("variance") {
                self.roles[column] = Role::Variance(0);
            } else if let Some(column) = free("stddev") {
                self.roles[column] = Role::Deviation(0);
            }
            return Ok(());
        }
        let is_other = |column: usize| {
            self.roles[column] == Role::Ignored && Some(column) != total && !holds_notes(body, column)
        };
        // An unnamed column before the contigs is a spreadsheet's or a data frame's index.
        let others: Vec<usize> = (0..keys.len())
            .filter(|&column| is_other(column) && (column > contig || !keys[column].is_empty()))
            .collect();
        let methods: Option<Vec<_>> = others.iter().map(|&column| coverm_method(&headings[column])).collect();
        match methods {
            Some(methods) => self.read_coverm(&others, &methods),
            None => self.read_samples(&others, &headings),
        }
        // MetaBAT never reads its header, so variances may bear any heading; the totals show them.
        let is_metabat = total == Some(2) && self.roles[..2] == [Role::Contig, Role::Length];
        if is_metabat && !self.has_variance() && !self.totals_fit(body, 1) && self.totals_fit(body, 2) {
            self.samples.clear();
            self.add_samples(3, 2, &headings);
        }
        if self.samples.is_empty() {
            return Err("no column holds a mean depth".into());
        }
        Ok(())
    }

    fn read_coverm(&mut self, columns: &[usize], methods: &[(&str, &str)]) {
        let has_mean = methods.iter().any(|(_, method)| *method == " mean");
        let depth = if has_mean { " mean" } else { " trimmed mean" };
        let mut numbers = foldhash::HashMap::default();
        for (&column, &(sample, _)) in columns.iter().zip(methods).filter(|(_, found)| found.1 == depth) {
            numbers.insert(sample, self.samples.len());
            self.add_sample(column, sample);
        }
        let mut has_length = self.roles.contains(&Role::Length);
        for (&column, (sample, method)) in columns.iter().zip(methods) {
            match (*method, numbers.get(sample)) {
                (" variance", Some(&number)) => self.roles[column] = Role::Variance(number),
                (" length", _) if !has_length => (self.roles[column], has_length) = (Role::Length, true),
                _ => {}
            }
        }
    }

    /// Each column is a sample, or the variance of the latest sample of that name.
    fn read_samples(&mut self, columns: &[usize], headings: &[String]) {
        let lower: Vec<String> = headings.iter().map(|heading| heading.to_lowercase()).collect();
        let known: foldhash::HashSet<&str> = columns.iter().map(|&column| &*lower[column]).collect();
        let mut numbers = foldhash::HashMap::default();
        let mut early = Vec::new();
        for &column in columns {
            let stem = ["variance", "var"].iter().find_map(|suffix| lower[column].strip_suffix(suffix));
            let stem = stem.and_then(|stem| stem.strip_suffix(['-', '.', '_', ' ']));
            let after_mean = match self.roles[column.saturating_sub(1)] {
                Role::Mean(sample) => Some(sample),
                _ => None,
            };
            // A sample is often renamed while its variance's heading is left as it was.
            let marked = lower[column].ends_with("-var") || matches!(&*lower[column], "var" | "variance");
            match (stem.filter(|stem| known.contains(stem)), after_mean) {
                (Some(stem), _) => match numbers.get(stem) {
                    Some(&sample) => self.roles[column] = Role::Variance(sample),
                    None => early.push((column, stem)),
                },
                (None, Some(sample)) if marked => self.roles[column] = Role::Variance(sample),
                (None, _) => {
                    numbers.insert(&*lower[column], self.samples.len());
                    let heading = &headings[column];
                    self.add_sample(column, heading.strip_prefix("cov_mean_sample_").unwrap_or(heading));
                }
            }
        }
        for (column, stem) in early {
            self.roles[column] = numbers.get(stem).map_or(Role::Ignored, |&sample| Role::Variance(sample));
        }
    }

    fn infer_columns(&mut self, body: &[&Row]) {
        let width = body.iter().find(|row| is_data(row)).map_or(2, |row| row.len());
        self.roles = vec![Role::Ignored; width];
        self.roles[..2].copy_from_slice(&[Role::Contig, Role::Length]);
        match [2, 1].into_iter().find(|&step| self.totals_fit(body, step)) {
            Some(step) => self.add_samples(3, step, &[]),
            None => self.add_samples(1, 1, &[]),
        }
    }

    /// Makes a sample of every `step` columns from `first` on: a mean, and with two a variance.
    fn add_samples(&mut self, first: usize, step: usize, headings: &[String]) {
        for (sample, column) in (first..self.roles.len()).step_by(step).enumerate() {
            self.add_sample(column, headings.get(column).map_or("", String::as_str));
            if step == 2 {
                self.roles[column + 1] = Role::Variance(sample);
            }
        }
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

fn coverm_method(heading: &str) -> Option<(&str, &'static str)> {
    let lower = heading.to_ascii_lowercase();
    let method = COVERM_METHODS.into_iter().find(|method| lower.ends_with(method))?;
    Some((&heading[..heading.len() - method.len()], method))
}
