//! Depth from alignments, in any order.
//!
//! Files are first read side by side, as if sorted, which takes little memory. Those that turn out
//! not to be, and pipes, are then read one at a time by all threads.

mod catalog;
mod input;
mod reference;
mod rules;
mod tally;

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use self::catalog::Catalog;
pub use self::input::Input;
use self::reference::Reference;
pub use self::rules::{Counts, LongReads, Rules, error_rate};
use self::rules::{Findings, Judge, Span};
use self::tally::{Grouped, Scattered, Streamed, Windows};
use super::pile::Depth;
use crate::io::bam::{Header, Stream};
use crate::io::text::Source;
use crate::{Control, Error, Result};

/// The assembly that the reads should have been mapped to.
pub struct Contigs<'a> {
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
}

/// `scratch` is a folder for temporary files.
pub fn read(
    inputs: &[Input],
    assembly: Option<&Contigs>,
    rules: Rules,
    scratch: &Path,
    control: &Control,
) -> Result<Table> {
    let first = inputs.first().ok_or_else(|| Error::Parameter("no alignment files were given".into()))?;
    inputs.iter().try_for_each(Input::check)?;
    control.begin("reading alignments", inputs.iter().map(Input::size).sum::<Option<u64>>().unwrap_or(0));
    let threads = rayon::current_num_threads();
    let (files, pipes): (Vec<_>, Vec<_>) =
        (0..inputs.len()).partition(|&sample| inputs[sample].is_rereadable());
    let threads_each = (threads / files.len().max(1)).max(1);

    let share = if first.is_rereadable() { threads_each } else { threads };
    let (header, stream) = first.open(first.can_skip_qualities(), share, control)?;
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
        first_failure: AtomicUsize::new(usize::MAX),
    };

    let unsorted = files.par_iter().with_max_len(1).map(|&sample| run.read_if_sorted(sample, threads_each));
    let unsorted: Vec<Result<Option<usize>>> = unsorted.collect();
    for sample in unsorted.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        run.read_unsorted(sample, threads)?;
    }
    for sample in pipes {
        run.read_pipe(sample, threads, scratch)?;
    }
    run.reference.finish()?;
    let table = run.table.into_inner().unwrap();
    Ok(Table { names: catalog.names.clone(), lengths: catalog.lengths.clone(), ..table })
}

struct Run<'a> {
    inputs: &'a [Input<'a>],
    rules: Rules,
    control: &'a Control,
    catalog: &'a Catalog,
    reference: Reference<'a>,
    /// Already open, since its header made the catalog.
    first_stream: Mutex<Option<Stream<'a>>>,
    table: Mutex<Table>,
    /// Later samples give up; earlier ones go on, so that the error does not depend on timing.
    first_failure: AtomicUsize,
}

impl<'a> Run<'a> {
    /// Returns the sample if it has to be read again.
    fn read_if_sorted(&self, sample: usize, threads: usize) -> Result<Option<usize>> {
        let start = || Some(Grouped::new(self.windows()));
        let scanned = self.scan(sample, threads, start, |tally, spans| {
            tally.take_if(|tally| !tally.add(spans));
            Ok(tally.is_some())
        });
        let (tally, counts) = scanned.inspect_err(|_| _ = self.first_failure.fetch_min(sample, Relaxed))?;
        let Some(tally) = tally else { return Ok(Some(sample)) };
        self.store(sample, &tally.finish(), counts);
        Ok(None)
    }

    fn read_unsorted(&self, sample: usize, threads: usize) -> Result<()> {
        let start = || Scattered::new(self.windows());
        let (tally, counts) = self.scan(sample, threads, start, |tally, spans| {
            tally.add(spans);
            Ok(true)
        })?;
        self.store(sample, &tally.finish(self.control)?, counts);
        Ok(())
    }

    fn read_pipe(&self, sample: usize, threads: usize, scratch: &Path) -> Result<()> {
        let start = || Streamed::new(self.windows(), scratch.join("spans"));
        let add = |tally: &mut Streamed, spans: &[Span]| tally.add(spans, self.control).map(|()| true);
        let (tally, counts) = self.scan(sample, threads, start, add)?;
        self.store(sample, &tally.finish(self.control)?, counts);
        Ok(())
    }

    /// Adds a sample's spans to a new tally until `add` returns false. `threads` is its decoder's share.
    fn scan<T: Send>(
        &self,
        sample: usize,
        threads: usize,
        start: impl Fn() -> T,
        add: impl Fn(&mut T, &[Span]) -> Result<bool> + Sync,
    ) -> Result<(T, Counts)> {
        let is_wanted =
            || if self.first_failure.load(Relaxed) < sample { Err(Error::Cancelled) } else { Ok(()) };
        let input = &self.inputs[sample];
        // Threads that have run out of files help to inflate; a decoder is too slow to need them.
        let workers = if input.decoder.is_empty() { rayon::current_num_threads() } else { 1 };
        let mut quickly = input.can_skip_qualities();
        loop {
            is_wanted()?;
            let (header, stream) = self.open(sample, quickly, threads)?;
            let (rows, lengths) = (self.catalog.rows_of(input.name, header.as_ref())?, &self.catalog.lengths);
            let judge = Judge { rules: self.rules, rows: &rows, lengths, reference: &self.reference };
            let (mut tally, mut counts, mut lacks_qualities) = (start(), Counts::default(), false);
            stream.process(
                workers,
                |records, bytes, found: &mut Findings| {
                    self.control.advance(bytes as u64).and(is_wanted())?;
                    found.spans.clear();
                    (found.counts, found.used_qualities) = Default::default();
                    records.visit(|record| judge.judge(record, found))
                },
                |found| {
                    counts.add(&found.counts);
                    lacks_qualities = quickly && found.used_qualities;
                    Ok(!lacks_qualities && add(&mut tally, &found.spans)?)
                },
            )?;
            if !lacks_qualities {
                return Ok((tally, counts));
            }
            quickly = false;
        }
    }

    /// The header is `None` if it is the catalog's own.
    fn open(&self, sample: usize, quickly: bool, threads: usize) -> Result<(Option<Header>, Stream<'a>)> {
        if let Some(stream) = self.first_stream.lock().unwrap().take_if(|_| sample == 0) {
            return Ok((None, stream));
        }
        self.inputs[sample]
            .open(quickly, threads, self.control)
            .map(|(header, stream)| (Some(header), stream))
    }

    fn windows(&self) -> Windows<'a> {
        Windows { lengths: &self.catalog.lengths, trim: self.rules.trim }
    }

    fn store(&self, sample: usize, depths: &[Depth], counts: Counts) {
        let table = &mut *self.table.lock().unwrap();
        table.counts[sample] = counts;
        for (row, depth) in depths.iter().enumerate().filter(|(_, depth)| depth.mean > 0.0) {
            let cell = row * self.inputs.len() + sample;
            (table.mean[cell], table.variance[cell]) = (depth.mean, depth.variance);
        }
    }
}
