//! FASTA records as borrowed views of a chunk.

use twox_hash::XxHash3_64;

use super::bases::{self, Tally};
use super::chunks::{Chunk, Framing};
use super::headers;
use crate::memory::fallibly;
use crate::{Error, Result};

pub const FRAMING: Framing = Framing { cut: last_record_start, max_record_bytes: 1 << 30 };
const MAX_HEADER_BYTES: usize = 1 << 20;

fn starts_record(text: &[u8], at: usize) -> bool {
    at > 0 && matches!(text[at - 1], b'\n' | b'\r')
}

fn last_record_start(text: &[u8], searched: usize) -> Option<usize> {
    let opening = text[..text.len().min(2 * MAX_HEADER_BYTES)].trim_ascii_start();
    let has_endless_header =
        || opening.len() > MAX_HEADER_BYTES + 1 && memchr::memchr2(b'\n', b'\r', opening).is_none();
    if opening.first() != Some(&b'>') || has_endless_header() {
        // Hand it over now, to be refused without reading on.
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

    /// Where the record ends in its chunk.
    pub fn end(&self) -> usize {
        self.body_offset + self.body.len()
    }

    /// Of the sequence's text, to tell later whether the file still holds it.
    pub fn checksum(&self) -> u64 {
        XxHash3_64::oneshot(self.body.trim_ascii())
    }

    /// Replaces the content of `letters` with the sequence.
    pub fn letters(&self, letters: &mut Vec<u8>) {
        letters.clear();
        self.lines().for_each(|line| letters.extend_from_slice(line));
    }

    /// Replaces the content of `codes` with the sequence's [base codes](bases).
    pub fn codes(&self, codes: &mut Vec<u8>) -> Result<Tally> {
        codes.clear();
        fallibly(|| codes.try_reserve(self.body.len()))
            .map_err(|_| self.error(self.body, "it does not fit in memory"))?;
        self.letters(codes);
        let tally = bases::encode(codes);
        if tally.foreign > 0 {
            self.refuse_foreign_bytes()?;
        }
        if 2 * tally.known < codes.len() as u64 {
            self.refuse_protein(codes.len())?;
        }
        // Only a file's last record can lack its line end.
        if !matches!(self.body.last(), Some(b'\n' | b'\r'))
            && let Some(length) = headers::stated(self.header).length.filter(|&length| length > codes.len())
        {
            let cause = format!("truncated: the file ends after {} of {length} bases", codes.len());
            return Err(self.error(&self.body[self.body.len()..], &cause));
        }
        Ok(tally)
    }

    /// IUPAC's gaps pass, as unknown bases.
    fn refuse_foreign_bytes(&self) -> Result<()> {
        let is_foreign = |byte: &&u8| !(byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'.'));
        match self.lines().find_map(|line| Some((line, line.iter().find(is_foreign)?))) {
            None => Ok(()),
            Some((line, b'>')) => Err(self.error(line, "a header starts within a line")),
            Some((line, byte)) => Err(self.error(line, &format!("'{}' is not a base", byte.escape_ascii()))),
        }
    }

    fn refuse_protein(&self, length: usize) -> Result<()> {
        let is_residue = |letter: &&u8| matches!(*letter | 0x20, b'e' | b'f' | b'i' | b'l' | b'p' | b'q');
        let residues = self.body.iter().filter(is_residue).count();
        if residues >= 10 && 5 * residues > length {
            Err(self.error(self.body, "this is protein, not DNA"))
        } else {
            Ok(())
        }
    }

    /// `place` is a part of the body.
    fn error(&self, place: &[u8], cause: &str) -> Error {
        let offset = self.body_offset + (place.as_ptr().addr() - self.body.as_ptr().addr());
        Error::at_line(self.file, self.chunk.line_of(offset), format_args!("{cause} (contig {})", self.name))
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
    let text = text.ok_or_else(|| match chunk.text[start..] {
        [b'@', ..] => error("this is FASTQ or SAM, not FASTA"),
        [b'H' | b'S', b'\t', ..] => error("this is a GFA graph, not FASTA"),
        _ => error("not FASTA: expected a header that starts with '>'"),
    })?;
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
    if name.bytes().any(|byte| byte.is_ascii_control()) {
        return Err(error("the contig's name holds a control character"));
    }
    Ok(Record { name, header, body, file, chunk, body_offset: end - body.len() })
}
