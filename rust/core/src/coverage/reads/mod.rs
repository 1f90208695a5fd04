//! Depth straight from reads: each is placed by its seeds, compared with the contig, and judged by
//! the rules that a BAM record would face.

mod choose;
mod collector;
mod extend;
pub mod genomes;
mod index;
mod planes;
mod reference;
mod schedule;
mod search;
mod seeds;
mod supply;
mod windows;

use std::ops::Range;
use std::sync::Mutex;

use self::choose::{Chain, Chains, Chooser};
use self::collector::Collector;
use self::index::Index;
pub use self::reference::AssemblyFile;
use self::reference::Reference;
use self::schedule::at_once;
use self::search::Search;
pub use self::supply::Supply;
use self::windows::Windows;
use super::alignments::{Counts, Rules, Verdict, error_rate};
use super::long_reads::{Amount, Doubt};
use super::pile::Depth;
use crate::io::fastq::{Batch, SequenceRead};
use crate::links::Link;
use crate::links::crossings::{self, Crossing, Crossings, LONG_READ_BASES, Sums};
use crate::{Control, Result, simd};

/// Each sample that is being read costs an eighth of a byte for each base of the contigs.
const MAX_SAMPLES_AT_ONCE: usize = 16;

/// One assembly's depths, with a row for each contig and a column for each sample.
pub struct Table {
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    pub counts: Vec<Counts>,
    pub links: Vec<Link>,
}

/// Reads each sample once. Each assembly gets the table that it would get alone.
pub fn read(
    assemblies: &[AssemblyFile],
    samples: &[Supply],
    rules: Rules,
    control: &Control,
) -> Result<Vec<Table>> {
    let reference = Reference::read(assemblies, control)?;
    let index = Index::build(&reference, control)?;
    let table = |assembly: &AssemblyFile| {
        let zeros = || vec![0.0; assembly.lengths.len() * samples.len()];
        Table { mean: zeros(), variance: zeros(), counts: Vec::new(), links: Vec::new() }
    };
    let mut tables: Vec<Table> = assemblies.iter().map(table).collect();
    let links = Mutex::new(Vec::from_iter(assemblies.iter().map(|_| Sums::default())));
    let placer = Placer { reference: &reference, index: &index, rules, control };
    let summarise = |Placed { windows, counts, crossings, .. }| {
        links.lock().unwrap().iter_mut().zip(&crossings).for_each(|(sums, sample)| sums.add(sample));
        (windows.summarise(&reference.contigs, rules.trim).collect(), counts)
    };
    let gather = |(depths, counts): (Vec<Depth>, Vec<Counts>)| {
        let mut depths = depths.into_iter();
        for (table, counts) in tables.iter_mut().zip(counts) {
            let cells = (table.counts.len()..table.mean.len()).step_by(samples.len());
            for (cell, Depth { mean, variance }) in cells.zip(&mut depths) {
                (table.mean[cell], table.variance[cell]) = (mean, variance);
            }
            table.counts.push(counts);
        }
    };
    let place = |supply: &Supply, workers| placer.place(supply, workers, None).map(summarise);
    at_once(samples, MAX_SAMPLES_AT_ONCE, control, place, gather)?;
    let links = links.into_inner().unwrap();
    Ok(tables.into_iter().zip(links).map(|(table, sums)| Table { links: sums.finish(), ..table }).collect())
}

struct Placer<'a> {
    reference: &'a Reference,
    index: &'a Index,
    rules: Rules,
    control: &'a Control,
}

/// What one sample gave. `counts` and `crossings` are for each assembly.
struct Placed<'c> {
    windows: Windows,
    counts: Vec<Counts>,
    crossings: Vec<Crossings>,
    collectors: Vec<Collector<'c>>,
    lacks_unmapped: bool,
}

impl Placer<'_> {
    /// Each worker gets a copy of `collector`, which takes the place of the search for crossings.
    fn place<'c>(
        &self,
        supply: &Supply,
        workers: usize,
        collector: Option<&Collector<'c>>,
    ) -> Result<Placed<'c>> {
        let Self { reference, index, rules, control } = *self;
        let windows = Windows::new(reference.words.len());
        let crossings = Mutex::new(Vec::from_iter(reference.assemblies.iter().map(|_| Crossings::default())));
        let idle = Mutex::new(Vec::new());
        let lacks_unmapped = supply.for_each_batch(workers, control, |batch| {
            let worker = idle.lock().unwrap().pop();
            let mut worker =
                worker.unwrap_or_else(|| Worker::new(reference, index, rules, collector.cloned()));
            worker.place(batch, &windows);
            for (sample, found) in crossings.lock().unwrap().iter_mut().zip(&mut worker.crossings) {
                sample.add(found);
                found.clear();
            }
            idle.lock().unwrap().push(worker);
            control.check()
        })?;
        let (finished, crossings) = (idle.into_inner().unwrap(), crossings.into_inner().unwrap());
        let mut totals = vec![Counts::default(); reference.assemblies.len()];
        for Worker { counts, .. } in &finished {
            totals.iter_mut().zip(counts).for_each(|(total, counts)| total.add(counts));
        }
        let floors: Vec<_> = totals.iter_mut().map(|total| total.settle(&rules)).collect();
        let mut collectors = Vec::new();
        for Worker { doubtful, collector, .. } in finished {
            let admitted =
                doubtful.into_iter().filter(|part| floors[part.assembly as usize].admits(part.doubt));
            windows.add(&mut admitted.map(|part| part.covered).collect());
            collectors.extend(collector);
        }
        control.advance(1)?;
        Ok(Placed { windows, counts: totals, crossings, collectors, lacks_unmapped })
    }
}

