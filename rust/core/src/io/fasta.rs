//! FASTA records as borrowed views of a chunk.

use super::bases::{self, Tally};
use super::chunks::{Chunk, Framing};
use crate::{Error, Result};

pub const FRAMING: Framing = Framing { cut: last_record_start, max_record_bytes: 1 << 30 };
const MAX_HEADER_BYTES: usize = 1 << 20;

fn starts_record(text: &[u8], at: usize) -> bool {
    at > 0 && matches!(text[at - 1], b'\n' | b'\r')
}

fn last_record_start(text: &[u8], searched: usize) -> Option<usize> {
    if text.trim_ascii_start().first().is_some_and(|first| !matches!(first, b'>' | 0xef)) {
        // Not FASTA: hand it over now, to be refused without reading on.
        return Some(text.len());
    }
    memchr::memrchr_iter(b'>', &text[searched..]).map(|at| at + searched).find(|&at| starts_record(text, at))
}

pub struct Record<'a> {
    /// The header up to its first space or tab.
    pub name: &'a str,
    /// The whole header, without `>`.
    pub header: &'a [u8],
    /// The sequence as it stands in the file, line ends included.
    pub body: &'a [u8],
    file: &'a str,
    chunk: &'a Chunk,
    body_offset: usize,
}

impl<'a> Record<'a> {
    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let body = self.body;
        let mut start = 0;
        memchr::memchr2_iter(b'\n', b'\r', body)
            .chain([body.len()])
            .map(move |end| body[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
            .filter(|line| !line.is_empty())
    }

    /// Replaces the content of `letters` with the sequence.
    pub fn letters(&self, letters: &mut Vec<u8>) {
        letters.clear();
        self.lines().for_each(|line| letters.extend_from_slice(line));
    }

    /// Replaces the content of `codes` with the sequence's [base codes](bases).
    pub fn codes(&self, codes: &mut Vec<u8>) -> Result<Tally> {
        self.letters(codes);
        let tally = bases::encode(codes);
        if tally.foreign == 0 {
            return Ok(tally);
        }
        let (line, byte) = (self.lines())
            .find_map(|line| Some((line, *line.iter().find(|byte| !byte.is_ascii_alphabetic())?)))
            .expect("a foreign byte was counted");
        let offset = self.body_offset + (line.as_ptr().addr() - self.body.as_ptr().addr());
        let cause = format_args!("'{}' is not a base (contig {})", byte.escape_ascii(), self.name);
        Err(Error::at_line(self.file, self.chunk.line_of(offset), cause))
    }
}

/// The records of a chunk that was cut with [`FRAMING`]; `file` names it in errors.
pub fn records<'a>(chunk: &'a Chunk, file: &'a str) -> impl Iterator<Item = Result<Record<'a>>> {
    let text = &chunk.text[..];
    let mut start = text.len() - text.trim_ascii_start().len();
    std::iter::from_fn(move || {
        if start == text.len() {
            return None;
        }
        let mut later = memchr::memchr_iter(b'>', &text[start + 1..]).map(|at| at + start + 1);
        let end = later.find(|&at| starts_record(text, at)).unwrap_or(text.len());
        Some(parse(chunk, file, std::mem::replace(&mut start, end), end))
    })
}

fn parse<'a>(chunk: &'a Chunk, file: &'a str, start: usize, end: usize) -> Result<Record<'a>> {
    let error = |cause: &str| Error::at_line(file, chunk.line_of(start), cause);
    let text = chunk.text[start..end].strip_prefix(b">");
    let text = text.ok_or_else(|| error("not FASTA: expected a header that starts with '>'"))?;
    let (header, body) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    if header.len() > MAX_HEADER_BYTES {
        return Err(error("the header is longer than the limit of 1 MB"));
    }
    let header = header.trim_ascii();
    let name = &header[..memchr::memchr2(b' ', b'\t', header).unwrap_or(header.len())];
    let name = str::from_utf8(name).map_err(|_| error("the contig's name is not UTF-8 text"))?;
    if name.is_empty() {
        return Err(error("the header has no name"));
    }
    Ok(Record { name, header, body, file, chunk, body_offset: end - body.len() })
}
