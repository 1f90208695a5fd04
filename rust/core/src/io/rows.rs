//! Delimited text as people save it: any usual separator and line end, quotes, padding and blank rows.
//!
//! A row is always one line, so a stray quote cannot swallow the rows below it.

use std::borrow::Cow;

use super::chunks::{Chunk, Chunks, Framing};
use super::text::Source;
use crate::{Control, Result};

pub const FRAMING: Framing = Framing { cut: last_line_end, max_record_bytes: 16 << 20 };
/// In order of preference: a comma may be a decimal mark, and a space part of a description.
const SEPARATORS: [u8; 5] = *b"\t;,| ";
const SNIFFED_LINES: usize = 64;

fn last_line_end(text: &[u8], searched: usize) -> Option<usize> {
    // The last byte waits, since it may be the first half of CRLF.
    let start = searched.saturating_sub(1);
    let end = start + memchr::memrchr2(b'\n', b'\r', &text[start..text.len() - 1])? + 1;
    Some(end + usize::from(text[end - 1..=end] == *b"\r\n"))
}

/// A chunk's lines that are not blank, each with its number.
pub fn lines(chunk: &Chunk) -> impl Iterator<Item = (u64, &[u8])> {
    let text = &chunk.text[..];
    let (mut start, mut number) = (0, chunk.first_line);
    let all = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).map(move |end| {
        let line = (number, &text[start..end]);
        number += u64::from(!text[end..].starts_with(b"\r\n"));
        start = end + 1;
        line
    });
    all.filter(|(_, line)| !line.trim_ascii_start().is_empty())
}

/// The first separator that half of the opening lines hold. A space stands for any run of blanks.
pub fn sniff_separator(chunk: &Chunk) -> u8 {
    let is_remark = |line: &[u8]| matches!(line[0], b'#' | b'@');
    let mut sample: Vec<&[u8]> = lines(chunk).map(|(_, line)| line).take(SNIFFED_LINES).collect();
    if !sample.iter().all(|line| is_remark(line)) {
        sample.retain(|line| !is_remark(line));
    }
    let holding =
        |separator: &u8| sample.iter().filter(|line| line.trim_ascii_end().contains(separator)).count();
    let usual = SEPARATORS.into_iter().find(|separator| 2 * holding(separator) >= sample.len());
    // Title lines can outnumber the rows of a tiny table, and they hold spaces.
    let in_last = || {
        SEPARATORS.into_iter().find(|separator| sample.last().is_some_and(|line| line.contains(separator)))
    };
    usual.filter(|&separator| separator != b' ').or_else(in_last).or(usual).unwrap_or(b'\t')
}

/// One line's fields, unquoted and trimmed, without the empty ones at its end.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub line: u64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Empty past the row's end.
    pub fn field(&self, column: usize) -> &[u8] {
        let Some(&end) = self.ends.get(column) else { return b"" };
        self.bytes[column.checked_sub(1).map_or(0, |before| self.ends[before])..end].trim_ascii()
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|column| self.field(column))
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.field(column))
    }

    /// The field as a contig's name, which ends at the first space or tab as it does in FASTA.
    pub fn contig(&self, column: usize) -> Cow<'_, str> {
        let field = self.field(column);
        let field = field.strip_prefix(b">").unwrap_or(field);
        String::from_utf8_lossy(&field[..memchr::memchr2(b' ', b'\t', field).unwrap_or(field.len())])
    }
}

pub struct Splitter {
    pub separator: u8,
    reader: csv_core::Reader,
    row: Row,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            reader: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            row: Row::default(),
        }
    }

    pub fn split(&mut self, number: u64, line: &[u8]) -> &Row {
        let row = &mut self.row;
        row.line = number;
        row.bytes.resize(line.len() + 1, 0);
        row.ends.resize(memchr::memchr_iter(self.separator, line).count() + 2, 0);
        self.reader.reset();
        let (_, _, bytes, fields) = self.reader.read_record(line, &mut row.bytes, &mut row.ends);
        let (_, _, _, last) = self.reader.read_record(b"", &mut row.bytes[bytes..], &mut row.ends[fields..]);
        row.ends.truncate(fields + last);
        if self.separator == b' ' {
            row.ends.retain(|&end| end > 0);
            row.ends.dedup();
        }
        while !row.is_empty() && row.field(row.len() - 1).is_empty() {
            row.ends.pop();
        }
        row
    }
}

/// Calls `visit` on each row that has any content, in order. Headers, titles and remarks are rows too.
pub fn for_each_row(
    source: Source,
    control: &Control,
    mut visit: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    for_each_line(source, control, |_, row| visit(row))
}

/// The same, with the line that each row was split from.
pub fn for_each_line(
    source: Source,
    control: &Control,
    mut visit: impl FnMut(&[u8], &Row) -> Result<()>,
) -> Result<()> {
    let mut chunks = Chunks::open(source, FRAMING, control)?;
    let (mut chunk, mut splitter) = (Chunk::default(), None);
    while chunks.read(&mut chunk, control)? {
        let splitter = splitter.get_or_insert_with(|| Splitter::new(sniff_separator(&chunk)));
        for (number, line) in lines(&chunk) {
            let row = splitter.split(number, line);
            if !row.is_empty() {
                visit(line, row)?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::text::Content;

    fn read(text: &str) -> Vec<String> {
        let mut rows = Vec::new();
        let source = Source { name: "table", content: Content::Memory(text.as_bytes()) };
        let visit = |row: &Row| {
            let fields: Vec<_> = (0..row.len()).map(|column| row.text(column)).collect();
            rows.push(format!("{}:{}", row.line, fields.join("/")));
            Ok(())
        };
        for_each_row(source, &Control::default(), visit).unwrap();
        rows
    }

    #[test]
    fn every_dialect_gives_the_same_rows() {
        for text in
            ["a\t1\n\nb\t2\n", "\u{feff}a,1\r\n,\r\nb,2", "\"a\";\"1\";\r\rb ; 2;\r", "  a   1\n \nb 2 \n"]
        {
            assert_eq!(read(text), ["1:a/1", "3:b/2"], "{text:?}");
        }
    }

    #[test]
    fn a_stray_quote_stays_on_its_line() {
        assert_eq!(read("\"a,1\nb,2\n"), ["1:a,1", "2:b/2"]);
    }
}
