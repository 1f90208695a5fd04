//! How noise falls with a contig's length, for composition and depth alike.

/// The length at which each axis of composition has a variance of about 1.
pub const UNIT_LENGTH: f32 = 1000.0;
/// Lengths are classed by powers of two, from under 1.4 kb up.
pub const LENGTH_CLASSES: usize = 8;

pub fn length_class(length: f32) -> usize {
    (((length / 700.0) as u32).max(1).ilog2() as usize).min(LENGTH_CLASSES - 1)
}

/// The terms of a variance: falling with the length, with its square root, and not at all.
#[inline(always)]
pub fn decays(length: f32) -> [f32; 3] {
    let share = UNIT_LENGTH / length;
    [share, share.sqrt(), 1.0]
}

#[inline(always)]
pub fn weighted_sum(weights: &[f32], terms: &[f32]) -> f32 {
    weights.iter().zip(terms).map(|(weight, term)| weight * term).sum()
}
