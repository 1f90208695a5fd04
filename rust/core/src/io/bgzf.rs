//! BGZF, the blocked gzip of BAM. Reading is apart from inflating, so that threads can share a stream.

use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use libdeflater::Decompressor;

use super::compression::compressor;
use crate::{Error, Result};

/// The empty block that ends every whole file.
pub const END_MARKER: &[u8; 28] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";
const NO_END_MARKER: &str = "truncated: the end-of-file marker is missing";
const MAX_BLOCK_BYTES: usize = 1 << 16;
const HEADER_BYTES: usize = 12;
const TRAILER_BYTES: usize = 8;
/// Leaves room in a block for data that does not compress.
const WRITTEN_BLOCK_BYTES: usize = 0xff00;
/// All that comes before a block's size.
const BLOCK_HEADER: &[u8] = END_MARKER.split_at(16).0;

/// Whole blocks, without the [`END_MARKER`].
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let (mut compressor, mut blocks) = (compressor(), Vec::new());
    let mut packed = vec![0; compressor.deflate_compress_bound(WRITTEN_BLOCK_BYTES)];
    for block in bytes.chunks(WRITTEN_BLOCK_BYTES) {
        let size = compressor.deflate_compress(block, &mut packed).expect("the buffer has the bound's size");
        blocks.extend_from_slice(BLOCK_HEADER);
        blocks.extend(((BLOCK_HEADER.len() + 2 + size + TRAILER_BYTES - 1) as u16).to_le_bytes());
        blocks.extend_from_slice(&packed[..size]);
        blocks.extend(libdeflater::crc32(block).to_le_bytes());
        blocks.extend((block.len() as u32).to_le_bytes());
    }
    blocks
}

/// Finds a truncated file before it is read. Leaves the position at the start.
pub fn check_end(file: &mut (impl Read + Seek), name: &str) -> Result<()> {
    let mut end = [0; END_MARKER.len()];
    let size = file.seek(SeekFrom::End(0)).map_err(|cause| Error::input(name, cause))?;
    let read = file.seek(SeekFrom::End(-(end.len() as i64))).and_then(|_| file.read_exact(&mut end));
    if read.is_err() || end != *END_MARKER {
        return Err(at_byte(name, size, NO_END_MARKER));
    }
    file.rewind().map_err(|cause| Error::input(name, cause))
}

fn at_byte(name: &str, offset: u64, cause: impl std::fmt::Display) -> Error {
    Error::input(name, format_args!("byte {offset}: {cause}"))
}

struct Block {
    offset: u64,
    deflated: Range<usize>,
    crc: u32,
    inflated_bytes: usize,
}

/// Consecutive blocks, and the buffers to inflate them.
#[derive(Default)]
pub struct Batch {
    packed: Vec<u8>,
    blocks: Vec<Block>,
    /// Only grows, so that it is zeroed once.
    inflated: Vec<u8>,
    decompressor: Decompressor,
}

impl Batch {
    pub fn packed_bytes(&self) -> usize {
        self.packed.len()
    }

    pub fn inflate(&mut self, name: &str) -> Result<&[u8]> {
        let total = self.blocks.iter().map(|block| block.inflated_bytes).sum();
        self.inflated.resize(self.inflated.len().max(total), 0);
        let mut free = &mut self.inflated[..];
        for block in &self.blocks {
            let target;
            (target, free) = free.split_at_mut(block.inflated_bytes);
            let written = self.decompressor.deflate_decompress(&self.packed[block.deflated.clone()], target);
            if written != Ok(target.len()) || libdeflater::crc32(target) != block.crc {
                return Err(at_byte(name, block.offset, "corrupt: a compressed block fails its checksum"));
            }
        }
        Ok(&self.inflated[..total])
    }
}

pub struct Reader<'a> {
    pub name: &'a str,
    stream: BufReader<Box<dyn Read + Send + 'a>>,
    offset: u64,
    last_block_was_empty: bool,
}

impl<'a> Reader<'a> {
    pub fn new(name: &'a str, stream: Box<dyn Read + Send + 'a>) -> Self {
        let stream = BufReader::with_capacity(2 * MAX_BLOCK_BYTES, stream);
        Self { name, stream, offset: 0, last_block_was_empty: false }
    }

    /// Refills `batch` with blocks that hold about `bytes` of data; false at the end of the stream.
    pub fn read(&mut self, batch: &mut Batch, bytes: usize) -> Result<bool> {
        batch.packed.clear();
        batch.blocks.clear();
        let mut held = 0;
        while held.max(batch.packed.len()) < bytes {
            if self.stream.fill_buf().map_err(|cause| Error::input(self.name, cause))?.is_empty() {
                if !self.last_block_was_empty {
                    return Err(at_byte(self.name, self.offset, NO_END_MARKER));
                }
                break;
            }
            let block = self.read_block(&mut batch.packed)?;
            held += block.inflated_bytes;
            self.last_block_was_empty = block.inflated_bytes == 0;
            batch.blocks.push(block);
        }
        Ok(!batch.blocks.is_empty())
    }

    fn read_block(&mut self, packed: &mut Vec<u8>) -> Result<Block> {
        let (name, offset, start) = (self.name, self.offset, packed.len());
        let corrupt = || at_byte(name, offset, "corrupt: expected the start of a compressed block");
        let &[0x1f, 0x8b, 8, 4, .., low, high] = self.append(packed, HEADER_BYTES)? else {
            return Err(corrupt());
        };
        let size = block_size(self.append(packed, u16::from_le_bytes([low, high]).into())?);
        let payload = packed.len();
        let rest = size.and_then(|size| size.checked_sub(payload - start + TRAILER_BYTES));
        let deflated = payload..payload + rest.ok_or_else(corrupt)?;
        self.append(packed, deflated.len() + TRAILER_BYTES)?;
        let trailer = packed[deflated.end..].as_chunks().0;
        let (crc, inflated_bytes) = (u32::from_le_bytes(trailer[0]), u32::from_le_bytes(trailer[1]) as usize);
        if inflated_bytes > MAX_BLOCK_BYTES {
            return Err(at_byte(name, offset, "corrupt: a compressed block has an impossible size"));
        }
        self.offset += (packed.len() - start) as u64;
        Ok(Block { offset, deflated, crc, inflated_bytes })
    }

    fn append<'p>(&mut self, packed: &'p mut Vec<u8>, bytes: usize) -> Result<&'p [u8]> {
        let start = packed.len();
        while packed.len() < start + bytes {
            let ready = match self.stream.fill_buf() {
                Ok([]) => return Err(at_byte(self.name, self.offset, "truncated inside a compressed block")),
                Ok(ready) => &ready[..ready.len().min(start + bytes - packed.len())],
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(cause) => return Err(Error::input(self.name, cause)),
            };
            packed.extend_from_slice(ready);
            let taken = ready.len();
            self.stream.consume(taken);
        }
        Ok(&packed[start..])
    }
}

/// Finds BGZF's own subfield among the extra fields of a gzip header.
fn block_size(mut extra: &[u8]) -> Option<usize> {
    loop {
        match *extra {
            [b'B', b'C', 2, 0, low, high, ..] => {
                return Some(usize::from(u16::from_le_bytes([low, high])) + 1);
            }
            [_, _, low, high, ref rest @ ..] => extra = rest.get(u16::from_le_bytes([low, high]).into()..)?,
            _ => return None,
        }
    }
}
