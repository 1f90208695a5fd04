//! Sequencing reads, as FASTQ or FASTA, in batches that keep mates together.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::ops::Range;
use std::sync::Mutex;

use super::text::Source;
use crate::{Control, Error, Result};

/// Text in a batch: small enough to stay in a core's cache.
const BATCH_BYTES: usize = 1 << 18;
const MAX_RECORD_BYTES: usize = 1 << 27;

/// Where a read's parts lie in its batch.
#[derive(Clone, Default)]
struct Record {
    line: u64,
    name: Range<usize>,
    letters: Range<usize>,
    qualities: Range<usize>,
    /// Set only for reads from alignment files, whose mates come one by one.
    is_second_mate: bool,
}

#[derive(Clone, Copy)]
pub struct SequenceRead<'a> {
    pub letters: &'a [u8],
    /// Phred scores plus 33; empty in FASTA.
    pub qualities: &'a [u8],
    pub is_second_mate: bool,
}

/// Reads from one file.
#[derive(Default)]
struct Records {
    text: Vec<u8>,
    records: Vec<Record>,
}

impl Records {
    fn clear(&mut self) {
        self.text.clear();
        self.records.clear();
    }

    fn name(&self, index: usize) -> &[u8] {
        &self.text[self.records[index].name.clone()]
    }

    fn read(&self, index: usize) -> SequenceRead<'_> {
        let Record { letters, qualities, is_second_mate, .. } = self.records[index].clone();
        SequenceRead { letters: &self.text[letters], qualities: &self.text[qualities], is_second_mate }
    }

    fn move_last_to(&mut self, other: &mut Self) {
        let Some(last) = self.records.pop() else { return };
        let mut copy = |part: Range<usize>| {
            other.text.extend_from_slice(&self.text[part.clone()]);
            other.text.len() - part.len()..other.text.len()
        };
        let (name, letters, qualities) = (copy(last.name), copy(last.letters), copy(last.qualities));
        other.records.push(Record { name, letters, qualities, ..last });
    }
}

struct Parser<'a> {
    file: &'a str,
    reader: BufReader<Box<dyn Read + Send + 'a>>,
    /// The number of the line that is read next.
    line: u64,
}

impl<'a> Parser<'a> {
    fn open(source: Source<'a>, control: &'a Control) -> Result<Self> {
        let (mut text, mut start) = (source.open(control)?.reader, Vec::new());
        let read = text.by_ref().take(4).read_to_end(&mut start);
        read.map_err(|cause| Error::at_line(source.name, 1, format_args!("truncated or corrupt ({cause})")))?;
        if matches!(&start[..], b"BAM\x01" | b"CRAM" | b"@HD\t" | b"@SQ\t" | b"@PG\t") {
            return Err(source.error(
                "is BAM, SAM or CRAM: give alignments without --reads, and unmapped reads through samtools fastq",
            ));
        }
        let whole: Box<dyn Read + Send> = Box::new(Cursor::new(start).chain(text));
        Ok(Self { file: source.name, reader: BufReader::with_capacity(1 << 17, whole), line: 1 })
    }

