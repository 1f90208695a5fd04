//! Learns from the assembly itself which mixtures of codon words tell its genomes apart.

use super::{Entry, Input};
use crate::composition::codon_words::WORDS;
use crate::matrix::{Matrix, Packed};

knobs! {
    AXES = 96.0;
    /// The share by which each word's variance is raised, to steady the inverse.
    RIDGE = 0.05;
}
/// Contigs that show how genomes differ.
const SPREAD_SAMPLE: usize = 2000;
/// The length at which the axes have a noise variance of about 1.
pub const UNIT_LENGTH: f32 = 1000.0;

/// The noise within genomes, whitened away.
pub struct Metric {
    whitener: Matrix,
    centre: Vec<f32>,
}

impl Metric {
    pub fn learn(input: &Input, order: &[Entry]) -> Self {
        let sample = &order[..order.len().min(SPREAD_SAMPLE)];
        let mut centre = vec![0.0; WORDS];
        for &contig in sample {
            centre
                .iter_mut()
                .zip(input.words(contig))
                .for_each(|(sum, &word)| *sum += f32::from(word) / sample.len() as f32);
        }
        let contrasts = Matrix {
            columns: WORDS,
            values: input.contrasts.iter().map(|&value| f32::from(value)).collect(),
        };
        let mut within = contrasts.scatter();
        // Counting noise stands in for the contrasts that a small assembly lacks.
        let counting: Vec<f32> = centre.iter().map(|frequency| (frequency + 50.0) * 64.0).collect();
        let (seen, assumed) = (contrasts.rows() as f32, 300.0);
        let to_frequency = 64.0 * 64.0 / (UNIT_LENGTH / 3.0) / (seen + assumed);
        for word in 0..WORDS {
            let row = within.row_mut(word);
            row[word] = row[word] * (1.0 + *RIDGE) + assumed * counting[word];
            row.iter_mut().for_each(|value| *value *= to_frequency);
        }
        Self { whitener: within.whitener(), centre }
    }

    pub fn centred(&self, words: &[u16], row: &mut [f32]) {
        for ((value, &word), centre) in row.iter_mut().zip(words).zip(&self.centre) {
            *value = f32::from(word) - centre;
        }
    }

    /// Each contig's place on the axes along which `examples` differ most.
    pub fn project(&self, input: &Input, order: &[Entry], examples: &Matrix) -> Matrix {
        let axes = examples.dot_rows(&self.whitener).scatter().leading_axes(*AXES as usize);
        let projection = Packed::new(&axes.dot_rows(&self.whitener.transposed()));
        projection.multiply(order.len(), |index, row| self.centred(input.words(order[index]), row))
    }

    /// Contigs spread evenly over the assembly's bases, each scaled down by its noise.
    pub fn examples(&self, input: &Input, order: &[Entry]) -> Matrix {
        let weight = |contig: Entry| (input.length(contig) as f64).min(20_000.0);
        let step = order.iter().map(|&contig| weight(contig)).sum::<f64>() / SPREAD_SAMPLE as f64;
        let mut passed = 0.0;
        let due = |contig: &&Entry| {
            let before = passed;
            passed += weight(**contig) / step;
            passed as u64 > before as u64
        };
        let chosen: Vec<Entry> = order.iter().filter(due).copied().collect();
        Matrix::from_rows(chosen.len(), WORDS, |index, row| {
            self.centred(input.words(chosen[index]), row);
            let scale = (weight(chosen[index]) as f32 / 20_000.0).sqrt();
            row.iter_mut().for_each(|value| *value *= scale);
        })
    }
}
