//! A flat picture of composition: the first two principal components of TNF, with GC content taken out.
//!
//! Left in, GC content takes both axes and bends every community into the same horseshoe.

use super::tetramers::{TETRAMERS, reverse_complement};
use crate::matrix::Matrix;
use crate::simd::lanes::dot;

type Vector = [f32; TETRAMERS];

/// Enough rows to find two directions for a picture.
const FITTED_ROWS: usize = 512;

/// Two coordinates for each of `rows`, which index the rows of `tnf`.
pub fn project(tnf: &[f32], rows: &[i64]) -> Vec<f32> {
    let words = Words::new();
    let fill = |index: usize, row: &mut [f32]| {
        row.copy_from_slice(&words.surprise(&tnf.as_chunks::<TETRAMERS>().0[rows[index] as usize]));
    };
    let step = rows.len().div_ceil(FITTED_ROWS).max(1);
    let mut sample =
        Matrix::from_rows(rows.len().div_ceil(step), TETRAMERS, |index, row| fill(index * step, row));
    sample.centre();
    sample.scatter().leading_axes(2, 0.0).project(rows.len(), fill).values
}

/// For each canonical tetramer, its number of G and C and how many words it stands for.
struct Words {
    strong: Vector,
    spellings: Vector,
}

impl Words {
    fn new() -> Self {
        let mut words = Self { strong: [0.0; TETRAMERS], spellings: [0.0; TETRAMERS] };
        for (at, word) in (0..256).filter(|&word| word <= reverse_complement(word, 4)).enumerate() {
            words.strong[at] = ((word ^ word >> 1) & 0x55).count_ones() as f32;
            words.spellings[at] = if word == reverse_complement(word, 4) { 1.0 } else { 2.0 };
        }
        words
    }

    /// The root of each frequency, less the root of what the GC content alone would give.
    fn surprise(&self, tnf: &Vector) -> Vector {
        let scale = 1.0 / dot(tnf, &[1.0; TETRAMERS]).max(1e-12);
        let gc = (dot(tnf, &self.strong) * scale / 4.0).min(1.0);
        let (strong, weak) = (gc / 2.0, (1.0 - gc) / 2.0);
        std::array::from_fn(|at| {
            let base = |place: f32| if self.strong[at] > place { strong } else { weak };
            let expected = self.spellings[at] * base(0.0) * base(1.0) * base(2.0) * base(3.0);
            (tnf[at] * scale).sqrt() - expected.sqrt()
        })
    }
}
