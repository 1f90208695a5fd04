//! Links: contigs whose ends touch are probably from one genome.
//!
//! Links say nothing until the first clusters have shown how often each sort stays within a genome.

use rayon::prelude::*;

use super::Part;
use super::contacts::Contact;
use super::depth::Depth;
use crate::links::{Kind, Link};
use crate::pooled::Params;
use crate::simd::lanes::ln;

pub const LINK_TRAITS: usize = 9;

/// All the links between two contigs.
#[derive(Clone, Copy)]
pub struct Join {
    /// The lesser first.
    pub contigs: [u32; 2],
    reads: u32,
    /// Whether the assembly or its graph has the link too.
    assembled: bool,
    hops: u8,
    /// The lesser first.
    branches: [u8; 2],
    overlap: u8,
    /// The odds that the two contigs are in one cluster.
    pub odds: f32,
}

pub struct Links<'p> {
    /// Sorted.
    pub joins: Vec<Join>,
    params: &'p Params,
}

impl<'p> Links<'p> {
    /// Each link comes with the numbers of its two contigs.
    pub fn new<'a>(links: impl Iterator<Item = ([u32; 2], &'a Link)>, params: &'p Params) -> Self {
        let join = |([a, b], link): ([u32; 2], &Link)| {
            let [x, y] = link.branches;
            Join {
                contigs: [a.min(b), a.max(b)],
                reads: if link.kind.is_from_reads() { link.support } else { 0 },
                assembled: !link.kind.is_from_reads(),
                hops: link.hops,
                branches: [x.min(y), x.max(y)],
                overlap: if link.kind == Kind::Graph { u8::MAX } else { link.overlap },
                odds: 0.0,
            }
        };
        let mut joins: Vec<Join> = links.map(join).collect();
        joins.par_sort_unstable_by_key(|join| join.contigs);
        joins.dedup_by(|other, kept| (kept.contigs == other.contigs).then(|| kept.absorb(other)).is_some());
        Self { joins, params }
    }

    pub fn part(&self, part: Part) -> Self {
        let joins = part.pairs(&self.joins, |join| join.contigs);
        Self { joins: joins.map(|(contigs, join)| Join { contigs, ..*join }).collect(), ..*self }
    }

    pub fn contacts(&self) -> impl Iterator<Item = ([u32; 2], Contact)> {
        let useful = self.joins.iter().filter(|join| join.odds > self.params.min_link_odds);
        useful.map(|join| {
            let clean_links =
                if usize::from(join.branches[1]) <= self.params.clean_branches { join.odds } else { 0.0 };
            (join.contigs, Contact { links: join.odds, clean_links, ..Contact::default() })
        })
    }

    /// `total` is the lesser of the two clusters' sums over all their links. Relatives share many
    /// links too, but those are a small part of all that they have.
    pub fn pair_odds(&self, contact: &Contact, total: f32, larger_bases: f32) -> f32 {
        if larger_bases > self.params.max_linked_bases {
            return 0.0;
        }
        let (params, share) = (self.params, contact.clean_links / total.max(f32::MIN_POSITIVE));
        let credit = (share - params.false_link_share) / (params.full_link_share - params.false_link_share);
        contact.clean_links.min(params.max_pair_link_odds) * credit.clamp(0.0, 1.0)
    }
}

impl Join {
    /// Each field keeps its best, so the order of the links does not matter.
    fn absorb(&mut self, other: &Join) {
        self.reads = self.reads.max(other.reads);
        self.assembled |= other.assembled;
        self.hops = self.hops.min(other.hops);
        self.branches = [0, 1].map(|side| self.branches[side].min(other.branches[side]));
        self.overlap = self.overlap.max(other.overlap);
    }

    /// The same links, from the first contig to another partner.
    pub fn redirected(self, partner: u32) -> Self {
        Self { contigs: [self.contigs[0], partner], ..self }
    }

    /// What may tell a true link from one through a repeat, after a constant 1.
    pub fn traits(&self, depth: &Depth, lengths: &[f32]) -> [f32; LINK_TRAITS] {
        let contigs = self.contigs.map(|contig| contig as usize);
        let profiles = [depth.profile(contigs[1]), depth.profile(contigs[0])];
        let likeness = depth.pair_odds(profiles, contigs.map(|contig| lengths[contig]), false);
        let reads = ln(1.0 + self.reads as f32);
        [
            1.0,
            f32::from(self.assembled),
            reads,
            // A true link has reads in proportion to the depth.
            f32::from(self.reads > 0) * ln(1.0 + profiles[0].total.min(profiles[1].total)),
            f32::from(self.hops).sqrt(),
            ln(f32::from(self.branches[0].max(1))),
            ln(f32::from(self.branches[1].max(1))),
            if self.overlap > 0 { ln(f32::from(self.overlap) / 50.0) } else { 0.0 },
            ln(1.0 + likeness.abs()).copysign(likeness),
        ]
    }
}
