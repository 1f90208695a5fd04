//! Exact overlaps between the ends of contigs, which de Bruijn assemblers leave where their graph forks.

use rayon::prelude::*;

use super::{End, Kind, Link};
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

/// The bases at one end of a contig, from the outermost inwards, on the strand that leaves by that end.
#[derive(Clone, Copy, Debug)]
pub struct Tip {
    /// Four bases a byte, from the low bits up.
    packed: [u8; (MAX_OVERLAP + 1) / 4],
    length: u8,
}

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
        Tip {
            packed: std::array::from_fn(|at| pack(&bases.as_chunks().0[at])),
            length: memchr::memchr2(UNKNOWN, UNKNOWN ^ 3, &bases).unwrap_or(length) as u8,
        }
    })
}

impl Tip {
    #[inline(always)]
    fn base(&self, at: usize) -> u8 {
        self.packed[at / 4] >> (2 * (at % 4)) & 3
    }

    /// Its outermost bases.
    fn key(&self) -> Option<u64> {
        let word = u64::from_le_bytes(self.packed.as_chunks().0[0]);
        (usize::from(self.length) >= MIN_OVERLAP).then_some(word & KEY_MASK)
    }

    fn overlaps(&self, other: &Self, bases: usize) -> bool {
        bases <= other.length.into() && (0..bases).all(|at| self.base(at) == 3 - other.base(bases - 1 - at))
    }
}

/// The longest overlap of each two ends, given each end's tip. Sorted, with the lower end first.
pub fn find(tips: &[Tip], control: &Control) -> Result<Vec<Link>> {
    let index = Index::new(tips);
    let search = |ends: &[(u64, End)]| {
        let mut found = Vec::new();
        for (at, &entry) in ends.iter().enumerate() {
            simd::prefetch(tips, ends.get(at + 2).map_or(0, |later| later.1 as usize));
            index.search(entry, tips, &mut found);
        }
        control.check().map(|()| found)
    };
    let found = index.ends.par_chunks(1 << 12).map(search).collect::<Result<Vec<_>>>()?;
    Ok(super::add_up(found.concat()))
}

/// The ends, sorted by key, behind a small filter that refuses nearly every other key.
struct Index {
    ends: Vec<(u64, End)>,
    filter: Vec<u64>,
}

impl Index {
    fn new(tips: &[Tip]) -> Self {
        let mut ends: Vec<_> =
            tips.iter().zip(0..).filter_map(|(tip, end)| Some((tip.key()?, end))).collect();
        ends.par_sort_unstable();
        let groups = ends.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() <= MAX_SHARING);
        let ends: Vec<_> = groups.flatten().copied().collect();
        let mut filter = simd::pages::table(1 + ends.len() * FILTER_BITS_PER_TIP / 64, || 0);
        for &(key, _) in &ends {
            let (word, bits) = place(key, filter.len());
            filter[word] |= bits;
        }
        Self { ends, filter }
    }

    /// An overlap shows from both its ends, so only the ends that sort after this one are looked for.
    fn search(&self, (own_key, end): (u64, End), tips: &[Tip], found: &mut Vec<Link>) {
        let tip = &tips[end as usize];
        // The key of an end that would overlap this one, and by how many bases.
        let (mut wanted, mut count) = ([0; MAX_OVERLAP + 1], 0u8);
        let mut key = (0..MIN_OVERLAP - 1).fold(0, |key, at| key << 2 | u64::from(3 - tip.base(at)));
        for at in MIN_OVERLAP - 1..tip.length.into() {
            key = (key << 2 | u64::from(3 - tip.base(at))) & KEY_MASK;
            wanted[usize::from(count)] = key << 8 | (at as u64 + 1);
            count += u8::from(key >= own_key);
        }
        for packed in &wanted[..count.into()] {
            let (key, bases) = (packed >> 8, *packed as u8);
            let (word, bits) = place(key, self.filter.len());
            if self.filter[word] & bits != bits {
                continue;
            }
            let first = self.ends.partition_point(|&entry| entry < (key, 0).max((own_key, end + 1)));
            for &(_, other) in self.ends[first..].iter().take_while(|entry| entry.0 == key) {
                if tip.overlaps(&tips[other as usize], bases.into()) {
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
