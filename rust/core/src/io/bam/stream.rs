//! Shares one BAM stream among threads. Each inflates a batch of blocks and parses it while it is
//! in the cache; only reading, finding where records start, and gathering are done in turns.

use std::io::Read;
use std::sync::{Condvar, Mutex};

use rayon::prelude::*;

use super::Header;
use super::record::{FIXED_BYTES, Fault, Record};
use crate::io::bgzf::{Batch, Reader};
use crate::{Control, Error, Result};

const BATCH_BYTES: usize = 1 << 19;
const MAX_RECORD_BYTES: usize = 1 << 28;

/// The records of a BAM file whose header has been read.
pub struct Stream<'a> {
    /// Those that the header's read groups name, sorted.
    pub samples: Vec<String>,
    reader: Reader<'a>,
    after_header: Vec<u8>,
}

/// Consecutive whole records.
pub struct Records<'a> {
    file: &'a str,
    /// How many records came before.
    before: u64,
    parts: [&'a [u8]; 2],
}

impl<'a> Records<'a> {
    /// `bytes` are whole records, each after its size.
    pub(crate) fn of(file: &'a str, bytes: &'a [u8]) -> Self {
        Self { file, before: 0, parts: [bytes, &[]] }
    }

    #[inline(always)]
    pub fn visit(&self, mut visitor: impl FnMut(&Record) -> std::result::Result<(), Fault>) -> Result<()> {
        let mut number = self.before;
        for mut rest in self.parts {
            while let Some((size, after)) = rest.split_first_chunk() {
                let bytes;
                (bytes, rest) = after.split_at(u32::from_le_bytes(*size) as usize);
                number += 1;
                let visited = Record::parse(bytes).and_then(|record| visitor(&record));
                visited.map_err(|fault| corrupt(self.file, number, fault))?;
            }
        }
        Ok(())
    }
}

fn corrupt(file: &str, record: u64, fault: Fault) -> Error {
    Error::input(file, format_args!("record {record}: corrupt: {fault}"))
}

impl<'a> Stream<'a> {
    pub fn open(
        name: &'a str,
        bytes: Box<dyn Read + Send + 'a>,
        control: &Control,
    ) -> Result<(Header, Self)> {
        let mut reader = Reader::new(name, bytes);
        let (header, samples, after_header) = Header::read(&mut reader, control)?;
        Ok((header, Self { samples, reader, after_header }))
    }

    /// Lets `work` refill a `T` from each batch of records, on up to `workers` threads, and shows the
    /// results to `gather` in the stream's order, until that returns false. `work` is told how many
    /// bytes of the file the batch took. Neither may call rayon. Of several errors the earliest is returned.
    pub fn process<T: Default>(
        self,
        workers: usize,
        work: impl Fn(&Records, usize, &mut T) -> Result<()> + Sync,
        mut gather: impl FnMut(&T) -> Result<bool> + Send,
    ) -> Result<()> {
        let file = self.reader.name;
        let (mut stitcher, mut stitched, mut result) = (Stitcher::default(), Vec::new(), T::default());
        work(&stitcher.stitch(file, &self.after_header, &mut stitched)?, 0, &mut result)?;
        if !gather(&result)? {
            return Ok(());
        }
        let reading = Mutex::new((Some(self.reader), 0));
        let stitching = Turns::new(stitcher);
        let gathering = Turns::new((gather, Ok(true)));
        (0..workers).into_par_iter().with_max_len(1).for_each(|_| {
            let (mut batch, mut stitched, mut result) = (Batch::default(), Vec::new(), T::default());
            while let Some((index, read)) = read_next(&reading, &mut batch) {
                let (stitch_turn, gather_turn) = (stitching.ticket(index), gathering.ticket(index));
                let packed_bytes = batch.packed_bytes();
                let inflated = read.and_then(|()| batch.inflate(file));
                let records = stitch_turn.take(|stitcher| stitcher.stitch(file, inflated?, &mut stitched));
                let worked = records.and_then(|records| work(&records, packed_bytes, &mut result));
                let going_on = gather_turn.take(|(gather, outcome)| {
                    if matches!(outcome, Ok(true)) {
                        *outcome = worked.and_then(|()| gather(&result));
                    }
                    matches!(outcome, Ok(true))
                });
                if !going_on {
                    break;
                }
            }
        });
        let (read_to_end, stitcher) = (gathering.into_inner().1?, stitching.into_inner());
        if read_to_end && !stitcher.partial.is_empty() {
            return Err(Error::input(file, format_args!("record {}: truncated", stitcher.records + 1)));
        }
        Ok(())
    }
}

