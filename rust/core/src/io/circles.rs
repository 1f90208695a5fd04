//! Files that say which contigs are circles: a table such as Flye's, or a list of names or of FASTA headers.

use super::headers::{self, Topology, is_any};
use super::rows::{self, Row};
use super::text::Source;
use crate::{Control, Error, Result};

const HEADER_WITHIN_ROWS: usize = 20;
/// A line of this many bases is no contig's name.
const SEQUENCE_BASES: usize = 20;

struct Entry {
    name: String,
    topology: Option<Topology>,
    /// Whether the line is a header with `key=value` tags.
    is_tagged: bool,
}

struct Columns {
    headings: Row,
    name: usize,
    answer: usize,
}

/// Each contig that the file names, and whether it is a circle.
pub fn read(source: Source, control: &Control) -> Result<Vec<(String, bool)>> {
    let (mut entries, mut columns, mut rows_seen) = (Vec::new(), None::<Columns>, 0);
    rows::for_each_line(source, control, |line, row| {
        let error = |cause: &str| Error::at_line(source.name, row.line, cause);
        rows_seen += 1;
        if let Some(columns) = &columns {
            entries.extend(columns.entry(row).map_err(|cause| error(&cause))?);
        } else if line.contains(&0) {
            return Err(error("not text"));
        } else if is_sequence(line) {
            return Err(error(
                "expected names of contigs, not sequences; an assembly's headers are read anyway",
            ));
        } else if rows_seen <= HEADER_WITHIN_ROWS
            && !line.starts_with(b"# ")
            && let Some(found) = Columns::find(row)
        {
            (entries, columns) = (Vec::new(), Some(found));
        } else if !line.starts_with(b"#") {
            entries.extend(listed(line));
        }
        Ok(())
    })?;
    let any = |topology| entries.iter().any(|entry| entry.topology == Some(topology));
    let (has_circles, has_linear) = (any(Topology::Circular), any(Topology::Linear));
    let is_circle = |entry: &Entry| match entry.topology {
        Some(Topology::Circular) => true,
        Some(Topology::Linear) => false,
        // A list without linear contigs was picked out, and is not simply every header.
        Some(Topology::Unsure) => !has_linear,
        // Unicycler tags only the circles.
        None => !(entry.is_tagged && has_circles),
    };
    Ok(entries.iter().map(|entry| (entry.name.clone(), is_circle(entry))).collect())
}

impl Columns {
    fn find(row: &Row) -> Option<Self> {
        let find = |matches: fn(&[&str]) -> bool| {
            (0..row.len()).find(|&column| {
                let heading = row.text(column).to_lowercase();
                let words = heading.split(|letter: char| !letter.is_alphanumeric() && letter != '=');
                matches(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>())
            })
        };
        let name =
            find(|words| ["name", "contig", "contigid"].iter().any(|end| words.concat().ends_with(end)))?;
        let answer = find(|words| {
            words.iter().any(|word| ["circ", "circular", "iscircular", "topology"].contains(word))
        })?;
        (name != answer).then(|| Self { headings: row.clone(), name, answer })
    }

    fn entry(&self, row: &Row) -> std::result::Result<Option<Entry>, String> {
        let is_remark =
            row.field(0).starts_with(b"#") || row.fields().filter(|cell| !cell.is_empty()).count() < 2;
        if is_remark || row.fields().eq(self.headings.fields()) {
            return Ok(None);
        }
        let cell = row.field(self.answer);
        let topology = answer(cell).or_else(|| headers::topology(cell));
        let topology =
            topology.ok_or_else(|| format!("expected Y or N under {}", self.headings.text(self.answer)))?;
        Ok(Some(Entry {
            name: row.contig(self.name).into_owned(),
            topology: Some(topology),
            is_tagged: false,
        }))
    }
}

/// Takes the whole line, since a name may hold what would separate a table's fields.
fn listed(line: &[u8]) -> Option<Entry> {
    let is_gap = |byte: &u8| byte.is_ascii_whitespace() || b",;\">".contains(byte);
    let words: Vec<&[u8]> = line.split(is_gap).filter(|word| !word.is_empty()).collect();
    let (name, rest) = words.split_first()?;
    // In rows of Flye's table that have lost their header, the first Y or N is still `circ.`.
    let topology = rest.iter().find_map(|word| answer(word)).or(headers::stated(&words.join(&b' ')).topology);
    let is_tagged = rest.iter().any(|word| word.contains(&b'='));
    Some(Entry { name: String::from_utf8_lossy(name).into_owned(), topology, is_tagged })
}

fn answer(cell: &[u8]) -> Option<Topology> {
    if is_any(cell, &["y", "yes", "true", "+", "circular"]) {
        Some(Topology::Circular)
    } else {
        is_any(cell, &["n", "no", "false", "-", "linear"]).then_some(Topology::Linear)
    }
}

fn is_sequence(line: &[u8]) -> bool {
    line.get(..SEQUENCE_BASES)
        .is_some_and(|start| start.iter().all(|letter| b"acgtn".contains(&(letter | 0x20))))
}
