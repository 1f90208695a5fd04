//! TDP: the probability that two contigs come from different genomes, given their TNF distance.

use crate::composition::tetramers::TETRAMERS;
use crate::simd::{self, lanes};

pub type Tnf = [f32; TETRAMERS];

/// The log odds `b + c * distance`, with b and c given on a grid of lengths and interpolated
/// linearly in the logarithms of both.
#[derive(Clone, Debug)]
pub struct TdpModel {
    log_lengths: Vec<f64>,
    /// `[b, c]`, a row for each length.
    curves: Vec<[f32; 2]>,
}

/// A length's position on the grid.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Place {
    below: u32,
    onward: f32,
}

impl Place {
    pub fn class(self) -> usize {
        self.below as usize
    }
}

impl TdpModel {
    /// Takes at least two rising lengths and two symmetric tables, of which `c` is positive.
    pub fn new(lengths: &[i64], b: &[f32], c: &[f32]) -> Self {
        assert!(lengths.len() >= 2 && b.len() == lengths.len().pow(2) && c.len() == b.len());
        Self {
            log_lengths: lengths.iter().map(|&length| libm::log(length as f64)).collect(),
            curves: b.iter().zip(c).map(|(&b, &c)| [b, c]).collect(),
        }
    }

    pub fn classes(&self) -> usize {
        self.log_lengths.len() - 1
    }

    /// Lengths off the grid count as its nearest end.
    pub fn place(&self, length: i64) -> Place {
        let (grid, log) = (&self.log_lengths, libm::log(length.max(1) as f64));
        let below = grid[1..self.classes()].partition_point(|&knot| knot <= log);
        let onward = (log - grid[below]) / (grid[below + 1] - grid[below]);
        Place { below: below as u32, onward: onward.clamp(0.0, 1.0) as f32 }
    }

    fn corners(&self, a: usize, b: usize) -> [[f32; 2]; 4] {
        let width = self.log_lengths.len();
        let curves = &self.curves[a * width + b..];
        [curves[0], curves[1], curves[width], curves[width + 1]]
    }

    pub fn log_odds(&self, a: Place, b: Place, distance: f32) -> f32 {
        let corners = self.corners(a.class(), b.class());
        let odds = |corner: usize| corners[corner][0] + corners[corner][1] * distance;
        let (x, y) = (a.onward, b.onward);
        // Grouped so that swapping the contigs changes no bit.
        (odds(0) * ((1.0 - x) * (1.0 - y)) + odds(3) * (x * y))
            + (odds(1) * ((1.0 - x) * y) + odds(2) * (x * (1.0 - y)))
    }

    /// The greatest distance at which contigs of two classes can have these log odds.
    pub fn radius(&self, a: usize, b: usize, log_odds: f32) -> f32 {
        self.corners(a, b).iter().map(|[b, c]| (log_odds - b) / c).fold(0.0, f32::max)
    }
}

pub fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-log_odds))
}

pub fn euclidean(a: &Tnf, b: &Tnf) -> f32 {
    simd::dispatch(
        #[inline(always)]
        || lanes::squared_distance(a, b).sqrt(),
    )
}
