//! Short stand-ins for TNF vectors, never further apart than the vectors themselves.

use rayon::prelude::*;

use crate::composition::tetramers::TETRAMERS;
use crate::distance::tdp::Tnf;
use crate::random::Random;
use crate::simd;

pub const DIMENSIONS: usize = 32;
const AXES: usize = DIMENSIONS - 1;
const SAMPLED_CONTIGS: usize = 1024;
/// Any orthonormal axes give a true bound, so they need not have converged.
const POWER_STEPS: usize = 6;

/// The coordinates on the principal axes, and then the length of what those leave out.
pub type Sketch = [f32; DIMENSIONS];
type Vector = [f64; TETRAMERS];

pub fn sketches(tnf: &[Tnf]) -> Vec<Sketch> {
    let sample = || tnf.iter().step_by(tnf.len().div_ceil(SAMPLED_CONTIGS).max(1));
    let mut centre = [0.0; TETRAMERS];
    let share = 1.0 / sample().len() as f64;
    sample().for_each(|row| add(&mut centre, share, &row.map(f64::from)));
    let centred = |row: &Tnf| -> Vector { std::array::from_fn(|word| f64::from(row[word]) - centre[word]) };
    let axes = principal_axes(sample().map(centred));
    let by_word: [[f64; AXES]; TETRAMERS] =
        std::array::from_fn(|word| std::array::from_fn(|axis| axes[axis][word]));
    let sketch = |row: &Tnf| {
        let row = centred(row);
        let along = combine(&row, &by_word);
        let left_out = (dot(&row, &row) - dot(&along, &along)).max(0.0).sqrt();
        std::array::from_fn(|axis| *along.get(axis).unwrap_or(&left_out) as f32)
    };
    tnf.par_iter().map(sketch).collect()
}

/// Subspace iteration on the scatter matrix.
fn principal_axes(rows: impl Iterator<Item = Vector>) -> Vec<Vector> {
    let mut scatter = vec![[0.0; TETRAMERS]; TETRAMERS];
    for row in rows {
        scatter.iter_mut().zip(row).for_each(|(sums, value)| add(sums, value, &row));
    }
    // A ridge keeps the axes independent where there are fewer contigs than axes.
    let ridge = 1e-6 * (0..TETRAMERS).map(|word| scatter[word][word]).sum::<f64>().max(1.0);
    (0..TETRAMERS).for_each(|word| scatter[word][word] += ridge);
    let mut random = Random::new(0);
    let mut axes: Vec<Vector> = (0..AXES).map(|_| std::array::from_fn(|_| random.unit() - 0.5)).collect();
    for at in (0..POWER_STEPS).flat_map(|_| 0..AXES) {
        let mut axis = combine(&axes[at], &scatter);
        for earlier in &axes[..at] {
            let overlap = dot(&axis, earlier);
            add(&mut axis, -overlap, earlier);
        }
        let length = dot(&axis, &axis).sqrt();
        axes[at] = axis.map(|value| value / length);
    }
    axes
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(always)]
fn add<const N: usize>(sum: &mut [f64; N], factor: f64, row: &[f64; N]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}

fn combine<const N: usize>(factors: &[f64], rows: &[[f64; N]]) -> [f64; N] {
    simd::dispatch(
        #[inline(always)]
        || {
            let mut sum = [0.0; N];
            for (&factor, row) in factors.iter().zip(rows) {
                add(&mut sum, factor, row);
            }
            sum
        },
    )
}
