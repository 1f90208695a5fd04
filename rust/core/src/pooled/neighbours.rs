//! Shortlists partners by plain distance on composition and depth together.

use rayon::prelude::*;

use super::evidence::Point;
use super::pool::Contigs;
use crate::matrix::{BLOCK_ROWS, Matrix, Packed};
use crate::simd::{self, lanes};

knobs! {
    SEARCH_AXES = 40.0;
    SEARCH_DEPTH = 2.5;
    SEARCH_OFFSET = 0.7;
}
const DEPTH_AXES: usize = 16;
pub const NOBODY: u32 = u32::MAX;

/// Turns points into short vectors.
pub struct Embedding {
    depth_axes: Matrix,
    centre: Vec<f32>,
}

impl Embedding {
    pub fn learn(contigs: &Contigs) -> Self {
        let (columns, step) = (contigs.depths.columns, contigs.count().div_ceil(2000));
        let mut logs = Matrix::from_rows(contigs.count() / step, columns, |index, row| {
            row.iter_mut()
                .zip(contigs.depths.row(index * step))
                .for_each(|(log, &depth)| *log = log_depth(depth));
        });
        let (centre, samples) = (logs.centre(), contigs.noise.samples);
        if samples == 0 {
            return Self { depth_axes: logs, centre };
        }
        Self { depth_axes: logs.scatter().leading_axes(samples.min(DEPTH_AXES)), centre }
    }

    pub fn embed<'a>(&self, count: usize, point: impl Fn(usize) -> Point<'a> + Sync) -> Matrix {
        let axes = *SEARCH_AXES as usize;
        let depth_axes = self.depth_axes.rows();
        Matrix::from_rows(count, axes + depth_axes, |index, row| {
            let point = point(index);
            row[..axes].copy_from_slice(&point.shape[..axes]);
            let logs: Vec<f32> = point
                .depth
                .iter()
                .zip(&self.centre)
                .map(|(&depth, centre)| log_depth(depth) - centre)
                .collect();
            for axis in 0..depth_axes {
                row[axes + axis] = *SEARCH_DEPTH * lanes::dot(&logs, self.depth_axes.row(axis));
            }
        })
    }
}

#[inline(always)]
fn log_depth(depth: f32) -> f32 {
    lanes::ln(depth + *SEARCH_OFFSET)
}

/// For each query its `K` nearest targets, nearest first and padded with [`NOBODY`].
pub fn nearest<const K: usize>(queries: &Matrix, targets: &Matrix) -> Vec<[u32; K]> {
    let packed = Packed::new(targets);
    let offsets: Vec<f32> =
        (0..targets.rows()).map(|row| -0.5 * lanes::dot(targets.row(row), targets.row(row))).collect();
    let mut found = vec![[NOBODY; K]; queries.rows()];
    if offsets.is_empty() {
        return found;
    }
    let blocks =
        found.par_chunks_mut(BLOCK_ROWS).zip(queries.values.par_chunks(BLOCK_ROWS * queries.columns));
    blocks.for_each_init(Vec::new, |closeness, (found, queries)| {
        closeness.clear();
        found.iter().for_each(|_| closeness.extend_from_slice(&offsets));
        packed.accumulate(queries, closeness, packed.count);
        simd::dispatch(
            #[inline(always)]
            || {
                found
                    .iter_mut()
                    .zip(closeness.chunks(offsets.len()))
                    .for_each(|(found, row)| *found = greatest(row))
            },
        );
    });
    found
}

#[inline(always)]
fn greatest<const K: usize>(values: &[f32]) -> [u32; K] {
    let (mut best, mut indices) = ([f32::MIN; K], [NOBODY; K]);
    for (block, values) in values.chunks(16).enumerate() {
        if !values.iter().fold(false, |any, &value| any | (value > best[K - 1])) {
            continue;
        }
        for (lane, &value) in values.iter().enumerate() {
            if value > best[K - 1] {
                let mut place = K - 1;
                while place > 0 && best[place - 1] < value {
                    (best[place], indices[place]) = (best[place - 1], indices[place - 1]);
                    place -= 1;
                }
                (best[place], indices[place]) = (value, (block * 16 + lane) as u32);
            }
        }
    }
    indices
}