    #[inline]
    fn buffer(&mut self) -> Result<&[u8]> {
        (self.reader.fill_buf()).map_err(|cause| {
            Error::at_line(self.file, self.line, format_args!("truncated or corrupt ({cause})"))
        })
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.buffer()?.first().copied())
    }

    /// Appends the next line to `text`, without trailing white space.
    #[inline]
    fn take_line(&mut self, text: &mut Vec<u8>) -> Result<Range<usize>> {
        let start = text.len();
        loop {
            let buffer = self.buffer()?;
            let end = memchr::memchr(b'\n', buffer);
            let taken = end.map_or(buffer.len(), |end| end + 1);
            text.extend_from_slice(&buffer[..taken]);
            self.reader.consume(taken);
            if text.len() > MAX_RECORD_BYTES {
                let cause = format_args!("a read is longer than the limit of {} MB", MAX_RECORD_BYTES >> 20);
                return Err(Error::at_line(self.file, self.line, cause));
            }
            if end.is_some() || taken == 0 {
                self.line += 1;
                text.truncate(start + text[start..].trim_ascii_end().len());
                return Ok(start..text.len());
            }
        }
    }

    /// Appends the next read; false at the end of the file.
    fn next(&mut self, Records { text, records }: &mut Records) -> Result<bool> {
        while let Some(space) = self.peek()?.filter(u8::is_ascii_whitespace) {
            self.line += u64::from(space == b'\n');
            self.reader.consume(1);
        }
        let (file, line) = (self.file, self.line);
        let error = |cause: &str| Err(Error::at_line(file, line, cause));
        let fastq = match self.peek()? {
            None => return Ok(false),
            Some(b'@') => true,
            Some(b'>') => false,
            Some(_) => return error("not FASTQ or FASTA: expected a header that starts with '@' or '>'"),
        };
        let header = self.take_line(text)?;
        let space = memchr::memchr3(b' ', b'\t', b'\r', &text[header.clone()]);
        let name = header.start + 1..space.map_or(header.end, |space| header.start + space);
        while self.peek()?.is_some_and(|first| !matches!(first, b'+' | b'>' | b'@')) {
            self.take_line(text)?;
        }
        let letters = header.end..text.len();
        if !are_bases(&text[letters.clone()]) {
            return error("the read's sequence holds a character that is not a base");
        }
        if letters.is_empty() && memchr::memchr(b'\r', &text[header]).is_some() {
            return error("lines end in a carriage return alone; save the file with line feeds");
        }
        if fastq {
            if self.peek()? != Some(b'+') {
                return error("truncated or corrupt: the read has no '+' line");
            }
            self.take_line(text)?;
            text.truncate(letters.end);
            while text.len() - letters.end < letters.len() && self.peek()?.is_some() {
                self.take_line(text)?;
            }
            if text.len() - letters.end != letters.len() {
                return error("truncated or corrupt: the read's bases and qualities differ in number");
            }
        }
        records.push(Record {
            line,
            name,
            qualities: letters.end..text.len(),
            letters,
            is_second_mate: false,
        });
        Ok(true)
    }
}

/// The header, without its first character, and the letters of a file's first `count` reads.
pub fn first_reads(source: Source, count: usize, control: &Control) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let (mut parser, mut reads) = (Parser::open(source, control)?, Records::default());
    while reads.records.len() < count && reads.text.len() < 4 * BATCH_BYTES && parser.next(&mut reads)? {}
    let copy = |part: Range<usize>| reads.text[part].to_vec();
    let parts = |read: &Record| (copy(read.name.start..read.letters.start), copy(read.letters.clone()));
    Ok(reads.records.iter().map(parts).collect())
}

/// Early Illumina software wrote a full stop for N.
fn are_bases(letters: &[u8]) -> bool {
    // Without an early exit, the loop is vectorised.
    let mut foreign = 0;
    for &byte in letters {
        foreign |= u8::from((byte | 0x20).wrapping_sub(b'a') >= 26) & u8::from(byte != b'.');
    }
    foreign == 0
}

/// Neighbours in one file are mates if they have one name, but for `/1` and `/2`.
fn interleaved(first: &[u8], second: &[u8]) -> bool {
    first == second || first.strip_suffix(b"/1").is_some_and(|stem| second.strip_suffix(b"/2") == Some(stem))
}

/// Mates from two files have one name, but for a character that tells which is which.
fn mates(first: &[u8], second: &[u8]) -> bool {
    let mut differences = first.iter().zip(second).filter(|(a, b)| a != b);
    let tells = |(a, b): (&u8, &u8)| [*a.min(b), *a.max(b)];
    first.len() == second.len()
        && differences.next().is_none_or(|pair| matches!(&tells(pair), b"12" | b"13" | b"fr" | b"FR"))
        && differences.next().is_none()
}

#[derive(Default)]
pub struct Batch {
    first: Records,
    second: Records,
    are_single: bool,
}

impl Batch {
    pub fn clear(&mut self) {
        self.first.clear();
        self.second.clear();
        self.are_single = false;
    }

