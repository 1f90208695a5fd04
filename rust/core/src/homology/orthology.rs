//! Tells the stretches that two genomes share from the repeats within one genome.
//!
//! The weights were chosen by trial on pairs of related genomes, cut and assembled.
//! `benches/quality.py` measures the grades that they give.

use super::seeds::{BASES_PER_SEED, Seed, WOBBLE_BITS};
use super::stretches::{Stretch, covered_share, stretches};

/// The log odds of two genomes for the shortest stretch, in a set that does hold two relatives.
const BASE_ODDS: f32 = 1.3;
/// For each unit of `ln(1 + length / GENE_PART)`. A paralogue is mostly one gene.
const LENGTH_ODDS: f32 = 0.9;
const GENE_PART: f32 = 500.0;
/// For each end at which the stretch runs off a contig, as it does between collinear genomes.
const END_ODDS: f32 = 0.3;
/// A stretch runs off a contig if it stops within so many bases of the end.
const END_MARGIN: f32 = 700.0;
/// For identical copies, such as insertion sequences and rRNA operons. It grows from the share of
/// identical seeds that two species reach.
const IDENTITY_ODDS: f32 = -2.5;
const SPECIES_IDENTITY: f32 = 0.6;
/// For each unit of the log number of further copies, beyond what long stretches have in this set.
const COPIES_ODDS: f32 = -1.5;
const LONG_STRETCH: f32 = 2000.0;
/// Long stretches that cover less of a set than this may all be one genome's prophages.
const RELATIVES_SHARE: f32 = 0.2;
/// The odds from which a stretch counts as duplicated.
const SURE_ODDS: f32 = 3.0;
/// Stretches with this share of identical seeds never count: long-read contigs overlap by many kb.
const SAME_IDENTITY: f32 = 0.97;

/// Two contigs that share homologous stretches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Homologs {
    /// Indices into the contigs that were compared, the lesser first.
    pub contigs: [u32; 2],
    /// The log odds that they are from two genomes, if each genome has a relative in the set.
    pub odds: f32,
    /// The bases of one of them that lie in stretches which one genome would hardly have twice.
    pub duplicated: f32,
}

pub fn homologs(contigs: &[&[Seed]]) -> Vec<Homologs> {
    let mut found: Vec<Homologs> = Vec::new();
    for (stretch, odds) in weighed_stretches(contigs) {
        let duplicated = if is_duplicated(&stretch, odds) { bases(&stretch) } else { 0.0 };
        match found.last_mut().filter(|pair| pair.contigs == stretch.contigs) {
            Some(pair) => (pair.odds, pair.duplicated) = (pair.odds.max(odds), pair.duplicated + duplicated),
            None if odds > 0.0 => found.push(Homologs { contigs: stretch.contigs, odds, duplicated }),
            None => {}
        }
    }
    found
}

/// Each stretch with the log odds that its copies are from two genomes.
pub fn weighed_stretches(contigs: &[&[Seed]]) -> Vec<(Stretch, f32)> {
    let stretches = stretches(contigs);
    let copies = further_copies(&stretches);
    let usual = usual_copies(&stretches, &copies, contigs) as f32;
    let weigh = |(stretch, copies): (Stretch, u32)| {
        let seeds = stretch.contigs.map(|contig| contigs[contig as usize].len() as u32);
        let odds = BASE_ODDS
            + LENGTH_ODDS * libm::logf(1.0 + bases(&stretch) / GENE_PART)
            + END_ODDS * open_ends(&stretch, seeds)
            + IDENTITY_ODDS * ((identity(&stretch) - SPECIES_IDENTITY) / (1.0 - SPECIES_IDENTITY)).max(0.0)
            + COPIES_ODDS * libm::logf((1.0 + copies as f32) / (1.0 + usual)).max(0.0);
        (stretch, odds)
    };
    stretches.into_iter().zip(copies).map(weigh).collect()
}

/// Whether one genome would hardly have the stretch twice.
pub fn is_duplicated(stretch: &Stretch, odds: f32) -> bool {
    odds >= SURE_ODDS && identity(stretch) < SAME_IDENTITY
}

/// With three relatives in the set, every stretch has further copies.
fn usual_copies(stretches: &[Stretch], copies: &[u32], contigs: &[&[Seed]]) -> u32 {
    let long = stretches.iter().zip(copies).filter(|(stretch, _)| bases(stretch) >= LONG_STRETCH);
    if covered_share(long.clone().map(|(stretch, _)| stretch), contigs) < RELATIVES_SHARE {
        return 0;
    }
    let mut copies: Vec<u32> = long.map(|(_, &copies)| copies).collect();
    copies.sort_unstable();
    copies[copies.len() / 2]
}

pub fn bases(stretch: &Stretch) -> f32 {
    BASES_PER_SEED
        * (stretch.last[0] - stretch.first[0]).min(stretch.last[1].abs_diff(stretch.first[1])) as f32
}

/// The share of the shared seeds whose third bases agree too, less those whose hashes agree by chance.
fn identity(stretch: &Stretch) -> f32 {
    let chance = 1.0 / (1 << WOBBLE_BITS) as f32;
    (stretch.identical as f32 / stretch.seeds as f32 - chance) / (1.0 - chance)
}

/// `seeds` are the numbers of seeds that the two contigs have.
fn open_ends(stretch: &Stretch, seeds: [u32; 2]) -> f32 {
    let (first, last) = (stretch.first, stretch.last);
    let second =
        if first[1] <= last[1] { [first[1], seeds[1] - last[1]] } else { [seeds[1] - first[1], last[1]] };
    let flanks = [first[0].min(second[0]), (seeds[0] - last[0]).min(second[1])];
    flanks.iter().filter(|&&flank| BASES_PER_SEED * (flank as f32) < END_MARGIN).count() as f32
}

/// For each stretch, how many others cover over half of it, on either of its contigs.
fn further_copies(stretches: &[Stretch]) -> Vec<u32> {
    let sides = |(index, stretch): (usize, &Stretch)| {
        stretch.spans().map(|(contig, start, end)| (contig, start, end, index))
    };
    let mut spans: Vec<_> = stretches.iter().enumerate().flat_map(sides).collect();
    spans.sort_unstable();
    let mut copies = vec![0; stretches.len()];
    for (rank, &(contig, start, end, index)) in spans.iter().enumerate() {
        for &(_, later_start, later_end, later) in
            spans[rank + 1..].iter().take_while(|span| span.0 == contig && span.1 < end)
        {
            let shared = end.min(later_end) - later_start;
            copies[index] += u32::from(2 * shared > end - start);
            copies[later] += u32::from(2 * shared > later_end - later_start);
        }
    }
    copies
}
