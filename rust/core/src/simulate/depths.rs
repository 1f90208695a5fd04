//! How deep each genome is in each sample, and how many read pairs that gives each contig.

use rayon::prelude::*;

use super::Design;
use super::draws::{self, Purpose};
use super::pieces::CutGenomes;
use crate::random::Random;
use crate::{Control, Result};

/// Most of a contig's noise (repeats, replication) is alike in every sample; this much more is not.
const NOISE_BY_SAMPLE: f64 = 0.3;
/// The squared variation of depth along a contig, beyond that of counting reads.
const UNEVENNESS: f64 = 0.02;

/// A row of depths for each genome. Row sums are log-normal about `depth`, with the deviation
/// `genome_spread`, and are shared out over the samples by log-normal weights with `sample_spread`.
pub fn abundances(
    [genomes, samples]: [usize; 2],
    depth: f64,
    [genome_spread, sample_spread]: [f64; 2],
    seed: u64,
) -> Vec<f64> {
    let row = |genome: usize| {
        let mut random = draws::stream(seed, Purpose::Abundance, [genome as u64, 0]);
        let total = depth * draws::factor(&mut random, genome_spread);
        let weights: Vec<f64> = (0..samples).map(|_| draws::factor(&mut random, sample_spread)).collect();
        let sum: f64 = weights.iter().sum();
        weights.into_iter().map(move |weight| total * weight / sum)
    };
    (0..genomes).flat_map(row).collect()
}

pub(super) struct Depths<'a> {
    pub contigs: &'a CutGenomes,
    pub abundances: &'a [f64],
    pub design: &'a Design,
}

impl Depths<'_> {
    pub fn pairs(&self, row: usize, sample: usize) -> u64 {
        self.draw_pairs(row, self.contig_factor(row), sample).0
    }

    /// Rows of means and of variances. The means follow from the very pairs that the reads have.
    pub fn table(&self, control: &Control) -> Result<(Vec<f32>, Vec<f32>)> {
        let (rows, samples) = (self.contigs.pieces.len(), self.design.samples);
        control.begin("drawing depths", 0);
        let (mut means, mut variances) = (vec![0.0; rows * samples], vec![0.0; rows * samples]);
        let each = means.par_chunks_mut(samples).zip(variances.par_chunks_mut(samples)).enumerate();
        each.try_for_each(|(row, (means, variances))| {
            let (factor, per_pair) = (self.contig_factor(row), self.depth_per_pair(row));
            for sample in 0..samples {
                let (pairs, mut random) = self.draw_pairs(row, factor, sample);
                let mean = pairs as f64 * per_pair;
                // A variance measured along a contig rests on about one value for each pair's length.
                let error = draws::factor(&mut random, per_pair.min(1.0).sqrt());
                means[sample] = mean as f32;
                variances[sample] = (mean * (1.0 + UNEVENNESS * mean) * error) as f32;
            }
            control.check()
        })?;
        Ok((means, variances))
    }

    fn contig_factor(&self, row: usize) -> f64 {
        let mut random = draws::stream(self.design.seed, Purpose::ContigFactor, [row as u64, 0]);
        draws::factor(&mut random, self.design.noise)
    }

    fn draw_pairs(&self, row: usize, contig_factor: f64, sample: usize) -> (u64, Random) {
        let mut random = draws::stream(self.design.seed, Purpose::Depth, [row as u64, sample as u64]);
        let abundance = self.abundances[self.contigs.pieces[row].genome * self.design.samples + sample];
        let noise = contig_factor * draws::factor(&mut random, NOISE_BY_SAMPLE * self.design.noise);
        (draws::poisson(&mut random, abundance * noise / self.depth_per_pair(row)), random)
    }

    /// Pairs lie within their contig, so its ends are thin and its depth is measured without them.
    fn depth_per_pair(&self, row: usize) -> f64 {
        let (length, read) = (self.contigs.pieces[row].length as f64, self.design.read_length as f64);
        2.0 * read / (length - 0.75 * read).max(0.5 * length)
    }
}
