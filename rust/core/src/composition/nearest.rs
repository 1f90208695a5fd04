//! Finds the cluster that is nearest to a contig in composition alone, by linear discriminants.

use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::simd::lanes;
use crate::{Control, Result};

/// Members that show how composition varies within a genome.
const EXAMPLES: usize = 6000;
/// Past this many bases, composition grows no surer.
const FULL_LENGTH: i64 = 20_000;
/// The share of the mean variance that is added to every feature's.
const RIDGE: f32 = 0.05;
/// A contig fits a cluster if it is as near as this share of the examples are to theirs.
const FITTING_SHARE: f32 = 0.99;
const BATCH: usize = 4096;

/// For each of `queries`, the likeliest cluster, or -1 if it fits none. A negative cluster is none.
pub fn nearest_clusters<T: Copy + Into<f32> + Sync>(
    features: &[T],
    lengths: &[i64],
    clusters: &[i32],
    queries: &[i64],
    control: &Control,
) -> Result<Vec<i32>> {
    let members: Vec<usize> = (0..clusters.len()).filter(|&contig| clusters[contig] >= 0).collect();
    let Some(count) = members.iter().map(|&contig| clusters[contig] as usize + 1).max() else {
        return Ok(vec![-1; queries.len()]);
    };
    let columns = features.len() / lengths.len();
    let fill = |contig: usize, row: &mut [f32]| {
        row.iter_mut().zip(&features[contig * columns..]).for_each(|(value, &given)| *value = given.into());
    };
    let weight = |contig: usize| lengths[contig].min(FULL_LENGTH) as f32;

    let (mut centres, mut row) = (Matrix::zeros(count, columns), vec![0.0; columns]);
    let (mut sizes, mut bases) = (vec![0.0; count], vec![0.0; count]);
    for &contig in &members {
        let cluster = clusters[contig] as usize;
        sizes[cluster] += 1.0;
        bases[cluster] += lengths[contig] as f32;
        let share = lengths[contig] as f32 / bases[cluster];
        fill(contig, &mut row);
        lanes::scale(centres.row_mut(cluster), 1.0 - share);
        lanes::add_scaled(centres.row_mut(cluster), &row, share);
    }

    let examples: Vec<usize> = members.iter().copied().step_by(members.len().div_ceil(EXAMPLES)).collect();
    let residuals = Matrix::from_rows(examples.len(), columns, |index, row| {
        fill(examples[index], row);
        lanes::add_scaled(row, centres.row(clusters[examples[index]] as usize), -1.0);
        lanes::scale(row, weight(examples[index]).sqrt());
    });
    let mut covariance = residuals.scatter();
    lanes::scale(&mut covariance.values, 1.0 / examples.len() as f32);
    let mean_variance = (0..columns).map(|axis| covariance.row(axis)[axis]).sum::<f32>() / columns as f32;
    // Few examples show few directions, so the ridge grows as they dwindle.
    let ridge = (RIDGE + columns as f32 / examples.len() as f32) * mean_variance + 1e-12;
    (0..columns).for_each(|axis| covariance.row_mut(axis)[axis] += ridge);
    let whitener = covariance.whitener();
    let mut usual: Vec<f32> = squared_lengths(&residuals.dot_rows(&whitener));
    usual.sort_unstable_by(f32::total_cmp);
    // The examples set the metric, which makes them look nearer than other members would.
    let optimism = 1.0 + columns as f32 / examples.len() as f32;
    let limit = optimism * usual[(FITTING_SHARE * usual.len() as f32) as usize];

    let origin = centres.centre();
    let centres = centres.dot_rows(&whitener);
    let centre_squares = squared_lengths(&centres);
    let mut nearest = Vec::with_capacity(queries.len());
    for batch in queries.chunks(BATCH) {
        control.check()?;
        let places = whitener.project(batch.len(), |index, row| {
            fill(batch[index] as usize, row);
            lanes::add_scaled(row, &origin, -1.0);
        });
        let (squares, products) = (squared_lengths(&places), places.dot_rows(&centres));
        nearest.par_extend(batch.par_iter().enumerate().map(|(index, &contig)| {
            let distance = |cluster: usize| {
                weight(contig as usize)
                    * (squares[index] + centre_squares[cluster] - 2.0 * products.row(index)[cluster])
            };
            let costs =
                (0..count).map(|cluster| (distance(cluster) / 2.0 - lanes::ln(sizes[cluster]), cluster));
            let best = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cluster)| cluster);
            best.filter(|&cluster| distance(cluster) <= limit).map_or(-1, |cluster| cluster as i32)
        }));
    }
    Ok(nearest)
}

fn squared_lengths(vectors: &Matrix) -> Vec<f32> {
    vectors.values.chunks(vectors.columns).map(|row| lanes::dot(row, row)).collect()
}
