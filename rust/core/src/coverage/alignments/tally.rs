//! Adds up one sample's spans: a contig at a time while they come grouped, otherwise all at once.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use rayon::prelude::*;

use super::rules::Span;
use crate::coverage::pile::{Depth, Pile, Window};
use crate::{Control, Error, Result};

#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub lengths: &'a [u32],
    pub trim: u32,
}

impl Windows<'_> {
    #[inline(always)]
    fn of(self, contig: u32) -> Window {
        Window::new(self.lengths[contig as usize], self.trim)
    }
}

/// Holds only the current contig's pile.
pub struct Grouped<'a> {
    windows: Windows<'a>,
    contig: u32,
    pile: Pile,
    depths: Vec<Depth>,
}

impl<'a> Grouped<'a> {
    pub fn new(windows: Windows<'a>) -> Self {
        Self {
            windows,
            contig: 0,
            pile: Pile::default(),
            depths: vec![Depth::default(); windows.lengths.len()],
        }
    }

    /// False if the spans return to a finished contig; the tally is then of no more use.
    pub fn add(&mut self, spans: &[Span]) -> bool {
        for group in spans.chunk_by(|a, b| a.contig == b.contig) {
            if group[0].contig != self.contig {
                self.finish_contig();
                self.contig = group[0].contig;
                if self.depths[self.contig as usize].mean > 0.0 {
                    return false;
                }
            }
            let window = self.windows.of(self.contig);
            group.iter().for_each(|span| self.pile.add(window, span.stretch.clone()));
        }
        true
    }

    fn finish_contig(&mut self) {
        self.depths[self.contig as usize] = self.pile.finish(self.windows.of(self.contig));
    }

    pub fn finish(mut self) -> Vec<Depth> {
        self.finish_contig();
        self.depths
    }
}

/// Holds every contig's pile.
pub struct Scattered<'a> {
    windows: Windows<'a>,
    piles: Vec<Pile>,
}

impl<'a> Scattered<'a> {
    pub fn new(windows: Windows<'a>) -> Self {
        Self { windows, piles: vec![Pile::default(); windows.lengths.len()] }
    }

    pub fn add(&mut self, spans: &[Span]) {
        for span in spans {
            self.piles[span.contig as usize].add(self.windows.of(span.contig), span.stretch.clone());
        }
    }

    pub fn finish(self, control: &Control) -> Result<Vec<Depth>> {
        let piles = self.piles.into_par_iter().enumerate();
        piles
            .map(|(row, mut pile)| control.check().map(|()| pile.finish(self.windows.of(row as u32))))
            .collect()
    }
}

/// For a stream that cannot be read twice. While it looks sorted its spans also go to a temporary
/// file, from which they are replayed if it turns out not to be.
pub enum Streamed<'a> {
    Grouped(Grouped<'a>, Journal),
    Scattered(Scattered<'a>),
}

impl<'a> Streamed<'a> {
    pub fn new(windows: Windows<'a>, journal: PathBuf) -> Self {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&journal);
        Self::Grouped(
            Grouped::new(windows),
            Journal { path: journal, file: file.map(BufWriter::new), spans: 0 },
        )
    }

    pub fn add(&mut self, spans: &[Span], control: &Control) -> Result<()> {
        match self {
            Self::Scattered(tally) => tally.add(spans),
            Self::Grouped(tally, journal) => {
                if tally.add(spans) {
                    journal.write(spans);
                } else {
                    let mut scattered = Scattered::new(tally.windows);
                    let replayed = journal.replay(&mut scattered, control);
                    replayed.map_err(|cause| Error::output(&journal.path, cause))?;
                    scattered.add(spans);
                    *self = Self::Scattered(scattered);
                }
            }
        }
        Ok(())
    }

    pub fn finish(self, control: &Control) -> Result<Vec<Depth>> {
        match self {
            Self::Grouped(tally, _) => Ok(tally.finish()),
            Self::Scattered(tally) => tally.finish(control),
        }
    }
}

pub struct Journal {
    path: PathBuf,
    /// A failure to write matters only if the spans are needed again.
    file: io::Result<BufWriter<File>>,
    spans: u64,
}

impl Journal {
    fn write(&mut self, spans: &[Span]) {
        let Ok(file) = &mut self.file else { return };
        let words = spans
            .iter()
            .map(|span| [span.contig, span.stretch.start, span.stretch.end].map(u32::to_ne_bytes));
        self.spans += spans.len() as u64;
        if let Err(cause) = file.write_all(words.collect::<Vec<_>>().as_flattened().as_flattened()) {
            self.file = Err(cause);
        }
    }

    fn replay(&mut self, tally: &mut Scattered, control: &Control) -> io::Result<()> {
        let file = std::mem::replace(&mut self.file, Err(io::ErrorKind::NotFound.into()))?;
        let mut file = BufReader::new(file.into_inner()?);
        file.rewind()?;
        for _ in 0..self.spans {
            control.check().map_err(io::Error::other)?;
            let mut words = [[0; 4]; 3];
            file.read_exact(words.as_flattened_mut())?;
            let [contig, start, end] = words.map(u32::from_ne_bytes);
            tally.add(&[Span { contig, stretch: start..end }]);
        }
        Ok(())
    }
}
