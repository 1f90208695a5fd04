//! How far a contig's depth lies from its genome's, by the contig's length.

use super::length::{LENGTH_CLASSES, decays, length_class, weighted_sum};

/// The noise of one contig, or of the difference between two things.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// One sample's variance at depth `d` is `floor + counting * d + profile * d²`.
    pub floor: f32,
    pub counting: f32,
    pub profile: f32,
    /// The variance of the log factor that all samples share.
    pub factor: f32,
    /// The chances of one sample being far too low, and far too high.
    pub dropout_rate: f32,
    pub spike_rate: f32,
    /// The chance that the shared factor is far off, as in a repeat or a stretch of only one strain.
    pub outlier_rate: f32,
}

impl Noise {
    /// Of one sample's depth.
    #[inline(always)]
    pub fn variance(&self, depth: f32) -> f32 {
        self.floor + depth * (self.counting + depth * self.profile)
    }

    /// With `share` of the variances of `other` added.
    #[inline(always)]
    pub fn plus(&self, other: &Noise, share: f32) -> Noise {
        Noise {
            floor: self.floor + share * other.floor,
            counting: self.counting + share * other.counting,
            profile: self.profile + share * other.profile,
            factor: self.factor + share * other.factor,
            ..*self
        }
    }
}

#[derive(Clone, Debug)]
pub struct DepthNoise {
    /// Weights of the floor, of the two [`read_counting`] terms, and of the three [`decays`].
    pub sample: [f32; 6],
    pub factor: [f32; 3],
    pub dropout_rates: [f32; LENGTH_CLASSES],
    pub spike_rates: [f32; LENGTH_CLASSES],
    pub outlier_rates: [f32; LENGTH_CLASSES],
}

/// The variance of a mean depth of 1, for short fragments and for long reads.
#[inline(always)]
pub fn read_counting(length: f32) -> [f32; 2] {
    [300.0, 10_000.0].map(|read| read / (length + read))
}

impl DepthNoise {
    /// Suits short reads; the fit goes on from here.
    pub const START: Self = Self {
        sample: [0.002, 1.0, 0.05, 0.003, 0.001, 0.0005],
        factor: [0.01, 0.005, 0.006],
        dropout_rates: [0.02; LENGTH_CLASSES],
        spike_rates: [0.01; LENGTH_CLASSES],
        outlier_rates: [0.3, 0.25, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01],
    };

    /// The small numbers keep the variances above zero when depths have no noise at all.
    #[inline(always)]
    pub fn at(&self, length: f32) -> Noise {
        let (decays, class) = (decays(length), length_class(length));
        Noise {
            floor: self.sample[0] + 1e-6,
            counting: weighted_sum(&self.sample[1..3], &read_counting(length)),
            profile: weighted_sum(&self.sample[3..], &decays) + 1e-4,
            factor: weighted_sum(&self.factor, &decays) + 1e-3,
            dropout_rate: self.dropout_rates[class],
            spike_rate: self.spike_rates[class],
            outlier_rate: self.outlier_rates[class],
        }
    }
}
