//! ADP: the area that two contigs' normal depth distributions do not share, as a geometric mean
//! over the samples in which either has enough depth.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::hint::black_box;

use rayon::prelude::*;

use crate::simd::eight::Eight;
use crate::simd::lanes::LANES;
use crate::simd::{self, lanes};

const MIN_VARIANCE: f32 = 1.0;
/// Far past any real depth, and low enough that no step overflows.
const MAX_MEAN: f32 = 1e8;
/// Without a floor, one sample with equal depths would make the geometric mean zero.
const MIN_AREA: f32 = 1e-3;
/// So many areas fit in a lane's product, and all eight products in a double.
const BLOCKS_PER_LOGARITHM: usize = 11;

/// One contig in eight samples.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Normals {
    mean: Eight,
    deviation: Eight,
}

/// Samples that only fill a block; they are never informative.
const PADDING: Normals = Normals { mean: Eight([-1.0; LANES]), deviation: Eight([1.0; LANES]) };

pub struct Depths {
    normals: Vec<Normals>,
    samples: usize,
    min_depth: f32,
}

impl Depths {
    /// `mean` and `variance` have a row of `samples` for each contig. A sample is informative for
    /// a pair if either mean is above `min_depth`, which must not be negative.
    pub fn new(mean: &[f32], variance: &[f32], samples: usize, min_depth: f32) -> Self {
        let blocks = samples.div_ceil(LANES);
        let normals = (0..mean.len().checked_div(samples).unwrap_or(0) * blocks).into_par_iter().map(|at| {
            let (row, first) = (at / blocks * samples, at % blocks * LANES);
            let mut block = PADDING;
            for (lane, cell) in (row + first..row + samples).take(LANES).enumerate() {
                block.mean.0[lane] = mean[cell].min(MAX_MEAN);
                block.deviation.0[lane] = variance[cell].max(MIN_VARIANCE).sqrt().min(MAX_MEAN);
            }
            block
        });
        Self { normals: normals.collect(), samples, min_depth }
    }

    pub fn samples(&self) -> usize {
        self.samples
    }

    fn row(&self, contig: u32) -> &[Normals] {
        let blocks = self.samples.div_ceil(LANES);
        &self.normals[contig as usize * blocks..][..blocks]
    }

    /// The sum of a contig's means.
    pub fn total(&self, contig: u32) -> f32 {
        self.row(contig).iter().map(|block| lanes::total(block.mean.max(0.0).0)).sum()
    }

    /// ADP and the number of informative samples. With none, ADP is 1.
    pub fn adp(&self, a: u32, b: u32) -> (f32, usize) {
        self.geometric_mean::<true>(a, b)
    }

    /// Like [`Self::adp`], but a lower bound at a tenth of the cost.
    pub fn least_adp(&self, a: u32, b: u32) -> (f32, usize) {
        self.geometric_mean::<false>(a, b)
    }

    fn geometric_mean<const EXACT: bool>(&self, a: u32, b: u32) -> (f32, usize) {
        let (a, b) = (self.row(a), self.row(b));
        let (logarithm, informative) = simd::dispatch(
            #[inline(always)]
            || {
                let (mut logarithms, mut counted) = (Eight::from(0.0), Eight::from(0.0));
                let mut exact = 0.0;
                for first in (0..a.len()).step_by(BLOCKS_PER_LOGARITHM) {
                    let mut product = Eight::from(1.0);
                    for at in first..a.len().min(first + BLOCKS_PER_LOGARITHM) {
                        let (a, b) = (&a[at], &b[at]);
                        let informative = a
                            .mean
                            .max(b.mean)
                            .zip(self.min_depth, |mean, least| if mean > least { 1.0 } else { 0.0 });
                        let area = if EXACT { unshared_area(a, b) } else { least_area(a, b) };
                        product = product * area.max(MIN_AREA).max(Eight::from(1.0) - informative);
                        counted = counted + informative;
                    }
                    if EXACT {
                        exact +=
                            libm::log(black_box(product).0.iter().map(|&lane| f64::from(lane)).product());
                    } else {
                        logarithms = logarithms + product.map(lanes::ln);
                    }
                }
                (if EXACT { exact as f32 } else { lanes::total(logarithms.0) }, lanes::total(counted.0))
            },
        );
        (libm::expf(logarithm / informative.max(1.0)).min(1.0), informative as usize)
    }
}

/// The narrower density is the higher one between the two points where they cross, so the area
/// is the difference of the two distributions' masses there.
#[inline(always)]
fn unshared_area(a: &Normals, b: &Normals) -> Eight {
    // In these units the narrower distribution is the standard normal.
    let unit = Eight::from(1.0) / a.deviation.min(b.deviation);
    let gap = (a.mean - b.mean).map(f32::abs) * unit;
    let width = (a.deviation.max(b.deviation) * unit).max(1.0);
    // A rough logarithm will do: it only places the crossings, where the area is at its maximum.
    let (excess, twice_log) = (width.squared() - 1.0, width.map(lanes::ln) * 2.0);
    // The roots, in forms that hold as the widths become equal and the far root leaves for infinity.
    let pivot = (gap + width * (gap.squared() + excess * twice_log).map(f32::sqrt)).max(1e-9);
    let near = (gap.squared() + width.squared() * twice_log) / pivot;
    let far = Eight::default() - pivot / excess.max(1e-12);
    let shrink = Eight::from(1.0) / width;
    let narrow_mass = signed_mass(near) - signed_mass(far);
    let wide_mass = signed_mass((near - gap) * shrink) - signed_mass((far - gap) * shrink);
    (narrow_mass - wide_mass) * 0.5
}

/// The point that is z deviations from both means parts masses that differ by `signed_mass(z)`.
/// No area is less, and nor is that less than the first two terms of its series. Nor is any area less
/// than that of equal means, which is at least 0.967 times the deviations' difference over their sum.
#[inline(always)]
fn least_area(a: &Normals, b: &Normals) -> Eight {
    let unit = Eight::from(1.0) / (a.deviation + b.deviation);
    let z = ((a.mean - b.mean).map(f32::abs) * unit).min(SQRT_2);
    let by_means = z * (z.squared() * (-0.7978 / 6.0) + 0.7978);
    by_means.max((a.deviation - b.deviation).map(f32::abs) * unit * 0.967)
}

/// The standard normal's mass between -z and z, by formula 7.1.28 of Abramowitz and Stegun.
#[inline(always)]
fn signed_mass(z: Eight) -> Eight {
    let x = (z.map(f32::abs) * FRAC_1_SQRT_2).min(5.0);
    let high = ((x * 4.306_38e-5 + 2.765_672e-4) * x + 1.520_143e-4) * x + 9.270_527e-3;
    let base = ((high * x + 4.228_201e-2) * x + 7.052_308e-2) * x + 1.0;
    let tails = Eight::from(1.0) / base.squared().squared().squared().squared();
    (Eight::from(1.0) - tails).zip(z, f32::copysign)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_never_above_the_distance_and_seldom_far_below() {
        let steps = || (0..120).map(|step| 1.1f32.powi(step));
        for (gap, variance) in steps().flat_map(|gap| steps().map(move |variance| (gap - 1.0, variance))) {
            let depths = Depths::new(&[5.0, 5.0 + gap], &[1.0, variance], 1, 2.0);
            let (least, exact) = (depths.least_adp(0, 1).0, depths.adp(0, 1).0);
            assert!((0.7 * exact..=exact + 1e-4).contains(&least), "{gap} {variance}: {least} {exact}");
        }
    }
}
