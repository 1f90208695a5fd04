//! Short stand-ins for TNF vectors, never further apart than the vectors themselves.

use rayon::prelude::*;

use super::distance::tdp::Tnf;
use crate::composition::tetramers::TETRAMERS;
use crate::matrix::Matrix;
use crate::simd::lanes;

pub const DIMENSIONS: usize = 32;
const AXES: usize = DIMENSIONS - 1;
/// Any orthonormal axes give a true bound, so a sample will do.
const SAMPLED_CONTIGS: usize = 2048;

/// The coordinates on the principal axes, and then the length of what those leave out.
pub type Sketch = [f32; DIMENSIONS];

pub fn sketches(tnf: &[Tnf]) -> Vec<Sketch> {
    let step = tnf.len().div_ceil(SAMPLED_CONTIGS).max(1);
    let mut sample = Matrix::from_rows(tnf.len().div_ceil(step), TETRAMERS, |at, row| {
        row.copy_from_slice(&tnf[at * step])
    });
    let centre = sample.centre();
    let along = sample.scatter().leading_axes(AXES, 0.0).project(tnf.len(), |contig, row| {
        row.copy_from_slice(&tnf[contig]);
        lanes::add_scaled(row, &centre, -1.0);
    });
    let sketch = |(contig, row): (usize, &Tnf)| {
        let kept = along.row(contig);
        let left_out = lanes::squared_distance(row, &centre) - lanes::dot(kept, kept);
        let mut sketch = [left_out.max(0.0).sqrt(); DIMENSIONS];
        sketch[..AXES].copy_from_slice(kept);
        sketch
    };
    tnf.par_iter().enumerate().map(sketch).collect()
}
