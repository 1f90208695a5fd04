//! Plain SAM as mappers write it, turned into BAM records on all threads.
//!
//! Whatever is unusual is refused without a diagnosis. The caller then gives the file to htslib, which
//! reads it or says what is wrong. Of the tags, only NM, MD and SA are kept.

use foldhash::HashMap;

use super::bam::Header;
use super::bam::record::FIXED_BYTES;
use super::bam::stream::Records;
use super::chunks::{Chunk, Chunks, Framing};
use super::text::Source;
use crate::simd::masks::equal_mask;
use crate::{Control, Result};

const FRAMING: Framing = Framing { cut: last_line_end, max_record_bytes: 1 << 28 };
const UNUSUAL: &str = "is not SAM as mappers write it";
/// Each letter's four bits in BAM.
pub(crate) const BASE_CODES: [u8; 256] = {
    let (mut codes, mut code) = ([15; 256], 0);
    while code < 16 {
        let letter = b"=ACMGRSVTWYHKDBN"[code as usize];
        (codes[letter as usize], codes[letter.to_ascii_lowercase() as usize]) = (code, code);
        code += 1;
    }
    codes
};

fn last_line_end(text: &[u8], searched: usize) -> Option<usize> {
    Some(searched + memchr::memrchr(b'\n', &text[searched..])? + 1)
}

/// The records of a file whose header has been read.
pub struct Stream<'a> {
    /// Those that the header's read groups name, sorted.
    pub samples: Vec<String>,
    source: Source<'a>,
    control: &'a Control,
    chunks: Chunks<'a>,
    after_header: Vec<u8>,
    contigs: Contigs,
}

type Contigs = HashMap<Box<[u8]>, i32>;

impl<'a> Stream<'a> {
    pub fn open(source: Source<'a>, control: &'a Control) -> Result<(Header, Self)> {
        let (mut chunks, mut chunk) = (Chunks::open(source, FRAMING, control)?, Chunk::default());
        let (mut header, mut samples, mut contigs) = (Header::default(), Vec::new(), Contigs::default());
        let mut after_header = Vec::new();
        while after_header.is_empty() && chunks.read(&mut chunk, control)? {
            let mut rest = &chunk.text[..];
            while rest.starts_with(b"@") {
                let line = take_line(&mut rest).ok_or_else(|| source.error(UNUSUAL))?;
                read_header_line(line, &mut header, &mut contigs).ok_or_else(|| source.error(UNUSUAL))?;
                samples.extend(super::bam::header::sample_of(line));
            }
            after_header.extend(rest);
        }
        if contigs.is_empty() {
            return Err(source.error(UNUSUAL));
        }
        samples.sort_unstable();
        samples.dedup();
        Ok((header, Self { samples, source, control, chunks, after_header, contigs }))
    }

    /// As for [BAM](super::bam::Stream::process), on all threads.
    pub fn process<T: Default + Send>(
        self,
        work: impl Fn(&Records, usize, &mut T) -> Result<()> + Sync,
        mut gather: impl FnMut(&T) -> Result<bool> + Send,
    ) -> Result<()> {
        let Self { source, control, chunks, after_header, contigs, .. } = self;
        let parse = |bam: &mut Vec<u8>, mut text: &[u8]| {
            bam.clear();
            while !text.is_empty() {
                let encoded = take_line(&mut text).and_then(|line| encode(line, &contigs, bam));
                encoded.ok_or_else(|| source.error(UNUSUAL))?;
            }
            let mut result = T::default();
            work(&Records::of(source.name, bam), 0, &mut result).map(|()| result)
        };
        if !gather(&parse(&mut Vec::new(), &after_header)?)? {
            return Ok(());
        }
        chunks.process_while(control, Vec::new, |bam, chunk| parse(bam, &chunk.text), |found| gather(&found))
    }
}

fn take_line<'t>(text: &mut &'t [u8]) -> Option<&'t [u8]> {
    let line = text.split_off(..memchr::memchr(b'\n', text)?)?;
    *text = &text[1..];
    (!line.ends_with(b"\r")).then_some(line)
}

fn read_header_line(line: &[u8], header: &mut Header, contigs: &mut Contigs) -> Option<()> {
    let (kind, fields) = line.split_at_checked(4)?;
    let fields = || fields.split(|&byte| byte == b'\t');
    let is_tagged = || fields().all(|field| field.get(2) == Some(&b':'));
    match kind {
        b"@SQ\t" if is_tagged() => {
            let value = |tag: &[u8]| fields().find_map(|field| field.strip_prefix(tag));
            let (name, length) = (value(b"SN:")?, number(value(b"LN:")?)?);
            header.push(name, length as u32);
            let row = i32::try_from(contigs.len()).ok().filter(|&row| (row as usize) < super::MAX_CONTIGS)?;
            (length > 0 && contigs.insert(name.into(), row).is_none()).then_some(())
        }
        b"@HD\t" | b"@RG\t" | b"@PG\t" | b"@CO\t" => Some(()),
        _ => None,
    }
}

