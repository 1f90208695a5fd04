//! How far a contig strays from its genome, by its length.

use super::metric::UNIT_LENGTH;

/// Lengths are classed by powers of two, from under 1.4 kb up.
pub const LENGTH_CLASSES: usize = 8;

/// With fewer, dropouts would excuse any mismatch.
const MIN_DROPOUT_SAMPLES: usize = 5;

pub fn length_class(length: f32) -> usize {
    (((length / 700.0) as u32).max(1).ilog2() as usize).min(LENGTH_CLASSES - 1)
}

/// The noise of one comparison.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub samples: usize,
    /// Whether a contig may be missing from many samples at once.
    pub dropouts: bool,
    /// The variance along each axis of composition.
    pub shape: f32,
    /// One sample's variance at depth `d` is `floor + counting * d + profile * d²`.
    pub floor: f32,
    pub counting: f32,
    pub profile: f32,
    /// The variance of the log factor that all samples share.
    pub factor: f32,
    /// The chances of a sample being far too low, and far too high.
    pub lost: f32,
    pub gained: f32,
}

impl Noise {
    /// Of one sample's depth.
    #[inline(always)]
    pub fn variance(&self, depth: f32) -> f32 {
        self.floor + depth * (self.counting + depth * self.profile)
    }

    /// The noise of the difference between two things.
    #[inline(always)]
    pub fn plus(&self, other: &Noise, share: f32) -> Noise {
        Noise {
            shape: self.shape + share * other.shape,
            floor: self.floor + share * other.floor,
            counting: self.counting + share * other.counting,
            profile: self.profile + share * other.profile,
            factor: self.factor + share * other.factor,
            ..*self
        }
    }
}

#[derive(Clone, Debug)]
pub struct NoiseModel {
    pub samples: usize,
    /// Whether a contig may be missing from many samples at once.
    pub dropouts: bool,
    pub shape: [f32; 3],
    /// Weights of the floor, of short and of long reads' counting noise, and of the three [`decays`].
    pub sample: [f32; 6],
    pub factor: [f32; 3],
    pub lost: [f32; LENGTH_CLASSES],
    pub gained: [f32; LENGTH_CLASSES],
    pub strays: [f32; LENGTH_CLASSES],
}

/// The ways in which noise may fall with length.
#[inline(always)]
pub fn decays(length: f32) -> [f32; 3] {
    let share = UNIT_LENGTH / length;
    [share, share.sqrt(), 1.0]
}

/// The variance of a mean depth of 1, for short fragments and for long reads.
#[inline(always)]
pub fn read_counting(length: f32) -> [f32; 2] {
    [300.0, 10_000.0].map(|read| read / (length + read))
}

#[inline(always)]
fn weigh(weights: &[f32], terms: &[f32]) -> f32 {
    weights.iter().zip(terms).map(|(weight, term)| weight * term).sum()
}

impl NoiseModel {
    /// A start that suits short reads; `noise_fit` takes it from there.
    pub fn new(samples: usize, dropouts: bool) -> Self {
        Self {
            samples,
            dropouts: dropouts && samples >= MIN_DROPOUT_SAMPLES,
            shape: [0.7, 0.15, 0.005],
            sample: [0.002, 1.0, 0.05, 0.003, 0.001, 0.0005],
            factor: [0.01, 0.005, 0.006],
            lost: [0.02; LENGTH_CLASSES],
            gained: [0.01; LENGTH_CLASSES],
            strays: [0.3, 0.25, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01],
        }
    }

    #[inline(always)]
    pub fn at(&self, length: f32) -> Noise {
        let (decays, class) = (decays(length), length_class(length));
        Noise {
            samples: self.samples,
            dropouts: self.dropouts,
            shape: weigh(&self.shape, &decays),
            floor: self.sample[0] + 1e-6,
            counting: weigh(&self.sample[1..3], &read_counting(length)),
            profile: weigh(&self.sample[3..], &decays) + 1e-4,
            factor: weigh(&self.factor, &decays) + 1e-3,
            lost: self.lost[class],
            gained: self.gained[class],
        }
    }
}
