//! Extends a seed along a contig, greedily and 64 bases a step, counting the edits on the way.

use super::planes::{WORD, Word, window};

pub const MATCH: i32 = 2;
/// Matches in a row that show an alignment to be back on track.
const ANCHOR: usize = 8;
/// Edits in a row after which an extension gives up. Longer gaps are left to chaining.
const MAX_EDITS: usize = 8;

/// What differs between short and long reads. The scores are those that mappers use, so that reads
/// are clipped, and their identity is judged, as in a BAM file.
pub struct Tuning {
    pub mismatch: i32,
    pub gap_open: i32,
    /// For reaching the read's end.
    pub end_bonus: i32,
    pub min_score: i32,
    /// The least distance between the seeds that are looked up.
    pub seed_spacing: usize,
    /// The longest insertion or deletion within one alignment.
    pub max_gap: usize,
    /// The longest stretch of both sequences that an alignment may cross unaligned.
    pub max_unaligned: usize,
    /// What each base of a long gap costs, in sixteenths.
    pub long_gap: i32,
}

const SHORT: Tuning = Tuning {
    mismatch: 8,
    gap_open: 12,
    end_bonus: 10,
    min_score: 56,
    seed_spacing: 1,
    max_gap: 100,
    max_unaligned: 25,
    long_gap: 16,
};
const LONG: Tuning = Tuning {
    mismatch: 4,
    gap_open: 4,
    end_bonus: 0,
    min_score: 160,
    seed_spacing: 48,
    max_gap: 20_000,
    max_unaligned: 500,
    long_gap: 4,
};

impl Tuning {
    #[inline(always)]
    pub fn of(read_length: usize) -> &'static Self {
        if read_length <= 500 { &SHORT } else { &LONG }
    }
}

/// One side of an alignment: where it is in `words`, and how many bases lie ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub words: &'a [Word],
    pub position: usize,
    pub room: usize,
}

impl Cursor<'_> {
    /// The next 64 bases after `done`, the nearest first.
    #[inline(always)]
    fn ahead<const BACKWARD: bool>(&self, done: usize) -> Word {
        if BACKWARD {
            window(self.words, self.position - done - WORD).reversed()
        } else {
            window(self.words, self.position + done)
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Extension {
    pub read_bases: usize,
    pub contig_bases: usize,
    pub score: i32,
    pub edits: u32,
    pub inserted: u32,
    pub deleted: u32,
}

/// The best-scoring extension that a greedy walk passes.
#[inline(always)]
pub fn extend<const BACKWARD: bool>(read: Cursor, contig: Cursor, tuning: &Tuning) -> Extension {
    let (mut now, mut best) = (Extension::default(), Extension::default());
    loop {
        let (read_room, contig_room) = (read.room - now.read_bases, contig.room - now.contig_bases);
        let room = read_room.min(contig_room);
        let words = (read.ahead::<BACKWARD>(now.read_bases), contig.ahead::<BACKWARD>(now.contig_bases));
        let differences = words.0.differences(words.1);
        let run = (differences.trailing_zeros() as usize).min(room);
        if run > 0 || room == 0 {
            now.read_bases += run;
            now.contig_bases += run;
            now.score += MATCH * run as i32 + if run == read_room { tuning.end_bonus } else { 0 };
            if now.score > best.score {
                best = now;
            }
            if run == room {
                return best;
            }
            continue;
        }
        // Most often the diagonal simply carries on after a substitution.
        let soon = differences & ((1 << room.min(17)) - 1);
        let plain = soon.count_ones() <= 3 || (soon >> 1).trailing_zeros() as usize >= ANCHOR;
        let step =
            if plain { Some((1, 1, 1)) } else { resynchronise(words.0, words.1, read_room, contig_room) };
        let Some((read_bases, contig_bases, edits)) = step else { return best };
        let gap = read_bases.abs_diff(contig_bases);
        let (substitutions, aligned) = ((edits - gap) as i32, read_bases.min(contig_bases) as i32);
        now.score += MATCH * (aligned - substitutions) - tuning.mismatch * substitutions;
        now.score -= if gap > 0 { tuning.gap_open + 2 * gap as i32 } else { 0 };
        now.read_bases += read_bases;
        now.contig_bases += contig_bases;
        now.edits += edits as u32;
        now.inserted += read_bases.saturating_sub(contig_bases) as u32;
        now.deleted += contig_bases.saturating_sub(read_bases) as u32;
    }
}

/// From a mismatch, finds the fewest edits that lead to an anchor or an end, by a small wavefront.
/// Returns the bases of the read and of the contig before the anchor, and the edits.
#[inline(always)]
fn resynchronise(
    read: Word,
    contig: Word,
    read_room: usize,
    contig_room: usize,
) -> Option<(usize, usize, usize)> {
    const CENTRE: usize = MAX_EDITS + 1;
    const UNREACHED: isize = -(WORD as isize);
    // The furthest base of the read on each diagonal.
    let mut front = [UNREACHED; 2 * CENTRE + 1];
    front[CENTRE] = 0;
    for edits in 1..=MAX_EDITS {
        let (mut lower, mut longest) = (UNREACHED, None);
        for diagonal in CENTRE - edits..=CENTRE + edits {
            let reached = (front[diagonal] + 1).max(lower).max(front[diagonal + 1] + 1);
            lower = std::mem::replace(&mut front[diagonal], UNREACHED);
            let (in_read, in_contig) =
                (reached as usize, (reached + diagonal as isize - CENTRE as isize) as usize);
            if in_read > read_room.min(WORD - ANCHOR) || in_contig > contig_room.min(WORD - ANCHOR) {
                continue;
            }
            let room = (read_room - in_read).min(contig_room - in_contig);
            let seen = room.min(WORD - in_read.max(in_contig));
            let run =
                (read.skip(in_read).differences(contig.skip(in_contig)).trailing_zeros() as usize).min(seen);
            front[diagonal] = reached + run as isize;
            if run >= ANCHOR.min(room) && longest.is_none_or(|(other, _)| run > other) {
                longest = Some((run, (in_read, in_contig, edits)));
            }
        }
        if let Some((_, step)) = longest {
            return Some(step);
        }
    }
    None
}