/// A stretch of depth that waits for its sample's floor.
struct Doubtful {
    assembly: u32,
    doubt: Doubt,
    covered: Range<usize>,
}

struct Worker<'a, 'c> {
    reference: &'a Reference,
    rules: Rules,
    search: Search<'a>,
    chains: [Chains; 2],
    chooser: Chooser,
    covered: Vec<Range<usize>>,
    doubtful: Vec<Doubtful>,
    /// For each assembly.
    counts: Vec<Counts>,
    crossings: Vec<Vec<Crossing>>,
    collector: Option<Collector<'c>>,
}

impl<'a, 'c> Worker<'a, 'c> {
    fn new(
        reference: &'a Reference,
        index: &'a Index,
        rules: Rules,
        collector: Option<Collector<'c>>,
    ) -> Self {
        Self {
            reference,
            rules,
            search: Search::new(reference, index),
            chains: Default::default(),
            chooser: Chooser::default(),
            covered: Vec::new(),
            doubtful: Vec::new(),
            counts: vec![Counts::default(); reference.assemblies.len()],
            crossings: vec![Vec::new(); reference.assemblies.len()],
            collector,
        }
    }

    fn place(&mut self, batch: &Batch, windows: &Windows) {
        let (mut fragments, mut group) = (batch.fragments().peekable(), Vec::new());
        simd::dispatch(
            #[inline(always)]
            || {
                while fragments.peek().is_some() {
                    self.search.clear();
                    while !self.search.is_full()
                        && let Some((read, mate)) = fragments.next()
                    {
                        let reads = ([read, mate.unwrap_or(read)], 1 + usize::from(mate.is_some()));
                        for read in &reads.0[..reads.1] {
                            self.search.add(read.letters);
                        }
                        group.push(reads);
                    }
                    self.search.run();
                    let mut first = 0;
                    for (reads, count) in group.drain(..) {
                        for assembly in 0..self.counts.len() {
                            self.judge(&reads[..count], first, assembly);
                        }
                        first += count;
                    }
                    windows.add(&mut self.covered);
                    self.collector.iter_mut().for_each(Collector::flush);
                }
            },
        );
    }

    /// Counts a read or a pair, which starts at `first` in the search's group, in one assembly.
    #[inline(always)]
    fn judge(&mut self, reads: &[SequenceRead], first: usize, assembly: usize) {
        let (assemblies, mut lot) = (self.counts.len(), 0);
        self.chains[1].link(&mut [], 0);
        for (mate, read) in reads.iter().enumerate() {
            let found = &mut self.search.found[(first + mate) * assemblies + assembly];
            self.chains[mate].link(&mut found.segments, read.letters.len());
            lot ^= self.search.reads[first + mate].lot;
        }
        let (counts, mut primaries) = (&mut self.counts[assembly], [None; 2]);
        let (mut is_good, mut is_drawn) = ([false; 2], false);
        for (mate, read) in reads.iter().enumerate() {
            counts.reads += 1;
            let (own, other) = (&self.chains[mate], &self.chains[1 - mate]);
            for (rank, chain) in self.chooser.choose(own, other, lot, self.reference, assembly).enumerate() {
                let is_primary = u64::from(rank == 0);
                counts.mapped += is_primary;
                primaries[mate].get_or_insert(chain);
                let verdict = weigh(chain, read, is_primary, &self.rules, counts);
                is_good[mate] |=
                    rank == 0 && self.collector.is_none() && !matches!(verdict, Verdict::Rejected);
                match verdict {
                    Verdict::Kept => self.covered.extend(own.covered(chain)),
                    Verdict::Rejected => {}
                    Verdict::InDoubt(doubt) => {
                        let assembly = assembly as u32;
                        self.doubtful.extend(own.covered(chain).map(|covered| Doubtful {
                            assembly,
                            doubt,
                            covered,
                        }));
                    }
                }
            }
            if let Some(collector) = &mut self.collector {
                collector.add(read, own, &self.chooser);
            }
            is_drawn |= self.chooser.drew_lots();
            if read.letters.len() > LONG_READ_BASES && is_good[mate] && self.chooser.chosen(own).len() > 1 {
                let sure = self.chooser.chosen(own).filter(|chain| own.is_sure_of(chain));
                let start = |chain: &Chain| chain.part(read.letters.len()).start as u32;
                let mut parts: Vec<_> =
                    sure.map(|chain| (start(chain), chain.placement(self.reference, assembly))).collect();
                self.crossings[assembly].extend(crossings::of_long_read(&mut parts));
            }
        }
        if let [Some(first), Some(second)] = primaries {
            counts.placed_pairs += 1;
            counts.proper_pairs += u64::from(first.pairs_with(second));
            if first.contig != second.contig
                && is_good == [true; 2]
                && !is_drawn
                && self.chains[0].is_sure_of(first)
                && self.chains[1].is_sure_of(second)
            {
                let [read, mate] = [first, second].map(|chain| chain.placement(self.reference, assembly));
                self.crossings[assembly]
                    .extend(crossings::of_pair(&read, &mate).into_iter().flat_map(Crossing::both_ways));
            }
        }
    }
}

#[inline(always)]
fn weigh(chain: &Chain, read: &SequenceRead, reads: u64, rules: &Rules, counts: &mut Counts) -> Verdict {
    let (length, part) = (read.letters.len(), chain.part(read.letters.len()));
    let clipped = if rules.whole_read { length - part.len() } else { 0 };
    let amount = Amount { reads, bases: part.len() as u64 };
    let errors = || error_rate(read.qualities.get(part)?, b'!');
    rules.weigh(chain.identity(clipped), length as u64, amount, errors, counts)
}
