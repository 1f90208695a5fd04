//! Aligns a stretch of a strand to a profile as a chain of gapless segments.
//!
//! An anchor grows into a segment. From each end of a segment, a search of the neighbouring
//! diagonals, and then of the other frames, bridges an indel or a frameshift to the next one.

use super::frames::{PAD, Strand};
use super::model::Profile;
use super::seeds::Anchor;
use crate::simd::seeds::SEED;

// Scores are in half bits.
const DROP: i32 = 18;
const ANCHOR_SCORE: i32 = 40;
const GAP_OPEN: i32 = 12;
const FRAMESHIFT: i32 = 12;
const DIAGONALS: usize = 32;
const BRIDGE_RESIDUES: i32 = 48;
/// More segments than any gene has; only a tandem repeat gets here, and chaining it would take minutes.
const MAX_SEGMENTS: usize = 200;

/// Where a bridge looks, in turn: the frames, residues and columns that it skips, and the gain needed.
const LEAPS: [(usize, i32, i32, i32); 12] = [
    (0, 0, 0, 3),
    (1, 0, 0, 4),
    (2, 0, 0, 4),
    (0, 0, 32, 6),
    (0, 32, 0, 6),
    (0, 36, 36, 8),
    (0, 0, 64, 8),
    (0, 64, 0, 8),
    (0, 36, 68, 10),
    (0, 68, 36, 10),
    (0, 72, 72, 10),
    (0, 108, 108, 12),
];
/// Only a run of segments that scores this much is worth more than the first of those.
const PROMISING: i32 = 56;
/// Room for an intein, in residues.
pub const MAX_INSERTION: usize = 900;

/// Residues from `start` of a frame, against as many columns from `column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub frame: usize,
    pub start: usize,
    pub column: i32,
    pub length: usize,
    pub score: i32,
}

impl Segment {
    pub fn first_base(&self) -> usize {
        3 * self.start + self.frame
    }

    pub fn end_base(&self) -> usize {
        self.first_base() + 3 * self.length
    }

    pub fn end_column(&self) -> i32 {
        self.column + self.length as i32
    }

    pub fn residues<'a>(&self, strand: &'a Strand) -> &'a [u8] {
        &strand[self.frame][PAD + self.start..][..self.length]
    }

    fn holds(&self, base: usize, column: i32) -> bool {
        (self.column..self.end_column()).contains(&column)
            && base == self.first_base() + 3 * (column - self.column) as usize
    }

    /// The cost of going on from this segment to `next`.
    fn link_cost(&self, next: &Segment) -> i32 {
        let bases = next.first_base() as i64 - self.end_base() as i64;
        match (bases - 3 * i64::from(next.column - self.end_column())).unsigned_abs() {
            0 => 0,
            shift if shift % 3 == 0 => gap_cost(shift as usize / 3),
            shift => gap_cost(shift as usize / 3) + FRAMESHIFT,
        }
    }
}

const fn gap_cost(residues: usize) -> i32 {
    GAP_OPEN + ((residues + 1) * (residues + 1)).ilog2() as i32 + (residues / 32) as i32
}

#[derive(Clone, Copy)]
pub struct Aligner<'a> {
    pub strand: &'a Strand,
    pub profile: &'a Profile,
}

