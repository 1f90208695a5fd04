//! Places reads on many genomes at once, so that each read counts for one of them.

use std::ops::Range;

use super::collector::{Collector, Sums, Tally};
use super::index::Index;
use super::planes::WORD;
use super::reference::{AssemblyFile, Reference};
use super::windows::Windows;
use super::{Placer, Supply, at_once};
use crate::coverage::alignments::Rules;
use crate::coverage::genome::{BLOCK, Block, covered_share, depth_if_present, is_shadow, usual_depth};
use crate::{Control, Result, simd};

/// Each costs a quarter of a byte for each base of the genomes, and all must stay within two bytes with the index.
const MAX_SAMPLES_AT_ONCE: usize = 3;

pub struct Profile {
    /// All of the sample's, placed or not.
    pub reads: u64,
    /// The reads came from alignments, and each was mapped or had a mapped mate.
    pub lacks_unmapped: bool,
    pub genomes: Vec<Presence>,
}

pub struct Presence {
    /// None if the genome is absent.
    pub depth: Option<f64>,
    pub covered: f64,
    pub reads: u64,
}

/// `rules` say which reads are close to a genome.
pub fn quantify(
    genomes: &[AssemblyFile],
    samples: &[Supply],
    rules: Rules,
    control: &Control,
) -> Result<Vec<Profile>> {
    let mut reference = Reference::read(genomes, control)?;
    let contigs = reference.merge_assemblies();
    let genome_of =
        Vec::from_iter((0u32..).zip(&contigs).flat_map(|(genome, own)| own.clone().map(move |_| genome)));
    let index = Index::build(&reference, control)?;
    let placer = Placer { reference: &reference, index: &index, rules, control };
    let profile = |supply: &Supply, workers| {
        let sums = simd::pages::table((reference.words.len() * WORD).div_ceil(BLOCK), Sums::default);
        let empty = Collector::new(&reference, &genome_of, genomes.len(), rules, &sums);
        let sample = placer.place(supply, workers, Some(&empty))?;
        let found = sample.collectors.into_iter().fold(empty, Collector::merge);
        let piles = Piles { reference: &reference, contigs: &contigs, sums: &sums, close: &sample.windows };
        let genomes = judge(&piles, &found, rules.min_identity);
        Ok(Profile { reads: sample.counts[0].reads, lacks_unmapped: sample.lacks_unmapped, genomes })
    };
    let mut profiles = Vec::new();
    at_once(samples, MAX_SAMPLES_AT_ONCE, control, profile, |profile| profiles.push(profile))?;
    Ok(profiles)
}

fn judge(piles: &Piles, found: &Collector, min_identity: f64) -> Vec<Presence> {
    let first_look = |(blocks, tally): (Vec<Block>, &Tally)| Presence {
        depth: depth_if_present(&blocks, &tally.library(), min_identity),
        covered: covered_share(&blocks),
        reads: tally.reads,
    };
    let mut genomes = Vec::from_iter(piles.blocks(|_| 0.0).zip(&found.tallies).map(first_look));
    drop_shadows(&mut genomes, found);
    give_back(&mut genomes, piles, found);
    genomes
}

fn drop_shadows(genomes: &mut [Presence], found: &Collector) {
    let mut borrowed = vec![0; genomes.len()];
    for (&[loser, taker], &reads) in &found.losses {
        if genomes[loser].depth > genomes[taker].depth {
            borrowed[taker] += reads;
        }
    }
    for (genome, borrowed) in genomes.iter_mut().zip(borrowed) {
        genome.depth.take_if(|_| is_shadow(genome.covered, borrowed as f64 / genome.reads as f64));
    }
}

/// The reads that absent genomes took go to their next best match, if that is present.
fn give_back(genomes: &mut [Presence], piles: &Piles, found: &Collector) {
    let (mut lost, mut returned) = (vec![0; genomes.len()], vec![0; genomes.len()]);
    for (&[loser, taker], &reads) in &found.losses {
        lost[loser] += reads;
        if genomes[loser].depth.is_some() && genomes[taker].depth.is_none() {
            returned[loser] += reads;
        }
    }
    let returned_share = |genome: usize| returned[genome] as f64 / lost[genome].max(1) as f64;
    for (at, blocks) in piles.blocks(returned_share).enumerate().filter(|&(at, _)| returned[at] > 0) {
        genomes[at].depth = Some(usual_depth(&blocks, &found.tallies[at].library()));
        genomes[at].reads += returned[at];
    }
}

/// A sample's reads along the genomes.
struct Piles<'a> {
    reference: &'a Reference,
    /// Those of each genome.
    contigs: &'a [Range<usize>],
    sums: &'a [Sums],
    close: &'a Windows,
}

impl Piles<'_> {
    /// Each genome's blocks, with the share of its lost reads that `returned` gives for it.
    fn blocks(&self, returned: impl Fn(usize) -> f64) -> impl Iterator<Item = Vec<Block>> {
        let mut totals = self.close.totals();
        self.contigs.iter().enumerate().map(move |(genome, own)| {
            let windows = (self.reference.contigs[own.clone()].iter())
                .flat_map(|contig| contig.clone().step_by(WORD).map(|at| (at, WORD.min(contig.end - at))));
            let (mut blocks, returned) = (Vec::new(), returned(genome));
            for ((start, width), (depth, bases)) in windows.zip(&mut totals) {
                if blocks.is_empty() || start % BLOCK == 0 {
                    blocks.push(self.sums[start / BLOCK].block(returned));
                }
                let block = blocks.last_mut().expect("one was just added");
                block.length += width as f64;
                block.covered += if depth > 0 { width as f64 } else { 0.0 };
                block.close += bases as f64;
            }
            blocks
        })
    }
}
