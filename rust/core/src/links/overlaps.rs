//! Exact overlaps between the ends of contigs, which de Bruijn assemblers leave where their graph forks.

use rayon::prelude::*;

use super::follow::MAX_HOPS;
use super::{End, Kind, Link, contig_of};
use crate::io::bases::UNKNOWN;
use crate::{Control, Result, simd};

/// The least k of SPAdes and MEGAHIT. By chance, a million contigs have about one overlap so long.
const MIN_OVERLAP: usize = 21;
/// MEGAHIT's greatest k.
const MAX_OVERLAP: usize = 255;
const KEY_MASK: u64 = (1 << (2 * MIN_OVERLAP)) - 1;
/// Bases with which more contigs end are an adapter or a simple repeat.
const MAX_SHARING: usize = 64;
const FILTER_BITS_PER_TIP: usize = 32;
pub const TIP_BYTES: usize = MAX_OVERLAP.div_ceil(4) + 1;

/// The bases at one end of a contig, from the outermost inwards, on the strand that leaves by that end.
/// There are four in a byte, from the low bits up, and the last byte is their number.
pub type Tip = [u8; TIP_BYTES];

/// Those of a contig's start and of its end. No tip holds an unknown base, or the whole contig.
pub fn tips(codes: &[u8]) -> [Tip; 2] {
    let length = MAX_OVERLAP.min(codes.len().saturating_sub(1));
    let mut inwards = [[UNKNOWN; MAX_OVERLAP + 1]; 2];
    inwards[0].iter_mut().zip(&codes[..length]).for_each(|(base, code)| *base = code ^ 3);
    inwards[1][..length].copy_from_slice(&codes[codes.len() - length..]);
    inwards[1][..length].reverse();
    inwards.map(|bases| {
        // The product gathers the low two bits of four bytes in its top byte.
        let pack = |four: &[u8; 4]| {
            ((u32::from_le_bytes(*four) & 0x0303_0303).wrapping_mul(0x0104_1040) >> 24) as u8
        };
        let mut tip = [memchr::memchr2(UNKNOWN, UNKNOWN ^ 3, &bases).unwrap_or(length) as u8; TIP_BYTES];
        tip.iter_mut().zip(bases.as_chunks().0).for_each(|(byte, four)| *byte = pack(four));
        tip
    })
}

fn length(tip: &Tip) -> usize {
    tip[TIP_BYTES - 1].into()
}

#[inline(always)]
fn base(tip: &Tip, at: usize) -> u8 {
    tip[at / 4] >> (2 * (at % 4)) & 3
}

/// A tip's outermost bases.
fn key(tip: &Tip) -> Option<u64> {
    (length(tip) >= MIN_OVERLAP).then_some(u64::from_le_bytes(tip.as_chunks().0[0]) & KEY_MASK)
}

fn overlap(tip: &Tip, other: &Tip, bases: usize) -> bool {
    bases <= length(other) && (0..bases).all(|at| base(tip, at) == 3 - base(other, bases - 1 - at))
}

/// The longest overlap of each two ends, given each end's tip. Sorted, with the lower end first.
///
/// An overlap may be left out if [`super::follow`] could not reach it from a `wanted` contig, by overlaps
/// and by the `known` links. That is most of them in an assembly of mostly short contigs.
pub fn find(tips: &[Tip], wanted: &[bool], known: &[Link], control: &Control) -> Result<Vec<Link>> {
    let mut is_reached: Vec<bool> = (0..tips.len() as End).map(|end| wanted[contig_of(end)]).collect();
    let mut frontier: Vec<End> = (0..tips.len() as End).filter(|&end| is_reached[end as usize]).collect();
    if frontier.is_empty() {
        return Ok(Vec::new());
    }
    let (index, mut found, mut reached) = (Index::new(tips), Vec::new(), 0);
    for _ in 0..=MAX_HOPS {
        // An overlap shows from both its ends, so a search from all ends takes half as long for each.
        reached += frontier.len();
        if 2 * reached > tips.len() {
            return index.search_all(&Vec::from_iter(0..tips.len() as End), true, control).map(super::add_up);
        }
        let fresh = index.search_all(&frontier, false, control)?;
        let steps = known.par_iter().chain(&fresh).flat_map_iter(|link| [link.ends, link.reversed().ends]);
        frontier = steps
            .filter(|&[from, to]| is_reached[from as usize] && !is_reached[to as usize ^ 1])
            .map(|[_, to]| to ^ 1)
            .collect();
        frontier.retain(|&end| !std::mem::replace(&mut is_reached[end as usize], true));
        found.extend(fresh);
    }
    Ok(super::add_up(found))
}

