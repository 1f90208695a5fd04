//! Learns the metric again, for the clusters that are hardest to tell apart.
//!
//! The axes that part two close relatives are seldom among those along which a whole assembly varies
//! most. So the differences between neighbouring clusters, in all the codon words, now choose axes too.

use rayon::prelude::*;

use super::Member;
use super::metric::{covariance, examples};
use crate::composition::codon_words::{FREQUENCY_SCALE, MEAN_FREQUENCY, WORDS, unpack};
use crate::matrix::Matrix;
use crate::pooled::cluster::{Cluster, NONE};
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::composition::{AXES, misfit};
use crate::pooled::evidence::length::UNIT_LENGTH;
use crate::pooled::neighbours::nearest;
use crate::simd::{self, lanes};
use crate::{Control, Result};

/// A cluster and its three nearest.
const NEIGHBOURHOOD: usize = 4;

/// The new axes, and the words' centre. `weights` are those that `clusters` were gathered with.
pub fn axes(
    evidence: &Evidence,
    (clusters, weights): (&[Cluster], &[f32]),
    members: &[Member],
    control: &Control,
) -> Result<(Matrix, Vec<f32>)> {
    let params = evidence.params;
    let words = |contig: usize, row: &mut [f32]| unpack(evidence.composition.words[contig], row);
    let means = word_means(evidence, clusters, weights);
    let whitener = word_noise(evidence, &means, members).whitener();
    let large: Vec<usize> =
        (0..clusters.len()).filter(|&label| clusters[label].bases > params.established_bases).collect();
    let means = whitener.project(large.len(), |index, row| row.copy_from_slice(means.row(large[index])));
    let weight = |index: usize| clusters[large[index]].weight;
    let pairs = neighbour_pairs(&means, evidence, control)?;
    let mut spread = gaps(&means, &pairs, weight).scatter();
    lanes::scale(&mut spread.values, params.neighbour_gap_variance / large.len().max(1) as f32);
    let (examples, centre) = examples(&evidence.lengths, WORDS, words, params);
    let overall = whitener.dot_rows(&whitener.dot_rows(&examples.scatter()));
    lanes::add_scaled(&mut spread.values, &overall.values, 1.0 / examples.rows() as f32);
    control.check()?;
    Ok((spread.leading_axes(AXES, 0.0).dot_rows(&whitener.transposed()), centre))
}

fn word_means(evidence: &Evidence, clusters: &[Cluster], weights: &[f32]) -> Matrix {
    let mut means = Matrix::zeros(clusters.len(), WORDS);
    means.values.par_chunks_mut(WORDS).zip(clusters).for_each(|(mean, cluster)| {
        simd::dispatch(
            #[inline(always)]
            || {
                let mut row = [0.0; WORDS];
                for contig in cluster.contigs() {
                    unpack(evidence.composition.words[contig], &mut row);
                    lanes::add_scaled(mean, &row, weights[contig] / cluster.weight);
                }
            },
        );
    });
    means
}

/// The covariance of the words around the clusters' `means`, scaled as `metric::standardised` does.
fn word_noise(evidence: &Evidence, means: &Matrix, members: &[Member]) -> Matrix {
    let (composition, params) = (&evidence.composition, evidence.params);
    let residuals = Matrix::from_rows(members.len(), WORDS, |index, row| {
        let Member { contig, label, cluster, share } = members[index];
        let expected = composition.noise.at(evidence.lengths[contig]) * (1.0 - share);
        let seen = misfit(composition.positions.row(contig), &cluster.summary.composition, 1.0);
        unpack(composition.words[contig], row);
        lanes::add_scaled(row, means.row(label), -1.0);
        lanes::scale(row, 1.0 / (0.5 * (expected + seen)).sqrt());
    });
    let counting = |_| FREQUENCY_SCALE * MEAN_FREQUENCY / (UNIT_LENGTH / 3.0);
    covariance(&residuals, params.ridge, params.covariance_prior, counting)
}

/// Each of the `means` with each of its neighbours.
fn neighbour_pairs(means: &Matrix, evidence: &Evidence, control: &Control) -> Result<Vec<[usize; 2]>> {
    let found = nearest::<NEIGHBOURHOOD>(means, means, evidence.params.max_exact_targets, control)?;
    let of_one = |(own, others): (usize, [u32; NEIGHBOURHOOD])| {
        let others = others.into_iter().filter(move |&other| other != NONE && other as usize != own);
        others.map(move |other| [own, other as usize])
    };
    Ok(found.into_iter().enumerate().flat_map(of_one).collect())
}

/// The directions between pairs of whitened `means`, shortened by the share that is noise.
fn gaps(means: &Matrix, pairs: &[[usize; 2]], weight: impl Fn(usize) -> f32 + Sync) -> Matrix {
    Matrix::from_rows(pairs.len(), WORDS, |index, row| {
        let [a, b] = pairs[index];
        row.copy_from_slice(means.row(a));
        lanes::add_scaled(row, means.row(b), -1.0);
        let (squared, noise) = (lanes::dot(row, row), WORDS as f32 * (1.0 / weight(a) + 1.0 / weight(b)));
        lanes::scale(row, (squared - noise).max(0.0).sqrt() / squared.max(noise));
    })
}
