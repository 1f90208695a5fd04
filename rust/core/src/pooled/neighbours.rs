//! Nearest neighbours: exact among up to `max_exact` targets, and through k-means cells beyond that.

use rayon::prelude::*;

use crate::matrix::{Matrix, TILE_COLUMNS, TILE_ROWS, tile};
use crate::pooled::cluster::NONE;
use crate::simd::{self, lanes};
use crate::{Control, Result};

/// Cells hold the square root of the number of targets, within these bounds.
const CELL_TARGETS: [usize; 2] = [48, 128];
const PROBES: usize = 6;
const MEAN_STEPS: usize = 2;
/// Queries that visit the cells together, so that each cell has enough to fill its tiles.
/// Many threads get smaller batches, which changes no result.
const QUERIES_PER_CELL: usize = 24;
/// A key is the bits of a squared distance, of which the lowest give way to the target's number.
const INDEX_BITS: u32 = 12;
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;

/// For each query its `K` nearest targets, nearest first and padded with [`NONE`].
pub fn nearest<const K: usize>(
    queries: &Matrix,
    targets: &Matrix,
    max_exact: usize,
    control: &Control,
) -> Result<Vec<[u32; K]>> {
    let norms: Vec<f32> =
        (0..targets.rows()).map(|row| lanes::dot(targets.row(row), targets.row(row))).collect();
    let (cells, probes) = if targets.rows() <= max_exact {
        (vec![(0..targets.rows() as u32).collect()], None)
    } else {
        let (centres, cells) = k_means(targets, max_exact, control)?;
        (cells, Some(nearest::<PROBES>(queries, &centres, max_exact, control)?))
    };
    let batch =
        (cells.len() * QUERIES_PER_CELL).min(queries.rows() / (2 * rayon::current_num_threads())).max(256);
    let mut found = vec![[NONE; K]; queries.rows()];
    found.par_chunks_mut(batch).enumerate().try_for_each(|(index, found)| {
        let first = index * batch;
        let mut visitors = vec![Vec::new(); cells.len()];
        for query in first..first + found.len() {
            let probed = probes.as_ref().map_or(&[0][..], |probes| &probes[query]);
            probed.iter().filter(|&&cell| cell != NONE).for_each(|&cell| visitors[cell as usize].push(query));
        }
        let mut best = vec![[u64::MAX; K]; found.len()];
        let mut panel = vec![[0.0; TILE_COLUMNS]; queries.columns];
        for (cell, visitors) in cells.iter().zip(visitors) {
            control.check()?;
            for group in visitors.chunks(TILE_COLUMNS) {
                for (lane, &query) in group.iter().enumerate() {
                    panel.iter_mut().zip(queries.row(query)).for_each(|(lanes, &value)| lanes[lane] = value);
                }
                for part in cell.chunks(1 << INDEX_BITS) {
                    let keys = scan::<K>(&panel, targets, &norms, part);
                    for (lane, &query) in group.iter().enumerate() {
                        keep_best(&mut best[query - first], keys.iter().map(|keys| keys[lane]), part);
                    }
                }
            }
        }
        found.iter_mut().zip(best).for_each(|(found, best)| *found = best.map(|key| key as u32));
        Ok(())
    })?;
    Ok(found)
}

/// The `K` least keys of each query in `panel`, kept sorted without a branch on any one query.
fn scan<const K: usize>(
    panel: &[[f32; TILE_COLUMNS]],
    targets: &Matrix,
    norms: &[f32],
    part: &[u32],
) -> [[u32; TILE_COLUMNS]; K] {
    simd::dispatch(
        #[inline(always)]
        || {
            let mut own = [0.0; TILE_COLUMNS];
            for lanes in panel {
                (0..TILE_COLUMNS).for_each(|lane| own[lane] += lanes[lane] * lanes[lane]);
            }
            let mut least = [[u32::MAX; TILE_COLUMNS]; K];
            for (first, rows) in (0..).step_by(TILE_ROWS).zip(part.chunks(TILE_ROWS)) {
                let row = |index: usize| targets.row(rows[index.min(rows.len() - 1)] as usize);
                let products = tile([row(0), row(1), row(2), row(3)], panel);
                for ((index, &target), products) in (first..).zip(rows).zip(&products) {
                    let mut keys = [0; TILE_COLUMNS];
                    for lane in 0..TILE_COLUMNS {
                        let distance = own[lane] + norms[target as usize] - 2.0 * products[lane];
                        keys[lane] = distance.abs().to_bits() & !INDEX_MASK | index;
                    }
                    insert(&mut least, keys);
                }
            }
            least
        },
    )
}

