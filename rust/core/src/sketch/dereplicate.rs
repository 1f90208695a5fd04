//! Takes genomes from best to worst. Each joins the closest representative so far, or becomes one.

use foldhash::HashMap;
use rayon::prelude::*;

use super::ani::{Genome, Overlap, SEED_LENGTH, Seed, by_key, read_codes};
use crate::io::text::Source;
use crate::{Control, Result};

/// Genomes that are held at once.
const WAVE: usize = 64;
/// A representative is looked up by this many of its seeds, those with the least keys.
const INDEXED_SEEDS: usize = 2000;
/// A pair is compared if it seems to share this much of the seeds that the thresholds imply.
const SCREEN_SLACK: f64 = 0.5;
/// It is aligned if its rough identity is within this of the threshold, and among the best few.
const ROUGH_SLACK: f64 = 0.01;
const MOST_ALIGNED: usize = 4;

/// As shares of 1.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub ani: f64,
    /// Of the smaller genome.
    pub aligned: f64,
}

#[derive(Clone, Copy)]
pub struct Membership {
    pub representative: usize,
    pub ani: f64,
    /// The share of the genome, and that of its representative.
    pub aligned: [f64; 2],
}

/// Only the first `eligible` genomes may be representatives, so a later one may belong to none.
pub fn dereplicate(
    genomes: &[Source],
    eligible: usize,
    thresholds: Thresholds,
    control: &Control,
) -> Result<Vec<Option<Membership>>> {
    control.begin("comparing bins", genomes.len() as u64);
    let (mut index, mut found) = (Index::default(), Vec::new());
    // Of equals the earlier wins.
    let closest = |genome: &Genome, index: &Index, first: usize, mut best: Option<Membership>| {
        for (representative, overlap) in index.candidates(genome, first, thresholds) {
            // Reading it again costs less than holding every representative's bases.
            let source = genomes[representative];
            let ani = genome.identity(&overlap, &read_codes(source, control, |_, _| {})?);
            let ani = ani.ok_or_else(|| source.error("the file has changed since it was first read"))?;
            if ani >= thresholds.ani && best.is_none_or(|best| ani > best.ani) {
                best = Some(Membership { representative, ani, aligned: overlap.aligned });
            }
        }
        Ok(best)
    };
    for wave in genomes.chunks(WAVE) {
        let read_and_search = |source: &Source| {
            let genome = Genome::read(*source, control)?;
            control.advance(1)?;
            Ok((closest(&genome, &index, 0, None)?, genome))
        };
        let searched: Vec<Result<_>> = wave.par_iter().with_max_len(1).map(read_and_search).collect();
        let known = index.representatives.len();
        for outcome in searched {
            let (earlier, genome) = outcome?;
            let mut membership = closest(&genome, &index, known, earlier)?;
            if membership.is_none() && found.len() < eligible {
                membership = Some(Membership { representative: found.len(), ani: 1.0, aligned: [1.0; 2] });
                index.add(found.len(), genome.seeds);
            }
            found.push(membership);
        }
    }
    Ok(found)
}

struct Representative {
    genome: usize,
    seeds: Vec<Seed>,
    indexed: usize,
}

#[derive(Default)]
struct Index {
    representatives: Vec<Representative>,
    /// The last entry of each key.
    latest: HashMap<u32, u32>,
    /// A representative, and the key's entry before this one. The first points to itself.
    entries: Vec<(u32, u32)>,
    /// No key is greater.
    highest: u32,
}

impl Index {
    fn add(&mut self, genome: usize, seeds: Vec<Seed>) {
        let mut indexed = 0;
        for copies in by_key(&seeds).take(INDEXED_SEEDS) {
            let entry = self.entries.len() as u32;
            let before = self.latest.insert(copies[0].key, entry).unwrap_or(entry);
            self.entries.push((self.representatives.len() as u32, before));
            self.highest = self.highest.max(copies[0].key);
            indexed += copies.len();
        }
        self.representatives.push(Representative { genome, seeds, indexed });
    }

    /// The representatives that are indexed under `key`, latest first.
    fn holders(&self, key: u32) -> impl Iterator<Item = usize> {
        let before = |&entry: &u32| Some(self.entries[entry as usize].1).filter(|&before| before != entry);
        std::iter::successors(self.latest.get(&key).copied(), before)
            .map(|entry| self.entries[entry as usize].0 as usize)
    }

    /// The genomes of the representatives, from `first` on, that may pass the thresholds.
    fn candidates(&self, genome: &Genome, first: usize, thresholds: Thresholds) -> Vec<(usize, Overlap)> {
        let candidates = &self.representatives[first..];
        if candidates.is_empty() {
            return Vec::new();
        }
        let mut hits = vec![0u32; candidates.len()];
        for copies in by_key(&genome.seeds).take_while(|copies| copies[0].key <= self.highest) {
            for holder in self.holders(copies[0].key).take_while(|&holder| holder >= first) {
                hits[holder - first] += 1;
            }
        }
        let least_share = SCREEN_SLACK * thresholds.aligned * libm::pow(thresholds.ani, SEED_LENGTH as f64);
        let is_likely = |&(other, hits): &(&Representative, u32)| {
            let shared = f64::from(hits) * other.seeds.len() as f64 / other.indexed as f64;
            hits > 0 && shared >= least_share * other.seeds.len().min(genome.seeds.len()) as f64
        };
        let likely = candidates.iter().zip(hits).filter(is_likely);
        let mut found = Vec::from_iter(likely.filter_map(|(other, _)| {
            let overlap = genome.overlap(&other.seeds)?;
            let is_close = overlap.rough_identity + ROUGH_SLACK >= thresholds.ani;
            let is_aligned = overlap.aligned.iter().any(|&share| share >= thresholds.aligned);
            (is_close && is_aligned).then_some((other.genome, overlap))
        }));
        found.sort_by(|(_, one), (_, other)| other.rough_identity.total_cmp(&one.rough_identity));
        found.truncate(MOST_ALIGNED);
        found
    }
}
