//! Adds up one sample's spans: a contig at a time while they come grouped, otherwise all at once.

use std::path::Path;

use rayon::prelude::*;

use super::journal::Journal;
use super::rules::{Findings, Span};
use crate::coverage::long_reads::{Doubt, Floor};
use crate::coverage::pile::{Depth, Pile, Window};
use crate::{Control, Result};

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
/// file, from which they are replayed if it turns out not to be. The spans in doubt wait in another.
pub struct Streamed<'a> {
    grouped: Option<(Grouped<'a>, Journal<3>)>,
    /// Has no piles while `grouped` serves.
    scattered: Scattered<'a>,
    doubtful: Journal<4>,
}

impl<'a> Streamed<'a> {
    pub fn new(windows: Windows<'a>, scratch: &Path) -> Self {
        Self {
            grouped: Some((Grouped::new(windows), Journal::new(scratch.join("spans")))),
            scattered: Scattered { windows, piles: Vec::new() },
            doubtful: Journal::new(scratch.join("doubtful")),
        }
    }

    pub fn add(&mut self, found: &Findings, control: &Control) -> Result<()> {
        self.doubtful.write(found.doubtful.iter().map(|(doubt, Span { contig, stretch })| {
            let doubt = u32::from(doubt.identity) << 1 | u32::from(doubt.has_qualities);
            [doubt, *contig, stretch.start, stretch.end]
        }));
        if let Some((tally, journal)) = &mut self.grouped
            && tally.add(&found.spans)
        {
            journal.write(found.spans.iter().map(|span| [span.contig, span.stretch.start, span.stretch.end]));
            return Ok(());
        }
        self.scatter(control)?;
        self.scattered.add(&found.spans);
        Ok(())
    }

    /// Adds the spans in doubt that `floor` admits.
    pub fn admit(&mut self, floor: Floor, control: &Control) -> Result<()> {
        self.scatter(control)?;
        self.doubtful.replay(control, |[doubt, contig, start, end]| {
            if floor.admits(Doubt { identity: (doubt >> 1) as u16, has_qualities: doubt & 1 == 1 }) {
                self.scattered.add(&[Span { contig, stretch: start..end }]);
            }
        })
    }

    fn scatter(&mut self, control: &Control) -> Result<()> {
        let Some((_, mut journal)) = self.grouped.take() else { return Ok(()) };
        self.scattered = Scattered::new(self.scattered.windows);
        journal.replay(control, |[contig, start, end]| {
            self.scattered.add(&[Span { contig, stretch: start..end }])
        })
    }

    pub fn finish(self, control: &Control) -> Result<Vec<Depth>> {
        match self.grouped {
            Some((tally, _)) => Ok(tally.finish()),
            None => self.scattered.finish(control),
        }
    }
}
