//! The contigs that a BAM file declares.

use std::collections::BTreeSet;

use crate::io::MAX_CONTIGS;
use crate::io::bgzf::{Batch, Reader};
use crate::{Control, Error, Result};

const MAX_NAME_BYTES: usize = 1 << 20;
const PIECE_BYTES: usize = 1 << 16;

/// Kept as the file spells it, so that comparing two headers is comparing bytes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// For each contig: the size of its name, the name with a closing NUL, and its length.
    entries: Vec<u8>,
}

impl Header {
    /// Also returns the samples of the read groups, and the data that was inflated beyond the header.
    pub fn read(reader: &mut Reader, control: &Control) -> Result<(Self, Vec<String>, Vec<u8>)> {
        let mut data = Inflating { reader, control, batch: Batch::default(), bytes: Vec::new(), at: 0 };
        if data.take(4)? != b"BAM\x01" {
            return Err(Error::input(data.reader.name, "not a BAM file"));
        }
        let samples = samples_in_text(&mut data)?;
        let count = data.number()?;
        if count > MAX_CONTIGS {
            return Err(data.error(format_args!("more contigs than the limit of {MAX_CONTIGS}")));
        }
        let mut entries = Vec::new();
        for contig in 1..=count {
            let size = data.number()?;
            if size > MAX_NAME_BYTES {
                return Err(data.error(format_args!("contig {contig} has a name over the limit of 1 MB")));
            }
            let entry = data.take(size + 4)?;
            if !matches!(entry, [.., 0, _, _, _, 0..0x80]) {
                return Err(data.error(format_args!("contig {contig} is corrupt")));
            }
            entries.extend((size as u32).to_le_bytes());
            entries.extend_from_slice(entry);
        }
        Ok((Self { entries }, samples, data.bytes.split_off(data.at)))
    }

    pub(crate) fn push(&mut self, name: &[u8], length: u32) {
        for part in [&(name.len() as u32 + 1).to_le_bytes(), name, &[0], &length.to_le_bytes()] {
            self.entries.extend_from_slice(part);
        }
    }

    /// Each contig's name, up to its first space or tab, and its length.
    pub fn contigs(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let mut rest = &self.entries[..];
        std::iter::from_fn(move || {
            let (size, entry) = rest.split_first_chunk()?;
            let (name, entry) = entry.split_at(u32::from_le_bytes(*size) as usize);
            let length;
            (length, rest) = entry.split_first_chunk()?;
            let name = name.split(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | 0)).next()?;
            Some((name, u32::from_le_bytes(*length)))
        })
    }
}

/// The rest of the text repeats the contigs, and its claim of a sort order is not to be trusted.
fn samples_in_text(data: &mut Inflating) -> Result<Vec<String>> {
    let (mut left, mut text, mut samples) = (data.number()?, vec![b'\n'], BTreeSet::new());
    while left > 0 {
        let piece = data.take(left.min(PIECE_BYTES))?;
        left -= piece.len();
        text.extend_from_slice(piece);
        let whole_lines = if left == 0 { text.len() } else { memchr::memrchr(b'\n', &text).unwrap_or(0) };
        for start in memchr::memmem::find_iter(&text[..whole_lines], b"\n@RG\t") {
            samples.extend(sample_of(&text[start + 1..]));
        }
        text.drain(..whole_lines);
        text.truncate(PIECE_BYTES);
    }
    Ok(samples.into_iter().collect())
}

/// The sample of the header line that starts `text`, if that is a read group.
pub(crate) fn sample_of(text: &[u8]) -> Option<String> {
    let line = text.strip_prefix(b"@RG\t")?.split(|byte| matches!(byte, b'\n' | b'\r' | 0)).next()?;
    let sample = line.split(|&byte| byte == b'\t').find_map(|field| field.strip_prefix(b"SM:"))?;
    Some(String::from_utf8_lossy(sample).into_owned())
}

struct Inflating<'r, 'a> {
    reader: &'r mut Reader<'a>,
    control: &'r Control,
    batch: Batch,
    bytes: Vec<u8>,
    at: usize,
}

impl Inflating<'_, '_> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&[u8]> {
        while self.bytes.len() - self.at < count {
            self.refill()?;
        }
        self.at += count;
        Ok(&self.bytes[self.at - count..self.at])
    }

    fn refill(&mut self) -> Result<()> {
        self.bytes.drain(..std::mem::take(&mut self.at));
        if !self.reader.read(&mut self.batch, 1)? {
            return Err(self.error("truncated"));
        }
        self.bytes.extend_from_slice(self.batch.inflate(self.reader.name)?);
        self.control.advance(self.batch.packed_bytes() as u64)
    }

    fn number(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.take(4)?.as_chunks().0[0]) as usize)
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(self.reader.name, format_args!("header: {cause}"))
    }
}