    /// A batch that is filled in this way has no pairs.
    pub fn add_single(
        &mut self,
        letters: impl Iterator<Item = u8>,
        qualities: impl Iterator<Item = u8>,
        is_second_mate: bool,
    ) {
        let Records { text, records } = &mut self.first;
        let start = text.len();
        text.extend(letters);
        let letters = start..text.len();
        text.extend(qualities);
        records.push(Record {
            qualities: letters.end..text.len(),
            letters,
            is_second_mate,
            ..Record::default()
        });
        self.are_single = true;
    }

    /// Each read, with its mate if it has one.
    pub fn fragments(&self) -> impl Iterator<Item = (SequenceRead<'_>, Option<SequenceRead<'_>>)> {
        let (first, count, mut next) = (&self.first, self.first.records.len(), 0);
        std::iter::from_fn(move || {
            let index = Some(next).filter(|&index| index < count)?;
            next += 1;
            let mate = if !self.second.records.is_empty() {
                Some(self.second.read(index))
            } else if !self.are_single && next < count && interleaved(first.name(index), first.name(next)) {
                next += 1;
                Some(first.read(index + 1))
            } else {
                None
            };
            Some((first.read(index), mate.map(|mate| SequenceRead { is_second_mate: true, ..mate })))
        })
    }
}

/// A file of reads, and the file of their mates. A sample has one or more.
pub type Lane<'a> = (Source<'a>, Option<Source<'a>>);

/// One sample's file, or its two files of mates, for many threads to draw on.
pub struct ReadStream<'a> {
    /// With the read that was held back for the next batch; `None` after an error.
    first: Mutex<Option<(Parser<'a>, Records)>>,
    second: Option<Mutex<Option<Parser<'a>>>>,
}

impl<'a> ReadStream<'a> {
    pub fn open(first: Source<'a>, second: Option<Source<'a>>, control: &'a Control) -> Result<Self> {
        let first = Mutex::new(Some((Parser::open(first, control)?, Records::default())));
        Ok(Self {
            first,
            second: second.map(|source| Parser::open(source, control)).transpose()?.map(Some).map(Mutex::new),
        })
    }

    /// Refills `batch`; false at the end, or once another call has failed.
    pub fn read(&self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        let mut first = self.first.lock().unwrap();
        let Some((mut parser, mut held)) = first.take() else { return Ok(false) };
        held.move_last_to(&mut batch.first);
        held.clear();
        while parser.next(&mut batch.first)? {
            let count = batch.first.records.len();
            if batch.first.text.len() < BATCH_BYTES || count < 2 {
                continue;
            }
            // The last read's mate may be the next in the file.
            if self.second.is_none() && !interleaved(batch.first.name(count - 2), batch.first.name(count - 1))
            {
                batch.first.move_last_to(&mut held);
            }
            break;
        }
        let first_file = parser.file;
        *first = Some((parser, held));
        if let Some(second) = &self.second {
            // Locks pass hand over hand: the files keep in step, yet are decompressed side by side.
            let mut second = second.lock().unwrap();
            drop(first);
            let Some(mut parser) = second.take() else { return Ok(false) };
            read_mates(&mut parser, batch, first_file)?;
            *second = Some(parser);
        }
        Ok(!batch.first.records.is_empty())
    }
}

fn read_mates(parser: &mut Parser, Batch { first, second, .. }: &mut Batch, first_file: &str) -> Result<()> {
    let unpaired = |file, reads: &Records, index: usize, other| {
        let name = reads.name(index).escape_ascii();
        let cause = format_args!("the read {name} has no mate, since {other} has fewer reads");
        Error::at_line(file, reads.records[index].line, cause)
    };
    if first.records.is_empty() && parser.next(second)? {
        return Err(unpaired(parser.file, second, 0, first_file));
    }
    for (index, record) in first.records.iter().enumerate() {
        if !parser.next(second)? {
            return Err(unpaired(first_file, first, index, parser.file));
        }
        if !mates(first.name(index), second.name(index)) {
            let (name, mate) = (second.name(index).escape_ascii(), first.name(index).escape_ascii());
            let line = record.line;
            let cause = format_args!("the read {name} is not the mate of {mate} ({first_file}, line {line})");
            return Err(Error::at_line(parser.file, second.records[index].line, cause));
        }
    }
    Ok(())
}
