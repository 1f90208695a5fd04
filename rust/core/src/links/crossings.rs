//! Links from the pairs and long reads that cross from one contig to another.

use std::ops::Range;

use super::{End, Kind, Link, end_of};

/// A read that is placed less surely could as well lie on another copy of a repeat.
pub const MIN_MAPPING_QUALITY: u8 = 10;
/// Only longer reads link the contigs that their parts lie on.
pub const LONG_READ_BASES: usize = 500;
/// The most that two mates may reach into their contigs together: a long fragment and an overlap.
const MAX_REACH: u32 = 1200;
/// How far short of a contig's end a long read may leave it, since ends are the least accurate.
const MAX_SHORTFALL: u32 = 500;
/// An end forgets its partners in a sample that gives it more, so stray pairs cannot fill the memory.
const MAX_PARTNERS: usize = 64;

/// One read's word that the sequence goes on from the end `from` at the end `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    pub from: End,
    pub to: End,
    pub kind: Kind,
}

impl Crossing {
    pub fn both_ways(self) -> [Self; 2] {
        [self, Self { from: self.to, to: self.from, ..self }]
    }
}

/// Where a read, or a part of one, lies.
#[derive(Clone, Debug)]
pub struct Placement {
    pub contig: u32,
    pub contig_length: u32,
    pub reverse: bool,
    pub bases: Range<u32>,
}

impl Placement {
    /// The end that the read points to.
    fn exit(&self) -> End {
        end_of(self.contig, !self.reverse)
    }

    /// The contig's bases behind the read, and ahead of it.
    fn margins(&self) -> (u32, u32) {
        let (left, right) = (self.bases.start, self.contig_length.saturating_sub(self.bases.end));
        if self.reverse { (right, left) } else { (left, right) }
    }
}

/// Mates face each other, so each points to the end at which its fragment leaves the contig.
pub fn of_pair(read: &Placement, mate: &Placement) -> Option<Crossing> {
    let reach = |part: &Placement| part.contig_length.saturating_sub(part.margins().0);
    (read.contig != mate.contig && reach(read).saturating_add(reach(mate)) <= MAX_REACH).then(|| Crossing {
        from: read.exit(),
        to: mate.exit(),
        kind: Kind::Pair,
    })
}

/// `parts` are a read's alignments, each with the place where it starts in the read as it was sequenced.
pub fn of_long_read(parts: &mut [(u32, Placement)]) -> impl Iterator<Item = Crossing> {
    parts.sort_by_key(|(start, part)| (*start, part.bases.len()));
    let crossing = |two: &[(u32, Placement)]| {
        let (left, entered) = (&two[0].1, &two[1].1);
        (left.contig != entered.contig && left.margins().1.max(entered.margins().0) <= MAX_SHORTFALL)
            .then(|| Crossing { from: left.exit(), to: entered.exit() ^ 1, kind: Kind::LongRead })
    };
    parts.windows(2).filter_map(crossing).flat_map(Crossing::both_ways)
}

/// One sample's crossings, whose order does not matter.
#[derive(Default)]
pub struct Crossings {
    /// The reads to each partner. Empty for an end that has had too many partners.
    partners: foldhash::HashMap<End, Vec<(End, Kind, u32)>>,
}

impl Crossings {
    pub fn add(&mut self, crossings: &[Crossing]) {
        for &Crossing { from, to, kind } in crossings {
            let partners = self.partners.entry(from).or_insert_with(|| vec![(to, kind, 0)]);
            match partners.iter().position(|partner| (partner.0, partner.1) == (to, kind)) {
                Some(at) => partners[at].2 = partners[at].2.saturating_add(1),
                None if partners.len() == MAX_PARTNERS => *partners = Vec::new(),
                None if partners.is_empty() => {}
                None => partners.push((to, kind, 1)),
            }
        }
    }

    /// Mates are judged apart, so a link has the support of its weaker end. An end that forgot its
    /// partners keeps the links that they remember.
    fn links(&self) -> impl Iterator<Item = Link> {
        let link = |from: End, &(to, kind, reads): &(End, Kind, u32)| {
            let others = self.partners.get(&to)?;
            let support = match others.iter().find(|other| (other.0, other.1) == (from, kind)) {
                Some(other) if from < to => reads.min(other.2),
                _ => others.is_empty().then_some(reads)?,
            };
            Some(Link::new([from, to], kind, support))
        };
        self.partners
            .iter()
            .flat_map(move |(&from, partners)| partners.iter().filter_map(move |to| link(from, to)))
    }
}

/// The links of several samples.
#[derive(Default)]
pub struct Sums {
    support: foldhash::HashMap<([End; 2], Kind), u32>,
}

impl Sums {
    pub fn add(&mut self, sample: &Crossings) {
        for link in sample.links() {
            let sum = self.support.entry(link.ascending().key()).or_default();
            *sum = sum.saturating_add(link.support);
        }
    }

    pub fn finish(self) -> Vec<Link> {
        super::add_up(
            self.support.into_iter().map(|((ends, kind), reads)| Link::new(ends, kind, reads)).collect(),
        )
    }
}
