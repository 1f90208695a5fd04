//! A flat picture of composition: the first two principal components of TNF, with GC content taken out.
//!
//! Left in, GC content takes both axes and bends every community into the same horseshoe.

use super::tetramers::{TETRAMERS, reverse_complement};
use crate::simd::lanes::add_scaled;

type Vector = [f32; TETRAMERS];

/// Enough rows to find two directions for a picture.
const FITTED_ROWS: usize = 512;
const ITERATIONS: usize = 16;

/// Two coordinates for each of `rows`, which index the rows of `tnf`.
pub fn project(tnf: &[f32], rows: &[i64]) -> Vec<f32> {
    let vectors = rows.iter().map(|&row| &tnf.as_chunks::<TETRAMERS>().0[row as usize]);
    let words = Words::new();
    let mut sample: Vec<Vector> = vectors
        .clone()
        .step_by(rows.len().div_ceil(FITTED_ROWS).max(1))
        .map(|vector| words.surprise(vector))
        .collect();
    let mut mean = [0.0; TETRAMERS];
    sample.iter().for_each(|vector| add_scaled(&mut mean, vector, 1.0 / sample.len() as f32));
    sample.iter_mut().for_each(|vector| add_scaled(vector, &mean, -1.0));
    let axes = [take_main_axis(&mut sample), take_main_axis(&mut sample)];
    let surprises = vectors.map(|vector| words.surprise(vector));
    surprises.flat_map(|vector| [dot(&vector, &axes[0]), dot(&vector, &axes[1])]).collect()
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

/// Finds the direction of most variance by power iteration, and removes it from `sample`.
fn take_main_axis(sample: &mut [Vector]) -> Vector {
    let farthest = sample.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
    let mut axis = farthest.copied().unwrap_or([0.0; TETRAMERS]);
    for _ in 0..ITERATIONS {
        let mut next = [0.0; TETRAMERS];
        sample.iter().for_each(|vector| add_scaled(&mut next, vector, dot(vector, &axis)));
        let norm = dot(&next, &next).sqrt().max(1e-12);
        axis = next.map(|value| value / norm);
    }
    for vector in sample {
        let along = dot(vector, &axis);
        add_scaled(vector, &axis, -along);
    }
    axis
}

fn dot(a: &Vector, b: &Vector) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum()
}
