//! Tables of each contig's depth in each sample, as the usual tools write them.

mod headings;
mod layout;
pub(super) mod numbers;
mod parse;
mod plain;
mod samples;
pub mod write;

use self::layout::Layout;
use self::parse::{Parser, Part};
use super::chunks::{Chunk, Chunks};
use super::rows;
use super::text::Source;
use crate::io::MAX_CONTIGS;
use crate::{Control, Result, names};

pub const MAX_SAMPLES: usize = 100_000;
pub const MAX_DEPTH: f32 = 1e9;
pub const MAX_VARIANCE: f32 = 1e18;
const UNSET: f32 = -1.0;

/// What a heading says that a sample's numbers are.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Unit {
    Unknown,
    Depth,
    /// In proportion to depth, such as TPM.
    Relative,
    Bases,
    Reads,
}

#[derive(Clone, Debug)]
pub struct Sample {
    /// Empty if the table gives none.
    pub name: String,
    pub column: usize,
    pub unit: Unit,
}

#[derive(Debug, Default)]
pub struct Table {
    /// Every contig's name, each followed by a line feed.
    pub names: String,
    /// Empty if the table gives none.
    pub lengths: Vec<i64>,
    pub samples: Vec<Sample>,
    /// The headings of the columns that were passed over.
    pub unread: Vec<String>,
    /// For each of the caller's choices, whether the table has such a column.
    pub choices_found: Vec<bool>,
    /// A row for each contig and a column for each sample.
    pub mean: Vec<f32>,
    /// Empty if the table gives none; 0 in a sample that lacks them.
    pub variance: Vec<f32>,
    /// The last line has no line end, which is how a cut file looks.
    pub ends_abruptly: bool,
}

/// `distinct` is a list of names known to hold no repeat, such as the assembly's, or empty.
/// `choices` are the samples' headings, column numbers or ranges such as `2-5`; with none, headings decide.
pub fn read(source: Source, distinct: &str, choices: &[String], control: &Control) -> Result<Table> {
    let mut chunks = Chunks::open(source, rows::FRAMING, control)?;
    let mut opening = Chunk::default();
    chunks.read(&mut opening, control)?;
    let layout = Layout::detect(&opening, source, choices)?;
    let mut whole = Parser::new(&layout, source.name).parse(&opening)?;
    whole.expect_growth(chunks.size as f64 / opening.text.len() as f64);
    chunks.process(
        control,
        || Parser::new(&layout, source.name),
        |parser, chunk| parser.parse(chunk),
        |part| {
            if whole.lines.len() + part.lines.len() > MAX_CONTIGS {
                return Err(source.error(format_args!("more rows than the limit of {MAX_CONTIGS}")));
            }
            crate::memory::fallibly(|| whole.append(part))
                .map_err(|_| source.error("the table does not fit in memory"))
        },
    )?;
    if whole.lines.is_empty() {
        return Err(source.error("the table has a header but no rows"));
    }
    let (unread, choices_found) = (layout.unread(), layout.choices_found);
    if layout.sample_column.is_some() {
        let [depth] = &layout.samples[..] else {
            return Err(
                source.error("each row names its sample, so --columns must name one column of depths")
            );
        };
        return Ok(Table { unread, choices_found, ..widen(&whole, depth, source)? });
    }
    if whole.table.names != distinct
        && let Some((row, name)) = names::first_repeat(&whole.table.names)
    {
        return Err(repeated(source, whole.lines[row], name));
    }
    Ok(Table { samples: layout.samples, unread, choices_found, ..whole.table })
}

fn repeated(source: Source, line: u64, contig: &str) -> crate::Error {
    let rule = "a depth table has one row for each contig, not for each base or window";
    crate::Error::at_line(source.name, line, format_args!("the contig {contig} is listed twice; {rule}"))
}

/// Turns a row for each sample and contig into a row for each contig. Absent pairs have no depth.
fn widen(long: &Part, depth: &Sample, source: Source) -> Result<Table> {
    let (contig_numbers, contigs) = names::number(&long.table.names);
    let (sample_numbers, samples) = names::number(&long.row_samples);
    if samples.len() > MAX_SAMPLES {
        return Err(source.error(format_args!("more samples than the limit of {MAX_SAMPLES}")));
    }
    let filled = |given: &[f32], value: f32| {
        let cells = if given.is_empty() { 0 } else { contigs.len() * samples.len() };
        let mut matrix = Vec::new();
        crate::memory::fallibly(|| matrix.try_reserve_exact(cells))
            .map_err(|_| source.error("the table does not fit in memory"))?;
        matrix.resize(cells, value);
        Result::Ok(matrix)
    };
    let mut wide = Table {
        names: contigs.iter().flat_map(|name| [name, "\n"]).collect(),
        lengths: vec![0; long.table.lengths.len().min(contigs.len())],
        samples: samples.iter().map(|&name| Sample { name: name.into(), ..*depth }).collect(),
        mean: filled(&long.table.mean, UNSET)?,
        variance: filled(&long.table.variance, 0.0)?,
        ends_abruptly: long.table.ends_abruptly,
        ..Table::default()
    };
    for (row, (&contig, &sample)) in contig_numbers.iter().zip(&sample_numbers).enumerate() {
        let cell = contig * samples.len() + sample;
        if std::mem::replace(&mut wide.mean[cell], long.table.mean[row]) != UNSET {
            return Err(repeated(source, long.lines[row], contigs[contig]));
        }
        if let Some(&variance) = long.table.variance.get(row) {
            wide.variance[cell] = variance;
        }
        if let Some(&length) = long.table.lengths.get(row) {
            wide.lengths[contig] = length;
        }
    }
    if let Some(contig) = cut_at(&wide.mean, samples.len()) {
        let (contig, sample) = (contigs[contig], samples[samples.len() - 1]);
        let advice = "copy it again, or add rows of 0 if they have no reads";
        return Err(
            source.error(format_args!("looks truncated: {sample} has no rows from {contig} on; {advice}"))
        );
    }
    wide.mean.iter_mut().for_each(|mean| *mean = mean.max(0.0));
    Ok(wide)
}

/// The contig at which the last sample's rows stop, if no other row is absent.
fn cut_at(mean: &[f32], samples: usize) -> Option<usize> {
    let absent = mean.iter().filter(|&&depth| depth == UNSET).count();
    let at_end = mean.iter().rev().step_by(samples).take_while(|&&depth| depth == UNSET).count();
    // Without a row of 0, a few absent rows may be zeros that were left out.
    let most_zeros = if mean.contains(&0.0) { 0 } else { 10 };
    (absent == at_end && absent > most_zeros).then(|| mean.len() / samples - absent)
}
