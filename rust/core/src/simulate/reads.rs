//! Read pairs as a patterned-flow-cell Illumina machine gives them.
//!
//! Qualities take four values, and fall along the read, in the second mate and in the odd poor
//! pair. A base is wrong as often as its quality says.

use std::io::Write;

use super::depths::Depths;
use super::draws::{self, Purpose};
use super::pieces::CutGenomes;
use crate::io::bases::UNKNOWN;
use crate::random::Random;

/// Mean and deviation of a fragment's length, in read lengths.
const FRAGMENT: (f64, f64) = (2.4, 0.3);
const BEST_QUALITY: u8 = 37;
const UNCALLED_QUALITY: u8 = 2;
/// The share of bases under the best quality at the very end of a typical first and second mate.
const DOUBT: [f64; 2] = [0.07, 0.11];
/// The deviation of its logarithm between pairs.
const DOUBT_SPREAD: f64 = 0.7;
/// Among those bases: the running share of each quality, and its chance of an error.
const DOUBTFUL: [(f64, u8, f64); 3] =
    [(0.64, 25, 0.00316), (0.998, 11, 0.0794), (1.0, UNCALLED_QUALITY, 1.0)];
const ERRORS_AT_BEST_QUALITY: f64 = 0.0002;
const INDELS_PER_BASE: f64 = 0.00003;

/// An indel of one base, after this many bases of the read.
#[derive(Clone, Copy)]
pub enum Indel {
    Insertion(usize),
    Deletion(usize),
}

/// As it aligns: on the contig's strand.
#[derive(Default)]
pub struct Read {
    pub start: usize,
    pub end: usize,
    pub reverse: bool,
    pub codes: Vec<u8>,
    pub qualities: Vec<u8>,
    pub indel: Option<Indel>,
    pub edits: usize,
}

/// One sample's pairs, numbered contig by contig. Any pair can be made alone, in any order.
pub struct Library<'a> {
    pub contigs: &'a CutGenomes,
    /// The number of each contig's first pair, and then the total.
    pub firsts: Vec<u64>,
    sample: usize,
    read_length: usize,
    seed: u64,
}

impl<'a> Library<'a> {
    pub fn new(depths: &Depths<'a>, sample: usize) -> Self {
        let mut firsts = vec![0u64];
        for row in 0..depths.contigs.pieces.len() {
            firsts.push(firsts[row].saturating_add(depths.pairs(row, sample)));
        }
        let (read_length, seed) = (depths.design.read_length, depths.design.seed);
        Self { contigs: depths.contigs, firsts, sample, read_length, seed }
    }

    pub fn pairs(&self) -> u64 {
        self.firsts[self.firsts.len() - 1]
    }

    pub fn name(&self, pair: u64, name: &mut Vec<u8>) {
        name.clear();
        write!(name, "s{}.{}", self.sample + 1, pair + 1).expect("memory takes any write");
    }

    /// Fills `mates` with the first and the second read of a pair of contig `row`.
    pub fn sequence(&self, row: usize, pair: u64, mates: &mut [Read; 2]) {
        let random = &mut draws::stream(self.seed, Purpose::Pair, [self.sample as u64, pair]);
        let (contig, length) = (self.contigs.codes(row), self.read_length);
        let fragment = length as f64 * (FRAGMENT.0 + FRAGMENT.1 * draws::bell(random));
        // One base is spare, for a deletion in the right-hand read.
        let fragment = (fragment as usize).min(contig.len() - 1);
        let start = random.below(contig.len() - fragment);
        let (left_mate, poorness) = (random.below(2), draws::factor(random, DOUBT_SPREAD));
        for (mate, read) in mates.iter_mut().enumerate() {
            read.reverse = mate != left_mate;
            read.start = if read.reverse { start + fragment - length } else { start };
            read.copy(&contig[read.start..][..=length], random);
            read.miscall(&contig[read.start..], (DOUBT[mate] * poorness).min(0.7), random);
        }
    }
}

impl Read {
    /// `template` is one base longer than the read.
    fn copy(&mut self, template: &[u8], random: &mut Random) {
        let length = template.len() - 1;
        self.codes.clear();
        self.codes.extend_from_slice(template);
        (self.end, self.indel) = (self.start + length, None);
        if random.unit() < INDELS_PER_BASE * length as f64 {
            let at = length / 4 + random.below(length / 2);
            if random.below(2) == 0 {
                self.codes.insert(at, random.below(4) as u8);
                (self.end, self.indel) = (self.end - 1, Some(Indel::Insertion(at)));
            } else {
                self.codes.remove(at);
                (self.end, self.indel) = (self.end + 1, Some(Indel::Deletion(at)));
            }
        }
        self.codes.truncate(length);
    }

    /// Draws where the doubtful bases are, which spares a draw for each of the rest.
    fn miscall(&mut self, template: &[u8], doubt: f64, random: &mut Random) {
        let length = self.codes.len();
        let substitute = |code: u8, random: &mut Random| (code + 1 + random.below(3) as u8) & 3;
        self.qualities.clear();
        self.qualities.resize(length, BEST_QUALITY);
        if random.unit() < ERRORS_AT_BEST_QUALITY * length as f64 {
            let at = random.below(length);
            self.codes[at] = substitute(self.codes[at], random);
        }
        for _ in 0..(0.7 * doubt * length as f64 + random.unit()) as usize {
            // The later of two cycles, three times in seven, makes doubt rise along the read.
            let cycles = [random.below(length), random.below(length)];
            let cycle = if random.below(7) < 3 { cycles[0].max(cycles[1]) } else { cycles[0] };
            let at = if self.reverse { length - 1 - cycle } else { cycle };
            if self.qualities[at] != BEST_QUALITY {
                continue;
            }
            let draw = random.unit();
            let (_, quality, errors) = DOUBTFUL[DOUBTFUL.iter().filter(|level| draw >= level.0).count()];
            self.qualities[at] = quality;
            if quality == UNCALLED_QUALITY {
                self.codes[at] = UNKNOWN;
            } else if random.unit() < errors {
                self.codes[at] = substitute(self.codes[at], random);
            }
        }
        self.edits = match self.indel {
            None => mismatches(&self.codes, template),
            Some(indel @ (Indel::Insertion(at) | Indel::Deletion(at))) => {
                let inserted = usize::from(matches!(indel, Indel::Insertion(_)));
                let after = mismatches(&self.codes[at + inserted..], &template[at + 1 - inserted..]);
                mismatches(&self.codes[..at], template) + 1 + after
            }
        };
    }
}

/// As the NM tag counts them: an N matches nothing.
fn mismatches(codes: &[u8], template: &[u8]) -> usize {
    let differ = |(&code, &truth): (&u8, &u8)| u16::from((code != truth) | (code == UNKNOWN));
    codes.iter().zip(template).map(differ).sum::<u16>().into()
}
