//! The identity that a sample's long reads need, taken from the identities that they have.
//!
//! Base qualities may be constant, optimistic or absent. A long read that they do not excuse is in
//! doubt until the whole sample has been seen, so that the order of the reads changes nothing.

use std::collections::BTreeMap;

/// Identities are counted in thousandths.
pub const STEPS: f64 = 1000.0;
/// The sample's own reads are taken to be its best, and to hold at least this share of the bases.
const LEAST_OWN_SHARE: f64 = 0.2;
/// How far under the typical identity the floor lies, in standard deviations of the upper half.
/// The lower half has a longer tail, and holds the reads of relatives.
const DEVIATIONS: u16 = 4;
/// Mappers hardly align reads under this.
const LOWEST_FLOOR: u16 = 750;
/// A floor that changes the fate of fewer bases is not worth a second pass over a file.
const LEAST_CHANGE: f64 = 0.01;

/// Reads longer than `length` may have the errors that their qualities predict on top of the usual
/// ones, and those that are usual in their sample.
#[derive(Clone, Copy, Debug)]
pub struct LongReads {
    pub length: u64,
    /// Holds where the sample gives no floor.
    pub min_identity_without_qualities: f64,
    /// A sample with fewer long reads gives no floor.
    pub fewest: u64,
}

/// What decides the fate of an alignment that is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    pub identity: u16,
    pub has_qualities: bool,
}

/// The least identity of the alignments in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floor {
    /// For reads without qualities only.
    Preset(u16),
    OfSample(u16),
}

impl Floor {
    pub fn preset(long_reads: Option<LongReads>) -> Self {
        Self::Preset(steps(long_reads.map_or(1.0, |long| long.min_identity_without_qualities)))
    }

    pub fn admits(self, doubt: Doubt) -> bool {
        match self {
            Self::Preset(least) => !doubt.has_qualities && doubt.identity >= least,
            Self::OfSample(least) => doubt.identity >= least,
        }
    }
}

pub fn steps(identity: f64) -> u16 {
    (identity * STEPS + 1e-9) as u16
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub reads: u64,
    pub bases: u64,
}

/// A sample's alignments of long reads.
#[derive(Clone, Debug, Default)]
pub struct Census {
    pub reads: u64,
    /// By identity.
    bases: BTreeMap<u16, u64>,
    pub doubts: BTreeMap<Doubt, Amount>,
}

impl Census {
    pub fn count(&mut self, identity: u16, amount: Amount) {
        self.reads += amount.reads;
        *self.bases.entry(identity).or_default() += amount.bases;
    }

    pub fn doubt(&mut self, doubt: Doubt, amount: Amount) {
        let sum = self.doubts.entry(doubt).or_default();
        (sum.reads, sum.bases) = (sum.reads + amount.reads, sum.bases + amount.bases);
    }

    pub fn add(&mut self, other: &Self) {
        self.reads += other.reads;
        other.bases.iter().for_each(|(&identity, bases)| *self.bases.entry(identity).or_default() += bases);
        other.doubts.iter().for_each(|(&doubt, &amount)| self.doubt(doubt, amount));
    }

    /// `min_identity` is what a read without errors of its own would need.
    pub fn floor(&self, long_reads: Option<LongReads>, min_identity: f64) -> Floor {
        let preset = Floor::preset(long_reads);
        if long_reads.is_none_or(|long| self.reads < long.fewest) {
            return preset;
        }
        let own = Floor::OfSample(self.lower_edge(steps(1.0 - min_identity)));
        let changed = self.doubts.iter().filter(|&(&doubt, _)| own.admits(doubt) != preset.admits(doubt));
        let changed: u64 = changed.map(|(_, amount)| amount.bases).sum();
        if changed as f64 > LEAST_CHANGE * self.bases.values().sum::<u64>() as f64 { own } else { preset }
    }

    /// Starts from the best reads and takes in their neighbours until it reaches a gap, so that
    /// reads of relatives do not set the floor even where they are the majority.
    fn lower_edge(&self, margin: u16) -> u16 {
        let mut edge = self.upper_quantile(0, LEAST_OWN_SHARE / 2.0).saturating_sub(margin);
        loop {
            let typical = self.upper_quantile(edge, 0.5);
            let deviation = self.upper_quantile(edge, 0.16) - typical;
            let next = typical.saturating_sub(margin.max(DEVIATIONS * deviation));
            if next >= edge {
                return edge.max(LOWEST_FLOOR);
            }
            edge = next;
        }
    }

    /// Among the bases at `least` or more, the identity that the best `share` of them reach.
    fn upper_quantile(&self, least: u16, share: f64) -> u16 {
        let mut left = share * self.bases.range(least..).map(|(_, bases)| bases).sum::<u64>() as f64;
        let reached = self.bases.range(least..).rev().find(|&(_, &bases)| {
            left -= bases as f64;
            left <= 0.0
        });
        reached.map_or(least, |(&identity, _)| identity)
    }
}