/// Digits alone, up to 2^31 - 1.
#[inline(always)]
fn number(digits: &[u8]) -> Option<i32> {
    let add = |sum: i32, digit: &u8| {
        sum.checked_mul(10)?.checked_add(digit.is_ascii_digit().then(|| i32::from(digit - b'0'))?)
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

/// Fields are mostly short, so their tabs are found 64 bytes at a time.
struct Fields<'t> {
    line: &'t [u8],
    start: usize,
    block: usize,
    /// A bit for each tab after `start`, in the 64 bytes from `block`.
    tabs: u64,
}

impl<'t> Iterator for Fields<'t> {
    type Item = &'t [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'t [u8]> {
        if self.start > self.line.len() {
            return None;
        }
        while self.tabs == 0 {
            self.block += 64;
            self.tabs = tabs_from(self.line, self.block);
        }
        let end = self.block + self.tabs.trailing_zeros() as usize;
        self.tabs &= self.tabs - 1;
        Some(&self.line[std::mem::replace(&mut self.start, end + 1)..end])
    }
}

/// The end of the line counts as a tab.
fn tabs_from(line: &[u8], start: usize) -> u64 {
    let rest = &line[start..];
    match (rest.first_chunk(), line.last_chunk()) {
        (Some(block), _) => equal_mask(block, b'\t'),
        (None, Some(last)) => (equal_mask(last, b'\t') >> 1 | 1 << 63) >> (63 - rest.len()),
        (None, None) => rest.iter().rfold(1, |tabs, &byte| tabs << 1 | u64::from(byte == b'\t')),
    }
}

/// Appends a record with its size, and without its name.
fn encode(line: &[u8], contigs: &Contigs, bam: &mut Vec<u8>) -> Option<()> {
    let mut fields = Fields { line, start: 0, block: 0, tabs: tabs_from(line, 0) };
    let mut required = [line; 11];
    for field in &mut required {
        *field = fields.next()?;
    }
    let [name, flags, contig, position, quality, cigar, mate_contig, mate_position, span, read @ ..] =
        required;
    let [letters, qualities] = read.map(|field| if field == b"*" { &[] } else { field });
    number(span.strip_prefix(b"-").unwrap_or(span))?;
    // htslib takes a flag that starts with 0 for octal.
    if matches!(name, [] | [b'@', ..]) || name.len() > 254 || matches!(flags, [b'0', _, ..]) {
        return None;
    }
    let row = |name: &[u8]| if name == b"*" { Some(-1) } else { contigs.get(name).copied() };
    let contig = row(contig)?;
    let mate_contig = if mate_contig == b"=" { contig } else { row(mate_contig)? };

    let first = bam.len();
    bam.extend([0; 4 + FIXED_BYTES]);
    let (operations, bases) = if cigar == b"*" { (0, letters.len()) } else { encode_cigar(cigar, bam)? };
    if !letters.is_empty() && bases != letters.len() {
        return None;
    }
    encode_read(letters, qualities, bam)?;
    for tag in fields {
        encode_tag(tag, bam)?;
    }
    let fixed = [
        (bam.len() - first - 4) as i32,
        contig,
        number(position)? - 1,
        i32::from(u8::try_from(number(quality)?).ok()?) << 8,
        i32::from(u16::try_from(number(flags)?).ok()?) << 16 | i32::from(operations),
        letters.len() as i32,
        mate_contig,
        number(mate_position)? - 1,
    ];
    bam[first..][..size_of_val(&fixed)].copy_from_slice(fixed.map(i32::to_le_bytes).as_flattened());
    Some(())
}

/// Returns the number of operations, and of the read's bases that they take.
fn encode_cigar(cigar: &[u8], bam: &mut Vec<u8>) -> Option<(u16, usize)> {
    let (mut operations, mut bases) = (0u16, 0);
    for text in cigar.split_inclusive(|byte| !byte.is_ascii_digit()) {
        let (letter, digits) = text.split_last()?;
        let size = number(digits).filter(|&size| size < 1 << 28)? as u32;
        let operation = b"MIDNSHP=X".iter().position(|known| known == letter)? as u32;
        bam.extend((size << 4 | operation).to_le_bytes());
        bases += if matches!(letter, b'M' | b'I' | b'S' | b'=' | b'X') { size as usize } else { 0 };
        operations = operations.checked_add(1)?;
    }
    (operations > 0).then_some((operations, bases))
}

fn encode_read(letters: &[u8], qualities: &[u8], bam: &mut Vec<u8>) -> Option<()> {
    let (pairs, odd) = letters.as_chunks();
    let code = |letter: u8| BASE_CODES[usize::from(letter)];
    bam.extend(pairs.iter().map(|&[first, second]| code(first) << 4 | code(second)));
    bam.extend(odd.iter().map(|&last| code(last) << 4));
    if qualities.is_empty() {
        bam.resize(bam.len() + letters.len(), u8::MAX);
        return Some(());
    }
    bam.extend(qualities.iter().map(|letter| letter.wrapping_sub(b'!')));
    let greatest = bam[bam.len() - qualities.len()..].iter().fold(0, |most, &quality| quality.max(most));
    (qualities.len() == letters.len() && greatest <= b'~' - b'!').then_some(())
}

#[inline(always)]
fn encode_tag(tag: &[u8], bam: &mut Vec<u8>) -> Option<()> {
    let (&[first, second, b':', kind, b':'], value) = tag.split_first_chunk()? else { return None };
    match (&[first, second], kind) {
        (b"NM", b'i') => {
            bam.extend(b"NMi");
            bam.extend(number(value)?.to_le_bytes());
        }
        (b"MD" | b"SA", b'Z') if !value.contains(&0) => {
            bam.extend([first, second, kind]);
            bam.extend(value);
            bam.push(0);
        }
        (b"NM" | b"MD" | b"SA" | b"CG", _) => return None,
        (_, b'i') => _ = number(value.strip_prefix(b"-").unwrap_or(value))?,
        (_, b'A' | b'f' | b'B') if !value.is_empty() => {}
        (_, b'Z') => {}
        _ => return None,
    }
    Some(())
}
