//! Notes every read that is placed on a catalogue, whatever its identity, and where else it would fit.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use foldhash::HashMap;

use super::choose::{Chain, Chains, Chooser};
use super::reference::Reference;
use crate::coverage::alignments::{Rules, error_rate};
use crate::coverage::genome::{BLOCK, Block, Library};
use crate::io::fastq::SequenceRead;
use crate::simd;

/// An alignment counts if it holds half of its read, or this many bases.
const LONG_PIECE: usize = 500;
/// The qualities of one short read in so many are read.
const RATED_READS: usize = 16;
/// Sums are of whole numbers, so that their order plays no part. These are the units of two of them.
const DIFFERENCE: f64 = 1.0 / 64.0;
const ERROR_RATE: f64 = 1e-6;

/// The bases on one block of the reference, which any thread may add to.
#[derive(Default)]
pub struct Sums {
    placed: AtomicU32,
    short: AtomicU32,
    differing: AtomicU32,
    /// Of close reads that went to another genome, and would go here next.
    lost: AtomicU32,
}

impl Sums {
    /// Gives back the share `returned` of the lost reads. The caller adds the length and the other close reads.
    pub fn block(&self, returned: f64) -> Block {
        let [placed, short, differing, lost] =
            [&self.placed, &self.short, &self.differing, &self.lost].map(|sum| f64::from(sum.load(Relaxed)));
        let (close, differing) = (returned * lost, differing * DIFFERENCE);
        Block { placed: placed + close, close, short, differing, ..Block::default() }
    }
}

/// What lies on one genome.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub reads: u64,
    bases: u64,
    /// A long read may lie there in several pieces.
    pieces: u64,
    /// The pieces, without those of second mates.
    fragments: u64,
    rated_reads: u64,
    error_rates: u64,
}

impl Tally {
    pub fn library(&self) -> Library {
        let mean = |sum: u64, count: u64| sum as f64 / count.max(1) as f64;
        Library {
            piece: mean(self.bases, self.pieces),
            fragment: mean(self.bases, self.fragments),
            error_rate: ERROR_RATE * mean(self.error_rates, self.rated_reads),
        }
    }

    fn add(&mut self, other: &Self) {
        self.reads += other.reads;
        self.bases += other.bases;
        self.pieces += other.pieces;
        self.fragments += other.fragments;
        self.rated_reads += other.rated_reads;
        self.error_rates += other.error_rates;
    }
}

#[derive(Clone, Copy)]
enum Piece {
    Short { divergence: f64 },
    Long,
    Lost,
}

/// One worker's part.
#[derive(Clone)]
pub struct Collector<'a> {
    reference: &'a Reference,
    genome_of: &'a [u32],
    rules: Rules,
    sums: &'a [Sums],
    waiting: Vec<(Range<usize>, Piece)>,
    pub tallies: Vec<Tally>,
    /// The lost reads, by the genome that lost them and the one that took them.
    pub losses: HashMap<[usize; 2], u64>,
}

impl<'a> Collector<'a> {
    pub fn new(
        reference: &'a Reference,
        genome_of: &'a [u32],
        genomes: usize,
        rules: Rules,
        sums: &'a [Sums],
    ) -> Self {
        let tallies = vec![Tally::default(); genomes];
        Self { reference, genome_of, rules, sums, waiting: Vec::new(), tallies, losses: HashMap::default() }
    }

    /// `chooser` has just chosen among the read's `chains`.
    #[inline(always)]
    pub fn add(&mut self, read: &SequenceRead, chains: &Chains, chooser: &Chooser) {
        let counts = |chain: &Chain| chain.part(chains.length).len() >= LONG_PIECE.min(chains.length / 2);
        let genome_of = |chain: &Chain| self.genome_of[chain.contig] as usize;
        for (rank, chain) in chooser.chosen(chains).enumerate().filter(|(_, chain)| counts(chain)) {
            let genome = genome_of(chain);
            self.add_piece(read, chains, chain, genome);
            if rank > 0 {
                continue;
            }
            self.tallies[genome].reads += 1;
            if let Some(next) = chooser.rivals(chains).find(|rival| genome_of(rival) != genome)
                && counts(next)
                && next.identity(0) >= self.rules.min_identity
            {
                *self.losses.entry([genome_of(next), genome]).or_default() += 1;
                self.waiting.extend(chains.covered(next).map(|covered| (covered, Piece::Lost)));
            }
        }
    }

    #[inline(always)]
    fn add_piece(&mut self, read: &SequenceRead, chains: &Chains, chain: &Chain, genome: usize) {
        let (tally, part) = (&mut self.tallies[genome], chain.part(chains.length));
        tally.bases += part.len() as u64;
        tally.pieces += 1;
        tally.fragments += u64::from(!read.is_second_mate);
        let piece = if self.rules.is_long(chains.length as u64) {
            Piece::Long
        } else {
            if chain.start().is_multiple_of(RATED_READS)
                && let Some(rate) = read.qualities.get(part).and_then(|part| error_rate(part, b'!'))
            {
                tally.rated_reads += 1;
                tally.error_rates += (rate / ERROR_RATE) as u64;
            }
            Piece::Short { divergence: chain.divergence(chains.length, self.reference) }
        };
        self.waiting.extend(chains.covered(chain).map(|covered| (covered, piece)));
    }

    #[inline(always)]
    pub fn flush(&mut self) {
        self.waiting.iter().for_each(|(covered, _)| simd::prefetch(self.sums, covered.start / BLOCK));
        for (covered, piece) in self.waiting.drain(..) {
            for block in covered.start / BLOCK..covered.end.div_ceil(BLOCK) {
                let bases = covered.end.min((block + 1) * BLOCK) - covered.start.max(block * BLOCK);
                let (sums, bases) = (&self.sums[block], bases as u32);
                (if matches!(piece, Piece::Lost) { &sums.lost } else { &sums.placed })
                    .fetch_add(bases, Relaxed);
                if let Piece::Short { divergence } = piece {
                    sums.short.fetch_add(bases, Relaxed);
                    sums.differing
                        .fetch_add((divergence * f64::from(bases) / DIFFERENCE + 0.5) as u32, Relaxed);
                }
            }
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(sum, tally)| sum.add(tally));
        other.losses.into_iter().for_each(|(pair, reads)| *self.losses.entry(pair).or_default() += reads);
        self
    }
}
