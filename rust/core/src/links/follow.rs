//! From links between any contigs to links between those that are binned.

use rayon::prelude::*;

use super::{End, Link, add_up, contig_of, merge_neighbours};
use crate::{Control, Result};

pub(super) const MAX_HOPS: u8 = 4;
/// No way leads on through an end with more links, since it would reach half the assembly.
const MAX_EXITS: usize = 48;
/// The search from an end stops when it has more ways open.
const MAX_WAYS: usize = 64;

/// The links between different contigs that are `binned`, directly or through others, which a way
/// enters at one end and leaves by the other. They are sorted, and each has its lower end first.
pub fn follow(raw: Vec<Link>, binned: &[bool], control: &Control) -> Result<Vec<Link>> {
    let exits = Exits::new(add_up(raw), binned.len());
    let starts = (0..2 * binned.len() as End).into_par_iter().filter(|&end| binned[contig_of(end)]);
    let searches = starts.try_fold(Vec::new, |mut found, start| {
        exits.search(start, binned, &mut found);
        control.check().map(|()| found)
    });
    let mut links = searches.collect::<Result<Vec<_>>>()?.concat();
    links.par_sort_unstable_by_key(Link::key);
    merge_neighbours(&mut links, Link::keep_best);
    Ok(links)
}

/// Every link in both directions, grouped by the end that it leaves.
struct Exits {
    steps: Vec<Link>,
    starts: Vec<usize>,
}

impl Exits {
    fn new(mut steps: Vec<Link>, contigs: usize) -> Self {
        let mut counts = vec![[0u8; 4]; 2 * contigs];
        for link in &steps {
            for end in link.ends {
                let count = &mut counts[end as usize][link.kind as usize];
                *count = count.saturating_add(1);
            }
        }
        // A circle is a branch at its own ends, but leads to no other contig.
        steps.retain(|link| contig_of(link.ends[0]) != contig_of(link.ends[1]));
        for link in &mut steps {
            let count = |side: usize| counts[link.ends[side] as usize][link.kind as usize];
            link.branches = [0, 1].map(|side| link.branches[side].max(count(side)));
        }
        let forward = steps.len();
        steps.extend_from_within(..);
        steps[forward..].iter_mut().for_each(|link| *link = link.reversed());
        steps.par_sort_unstable_by_key(Link::key);
        let mut starts = vec![0; 2 * contigs + 1];
        steps.iter().for_each(|step| starts[step.ends[0] as usize + 1] += 1);
        (1..starts.len()).for_each(|end| starts[end] += starts[end - 1]);
        Self { steps, starts }
    }

    fn of(&self, end: End) -> &[Link] {
        &self.steps[self.starts[end as usize]..self.starts[end as usize + 1]]
    }

    /// All ways of one length are taken or dropped together, so the contigs' order does not matter.
    fn search(&self, start: End, binned: &[bool], found: &mut Vec<Link>) {
        let mut ways = self.of(start).to_vec();
        for hops in 0..=MAX_HOPS {
            let arrived = ways.extract_if(.., |way| binned[contig_of(way.ends[1])]);
            found.extend(
                arrived.filter(|way| contig_of(way.ends[1]) != contig_of(start)).map(Link::ascending),
            );
            if hops == MAX_HOPS || ways.len() > MAX_WAYS {
                return;
            }
            let onward = |way: &Link| {
                let (way, exits) = (*way, self.of(way.ends[1] ^ 1));
                let exits = if exits.len() > MAX_EXITS { &[] } else { exits };
                exits.iter().map(move |step| extended(&way, step))
            };
            ways = ways.iter().flat_map(onward).collect();
            ways.sort_unstable_by_key(Link::key);
            merge_neighbours(&mut ways, Link::keep_best);
        }
    }
}

fn extended(way: &Link, step: &Link) -> Link {
    let both = [way, step].into_iter();
    Link {
        ends: [way.ends[0], step.ends[1]],
        kind: way.kind.max(step.kind),
        support: both
            .clone()
            .filter(|link| link.kind.is_from_reads())
            .map(|link| link.support)
            .min()
            .unwrap_or(1),
        hops: way.hops.saturating_add(step.hops).saturating_add(1),
        branches: [0, 1].map(|side| way.branches[side].max(step.branches[side])),
        overlap: both.map(|link| link.overlap).filter(|&bases| bases > 0).min().unwrap_or(0),
    }
}