/// The ends, sorted by key, behind a small filter that refuses nearly every other key.
struct Index<'a> {
    tips: &'a [Tip],
    ends: Vec<(u64, End)>,
    is_listed: Vec<bool>,
    filter: Vec<u64>,
}

impl<'a> Index<'a> {
    fn new(tips: &'a [Tip]) -> Self {
        let mut ends: Vec<_> =
            tips.par_iter().enumerate().filter_map(|(end, tip)| Some((key(tip)?, end as End))).collect();
        ends.par_sort_unstable();
        let groups = ends.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() <= MAX_SHARING);
        let ends: Vec<_> = groups.flatten().copied().collect();
        let mut filter = simd::pages::table(1 + ends.len() * FILTER_BITS_PER_TIP / 64, || 0);
        let mut is_listed = vec![false; tips.len()];
        for &(key, end) in &ends {
            let (word, bits) = place(key, filter.len());
            filter[word] |= bits;
            is_listed[end as usize] = true;
        }
        Self { tips, ends, is_listed, filter }
    }

    /// With `only_later`, an end looks for no ends that have a lower key.
    fn search_all(&self, ends: &[End], only_later: bool, control: &Control) -> Result<Vec<Link>> {
        let search = |ends: &[End]| {
            let mut found = Vec::new();
            for &end in ends.iter().filter(|&&end| self.is_listed[end as usize]) {
                let least = key(&self.tips[end as usize]).filter(|_| only_later);
                self.search(end, least.unwrap_or(0), &mut found);
            }
            control.check().map(|()| found)
        };
        Ok(ends.par_chunks(1 << 9).map(search).collect::<Result<Vec<_>>>()?.concat())
    }

    fn search(&self, end: End, least_key: u64, found: &mut Vec<Link>) {
        let tip = &self.tips[end as usize];
        // The key of an end that would overlap this one, and by how many bases.
        let (mut wanted, mut count) = ([0; MAX_OVERLAP + 1], 0u8);
        let mut key = (0..MIN_OVERLAP - 1).fold(0, |key, at| key << 2 | u64::from(3 - base(tip, at)));
        for at in MIN_OVERLAP - 1..length(tip) {
            key = (key << 2 | u64::from(3 - base(tip, at))) & KEY_MASK;
            wanted[usize::from(count)] = key << 8 | (at as u64 + 1);
            count += u8::from(key >= least_key);
        }
        let wanted = &wanted[..count.into()];
        wanted
            .iter()
            .for_each(|packed| simd::prefetch(&self.filter, place(packed >> 8, self.filter.len()).0));
        for packed in wanted {
            let (key, bases) = (packed >> 8, *packed as u8);
            let (word, bits) = place(key, self.filter.len());
            if self.filter[word] & bits != bits {
                continue;
            }
            let first = self.ends.partition_point(|entry| entry.0 < key);
            for &(_, other) in self.ends[first..].iter().take_while(|entry| entry.0 == key) {
                if other != end && overlap(tip, &self.tips[other as usize], bases.into()) {
                    found.push(Link { overlap: bases, ..Link::new([end, other], Kind::Overlap, 1) });
                }
            }
        }
    }
}

/// A key's word in the filter, and its three bits there.
#[inline(always)]
fn place(key: u64, words: usize) -> (usize, u64) {
    let hash = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = 1 << (hash >> 14 & 63) | 1 << (hash >> 20 & 63) | 1 << (hash >> 26 & 63);
    ((((hash >> 32) * words as u64) >> 32) as usize, bits)
}
