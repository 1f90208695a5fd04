//! Places reads on many genomes at once, so that each read counts for one of them.

use std::ops::Range;

use super::choose::{Chain, Chains};
use super::index::Index;
use super::planes::WORD;
use super::reference::{AssemblyFile, Reference};
use super::windows::Windows;
use super::{Placer, at_once};
use crate::coverage::alignments::Rules;
use crate::coverage::presence::{self, Presence, Stretch, Tally};
use crate::io::fastq::Lane;
use crate::{Control, Result};

const WINDOWS_IN_A_STRETCH: usize = 32;
/// An alignment counts if it holds half of its read, or this many bases.
const LONG_PIECE: usize = 500;

pub struct Profile {
    /// All of the sample's, placed or not.
    pub reads: u64,
    pub genomes: Vec<Presence>,
}

/// `rules` say which reads are close to a genome.
pub fn quantify(
    genomes: &[AssemblyFile],
    samples: &[Vec<Lane>],
    rules: Rules,
    control: &Control,
) -> Result<Vec<Profile>> {
    let mut reference = Reference::read(genomes, control)?;
    let contigs = reference.merge_assemblies();
    let genome_of =
        Vec::from_iter((0u32..).zip(&contigs).flat_map(|(genome, own)| own.clone().map(move |_| genome)));
    let index = Index::build(&reference, control)?;
    let placer = Placer { reference: &reference, index: &index, rules, control };
    let profile = |lanes: &[Lane], workers| {
        let placed = Windows::new(reference.words.len());
        let collector = Collector {
            genome_of: &genome_of,
            placed: &placed,
            waiting: Vec::new(),
            tallies: vec![Tally::default(); genomes.len()],
        };
        let sample = placer.place(lanes, workers, Some(collector))?;
        let mut totals = placed.totals().zip(sample.windows.totals());
        let judge = |(genome, own): (usize, &Range<usize>)| {
            let tallies = sample.collectors.iter().map(|collector| collector.tallies[genome]);
            let tally = tallies.fold(Tally::default(), |sum, one| Tally {
                reads: sum.reads + one.reads,
                pieces: sum.pieces + one.pieces,
                fragments: sum.fragments + one.fragments,
            });
            presence::judge(&stretches(&reference.contigs[own.clone()], &mut totals), tally)
        };
        let genomes = contigs.iter().enumerate().map(judge).collect();
        Ok(Profile { reads: sample.counts[0].reads, genomes })
    };
    let mut profiles = Vec::new();
    at_once(samples, control, profile, |profile| profiles.push(profile))?;
    Ok(profiles)
}

/// One worker's part in noting every read that is placed, whatever its identity.
#[derive(Clone)]
pub struct Collector<'a> {
    genome_of: &'a [u32],
    placed: &'a Windows,
    waiting: Vec<Range<usize>>,
    tallies: Vec<Tally>,
}

impl Collector<'_> {
    #[inline(always)]
    pub fn add(&mut self, chain: &Chain, read: &Chains, is_primary: bool, is_second_mate: bool) {
        if chain.part(read.length).len() >= LONG_PIECE.min(read.length / 2) {
            let tally = &mut self.tallies[self.genome_of[chain.contig] as usize];
            tally.reads += u64::from(is_primary);
            tally.pieces += 1;
            tally.fragments += u64::from(!is_second_mate);
            self.waiting.extend(read.covered(chain));
        }
    }

    #[inline(always)]
    pub fn flush(&mut self) {
        self.placed.add(&mut self.waiting);
    }
}

/// `totals` goes on from the first window of `contigs`, for all reads and for the close ones.
fn stretches(
    contigs: &[Range<usize>],
    totals: impl Iterator<Item = ((i64, i64), (i64, i64))>,
) -> Vec<Stretch> {
    let widths = (contigs.iter())
        .flat_map(|contig| contig.clone().step_by(WORD).map(|start| WORD.min(contig.end - start) as f64));
    let mut stretches = Vec::new();
    for (number, (width, ((_, placed), (close_depth, close)))) in widths.zip(totals).enumerate() {
        stretches.resize(number / WINDOWS_IN_A_STRETCH + 1, Stretch::default());
        let stretch = &mut stretches[number / WINDOWS_IN_A_STRETCH];
        stretch.length += width;
        stretch.covered += if close_depth > 0 { width } else { 0.0 };
        stretch.placed += placed as f64;
        stretch.close += close as f64;
    }
    stretches
}
