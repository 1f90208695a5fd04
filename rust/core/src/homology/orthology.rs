//! Tells the stretches that two genomes share from the repeats within one genome.
//!
//! The weights are rounded from logistic regressions on pairs of related genomes, cut and assembled.

use super::seeds::{BASES_PER_SEED, Seed, WOBBLE_BITS};
use super::stretches::{Stretch, stretches};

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
    let stretches = stretches(contigs);
    let copies = further_copies(&stretches);
    // With three relatives in the set, every stretch has further copies.
    let long = stretches.iter().zip(&copies).filter(|(stretch, _)| bases(stretch) >= LONG_STRETCH);
    let mut usual: Vec<u32> = long.map(|(_, &copies)| copies).collect();
    usual.sort_unstable();
    let usual = usual.get(usual.len() / 2).map_or(0.0, |&copies| copies as f32);
    let mut found: Vec<Homologs> = Vec::new();
    for (stretch, copies) in stretches.iter().zip(copies) {
        let odds = BASE_ODDS
            + LENGTH_ODDS * libm::logf(1.0 + bases(stretch) / GENE_PART)
            + END_ODDS
                * open_ends(stretch, stretch.contigs.map(|contig| contigs[contig as usize].len() as u32))
            + IDENTITY_ODDS * ((identity(stretch) - SPECIES_IDENTITY) / (1.0 - SPECIES_IDENTITY)).max(0.0)
            + COPIES_ODDS * libm::logf((1.0 + copies as f32) / (1.0 + usual)).max(0.0);
        let duplicated =
            if odds >= SURE_ODDS && identity(stretch) < SAME_IDENTITY { bases(stretch) } else { 0.0 };
        match found.last_mut().filter(|pair| pair.contigs == stretch.contigs) {
            Some(pair) => (pair.odds, pair.duplicated) = (pair.odds.max(odds), pair.duplicated + duplicated),
            None if odds > 0.0 => found.push(Homologs { contigs: stretch.contigs, odds, duplicated }),
            None => {}
        }
    }
    found
}

/// The share of the contigs' bases that lie in duplicated stretches, counting both copies.
pub fn duplicated_share(contigs: &[&[Seed]]) -> f32 {
    let duplicated: f32 = homologs(contigs).iter().map(|pair| 2.0 * pair.duplicated).sum();
    let seeds: usize = contigs.iter().map(|seeds| seeds.len()).sum();
    (duplicated / (BASES_PER_SEED * seeds.max(1) as f32)).clamp(0.0, 1.0)
}

fn bases(stretch: &Stretch) -> f32 {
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
        let Stretch { contigs, first, last, .. } = *stretch;
        [0, 1].map(|side| (contigs[side], first[side].min(last[side]), first[side].max(last[side]), index))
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