#[inline(always)]
fn insert<const K: usize>(least: &mut [[u32; TILE_COLUMNS]; K], mut keys: [u32; TILE_COLUMNS]) {
    for rank in least {
        for lane in 0..TILE_COLUMNS {
            (rank[lane], keys[lane]) = (rank[lane].min(keys[lane]), rank[lane].max(keys[lane]));
        }
    }
}

/// Merges one cell's sorted keys into a query's best, which hold a distance above a target.
fn keep_best<const K: usize>(best: &mut [u64; K], keys: impl Iterator<Item = u32>, part: &[u32]) {
    for key in keys.take(part.len()) {
        let mut key = u64::from(key & !INDEX_MASK) << 32 | u64::from(part[(key & INDEX_MASK) as usize]);
        if key > best[K - 1] {
            break;
        }
        best.iter_mut().for_each(|rank| (*rank, key) = (key.min(*rank), key.max(*rank)));
    }
}

/// The cells' centres and their members.
fn k_means(points: &Matrix, max_exact: usize, control: &Control) -> Result<(Matrix, Vec<Vec<u32>>)> {
    let size = points.rows().isqrt().clamp(CELL_TARGETS[0], CELL_TARGETS[1]);
    let count = points.rows() / size;
    let mut cells: Vec<Vec<u32>> = (0..count).map(|cell| vec![(cell * size) as u32]).collect();
    let means = |cells: &[Vec<u32>]| {
        Matrix::from_rows(cells.len(), points.columns, |cell, mean| {
            let share = 1.0 / cells[cell].len() as f32;
            cells[cell].iter().for_each(|&point| lanes::add_scaled(mean, points.row(point as usize), share));
        })
    };
    for _ in 0..MEAN_STEPS {
        let homes = nearest::<1>(points, &means(&cells), max_exact, control)?;
        cells.iter_mut().for_each(Vec::clear);
        (0..).zip(homes).for_each(|(point, [home])| cells[home as usize].push(point));
        cells.retain(|cell| !cell.is_empty());
    }
    Ok((means(&cells), cells))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    /// The share of the five truly nearest that is found, on points around 40 centres.
    fn recall(targets: usize) -> f32 {
        let draw = |count: usize, seed: u64| {
            let mut random = Random::new(seed);
            let value = |index: usize| {
                let centre = Random::new((index / 12 % 40 * 12 + index % 12) as u64).unit();
                (4.0 * centre + random.unit()) as f32
            };
            Matrix { columns: 12, values: (0..count * 12).map(value).collect() }
        };
        let (queries, targets) = (draw(100, 1), draw(targets, 2));
        let found = nearest::<5>(&queries, &targets, 2048, &Control::default()).unwrap();
        let hits = found.iter().enumerate().map(|(query, found)| {
            let distance =
                |target: u32| lanes::squared_distance(queries.row(query), targets.row(target as usize));
            let mut all: Vec<u32> = (0..targets.rows() as u32).collect();
            all.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            found.iter().filter(|&&target| distance(target) <= 1.002 * distance(all[4])).count()
        });
        hits.sum::<usize>() as f32 / 500.0
    }

    #[test]
    fn few_targets_are_searched_exactly() {
        assert_eq!(recall(333), 1.0);
    }

    #[test]
    fn cells_lose_little() {
        assert!(recall(6000) > 0.99);
    }

    #[test]
    fn missing_neighbours_are_padded() {
        let one = Matrix { columns: 2, values: vec![1.0, 2.0] };
        assert_eq!(nearest::<2>(&one, &one, 2048, &Control::default()).unwrap(), [[0, NONE]]);
        assert_eq!(nearest::<2>(&one, &Matrix::zeros(0, 2), 2048, &Control::default()).unwrap(), [[NONE; 2]]);
    }
}
