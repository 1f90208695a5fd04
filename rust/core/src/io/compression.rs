//! Writes gzip, and decompresses by content.
//!
//! Every format is read to its last stream, and a cut one is an error.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use libdeflater::{CompressionLvl, Compressor};
use sirocco::{Format, inflate};

pub type Reader<'a> = Box<dyn Read + Send + 'a>;

const MAGIC_LENGTH: u64 = 6;
/// Where `BC` ends in the header of a bgzip block. Every gzip member is longer than this.
const BGZIP_MARK_END: u64 = 14;
const HAS_EXTRA_FIELD: u8 = 4;
const BUFFER_BYTES: usize = 1 << 17;
/// What `zstd --long=31` needs, and the format's practical maximum.
const ZSTD_WINDOW_LOG: u32 = 31;

/// The fastest level that compresses: `CompressionLvl::fastest` is level 0, which only stores.
pub(super) fn compressor() -> Compressor {
    Compressor::new(CompressionLvl::new(1).expect("1 is a level"))
}

/// Members can be written one after another to make one file.
pub fn gzip_member(text: &[u8]) -> Vec<u8> {
    let mut compressor = compressor();
    let mut packed = vec![0; compressor.gzip_compress_bound(text.len())];
    let size = compressor.gzip_compress(text, &mut packed).expect("the buffer has the bound's size");
    packed.truncate(size);
    packed
}

/// Also tells whether the input was compressed.
pub fn decompress(mut raw: Reader<'_>) -> io::Result<(Reader<'_>, bool)> {
    let mut magic = Vec::new();
    raw.by_ref().take(MAGIC_LENGTH).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(raw);
    let buffered = |whole| BufReader::with_capacity(BUFFER_BYTES, whole);
    let reader: Reader = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(GzipMembers::new(buffered(whole))?),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1' | 0x17, ..] => {
            Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(whole)))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(xz2::bufread::XzDecoder::new_multi_decoder(buffered(whole)))
        }
        // The second is a skippable frame, with which pzstd starts.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(whole))?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => return Ok((Box::new(whole), false)),
    };
    Ok((reader, true))
}

/// Gzip, member by member: a bgzip file cut between blocks is valid gzip, and only the lack of
/// its empty last block gives it away.
struct GzipMembers<R> {
    member: Option<inflate::Reader<Chain<Cursor<Vec<u8>>, R>>>,
    is_bgzip: bool,
    has_content: bool,
}

impl<R: BufRead> GzipMembers<R> {
    fn new(mut input: R) -> io::Result<Self> {
        let mut header = Vec::new();
        input.by_ref().take(BGZIP_MARK_END).read_to_end(&mut header)?;
        let is_bgzip = matches!(header[..], [_, _, _, flags, .., b'B', b'C'] if flags & HAS_EXTRA_FIELD != 0);
        let member = inflate::Reader::new(Format::Gzip, Cursor::new(header).chain(input));
        Ok(Self { member: Some(member), is_bgzip, has_content: false })
    }
}

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.member.as_mut().filter(|_| !buffer.is_empty()) {
            let read = member.read(buffer)?;
            if read > 0 {
                self.has_content = true;
                return Ok(read);
            }
            if !member.get_mut().fill_buf()?.is_empty() {
                let (_, rest) = self.member.take().expect("it was just read").into_inner().into_inner();
                *self = Self::new(rest)?;
            } else if self.is_bgzip && self.has_content {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "bgzip's end marker is missing"));
            } else {
                self.member = None;
            }
        }
        Ok(0)
    }
}
