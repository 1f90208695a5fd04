//! Depth from alignments, in any order.
//!
//! Files are first read side by side, as if sorted, which takes little memory. Those that turn out
//! not to be, and pipes, are then read one at a time by all threads.

mod catalog;
mod crossings;
mod input;
mod journal;
mod reference;
mod rules;
mod tally;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use self::catalog::Catalog;
pub use self::input::Input;
use self::input::Opened;
use self::reference::Reference;
pub use self::rules::{Counts, Rules, Verdict, error_rate};
use self::rules::{Findings, Judge};
use self::tally::{Grouped, Scattered, Streamed, Windows};
use super::long_reads::Floor;
use super::pile::Depth;
use crate::io::bam::Header;
use crate::io::text::Source;
use crate::links::Link;
use crate::links::crossings::{Crossings, Sums};
use crate::{Control, Error, Result};

/// The assembly that the reads should have been mapped to.
pub struct MappedAssembly<'a> {
    pub fasta: Source<'a>,
    pub names: &'a [&'a str],
    pub lengths: &'a [i64],
}

/// The first file's contigs, in its order. `mean` and `variance` have a row of samples for each.
#[derive(Debug, Default)]
pub struct Table {
    /// Every name, each followed by a line feed.
    pub names: String,
    pub lengths: Vec<u32>,
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    pub counts: Vec<Counts>,
    pub links: Vec<Link>,
    /// See [`Findings::mates`].
    pub mates: BTreeMap<[u32; 2], u64>,
}

/// All that a scan takes from a sample besides its depths.
#[derive(Default)]
struct Notes {
    counts: Counts,
    crossings: Crossings,
    mates: foldhash::HashMap<[u32; 2], u64>,
}

impl Notes {
    fn add(&mut self, found: &Findings) {
        self.counts.add(&found.counts);
        self.crossings.add(&found.crossings);
        found.mates.iter().for_each(|&(contigs, bases)| *self.mates.entry(contigs).or_default() += bases);
    }
}

/// The contigs that a file's header lists: their names, each followed by a line feed, and their lengths.
pub fn read_header(input: &Input, control: &Control) -> Result<(String, Vec<u32>)> {
    input.check()?;
    let catalog = Catalog::new(input.name, input.open(false, 1, control)?.0)?;
    Ok((catalog.names, catalog.lengths))
}

/// `scratch` is a folder for temporary files. At most `at_once` files are open together.
pub fn read(
    inputs: &[Input],
    assembly: Option<&MappedAssembly>,
    rules: Rules,
    scratch: &Path,
    at_once: usize,
    control: &Control,
) -> Result<Table> {
    let first = inputs.first().ok_or_else(|| Error::Parameter("no alignment files were given".into()))?;
    inputs.iter().try_for_each(Input::check)?;
    control.begin("reading alignments", inputs.iter().map(Input::size).sum::<Option<u64>>().unwrap_or(0));
    let threads = rayon::current_num_threads();
    let (files, pipes): (Vec<_>, Vec<_>) =
        (0..inputs.len()).partition(|&sample| inputs[sample].is_rereadable());
    let threads_each = (threads / files.len().min(at_once).max(1)).max(1);

    let share = if first.is_rereadable() { threads_each } else { threads };
    let (header, stream) = first.open_any(true, share, control)?;
    let catalog = Catalog::new(first.name, header)?;
    assembly.map(|assembly| catalog.check(assembly)).transpose()?;
    let cells = catalog.lengths.len() * inputs.len();
    // A zeroed allocation that fails would end the process, so ask politely first.
    if crate::memory::fallibly(|| Vec::<Depth>::new().try_reserve_exact(cells)).is_err() {
        let size = format_args!("{} contigs in {} samples", catalog.lengths.len(), inputs.len());
        return Err(Error::input(first.name, format_args!("not enough memory for a table of {size}")));
    }
    let counts = vec![Counts::default(); inputs.len()];
    let run = Run {
        inputs,
        rules,
        control,
        catalog: &catalog,
        reference: Reference::new(assembly.map(|assembly| assembly.fasta), &catalog, control),
        first_stream: Mutex::new(Some(stream)),
        table: Mutex::new(Table {
            mean: vec![0.0; cells],
            variance: vec![0.0; cells],
            counts,
            ..Table::default()
        }),
        links: Mutex::default(),
        first_failure: AtomicUsize::new(usize::MAX),
    };

    let mut unsorted = Vec::new();
    for wave in files.chunks(at_once.max(1)) {
        let read = wave.par_iter().with_max_len(1).map(|&sample| run.read_if_sorted(sample, threads_each));
        for sample in read.collect::<Vec<_>>() {
            unsorted.extend(sample?);
        }
    }
    for sample in unsorted {
        run.read_unsorted(sample, threads)?;
    }
    for sample in pipes {
        run.read_pipe(sample, threads, scratch)?;
    }
    run.reference.finish()?;
    let table = run.table.into_inner().unwrap();
    let (names, lengths) = (catalog.names.clone(), catalog.lengths.clone());
    Ok(Table { names, lengths, links: run.links.into_inner().unwrap().finish(), ..table })
}

struct Run<'a> {
    inputs: &'a [Input<'a>],
    rules: Rules,
    control: &'a Control,
    catalog: &'a Catalog,
    reference: Reference<'a>,
    /// Already open, since its header made the catalog.
    first_stream: Mutex<Option<Opened<'a>>>,
    table: Mutex<Table>,
    links: Mutex<Sums>,
    /// Later samples give up; earlier ones go on, so that the error does not depend on timing.
    first_failure: AtomicUsize,
}

