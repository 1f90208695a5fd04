//! Opens any text input, plain or compressed.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::{Error, Result};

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

/// What niffler reads to recognise a format.
const MAGIC_LENGTH: usize = 5;

impl<'a> Source<'a> {
    pub fn open(&self) -> Result<Text<'a>> {
        let (mut raw, size): (Box<dyn Read + Send>, u64) = match self.content {
            Content::Memory(bytes) => (Box::new(bytes), bytes.len() as u64),
            Content::File(path) => {
                let file = File::open(path).map_err(|cause| self.error(cause))?;
                let size = file.metadata().map_or(0, |metadata| metadata.len());
                (Box::new(file), size)
            }
        };
        let mut head = Vec::new();
        raw.by_ref().take(MAGIC_LENGTH as u64).read_to_end(&mut head).map_err(|cause| self.error(cause))?;
        if head.len() < MAGIC_LENGTH {
            return Ok(Text { reader: Box::new(Cursor::new(head)), size });
        }
        let (reader, format) = niffler::send::get_reader(Box::new(Cursor::new(head).chain(raw)))
            .map_err(|cause| self.error(cause))?;
        Ok(Text { reader, size: if format == niffler::send::compression::Format::No { size } else { 0 } })
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(self.name, cause)
    }
}
