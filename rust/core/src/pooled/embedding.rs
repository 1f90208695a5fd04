//! Short vectors of composition and depth together, whose plain distance is good enough to shortlist by.

use super::evidence::Point;
use super::pool::Contigs;
use crate::matrix::Matrix;
use crate::simd::lanes;

const SHAPE_AXES: usize = 40;
/// Makes a unit of log depth count about as its noise deserves beside composition.
const DEPTH_WEIGHT: f32 = 2.5;
/// Below about this depth, differences are mostly chance.
const DEPTH_OFFSET: f32 = 0.7;
const DEPTH_AXES: usize = 16;
const DEPTH_EXAMPLES: usize = 2000;

pub struct Embedding {
    /// None without samples.
    depth_axes: Option<Matrix>,
    centre: Vec<f32>,
}

fn log_depths(depths: &[f32], logs: &mut [f32]) {
    logs.iter_mut()
        .zip(depths)
        .for_each(|(log, depth)| *log = DEPTH_WEIGHT * lanes::ln(depth + DEPTH_OFFSET));
}

impl Embedding {
    pub fn learn(contigs: &Contigs) -> Self {
        let (step, samples) = (contigs.count().div_ceil(DEPTH_EXAMPLES), contigs.noise.samples);
        let mut logs = Matrix::from_rows(contigs.count() / step, contigs.depths.columns, |index, row| {
            log_depths(contigs.depths.row(index * step), row);
        });
        let centre = logs.centre();
        Self {
            depth_axes: (samples > 0).then(|| logs.scatter().leading_axes(samples.min(DEPTH_AXES), 0.0)),
            centre,
        }
    }

    pub fn embed<'a>(&self, count: usize, point: impl Fn(usize) -> Point<'a> + Sync) -> Matrix {
        let shape_axes = SHAPE_AXES;
        let depths = self.depth_axes.as_ref().map_or(Matrix::zeros(0, 0), |axes| {
            axes.project(count, |index, logs| {
                log_depths(point(index).depth, logs);
                lanes::add_scaled(logs, &self.centre, -1.0);
            })
        });
        Matrix::from_rows(count, shape_axes + depths.columns, |index, row| {
            row[..shape_axes].copy_from_slice(&point(index).shape[..shape_axes]);
            row[shape_axes..].copy_from_slice(depths.row(index));
        })
    }
}
