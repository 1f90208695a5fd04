//! The paper's distances between two contigs: TDP, ADP and their composite.

pub mod adp;
pub mod fragments;
pub mod tdp;

use self::adp::Depths;
use self::tdp::{Place, TdpModel, Tnf};

/// Up to this TDP the composite is a weighted mean; above it, the worse of the two distances.
const ALIKE_TDP: f32 = 0.05;
/// ADP's factor in that comparison.
const ADP_DISCOUNT: f32 = 0.9;
/// Keeps rounding from making a shortcut refuse a pair that the full formula would accept.
const SLACK: f32 = 1e-3;

/// ADP's weight in the composite is `min(ln(n + 1) / ln(m + 1), alpha)` for n informative samples.
#[derive(Clone, Copy, Debug)]
pub struct Weighting {
    pub m: f64,
    pub alpha: f64,
}

/// The greatest composite distance of interest, with what follows from it for TDP.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub distance: f32,
    log_odds: f32,
}

impl Reach {
    pub fn new(distance: f32) -> Self {
        let tdp = distance.max(ALIKE_TDP);
        Self { distance, log_odds: libm::logf(tdp / (1.0 - tdp)) + SLACK }
    }
}

/// Everything that the distances need to know about a set of contigs.
pub struct Space<'a> {
    pub tnf: &'a [Tnf],
    pub lengths: &'a [i64],
    pub depths: Depths,
    model: &'a TdpModel,
    places: Vec<Place>,
    /// By the number of informative samples.
    weights: Vec<f32>,
}

impl<'a> Space<'a> {
    pub fn new(
        tnf: &'a [Tnf],
        lengths: &'a [i64],
        model: &'a TdpModel,
        depths: Depths,
        Weighting { m, alpha }: Weighting,
    ) -> Self {
        let places = lengths.iter().map(|&length| model.place(length)).collect();
        let weight = |n: usize| (libm::log1p(n as f64) / libm::log1p(m)).min(alpha) as f32;
        let weights = (0..=depths.samples()).map(weight).collect();
        Self { tnf, lengths, depths, model, places, weights }
    }

    /// Contigs of one class lie between the same two lengths of the TDP model.
    pub fn length_class(&self, contig: u32) -> usize {
        self.places[contig as usize].class()
    }

    /// For each pair of length classes, a TNF distance beyond which nothing is within `reach`.
    pub fn radii(&self, reach: Reach) -> Vec<Vec<f32>> {
        let classes = 0..self.model.classes();
        let radius = |a, b| self.model.radius(a, b, reach.log_odds) + SLACK;
        classes.clone().map(|a| classes.clone().map(|b| radius(a, b)).collect()).collect()
    }

    fn log_odds(&self, a: u32, b: u32) -> f32 {
        let (a, b) = (a as usize, b as usize);
        self.model.log_odds(self.places[a], self.places[b], tdp::euclidean(&self.tnf[a], &self.tnf[b]))
    }

    pub fn tdp(&self, a: u32, b: u32) -> f32 {
        tdp::probability(self.log_odds(a, b))
    }

    pub fn composite(&self, a: u32, b: u32) -> f32 {
        self.with_depth(a, b, self.tdp(a, b))
    }

    fn with_depth(&self, a: u32, b: u32, tdp: f32) -> f32 {
        if self.depths.samples() == 0 {
            return tdp;
        }
        let (adp, informative) = self.depths.adp(a, b);
        self.blend(tdp, adp, informative)
    }

    fn blend(&self, tdp: f32, adp: f32, informative: usize) -> f32 {
        let weight = self.weights[informative];
        if tdp <= ALIKE_TDP { weight * adp + (1.0 - weight) * tdp } else { tdp.max(ADP_DISCOUNT * adp) }
    }

    /// The composite distance if it is within `reach`. Most pairs are refused by cheaper bounds.
    pub fn within(&self, a: u32, b: u32, reach: Reach) -> Option<f32> {
        let log_odds = self.log_odds(a, b);
        if log_odds > reach.log_odds {
            return None;
        }
        let tdp = tdp::probability(log_odds);
        if self.depths.samples() > 0 {
            let (least, informative) = self.depths.least_adp(a, b);
            if self.blend(tdp, least, informative) > reach.distance + SLACK {
                return None;
            }
        }
        Some(self.with_depth(a, b, tdp)).filter(|&distance| distance <= reach.distance)
    }
}
