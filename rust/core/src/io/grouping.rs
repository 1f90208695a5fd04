//! Which contig is in which bin or genome, from a table or a CAMI file.

use foldhash::HashMap;

use super::depth_table::numbers::{Comma, parse_length};
use super::rows::{self, Row};
use super::text::Source;
use crate::{Control, Error, Result};

// Headings in lower case and without punctuation, each list in order of preference.
const CONTIG_HEADINGS: &str = "sequenceid anonymouscontigid contig contigs contigid contigname scaffold \
    scaffoldid scaffoldname sequence sequencename seqid seqname name";
const GROUP_HEADINGS: &str = "binid bin bins binname genome genomeid genomename cluster clusterid \
    clustername mag group label species";
const LENGTH_HEADINGS: &str = "length lengthbp len contiglen contiglength seqlength size bp bases";
const NO_GROUP: [&str; 9] = ["", "-", "-1", "na", "n/a", "#n/a", "nan", "none", "unbinned"];
const SAMPLE_KEY: &[u8] = b"@SampleID:";
/// A header is looked for among this many rows.
const OPENING_ROWS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    name_end: usize,
    pub group: Option<u32>,
    pub length: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Grouping {
    /// What messages call it.
    pub source: String,
    pub groups: Vec<String>,
    numbers: HashMap<String, u32>,
    names: String,
    members: Vec<Member>,
}

impl Grouping {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    pub fn push(&mut self, contig: &str, group: Option<&str>, length: Option<u64>) {
        let group = group.map(|name| {
            self.numbers.get(name).copied().unwrap_or_else(|| {
                self.numbers.insert(name.into(), self.groups.len() as u32);
                self.groups.push(name.into());
                self.groups.len() as u32 - 1
            })
        });
        self.names.push_str(contig);
        self.members.push(Member { name_end: self.names.len(), group, length });
    }

    /// In the input's order. A contig may stand more than once.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, Member)> {
        let mut start = 0;
        (self.members.iter()).map(move |member| {
            (&self.names[std::mem::replace(&mut start, member.name_end)..member.name_end], *member)
        })
    }

    /// Without a header the columns are contig, group and, only if `third_is_length`, length.
    pub fn from_table(source: Source, third_is_length: bool, control: &Control) -> Result<Self> {
        let mut table = Table { grouping: Self::new(source.name), third_is_length, ..Table::default() };
        rows::for_each_row(source, control, |row| table.accept(row))?;
        table.settle()?;
        Ok(table.grouping)
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Columns {
    contig: usize,
    group: usize,
    length: Option<usize>,
}

impl Columns {
    fn named_in(row: &Row) -> Option<Self> {
        let plain = |field: &[u8]| -> Vec<u8> {
            field.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
        };
        let headings: Vec<_> = row.fields().map(plain).collect();
        let find = |known: &str| {
            known.split(' ').find_map(|name| headings.iter().position(|heading| heading == name.as_bytes()))
        };
        Some(Self {
            contig: find(CONTIG_HEADINGS)?,
            group: find(GROUP_HEADINGS)?,
            length: find(LENGTH_HEADINGS),
        })
    }
}

#[derive(Default)]
struct Table {
    grouping: Grouping,
    third_is_length: bool,
    /// Held back until the columns are known.
    opening: Vec<Row>,
    columns: Option<Columns>,
    /// The heading of the contigs, which tables that were joined end to end repeat.
    heading: Vec<u8>,
    sample: Option<Vec<u8>>,
}

impl Table {
    fn accept(&mut self, row: &Row) -> Result<()> {
        if let Some((key, sample)) = row.field(0).split_at_checked(SAMPLE_KEY.len())
            && key.eq_ignore_ascii_case(SAMPLE_KEY)
            && self.sample.get_or_insert_with(|| sample.into()) != sample
        {
            return Err(self.error(row, "a second CAMI sample starts here; give each sample its own file"));
        }
        if let Some(columns) = self.columns {
            return if is_remark(row) { Ok(()) } else { self.add(row, columns) };
        }
        if let Some(columns) = Columns::named_in(row) {
            (self.columns, self.heading) = (Some(columns), row.field(columns.contig).into());
        } else if !is_remark(row) {
            self.opening.push(row.clone());
        }
        if self.opening.len() == OPENING_ROWS { self.settle() } else { Ok(()) }
    }

    /// Takes the opening rows for data, if no header has come.
    fn settle(&mut self) -> Result<()> {
        let opening = std::mem::take(&mut self.opening);
        if self.columns.is_some() || opening.is_empty() {
            return Ok(());
        }
        let is_fasta = opening[0].field(0).starts_with(b">") && opening.iter().any(|row| row.len() < 2);
        if is_fasta || opening.iter().all(|row| row.len() < 2) {
            return Err(self.error(&opening[0], "expected a table of contig and bin"));
        }
        let has_length = |row: &Row| self.third_is_length && length_in(row, 2).is_ok();
        let first_length = opening.iter().position(has_length);
        let columns = Columns { contig: 0, group: 1, length: first_length.map(|_| 2) };
        self.columns = Some(columns);
        // Above the first length, a row without any digit is a title or an unknown header.
        let is_title = |place: usize, row: &Row| {
            first_length.is_some_and(|first| place < first) && !row.fields().flatten().any(u8::is_ascii_digit)
        };
        let mut data = opening.iter().enumerate().filter(|(place, row)| !is_title(*place, row));
        data.try_for_each(|(_, row)| self.add(row, columns))
    }

    fn add(&mut self, row: &Row, columns: Columns) -> Result<()> {
        let (contig, group) = (row.contig(columns.contig), row.text(columns.group));
        if contig.is_empty() {
            // Spreadsheets put units and totals in rows that have neither.
            return if group.is_empty() { Ok(()) } else { Err(self.error(row, "the row names no contig")) };
        }
        if row.field(columns.contig) == self.heading && Columns::named_in(row) == Some(columns) {
            return Ok(());
        }
        let length = columns.length.filter(|&column| !row.field(column).is_empty()).map(|column| {
            length_in(row, column)
                .map_err(|_| self.error(row, &format!("'{}' is not a length", row.text(column))))
        });
        let grouped = !NO_GROUP.iter().any(|word| group.eq_ignore_ascii_case(word));
        self.grouping.push(&contig, grouped.then_some(&group), length.transpose()?);
        Ok(())
    }

    fn error(&self, row: &Row, cause: &str) -> Error {
        Error::at_line(&self.grouping.source, row.line, cause)
    }
}

fn is_remark(row: &Row) -> bool {
    matches!(row.field(0).first(), Some(b'#' | b'@'))
}

fn length_in(row: &Row, column: usize) -> std::result::Result<u64, &'static str> {
    parse_length(row.field(column), Comma::Unknown).map(|length| length as u64)
}
