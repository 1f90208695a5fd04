//! The little dense linear algebra that learning a metric needs. Sums have one fixed order.

mod eigen;

use rayon::prelude::*;

use crate::simd::{self, lanes};

/// The tile of a product that stays in registers.
pub const TILE_ROWS: usize = 4;
pub const TILE_COLUMNS: usize = 16;
/// Rows that one task multiplies.
const BLOCK_ROWS: usize = 64;

/// Row-major.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { columns, values: vec![0.0; rows * columns] }
    }

    /// Fills the rows in parallel.
    pub fn from_rows(rows: usize, columns: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        let rows = matrix.values.par_chunks_mut(columns.max(1)).with_min_len(BLOCK_ROWS);
        rows.enumerate().for_each(|(index, row)| fill(index, row));
        matrix
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns.max(1)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// Subtracts the mean row from every row, and returns it.
    pub fn centre(&mut self) -> Vec<f32> {
        let (mut mean, rows) = (vec![0.0; self.columns], self.rows());
        (0..rows).for_each(|row| lanes::add_scaled(&mut mean, self.row(row), 1.0 / rows as f32));
        (0..rows).for_each(|row| lanes::add_scaled(self.row_mut(row), &mean, -1.0));
        mean
    }

    pub fn transposed(&self) -> Self {
        let rows = self.rows();
        let mut result = Self::zeros(self.columns, rows);
        let bands = result.values.par_chunks_mut((TILE_COLUMNS * rows).max(1));
        bands.enumerate().for_each(|(band, values)| {
            for row in 0..rows {
                for (column, &value) in
                    self.row(row)[band * TILE_COLUMNS..].iter().take(TILE_COLUMNS).enumerate()
                {
                    values[column * rows + row] = value;
                }
            }
        });
        result
    }

    /// The dot products of `count` vectors with the rows. `fill` makes each vector just before it
    /// is used, so they need never be held all at once.
    pub fn project(&self, count: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut product = Self::zeros(count, self.rows());
        self.project_over(&mut product, |index, _, vector| fill(index, vector));
        product
    }

    /// Like [`Self::project`], but in place of the rows of `product`. `fill` also gets the row that is replaced.
    pub fn project_over(&self, product: &mut Self, fill: impl Fn(usize, &[f32], &mut [f32]) + Sync) {
        let packed = Packed::new(self);
        let blocks = product.values.par_chunks_mut(BLOCK_ROWS * packed.count).enumerate();
        blocks.for_each_init(Vec::new, |vectors, (block, products)| {
            vectors.resize(products.len() / packed.count * self.columns, 0.0);
            let rows = products.chunks(packed.count).zip(vectors.chunks_mut(self.columns));
            rows.enumerate().for_each(|(index, (old, vector))| fill(block * BLOCK_ROWS + index, old, vector));
            products.fill(0.0);
            packed.accumulate(vectors, products, packed.count);
        });
    }

    /// The dot product of each row with each row of `other`.
    pub fn dot_rows(&self, other: &Matrix) -> Self {
        other.project(self.rows(), |index, row| row.copy_from_slice(self.row(index)))
    }

    /// The sum of the rows' outer products.
    pub fn scatter(&self) -> Self {
        const BATCH: usize = 256;
        let size = self.columns;
        let mut sum = Self::zeros(size, size);
        for batch in self.values.chunks(BATCH * size) {
            let columns = Self { columns: size, values: batch.to_vec() }.transposed();
            let packed = Packed::new(&columns);
            let blocks = sum.values.par_chunks_mut(BLOCK_ROWS * size).with_max_len(1).enumerate();
            blocks.zip(columns.values.par_chunks(BLOCK_ROWS * columns.columns)).for_each(
                |((block, sum), rows)| {
                    packed.accumulate(rows, sum, (block + 1) * BLOCK_ROWS);
                },
            );
        }
        for row in 0..size {
            for column in 0..row {
                sum.values[column * size + row] = sum.values[row * size + column];
            }
        }
        sum
    }

    /// For a positive definite matrix `C`, the lower triangular `W` with `W C Wᵀ = I`.
    pub fn whitener(&self) -> Self {
        let size = self.columns;
        let (mut lower, mut inverse) = (Self::zeros(size, size), Self::zeros(size, size));
        simd::dispatch(
            #[inline(always)]
            || {
                for i in 0..size {
                    for j in 0..=i {
                        let known = j.next_multiple_of(lanes::LANES).min(size);
                        let rest =
                            self.row(i)[j] - lanes::dot(&lower.row(i)[..known], &lower.row(j)[..known]);
                        lower.row_mut(i)[j] = if i == j {
                            rest.max(1e-4 * self.row(i)[i]).sqrt()
                        } else {
                            rest / lower.row(j)[j]
                        };
                    }
                    let (done, row) = inverse.values.split_at_mut(i * size);
                    row[i] = 1.0 / lower.row(i)[i];
                    for j in 0..i {
                        lanes::add_scaled(row, &done[j * size..][..=j], -lower.row(i)[j] / lower.row(i)[i]);
                    }
                }
            },
        );
        inverse
    }
}

