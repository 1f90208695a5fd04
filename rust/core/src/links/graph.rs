//! From the edges between a graph's segments to links between the contigs that are made of them.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::{End, Kind, Link, contig_of, end_of, follow};
use crate::io::gfa::Graph;
use crate::{Control, Result};

/// A segment's end at which more contigs stop links none of them.
const MAX_OWNERS: usize = 64;
/// Polishing changes a contig's length by less than this share.
const LENGTH_TOLERANCE: f64 = 0.2;

#[derive(Debug, Default)]
pub struct Found {
    pub links: Vec<Link>,
    /// The contigs that are a path or a segment.
    pub matched: Vec<bool>,
    /// Those whose ends are joined to each other and to nothing else.
    pub circular: Vec<bool>,
    /// Whether most contigs that are one segment have another length than it, as in another assembly.
    pub lengths_differ: bool,
}

pub fn find(graph: &Graph, names: &[&str], lengths: &[i64], control: &Control) -> Result<Found> {
    let walks = walks(graph, names);
    let outermost = |walk: &[End]| [walk[0] ^ 1, walk[walk.len() - 1]];
    let mut edges: Vec<_> = graph.edges.iter().map(|&[a, b]| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut degrees = vec![0u8; 2 * graph.lengths.len()];
    edges.iter().flatten().for_each(|&end| degrees[end as usize] = degrees[end as usize].saturating_add(1));

    let (mut owners, mut uses) = (vec![Vec::new(); degrees.len()], vec![0usize; graph.lengths.len()]);
    let mut is_contig = vec![false; graph.lengths.len()];
    let (mut found, mut agreement) = (Found::default(), 0);
    for (row, walk) in walks.iter().enumerate() {
        found.matched.push(!walk.is_empty());
        found.circular.push(
            !walk.is_empty() && {
                let [a, b] = outermost(walk);
                edges.binary_search(&[a.min(b), a.max(b)]).is_ok()
                    && [a, b].map(|end| degrees[end as usize]) == [1, 1]
            },
        );
        if walk.is_empty() {
            continue;
        }
        for (end, is_last) in outermost(walk).into_iter().zip([false, true]) {
            owners[end as usize].push(end_of(row as u32, is_last));
        }
        walk.iter().for_each(|&exit| uses[contig_of(exit)] += 1);
        if let [only] = walk[..] {
            is_contig[contig_of(only)] = true;
            let agrees = |length| (length as f64 / lengths[row] as f64 - 1.0).abs() <= LENGTH_TOLERANCE;
            agreement +=
                graph.lengths[contig_of(only)].map_or(0, |length| if agrees(length) { 1i64 } else { -1 });
        }
    }
    found.lengths_differ = agreement < 0;
    owners.iter_mut().filter(|ends| ends.len() > MAX_OWNERS).for_each(Vec::clear);

    // A repeat, or a segment in no contig, is numbered after the contigs, so that ways lead through it.
    let holders = |end: End| {
        let is_passable = uses[contig_of(end)] != 1 && !is_contig[contig_of(end)];
        owners[end as usize].iter().copied().chain(is_passable.then_some(2 * names.len() as End + end))
    };
    let mut steps = Vec::new();
    for &[from, to] in &edges {
        let branches = [from, to].map(|end| degrees[end as usize]);
        let step = |ends| Link { branches, ..Link::new(ends, Kind::Graph, 1) };
        steps.extend(holders(from).flat_map(|a| holders(to).map(move |b| step([a, b]))));
    }
    // One contig may stop with the segment that another starts with.
    for [starting, stopping] in owners.as_chunks().0 {
        let pairs = stopping.iter().flat_map(|&a| starting.iter().map(move |&b| [a, b]));
        steps.extend(pairs.filter(|&[a, b]| a != b ^ 1).map(|ends| Link::new(ends, Kind::Graph, 1)));
    }
    let is_real: Vec<_> = (0..names.len() + uses.len()).map(|row| row < names.len()).collect();
    found.links = follow(steps, &is_real, control)?;
    Ok(found)
}

/// Each contig's path, or else its segment; empty if the graph has neither.
fn walks(graph: &Graph, names: &[&str]) -> Vec<Vec<End>> {
    let mut pieces: Vec<_> =
        graph.paths.iter().map(|(name, exits)| (piece_of_scaffold(name), exits)).collect();
    pieces.sort_by_key(|((_, number), _)| *number);
    let mut paths = HashMap::<&[u8], Vec<End>>::default();
    pieces.into_iter().for_each(|((name, _), exits)| paths.entry(name).or_default().extend(exits));
    let (in_graph, in_assembly) =
        (by_stamp(paths.keys().copied()), by_stamp(names.iter().map(|name| name.as_bytes())));
    let walk = |name: &&str| {
        let name = name.as_bytes();
        let renumbered = || {
            let stamp = stamp(name)?;
            paths.get(in_assembly[stamp].and(*in_graph.get(stamp)?)?)
        };
        let segment = || Some(vec![end_of(*graph.numbers.get(name)?, true)]);
        paths.get(name).or_else(renumbered).cloned().or_else(segment).unwrap_or_default()
    };
    names.iter().map(walk).collect()
}

/// SPAdes 3 writes a path for each piece between a scaffold's gaps, such as `NODE_1_length_9_cov_2.5_1`.
fn piece_of_scaffold(name: &[u8]) -> (&[u8], u32) {
    let split = || {
        let (scaffold, number) = str::from_utf8(name).ok()?.rsplit_once('_')?;
        scaffold.contains("_cov_").then_some((scaffold.as_bytes(), number.parse().ok()?))
    };
    split().unwrap_or((name, 0))
}

/// The length and depth in a name of SPAdes, which stay the same where it numbers contigs and scaffolds apart.
fn stamp(name: &[u8]) -> Option<&[u8]> {
    Some(&name[memchr::memmem::find(name, b"_length_")?..])
}

/// `None` for a stamp that several names have.
fn by_stamp<'a>(names: impl Iterator<Item = &'a [u8]>) -> HashMap<&'a [u8], Option<&'a [u8]>> {
    let mut found = HashMap::default();
    for (stamp, name) in names.filter_map(|name| Some((stamp(name)?, name))) {
        match found.entry(stamp) {
            Entry::Vacant(entry) => _ = entry.insert(Some(name)),
            Entry::Occupied(mut entry) => _ = entry.insert(None),
        }
    }
    found
}
