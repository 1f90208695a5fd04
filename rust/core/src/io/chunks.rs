//! Cuts a stream at record boundaries without parsing it, so that workers can parse in parallel.

use std::io::{self, Read};
use std::sync::Mutex;

use rayon::prelude::*;

use super::text::Source;
use crate::in_order::InOrder;
use crate::memory::fallibly;
use crate::{Control, Error, Result};

pub(super) const CHUNK_BYTES: usize = 1 << 20;

/// How a format's records are told apart.
#[derive(Clone, Copy)]
pub struct Framing {
    /// Given text that starts at a record and how much of it was searched before, returns where
    /// its whole records end, if there is at least one.
    pub cut: fn(&[u8], usize) -> Option<usize>,
    pub max_record_bytes: usize,
}

/// Whole records.
#[derive(Default)]
pub struct Chunk {
    pub text: Vec<u8>,
    pub first_line: u64,
}

impl Chunk {
    pub fn line_of(&self, offset: usize) -> u64 {
        self.first_line + count_lines(&self.text[..offset])
    }

    /// Gives back the memory of the text before `offset`.
    pub fn release(&mut self, offset: usize) {
        *self = Self { first_line: self.line_of(offset), text: self.text[offset..].to_vec() };
    }
}

fn count_lines(text: &[u8]) -> u64 {
    let count = |end| memchr::memchr_iter(end, text).count() as u64;
    // Old Macintosh programs end their lines with a carriage return alone.
    Some(count(b'\n')).filter(|&lines| lines > 0).unwrap_or_else(|| count(b'\r'))
}

/// Reads into `text` from `filled` on, until it is full or the stream ends.
fn fill(reader: &mut impl Read, text: &mut [u8], filled: &mut usize) -> io::Result<()> {
    while *filled < text.len() {
        match reader.read(&mut text[*filled..]) {
            Ok(0) => break,
            Ok(count) => *filled += count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

pub struct Chunks<'a> {
    name: &'a str,
    reader: Box<dyn Read + Send + 'a>,
    /// The length of the whole text, or 0 if it is unknown.
    pub size: u64,
    framing: Framing,
    carried: Vec<u8>,
    line: u64,
    finished: bool,
}

impl<'a> Chunks<'a> {
    pub fn open(source: Source<'a>, framing: Framing, control: &'a Control) -> Result<Self> {
        let text = source.open(control)?;
        Ok(Self {
            name: source.name,
            reader: text.reader,
            size: text.size,
            framing,
            carried: Vec::new(),
            line: 1,
            finished: false,
        })
    }

    /// Refills `chunk`; false at the end of the text.
    pub fn read(&mut self, chunk: &mut Chunk, control: &Control) -> Result<bool> {
        if self.finished {
            return Ok(false);
        }
        // The old text is overwritten and not cleared, which spares zeroing the room for each read.
        let mut filled = self.carried.len();
        chunk.text.resize(chunk.text.len().max(filled), 0);
        chunk.text[..filled].copy_from_slice(&self.carried);
        self.carried.clear();
        chunk.first_line = self.line;
        // Stays set on the error paths, so that no other worker reads on.
        self.finished = true;
        loop {
            let searched = filled;
            let more = (filled + CHUNK_BYTES).saturating_sub(chunk.text.len());
            let room =
                fallibly(|| chunk.text.try_reserve(more).or_else(|_| chunk.text.try_reserve_exact(more)));
            room.map_err(|_| Error::at_line(self.name, self.line, "a record does not fit in memory"))?;
            chunk.text.resize(filled + CHUNK_BYTES, 0);
            fill(&mut self.reader, &mut chunk.text, &mut filled).map_err(|cause| {
                Error::at_line(
                    self.name,
                    chunk.line_of(filled),
                    format_args!("truncated or corrupt ({cause})"),
                )
            })?;
            control.advance((filled - searched) as u64)?;
            if filled < chunk.text.len() {
                chunk.text.truncate(filled);
                break;
            }
            if let Some(end) = (self.framing.cut)(&chunk.text, searched) {
                self.carried.extend_from_slice(&chunk.text[end..]);
                chunk.text.truncate(end);
                self.finished = false;
                break;
            }
            if chunk.text.len() > self.framing.max_record_bytes {
                let limit = self.framing.max_record_bytes >> 20;
                let cause = format_args!("a record is longer than the limit of {limit} MB");
                return Err(Error::at_line(self.name, self.line, cause));
            }
        }
        self.line += count_lines(&chunk.text);
        Ok(!chunk.text.is_empty())
    }

    /// Runs `work` on every chunk, on all threads, each with its own `state`, and hands the results
    /// to `gather` in the stream's order. Of several errors the earliest is returned.
    pub fn process<S, T: Send>(
        self,
        control: &Control,
        state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &mut Chunk) -> Result<T> + Sync,
        mut gather: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        self.process_while(control, state, work, |result| gather(result).map(|()| true))
    }

    /// Like [`Self::process`], but only until `gather` returns false.
    pub fn process_while<S, T: Send>(
        self,
        control: &Control,
        state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &mut Chunk) -> Result<T> + Sync,
        gather: impl FnMut(T) -> Result<bool> + Send,
    ) -> Result<()> {
        let stream = Mutex::new((self, 0));
        let ordered = Mutex::new(InOrder::new(gather));
        (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).for_each(|_| {
            let (mut state, mut chunk) = (state(), Chunk::default());
            loop {
                let (index, read) = {
                    let (chunks, taken) = &mut *stream.lock().unwrap();
                    *taken += 1;
                    (*taken - 1, chunks.read(&mut chunk, control))
                };
                if matches!(read, Ok(false)) {
                    break;
                }
                let result = read.and_then(|_| work(&mut state, &mut chunk));
                if !ordered.lock().unwrap().accept(index, result) {
                    break;
                }
            }
        });
        ordered.into_inner().unwrap().finish()
    }
}