impl<'a> Run<'a> {
    /// Returns the sample if it has to be read again.
    fn read_if_sorted(&self, sample: usize, threads: usize) -> Result<Option<usize>> {
        let start = || Some(Grouped::new(self.windows()));
        let scanned = self.scan_file(sample, threads, start, |tally, found| {
            tally.take_if(|tally| !tally.add(&found.spans));
            Ok(tally.is_some())
        });
        let (tally, notes) = scanned.inspect_err(|_| _ = self.first_failure.fetch_min(sample, Relaxed))?;
        let Some(tally) = tally else { return Ok(Some(sample)) };
        self.store(sample, &tally.finish(), notes);
        Ok(None)
    }

    fn read_unsorted(&self, sample: usize, threads: usize) -> Result<()> {
        let start = || Scattered::new(self.windows());
        let (tally, notes) = self.scan_file(sample, threads, start, |tally, found| {
            tally.add(&found.spans);
            Ok(true)
        })?;
        self.store(sample, &tally.finish(self.control)?, notes);
        Ok(())
    }

    fn read_pipe(&self, sample: usize, threads: usize, scratch: &Path) -> Result<()> {
        let start = || Streamed::new(self.windows(), scratch);
        let add = |tally: &mut Streamed, found: &Findings| tally.add(found, self.control).map(|()| true);
        let (mut tally, mut notes, _) = self.scan(sample, threads, None, start, add)?;
        let doubts: Vec<_> = notes.counts.long.doubts.keys().copied().collect();
        let floor = notes.counts.settle(&self.rules);
        if doubts.into_iter().any(|doubt| floor.admits(doubt)) {
            tally.admit(floor, self.control)?;
        }
        self.store(sample, &tally.finish(self.control)?, notes);
        Ok(())
    }

    /// Reads a file once, or twice if its long reads turn out to need a floor of their own.
    fn scan_file<T: Send>(
        &self,
        sample: usize,
        threads: usize,
        start: impl Fn() -> T,
        add: impl Fn(&mut T, &Findings) -> Result<bool> + Sync,
    ) -> Result<(T, Notes)> {
        let preset = Floor::preset(self.rules.long_reads);
        let (tally, mut notes, is_whole) = self.scan(sample, threads, Some(preset), &start, &add)?;
        let floor = notes.counts.settle(&self.rules);
        if floor == preset || !is_whole {
            return Ok((tally, notes));
        }
        drop(tally);
        Ok((self.scan(sample, threads, Some(floor), start, add)?.0, notes))
    }

    /// Adds a sample's spans to a new tally until `add` returns false, and tells whether it got to
    /// the end. `threads` is its decoder's share.
    fn scan<T: Send>(
        &self,
        sample: usize,
        threads: usize,
        floor: Option<Floor>,
        start: impl Fn() -> T,
        add: impl Fn(&mut T, &Findings) -> Result<bool> + Sync,
    ) -> Result<(T, Notes, bool)> {
        let is_wanted =
            || if self.first_failure.load(Relaxed) < sample { Err(Error::Cancelled) } else { Ok(()) };
        let input = &self.inputs[sample];
        // Threads that have run out of files help to inflate; a decoder is too slow to need them.
        let workers = if input.decoder.is_empty() { rayon::current_num_threads() } else { 1 };
        let mut quickly = true;
        loop {
            is_wanted()?;
            let (header, stream) = self.open(sample, quickly, threads)?;
            let (rows, catalog) = (self.catalog.rows_of(input.name, header.as_ref())?, self.catalog);
            let judge = Judge { rules: self.rules, floor, rows: &rows, catalog, reference: &self.reference };
            let mut notes = Notes::default();
            notes.counts.samples = stream.samples().to_vec();
            let (mut tally, mut lacks_qualities, mut going_on) = (start(), false, true);
            let skips_qualities = quickly && input.can_skip_qualities();
            let is_read = stream.process(
                workers,
                |records, bytes, found: &mut Findings| {
                    self.control.advance(bytes as u64).and(is_wanted())?;
                    found.clear();
                    records.visit(|record| judge.judge(record, found))
                },
                |found| {
                    notes.add(found);
                    lacks_qualities = skips_qualities && found.used_qualities;
                    going_on = !lacks_qualities && add(&mut tally, found)?;
                    Ok(going_on)
                },
            )?;
            if is_read && !lacks_qualities {
                return Ok((tally, notes, going_on));
            }
            quickly = false;
        }
    }

    /// The header is `None` if it is the catalog's own.
    fn open(&self, sample: usize, quickly: bool, threads: usize) -> Result<(Option<Header>, Opened<'a>)> {
        if let Some(stream) = self.first_stream.lock().unwrap().take_if(|_| sample == 0) {
            return Ok((None, stream));
        }
        self.inputs[sample]
            .open_any(quickly, threads, self.control)
            .map(|(header, stream)| (Some(header), stream))
    }

    fn windows(&self) -> Windows<'a> {
        Windows { lengths: &self.catalog.lengths, trim: self.rules.trim }
    }

    fn store(&self, sample: usize, depths: &[Depth], notes: Notes) {
        self.links.lock().unwrap().add(&notes.crossings);
        let table = &mut *self.table.lock().unwrap();
        table.counts[sample] = notes.counts;
        notes
            .mates
            .into_iter()
            .for_each(|(contigs, bases)| *table.mates.entry(contigs).or_default() += bases);
        for (row, depth) in depths.iter().enumerate().filter(|(_, depth)| depth.mean > 0.0) {
            let cell = row * self.inputs.len() + sample;
            (table.mean[cell], table.variance[cell]) = (depth.mean, depth.variance);
        }
    }
}
