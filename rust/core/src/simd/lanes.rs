//! Vector arithmetic in eight explicit lanes, to be inlined under [`dispatch`](super::dispatch).

pub const LANES: usize = 8;
pub type Lanes = [f32; LANES];

#[inline(always)]
pub fn total(lanes: Lanes) -> f32 {
    // Hiding the lanes keeps the optimiser from narrowing the loop that made them to fit this tree.
    let lanes = std::hint::black_box(lanes);
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

/// The sum of `term` over the pairs of two equally long slices.
#[inline(always)]
pub fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    a_rest.iter().zip(b_rest).fold(total(sums), |sum, (&a, &b)| sum + term(a, b))
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b| a * b)
}

#[inline(always)]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// Adds `scale * source` to the start of `target`.
#[inline(always)]
pub fn add_scaled(target: &mut [f32], source: &[f32], scale: f32) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += scale * source);
}

/// The natural logarithm of a positive number to within 1e-4: branch-free, and the same everywhere.
#[inline(always)]
pub fn ln(value: f32) -> f32 {
    let bits = value.to_bits() as i32;
    let exponent = bits.wrapping_sub(0x3f35_04f3) >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << 23) as u32);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent as f32 * std::f32::consts::LN_2 + s * (2.0 + s * s * 0.6766)
}

#[inline(always)]
pub fn scale(values: &mut [f32], factor: f32) {
    values.iter_mut().for_each(|value| *value *= factor);
}

/// The chance that has these log odds.
#[inline(always)]
pub fn logistic(odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf((-odds).min(80.0)))
}
