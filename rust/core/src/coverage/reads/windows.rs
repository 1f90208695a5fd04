//! Depth along the contigs in windows of 64 bases, as integer sums that any thread may add to.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::planes::WORD;
use crate::coverage::pile::{Depth, Window};
use crate::simd;

/// A window's low half is the change in depth across it. Its high half is the bases that these
/// changes add within it. So the depth at each window's first base, and its total, are both exact.
pub struct Windows(Vec<AtomicI64>);

impl Windows {
    pub fn new(words: usize) -> Self {
        Self(simd::pages::table(words, AtomicI64::default))
    }

    /// Adds one to the depth over each range, and leaves `ranges` empty.
    #[inline(always)]
    pub fn add(&self, ranges: &mut Vec<Range<usize>>) {
        // A change at a window's first base goes to the window before. Contigs that touch then
        // share a window, but a window's changes always lie after its own first base.
        let place =
            |position: usize| ((position - 1) / WORD, ((WORD - 1 - (position - 1) % WORD) << 32 | 1) as i64);
        for range in ranges.iter() {
            simd::prefetch(&self.0, place(range.start).0);
            simd::prefetch(&self.0, place(range.end).0);
        }
        for range in ranges.drain(..) {
            let (start, end) = (place(range.start), place(range.end));
            self.0[start.0].fetch_add(start.1, Relaxed);
            self.0[end.0].fetch_sub(end.1, Relaxed);
        }
    }

    /// For each window of each contig in turn, the depth at its first base and the sum of its depths.
    pub fn totals(&self) -> impl Iterator<Item = (i64, i64)> {
        let total = |depth: &mut i64, sums: &AtomicI64| {
            let (first, sums) = (*depth, sums.load(Relaxed));
            let change = i64::from(sums as i32);
            *depth += change;
            Some((first, first * WORD as i64 + ((sums - change) >> 32)))
        };
        self.0.iter().scan(0, total).skip(1)
    }

    /// Each contig's mean depth, and the variance of the depth at its windows' first bases.
    pub fn summarise(&self, contigs: &[Range<usize>], trim: u32) -> impl Iterator<Item = Depth> {
        let mut totals = self.totals();
        contigs.iter().map(move |contig| {
            let edge = (contig.len() - Window::new(contig.len() as u32, trim).size as usize) / 2;
            let kept = contig.start + edge..contig.end - edge;
            let (mut total, mut points, mut sum, mut squares) = (0.0, 0, 0, 0);
            for (start, (depth, bases)) in contig.clone().step_by(WORD).zip(&mut totals) {
                let width = WORD.min(contig.end - start);
                let inside = kept.end.min(start + width).saturating_sub(kept.start.max(start));
                total += (bases * inside as i64) as f64 / width as f64;
                if kept.contains(&start) {
                    points += 1;
                    sum += i128::from(depth);
                    squares += i128::from(depth).pow(2);
                }
            }
            // Neighbouring points share reads, as neighbouring bases do, so n - 1 would overcorrect.
            let variance = (points * squares - sum * sum) as f64 / (points * points).max(1) as f64;
            Depth { mean: (total / kept.len().max(1) as f64) as f32, variance: variance as f32 }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn match_a_count_of_every_base() {
        let contigs = [64..192, 192..1000, 1024..1024, 1024..1030, 1088..3008];
        let (windows, mut depths, mut random) = (Windows::new(50), vec![0.0; 3008], Random::new(1));
        for contig in contigs.iter().filter(|contig| !contig.is_empty()) {
            let mut ranges = vec![contig.clone()];
            for _ in 0..300 {
                let start = contig.start + random.below(contig.len());
                ranges.push(start..contig.end.min(start + 150));
            }
            ranges.iter().cloned().flatten().for_each(|position| depths[position] += 1.0);
            windows.add(&mut ranges);
        }
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len().max(1) as f64;
        for (contig, found) in contigs.iter().zip(windows.summarise(&contigs, 0)) {
            let points: Vec<f64> = depths[contig.clone()].iter().step_by(WORD).copied().collect();
            let squares: Vec<f64> = points.iter().map(|depth| (depth - mean(&points)).powi(2)).collect();
            assert_eq!(found.mean, mean(&depths[contig.clone()]) as f32);
            assert_eq!(found.variance, mean(&squares) as f32);
        }
    }
}