impl Aligner<'_> {
    /// Adds the segments that can be reached from the anchors of one locus.
    #[inline(always)]
    pub fn grow(self, anchors: &[Anchor], segments: &mut Vec<Segment>) {
        for &anchor in anchors {
            if segments.len() >= MAX_SEGMENTS {
                break;
            }
            let (base, column) = (anchor.base + 3 * (SEED / 2), anchor.column + SEED as i32 / 2);
            if segments.iter().rev().any(|segment| segment.holds(base, column)) {
                continue;
            }
            let first = self.extend(base % 3, base / 3, column);
            if first.score < ANCHOR_SCORE || segments.contains(&first) {
                continue;
            }
            segments.push(first);
            let mut total = first.score;
            for step in [-1, 1] {
                let mut last = first;
                while let Some(next) = self.bridge(&last, step, total).filter(|next| !segments.contains(next))
                {
                    segments.push(next);
                    total += next.score - GAP_OPEN;
                    last = next;
                }
            }
        }
    }

    /// The best gapless segment through the boundary before a residue and a column.
    #[inline(always)]
    fn extend(self, frame: usize, place: usize, column: i32) -> Segment {
        let padded = &self.strand[frame];
        let (before, after) = padded[PAD..padded.len() - PAD].split_at(place);
        let (left, left_score) = self.climb(before.iter().rev().zip((0..column).rev()));
        let (right, right_score) = self.climb(after.iter().zip(column..self.profile.length as i32));
        let (start, column) = (place - left, column - left as i32);
        Segment { frame, start, column, length: left + right, score: left_score + right_score }
    }

    /// The length and score of the best prefix, giving up after a fall of `DROP`.
    #[inline(always)]
    fn climb<'a>(self, cells: impl Iterator<Item = (&'a u8, i32)>) -> (usize, i32) {
        let (mut score, mut best, mut length) = (0, 0, 0);
        for (index, (&residue, column)) in cells.enumerate() {
            score += self.profile.scores.at(residue, column);
            length = std::hint::select_unpredictable(score > best, index + 1, length);
            best = best.max(score);
            if score < best - DROP {
                break;
            }
        }
        (length, best)
    }

    /// The segment that best carries on from `last`: onwards if `step` is 1, backwards if -1.
    #[inline(always)]
    fn bridge(self, last: &Segment, step: i32, score_so_far: i32) -> Option<Segment> {
        let (place, column, columns_left) = match step {
            1 => {
                (last.start + last.length, last.end_column(), self.profile.length as i32 - last.end_column())
            }
            _ => (last.start.checked_sub(1)?, last.column - 1, last.column),
        };
        let leaps = if score_so_far >= PROMISING { &LEAPS[..] } else { &LEAPS[..1] };
        for &(frames, residues, columns, needed) in leaps {
            let frame = (last.frame + frames) % 3;
            let place = place.wrapping_add_signed((step * residues) as isize);
            if columns_left - columns < SEED as i32 || place > self.strand[frame].len() - 2 * PAD {
                continue;
            }
            let rows = BRIDGE_RESIDUES.min(columns_left - columns + DIAGONALS as i32 / 2);
            let found =
                self.best_nearby(frame, place, column + step * columns, step, rows, GAP_OPEN + needed);
            let Some(next) = found else { continue };
            let (left, right) = if step == 1 { (last, &next) } else { (&next, last) };
            if self.follow(left, right).is_some_and(|(_, gain)| gain + left.score - last.score >= needed) {
                return Some(next);
            }
        }
        None
    }

    /// Scores `rows` residues on all nearby diagonals at once, and extends the best stretch.
    #[inline(always)]
    fn best_nearby(
        self,
        frame: usize,
        place: usize,
        column: i32,
        step: i32,
        rows: i32,
        floor: i32,
    ) -> Option<Segment> {
        const CENTRE: i32 = DIAGONALS as i32 / 2;
        let (residues, scores) = (&self.strand[frame], &self.profile.scores);
        let padded_place = |row: i32| (PAD + place).wrapping_add_signed((step * row) as isize);
        let (mut running, mut best) = ([0i8; DIAGONALS], [0i8; DIAGONALS]);
        for row in 0..rows {
            let cells = &scores.from(residues[padded_place(row)], column + step * row - CENTRE)[..DIAGONALS];
            for lane in 0..DIAGONALS {
                running[lane] = running[lane].saturating_add(cells[lane]).max(0);
                best[lane] = best[lane].max(running[lane]);
            }
        }
        let ranked = |lane: usize| {
            let cost = gap_cost(lane.abs_diff(DIAGONALS / 2)) - GAP_OPEN;
            (i32::from(best[lane]) - cost) * DIAGONALS as i32 + lane as i32
        };
        let top = (0..DIAGONALS).map(ranked).max().filter(|top| top / DIAGONALS as i32 >= floor)?;
        let lane = top % DIAGONALS as i32;
        let column_at = |row: i32| column + step * row + lane - CENTRE;
        let mut score = 0;
        let peak = (0..rows).find(|&row| {
            score = (score + scores.at(residues[padded_place(row)], column_at(row))).max(0);
            score >= i32::from(best[lane as usize])
        })?;
        Some(self.extend(frame, padded_place(peak) - PAD, column_at(peak)))
    }

    /// If `right` can follow `left`: what remains of it past `left`, and the score that it adds.
    fn follow(self, left: &Segment, right: &Segment) -> Option<(Segment, i32)> {
        let shared_columns = (left.end_column() - right.column).max(0) as usize;
        let overlap = shared_columns.max(left.end_base().saturating_sub(right.first_base()) / 3);
        let ordered = right.column > left.column && right.first_base() > left.first_base();
        if !ordered || overlap >= right.length {
            return None;
        }
        let skipped = (right.column - left.end_column()).max(0) as usize;
        if right.first_base() > left.end_base() + 3 * (skipped + MAX_INSERTION) {
            return None;
        }
        let rest = Segment {
            frame: right.frame,
            start: right.start + overlap,
            column: right.column + overlap as i32,
            length: right.length - overlap,
            score: right.score
                - self.profile.scores.sum(&right.residues(self.strand)[..overlap], right.column),
        };
        Some((rest, rest.score - left.link_cost(&rest)))
    }

    /// Moves the best chain from `segments` to the end of `chains`, and returns its score.
    pub fn take_chain(
        self,
        segments: &mut Vec<Segment>,
        links: &mut Vec<Link>,
        chains: &mut Vec<Segment>,
    ) -> Option<i32> {
        segments.sort_unstable_by_key(|segment| (segment.first_base(), segment.column, segment.length));
        links.clear();
        for right in segments.iter() {
            let mut best = Link { total: right.score, previous: None, rest: *right };
            for (index, (left, link)) in segments.iter().zip(links.iter()).enumerate() {
                if let Some((rest, gain)) = self.follow(left, right)
                    && link.total + gain > best.total
                {
                    best = Link { total: link.total + gain, previous: Some(index), rest };
                }
            }
            links.push(best);
        }
        let last = links.iter().max_by_key(|link| link.total)?;
        let first = chains.len();
        chains.extend(
            std::iter::successors(Some(last), |link| Some(&links[link.previous?])).map(|link| link.rest),
        );
        chains[first..].reverse();
        let (start, end) = (chains[first].first_base(), last.rest.end_base());
        segments.retain(|segment| !(start..end).contains(&segment.first_base().midpoint(segment.end_base())));
        Some(last.total)
    }
}

/// The best chain that ends in a segment.
pub struct Link {
    total: i32,
    previous: Option<usize>,
    rest: Segment,
}
