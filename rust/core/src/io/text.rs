//! Opens any text input, plain or compressed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::decompress;
use super::pipe::Pipe;
use crate::{Control, Error, Result};

/// Where text comes from, and what messages call it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub content: Content<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    File(&'a Path),
    Memory(&'a [u8]),
}

pub struct Text<'a> {
    pub reader: Box<dyn Read + Send + 'a>,
    /// The length of the text, or 0 where compression or a pipe hides it.
    pub size: u64,
}

impl<'a> Source<'a> {
    pub fn open(&self, control: &'a Control) -> Result<Text<'a>> {
        let (raw, size): (Box<dyn Read + Send>, u64) = match self.content {
            Content::Memory(bytes) => (Box::new(bytes), bytes.len() as u64),
            Content::File(path) => match path.metadata().map_err(|cause| self.error(cause))? {
                metadata if metadata.is_file() => {
                    (Box::new(File::open(path).map_err(|cause| self.error(cause))?), metadata.len())
                }
                _ => (Box::new(Pipe::open(path, control)), 0),
            },
        };
        let (bytes, is_compressed) = decompress(raw).map_err(|cause| self.error(cause))?;
        // Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Text { reader: Box::new(reader), size: if is_compressed { 0 } else { size } })
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        let cause = cause.to_string();
        Error::input(self.name, cause.split(" (os error").next().unwrap_or(&cause))
    }
}
