//! Whether a genome is in a sample, and how deep, from the reads that each block of it collects.

mod depth;
mod presence;

use std::ops::{Add, Sub};

pub use self::depth::usual_depth;
pub use self::presence::{covered_share, depth_if_present, is_shadow};

pub const BLOCK: usize = 128;

/// A part of a genome, or the sum of several, in bases.
#[derive(Clone, Copy, Default)]
pub struct Block {
    pub length: f64,
    /// What close reads cover at least once.
    pub covered: f64,
    /// The bases of all reads, and of those that pass the identity rule.
    pub placed: f64,
    pub close: f64,
    /// The bases of short reads, and those of them that differ from the genome.
    pub short: f64,
    pub differing: f64,
}

impl Block {
    fn sum<'a>(blocks: impl IntoIterator<Item = &'a Self>) -> Self {
        blocks.into_iter().fold(Self::default(), |sum, &block| sum + block)
    }

    fn combine(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            length: with(self.length, other.length),
            covered: with(self.covered, other.covered),
            placed: with(self.placed, other.placed),
            close: with(self.close, other.close),
            short: with(self.short, other.short),
            differing: with(self.differing, other.differing),
        }
    }

    fn depth(&self) -> f64 {
        self.placed / self.length
    }

    fn divergence(&self) -> f64 {
        self.differing / self.short.max(1.0)
    }
}

impl Add for Block {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, f64::add)
    }
}

impl Sub for Block {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, f64::sub)
    }
}

/// What the reads on a genome are like, on average.
#[derive(Clone, Copy)]
pub struct Library {
    /// The bases of one alignment, and of those of both mates.
    pub piece: f64,
    pub fragment: f64,
    /// The errors for each base of a short read that the qualities predict; 0 without qualities.
    pub error_rate: f64,
}

impl Library {
    /// The chance that no read touches so many bases. Mates count as one read, since they may overlap.
    fn chance_of_none(&self, length: f64, depth: f64) -> f64 {
        libm::exp(-depth * (length + self.piece) / self.fragment)
    }
}
