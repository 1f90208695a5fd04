//! Takes genomes from best to worst. Each joins the closest representative so far, or becomes one.

use foldhash::HashMap;
use rayon::prelude::*;
use skani::params::{K_MARKER_DNA, SCREEN_MINIMUM_KMERS};
use skani::types::Sketch;

use super::ani;
use crate::io::text::Source;
use crate::{Control, Result};

/// Genomes that are read and searched in parallel.
const WAVE: usize = 64;
/// A pair is compared if it shares this much of the marker k-mers that the thresholds imply.
const SCREEN_SLACK: f64 = 0.5;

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
    let closest = |genome: &Sketch, index: &Index, first: usize, mut best: Option<Membership>| {
        for other in index.candidates(genome, first, thresholds) {
            control.check()?;
            let (ani, aligned) = ani::compare(genome, &other.sketch);
            let is_aligned = aligned.iter().any(|&share| share >= thresholds.aligned);
            if is_aligned && ani >= thresholds.ani && best.is_none_or(|best| ani > best.ani) {
                best = Some(Membership { representative: other.genome, ani, aligned });
            }
        }
        Ok(best)
    };
    for wave in genomes.chunks(WAVE) {
        let read_and_search = |source: &Source| {
            let genome = ani::sketch(*source, control)?;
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
                index.add(found.len(), genome);
            }
            found.push(membership);
        }
    }
    Ok(found)
}

struct Representative {
    genome: usize,
    sketch: Sketch,
}

#[derive(Default)]
struct Index {
    representatives: Vec<Representative>,
    /// The last entry of each key.
    latest: HashMap<u64, u32>,
    /// A representative, and the key's entry before this one. The first points to itself.
    entries: Vec<(u32, u32)>,
}

impl Index {
    fn add(&mut self, genome: usize, sketch: Sketch) {
        for &marker in &sketch.marker_seeds {
            let entry = self.entries.len() as u32;
            let before = self.latest.insert(marker, entry).unwrap_or(entry);
            self.entries.push((self.representatives.len() as u32, before));
        }
        self.representatives.push(Representative { genome, sketch });
    }

    /// The representatives that are indexed under `key`, latest first.
    fn holders(&self, key: u64) -> impl Iterator<Item = usize> {
        let before = |&entry: &u32| Some(self.entries[entry as usize].1).filter(|&before| before != entry);
        std::iter::successors(self.latest.get(&key).copied(), before)
            .map(|entry| self.entries[entry as usize].0 as usize)
    }

    /// The representatives, from `first` on, that may pass the thresholds.
    fn candidates(
        &self,
        sketch: &Sketch,
        first: usize,
        thresholds: Thresholds,
    ) -> impl Iterator<Item = &Representative> {
        let candidates = &self.representatives[first..];
        let mut hits = vec![0u32; candidates.len()];
        for &marker in &sketch.marker_seeds {
            for holder in self.holders(marker).take_while(|&holder| holder >= first) {
                hits[holder - first] += 1;
            }
        }
        let least_share = SCREEN_SLACK * thresholds.aligned * libm::pow(thresholds.ani, K_MARKER_DNA as f64);
        candidates.iter().zip(hits).filter_map(move |(other, hits)| {
            let markers = other.sketch.marker_seeds.len().min(sketch.marker_seeds.len());
            // A genome with very few markers may share none with a relative, by chance.
            let is_likely = markers < SCREEN_MINIMUM_KMERS || f64::from(hits) >= least_share * markers as f64;
            is_likely.then_some(other)
        })
    }
}