/// A matrix's rows, interleaved so that many dot products with them run side by side.
pub struct Packed {
    count: usize,
    length: usize,
    panels: Vec<[f32; TILE_COLUMNS]>,
}

impl Packed {
    pub fn new(matrix: &Matrix) -> Self {
        let (count, length) = (matrix.rows(), matrix.columns);
        let mut panels = vec![[0.0; TILE_COLUMNS]; count.div_ceil(TILE_COLUMNS) * length];
        for row in 0..count {
            for (lanes, &value) in panels[row / TILE_COLUMNS * length..].iter_mut().zip(matrix.row(row)) {
                lanes[row % TILE_COLUMNS] = value;
            }
        }
        Self { count, length, panels }
    }

    /// The squared length of a lower triangular matrix times `vector`.
    #[inline(always)]
    pub fn squared_image(&self, vector: &[f32]) -> f32 {
        let mut sum = 0.0;
        for (band, panel) in self.panels.chunks(self.length).enumerate() {
            let mut image = [0.0; TILE_COLUMNS];
            for (lanes, &value) in panel.iter().zip(vector).take((band + 1) * TILE_COLUMNS) {
                lanes::add_scaled(&mut image, lanes, value);
            }
            sum += lanes::dot(&image, &image);
        }
        sum
    }

    /// Adds each vector's dot products with at least the first `wanted` packed rows to `products`.
    fn accumulate(&self, vectors: &[f32], products: &mut [f32], wanted: usize) {
        let (length, rows) = (self.length, vectors.len() / self.length);
        simd::dispatch(
            #[inline(always)]
            || {
                for (panel, first) in self.panels.chunks(length).zip((0..wanted).step_by(TILE_COLUMNS)) {
                    let width = TILE_COLUMNS.min(self.count - first);
                    for top in (0..rows).step_by(TILE_ROWS) {
                        let vector = |row: usize| &vectors[(top + row).min(rows - 1) * length..][..length];
                        let sums = tile([vector(0), vector(1), vector(2), vector(3)], panel);
                        for (row, sums) in (top..rows).zip(&sums) {
                            lanes::add_scaled(&mut products[row * self.count + first..], &sums[..width], 1.0);
                        }
                    }
                }
            },
        );
    }
}

/// The dot products of four vectors with the sixteen that `panel` interleaves.
#[inline(always)]
pub fn tile(vectors: [&[f32]; TILE_ROWS], panel: &[[f32; TILE_COLUMNS]]) -> [[f32; TILE_COLUMNS]; TILE_ROWS] {
    let [mut s0, mut s1, mut s2, mut s3] = [[0.0; TILE_COLUMNS]; TILE_ROWS];
    let [v0, v1, v2, v3] = vectors;
    for ((((lanes, a), b), c), d) in panel.iter().zip(v0).zip(v1).zip(v2).zip(v3) {
        lanes::add_scaled(&mut s0, lanes, *a);
        lanes::add_scaled(&mut s1, lanes, *b);
        lanes::add_scaled(&mut s2, lanes, *c);
        lanes::add_scaled(&mut s3, lanes, *d);
    }
    [s0, s1, s2, s3]
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::random::Random;

    pub fn random(rows: usize, columns: usize) -> Matrix {
        let mut random = Random::new(rows as u64);
        Matrix { columns, values: (0..rows * columns).map(|_| random.unit() as f32 - 0.5).collect() }
    }

    pub fn assert_close(found: &Matrix, expected: impl Fn(usize, usize) -> f32) {
        for (index, value) in found.values.iter().enumerate() {
            let expected = expected(index / found.columns, index % found.columns);
            assert!((value - expected).abs() < 1e-3, "{index}: {value} is not {expected}");
        }
    }

    #[test]
    fn products_match_plain_sums() {
        let (a, b) = (random(301, 70), random(19, 70));
        assert_close(&a.dot_rows(&b), |i, j| (0..70).map(|k| a.row(i)[k] * b.row(j)[k]).sum());
        assert_close(&a.scatter(), |i, j| (0..301).map(|k| a.row(k)[i] * a.row(k)[j]).sum());
    }

    #[test]
    fn the_whitener_whitens() {
        let samples = random(200, 37);
        let whitener = samples.scatter().whitener();
        let whitened = samples.dot_rows(&whitener);
        assert_close(&whitened.scatter(), |i, j| f32::from(i == j));
        let image = Packed::new(&whitener).squared_image(samples.row(0));
        assert!((image - lanes::dot(whitened.row(0), whitened.row(0))).abs() < 1e-4);
    }
}
