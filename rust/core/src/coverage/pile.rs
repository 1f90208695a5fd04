//! From the stretches that reads cover to a contig's mean depth and its variance.
//!
//! All sums are exact integers, so the order of the stretches changes nothing.

use std::ops::Range;

/// Sorting a stretch's two ends costs about as much as scanning this many positions.
const POSITIONS_PER_STRETCH: usize = 48;

/// The positions of a contig that count: all but `trim` at each end, or all if under two would be left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    start: u32,
    pub size: u32,
}

impl Window {
    pub fn new(length: u32, trim: u32) -> Self {
        match length.checked_sub(trim.saturating_mul(2)) {
            Some(size @ 2..) => Self { start: trim, size },
            _ => Self { start: 0, size: length },
        }
    }

    /// The part of a contig's `stretch` that lies inside, counted from the window's start.
    #[inline(always)]
    pub fn clip(self, stretch: Range<u32>) -> Range<u32> {
        let inside = |position: u32| position.saturating_sub(self.start).min(self.size);
        inside(stretch.start)..inside(stretch.end)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Depth {
    pub mean: f32,
    /// The sample variance over the window's positions.
    pub variance: f32,
}

/// The stretches that lie on one window, in at most four bytes a position.
#[derive(Clone, Debug)]
pub enum Pile {
    Few(Vec<[u32; 2]>),
    /// The change of depth at each position.
    Many(Box<[u32]>),
}

impl Default for Pile {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Pile {
    /// `stretch` comes from [`Window::clip`] and is not empty.
    #[inline]
    pub fn add(&mut self, window: Window, stretch: Range<u32>) {
        match self {
            Self::Many(steps) => step(steps, [stretch.start, stretch.end]),
            Self::Few(stretches) => {
                stretches.push([stretch.start, stretch.end]);
                if stretches.len() * POSITIONS_PER_STRETCH > window.size as usize {
                    let mut steps = vec![0; window.size as usize].into_boxed_slice();
                    stretches.iter().for_each(|&stretch| step(&mut steps, stretch));
                    *self = Self::Many(steps);
                }
            }
        }
    }

    /// Empties the pile.
    pub fn finish(&mut self, window: Window) -> Depth {
        let (sum, squares) = match std::mem::take(self) {
            Self::Few(stretches) => sweep(stretches),
            Self::Many(steps) => scan(&steps),
        };
        let (size, sum) = (u128::from(window.size), u128::from(sum));
        let spread = (size * squares - sum * sum) as f64;
        Depth {
            mean: (sum as f64 / size.max(1) as f64) as f32,
            variance: (spread / (size * size.saturating_sub(1)).max(1) as f64) as f32,
        }
    }
}

#[inline(always)]
fn step(steps: &mut [u32], [start, end]: [u32; 2]) {
    steps[start as usize] = steps[start as usize].wrapping_add(1);
    if let Some(step) = steps.get_mut(end as usize) {
        *step = step.wrapping_sub(1);
    }
}

/// The sums of the depths and of their squares.
fn scan(steps: &[u32]) -> (u64, u128) {
    let (mut depth, mut sum, mut squares) = (0u32, 0, 0);
    for &step in steps {
        depth = depth.wrapping_add(step);
        sum += u64::from(depth);
        squares += u128::from(u64::from(depth).pow(2));
    }
    (sum, squares)
}

/// The same sums, from the ends alone: each end changes them for all the positions after it.
fn sweep(stretches: Vec<[u32; 2]>) -> (u64, u128) {
    let (mut starts, mut ends): (Vec<u32>, Vec<u32>) = stretches.into_iter().map(|[a, b]| (a, b)).unzip();
    // A stable sort is quick on the long runs that sorted input leaves.
    starts.sort();
    ends.sort();
    let (mut started, mut ended, mut sum, mut squares) = (0, 0, 0i64, 0i128);
    while let Some(&end) = ends.get(ended) {
        let start = starts.get(started).copied().unwrap_or(u32::MAX);
        let rises = start < end;
        let (position, change) = (i64::from(start.min(end)), 2 * i64::from(rises) - 1);
        let depth = (started - ended) as i64;
        sum -= position * change;
        squares -= i128::from(position * (2 * depth * change + 1));
        started += usize::from(rises);
        ended += usize::from(!rises);
    }
    (sum as u64, squares as u128)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_and_many_stretches_match_counting_each_position() {
        let window = Window::new(3000, 75);
        for count in [0u32, 1, 2, 30, 59, 60, 61, 2000] {
            let (mut pile, mut depths) = (Pile::default(), vec![0.0f64; 3000]);
            for index in 0..count {
                let start = index * 7919 % 2990 / 10 * 10;
                let end = (start + 100 + index % 3 * 50).min(3000);
                depths[start as usize..end as usize].iter_mut().for_each(|depth| *depth += 1.0);
                Some(window.clip(start..end))
                    .filter(|s| !s.is_empty())
                    .inspect(|s| pile.add(window, s.clone()));
            }
            let inside = &depths[75..2925];
            let mean = inside.iter().sum::<f64>() / 2850.0;
            let variance = inside.iter().map(|depth| (depth - mean).powi(2)).sum::<f64>() / 2849.0;
            assert_eq!(pile.finish(window), Depth { mean: mean as f32, variance: variance as f32 });
            assert!(matches!(&pile, Pile::Few(stretches) if stretches.is_empty()));
        }
    }

    #[test]
    fn short_contigs_are_not_trimmed() {
        let sizes = [0, 1, 150, 151, 152, 153].map(|length| Window::new(length, 75).size);
        assert_eq!(sizes, [0, 1, 150, 151, 2, 3]);
    }
}