/// Fills `batch` and returns its number. The reader is dropped at the end, or after an error.
fn read_next(reading: &Mutex<(Option<Reader>, usize)>, batch: &mut Batch) -> Option<(usize, Result<()>)> {
    let (reader, batches) = &mut *reading.lock().unwrap();
    let read = reader.as_mut()?.read(batch, BATCH_BYTES);
    if !matches!(read, Ok(true)) {
        *reader = None;
    }
    *batches += 1;
    (!matches!(read, Ok(false))).then(|| (*batches - 1, read.map(drop)))
}

/// Joins the records that batches cut in two.
#[derive(Default)]
struct Stitcher {
    partial: Vec<u8>,
    records: u64,
}

impl Stitcher {
    /// The records that end within `data`; one that began earlier is put together in `stitched`.
    fn stitch<'a>(
        &mut self,
        file: &'a str,
        mut data: &'a [u8],
        stitched: &'a mut Vec<u8>,
    ) -> Result<Records<'a>> {
        let before = self.records;
        stitched.clear();
        while !self.partial.is_empty() && !data.is_empty() {
            let wanted = self.size(file, &self.partial)?.unwrap_or(4);
            let piece;
            (piece, data) = data.split_at(data.len().min(wanted - self.partial.len()));
            self.partial.extend_from_slice(piece);
            if self.size(file, &self.partial)? == Some(self.partial.len()) {
                std::mem::swap(&mut self.partial, stitched);
                self.records += 1;
            }
        }
        let mut rest = data;
        while let Some(after) = self.size(file, rest)?.and_then(|size| rest.get(size..)) {
            rest = after;
            self.records += 1;
        }
        self.partial.extend_from_slice(rest);
        Ok(Records { file, before, parts: [stitched, &data[..data.len() - rest.len()]] })
    }

    /// The whole size of the record that starts `data`, if enough is there to tell.
    #[inline(always)]
    fn size(&self, file: &str, data: &[u8]) -> Result<Option<usize>> {
        let Some(prefix) = data.first_chunk() else { return Ok(None) };
        let fault = match u32::from_le_bytes(*prefix) as usize {
            _ if prefix == b"BAM\x01" => "a second header; join BAM files with samtools cat or merge",
            size @ FIXED_BYTES..=MAX_RECORD_BYTES => return Ok(Some(4 + size)),
            ..FIXED_BYTES => "its size is impossible",
            _ => "it is longer than the limit of 256 MB",
        };
        Err(corrupt(file, self.records + 1, fault))
    }
}

/// A value that threads use one after another, in the order of their tickets.
struct Turns<T> {
    state: Mutex<(usize, T)>,
    moved_on: Condvar,
}

struct Ticket<'a, T> {
    turns: &'a Turns<T>,
    number: usize,
}

impl<T> Turns<T> {
    fn new(value: T) -> Self {
        Self { state: Mutex::new((0, value)), moved_on: Condvar::new() }
    }

    fn ticket(&self, number: usize) -> Ticket<'_, T> {
        Ticket { turns: self, number }
    }

    fn into_inner(self) -> T {
        self.state.into_inner().unwrap().1
    }
}

impl<T> Ticket<'_, T> {
    fn take<R>(self, action: impl FnOnce(&mut T) -> R) -> R {
        let state = self.turns.state.lock().unwrap();
        let mut state = self.turns.moved_on.wait_while(state, |(due, _)| *due < self.number).unwrap();
        state.0 += 1;
        action(&mut state.1)
    }
}

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // Nobody may be left waiting for a thread that has panicked.
            self.turns.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).0 = usize::MAX / 2;
        }
        self.turns.moved_on.notify_all();
    }
}
