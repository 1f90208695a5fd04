//! Which ends of contigs touch, according to their bases, a graph or the reads.

pub mod crossings;
mod follow;
pub mod graph;
pub mod overlaps;

use rayon::prelude::*;

pub use self::follow::follow;

/// Twice a contig's row, plus 0 for its start or 1 for its end.
pub type End = u32;

pub fn end_of(contig: u32, is_last: bool) -> End {
    2 * contig + u32::from(is_last)
}

pub fn contig_of(end: End) -> usize {
    end as usize / 2
}

/// A link that passes through other contigs has the last of these kinds among its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Overlap,
    Graph,
    Pair,
    LongRead,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Overlap, Self::Graph, Self::Pair, Self::LongRead];

    pub fn is_from_reads(self) -> bool {
        self >= Self::Pair
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub ends: [End; 2],
    pub kind: Kind,
    /// The pairs or long reads of all samples, at the weakest step that has any; 1 for other kinds.
    pub support: u32,
    /// How many contigs or graph segments that are not binned lie between the ends.
    pub hops: u8,
    /// The most links of one kind that leave an end on the way from `ends[0]`, and on the way back.
    /// Links to short contigs count, so `[1, 1]` is a clean join, and a repeat has more on its side.
    pub branches: [u8; 2],
    /// The bases of the shortest overlap on the way, or 0 if no step is an overlap.
    pub overlap: u8,
}

impl Link {
    pub fn new(ends: [End; 2], kind: Kind, support: u32) -> Self {
        Self { ends, kind, support, hops: 0, branches: [1, 1], overlap: 0 }
    }

    fn reversed(mut self) -> Self {
        self.ends.reverse();
        self.branches.reverse();
        self
    }

    fn ascending(self) -> Self {
        if self.ends[0] > self.ends[1] { self.reversed() } else { self }
    }

    fn key(&self) -> ([End; 2], Kind) {
        (self.ends, self.kind)
    }

    /// Of two ways between the same ends, each field keeps its best, so their order does not matter.
    fn keep_best(&mut self, other: &Self) {
        self.support = self.support.max(other.support);
        self.hops = self.hops.min(other.hops);
        self.branches = [0, 1].map(|side| self.branches[side].min(other.branches[side]));
        self.overlap = self.overlap.max(other.overlap);
    }
}

/// Sorts links by their ends, the lower first, and adds up the reads of those that are listed again.
pub fn add_up(mut links: Vec<Link>) -> Vec<Link> {
    links.iter_mut().for_each(|link| *link = link.ascending());
    links.par_sort_unstable_by_key(Link::key);
    merge_neighbours(&mut links, |kept, other| {
        let reads = kept.support.saturating_add(other.support);
        kept.keep_best(other);
        kept.support = if kept.kind.is_from_reads() { reads } else { 1 };
    });
    links
}

fn merge_neighbours(sorted: &mut Vec<Link>, merge: impl Fn(&mut Link, &Link)) {
    sorted.dedup_by(|other, kept| (kept.key() == other.key()).then(|| merge(kept, other)).is_some());
}
