//! The leading eigenvectors of a symmetric matrix.
//!
//! A full decomposition of 512 columns would take longer than binning a small assembly. So subspace
//! iteration first narrows the matrix down to a few more dimensions than are wanted.

use nalgebra::DMatrix;

use super::Matrix;
use crate::random::Random;
use crate::simd::{self, lanes};

/// Further dimensions of the subspace, which speed up the convergence of the last wanted ones.
const SPARE_AXES: usize = 16;
/// The subspace has converged when its weaker axes gain less than this share of their variance in a step.
const TOLERANCE: f32 = 0.01;
const MAX_STEPS: usize = 50;

impl Matrix {
    /// `count` orthonormal rows: the leading eigenvectors in order, with random directions in place of
    /// those whose eigenvalue is not above `least`.
    pub fn leading_axes(&self, count: usize, least: f32) -> Self {
        let size = self.columns;
        let mut random = Random::new(0);
        let mut draw = |rows: usize| (0..rows * size).map(|_| random.unit() as f32 - 0.5).collect::<Vec<_>>();
        let start = Self { columns: size, values: draw(size.min(count + SPARE_AXES)) };
        let (basis, images) = self.leading_subspace(start, count);
        let narrowed = basis.dot_rows(&images);
        let narrowed = DMatrix::from_row_slice(narrowed.columns, narrowed.columns, &narrowed.values);
        let solution = narrowed.cast::<f64>().symmetric_eigen();
        let mut strong: Vec<usize> =
            (0..basis.rows()).filter(|&axis| solution.eigenvalues[axis] > f64::from(least)).collect();
        strong.sort_by(|&a, &b| solution.eigenvalues[b].total_cmp(&solution.eigenvalues[a]));
        strong.truncate(count);
        let mut axes = basis.transposed().project(strong.len(), |rank, weights| {
            let found = solution.eigenvectors.column(strong[rank]);
            weights.iter_mut().zip(found).for_each(|(weight, &value)| *weight = value as f32);
        });
        axes.values.extend(draw(count - strong.len()));
        axes.orthonormal()
    }

    /// An orthonormal basis whose first `count` rows span the leading eigenvectors, and its images.
    fn leading_subspace(&self, mut images: Self, count: usize) -> (Self, Self) {
        let (mut basis, mut before) = (Self::zeros(0, 0), 0.0);
        for _ in 0..MAX_STEPS {
            basis = images.orthonormal();
            images = basis.dot_rows(self);
            // The weakest axes converge last, and would be lost in a sum with the strongest.
            let variance: f32 =
                (count / 2..count).map(|axis| lanes::dot(basis.row(axis), images.row(axis))).sum();
            if basis.rows() == self.columns || variance <= (1.0 + TOLERANCE) * before {
                break;
            }
            before = variance;
        }
        (basis, images)
    }

    /// Rows that depend on earlier ones become zero.
    fn orthonormal(mut self) -> Self {
        let columns = self.columns;
        simd::dispatch(
            #[inline(always)]
            || {
                for i in 0..self.rows() {
                    let (done, rest) = self.values.split_at_mut(i * columns);
                    let row = &mut rest[..columns];
                    let before = lanes::dot(row, row);
                    // Twice, since single precision leaves some of the leading axes behind.
                    for axis in done.chunks(columns).chain(done.chunks(columns)) {
                        lanes::add_scaled(row, axis, -lanes::dot(row, axis));
                    }
                    let after = lanes::dot(row, row);
                    let scale = if after > 1e-12 * before { 1.0 / after.sqrt() } else { 0.0 };
                    row.iter_mut().for_each(|value| *value *= scale);
                }
            },
        );
        self
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{assert_close, random};
    use super::*;

    #[test]
    fn leading_axes_come_in_order_and_are_filled_up() {
        let mut matrix = Matrix::zeros(9, 9);
        (matrix.row_mut(4)[4], matrix.row_mut(2)[2]) = (100.0, 1.0);
        let mut axes = matrix.leading_axes(4, 0.5);
        assert_close(&axes.dot_rows(&axes), |i, j| f32::from(i == j));
        axes.values.truncate(2 * 9);
        axes.values.iter_mut().for_each(|value| *value = value.abs());
        assert_close(&axes, |i, j| f32::from([(0, 4), (1, 2)].contains(&(i, j))));
    }

    #[test]
    fn a_flat_spectrum_converges_to_that_of_a_full_decomposition() {
        let matrix = random(300, 120).scatter();
        let mut expected = DMatrix::from_row_slice(120, 120, &matrix.values).symmetric_eigenvalues();
        expected.as_mut_slice().sort_by(|a, b| b.total_cmp(a));
        let axes = matrix.leading_axes(20, 0.0);
        let variances = axes.dot_rows(&axes.dot_rows(&matrix));
        for axis in 0..20 {
            assert!((variances.row(axis)[axis] / expected[axis] - 1.0).abs() < 0.02, "axis {axis}");
        }
    }
}
