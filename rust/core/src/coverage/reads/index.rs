//! Where each seed occurs: one table sorted by key, and a directory into it.

use std::ops::Range;

use rayon::prelude::*;

use super::reference::{POSITION_BITS, Reference};
use super::seeds::{self, KEY_BITS};
use crate::{Control, Result, simd};

/// The key's bits that an entry holds. The rest choose its shard.
const TAG_BITS: u32 = 63 - POSITION_BITS;
const SHARDS: usize = 1 << (KEY_BITS - TAG_BITS);
/// Runs of contigs that are scanned side by side.
const PARTS: usize = 16;
const ENTRIES_PER_BUCKET: usize = 4;

/// From the top: the tag, the position, and whether the key is of the reverse strand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    fn tag(self) -> u64 {
        self.0 >> (64 - TAG_BITS)
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        (self.0 << TAG_BITS >> (TAG_BITS + 1)) as usize
    }

    #[inline(always)]
    pub fn reverse(self) -> bool {
        self.0 & 1 == 1
    }
}

pub struct Index {
    entries: Vec<Entry>,
    /// Where each bucket of keys starts in `entries`, and where the last ends.
    directory: Vec<u32>,
    /// The low bits of a key that play no part in its bucket.
    shift: u32,
}

impl Index {
    /// Counts first and fills afterwards, so that the table is never held twice.
    pub fn build(reference: &Reference, control: &Control) -> Result<Self> {
        control.begin("indexing contigs", 0);
        let parts = reference.contigs.par_chunks(reference.contigs.len().div_ceil(PARTS).max(1));
        let counts: Vec<Vec<usize>> = (parts.clone())
            .map(|part| {
                let mut counts = vec![0; SHARDS];
                scan(reference, part, control, |shard, _| counts[shard] += 1).map(|()| counts)
            })
            .collect::<Result<_>>()?;
        let sizes: Vec<usize> =
            (0..SHARDS).map(|shard| counts.iter().map(|part| part[shard]).sum()).collect();
        let total: usize = sizes.iter().sum();
        if total > u32::MAX as usize {
            return Err(crate::Error::Parameter("the contigs are too many to index at once".into()));
        }

        let mut entries = simd::pages::table(total, || Entry(0));
        let mut slots: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(SHARDS)).collect();
        let mut rest = &mut entries[..];
        for shard in 0..SHARDS {
            for (slots, counts) in slots.iter_mut().zip(&counts) {
                slots.push(rest.split_off_mut(..counts[shard]).expect("counted").iter_mut());
            }
        }
        parts.zip(slots).try_for_each(|(part, mut slots)| {
            scan(reference, part, control, |shard, entry| *slots[shard].next().expect("counted") = entry)
        })?;

        let buckets = (total / ENTRIES_PER_BUCKET / SHARDS + 1).next_power_of_two();
        let shift = TAG_BITS - buckets.ilog2();
        let mut directory = simd::pages::table(SHARDS * buckets + 1, || 0);
        let (mut rest, mut shards) = (&mut entries[..], Vec::new());
        for size in sizes {
            shards.push((total - rest.len(), rest.split_off_mut(..size).expect("counted")));
        }
        let shards = shards.into_par_iter().zip(directory[1..].par_chunks_mut(buckets));
        shards.try_for_each_init(Vec::new, |spare, ((first, shard), ends)| {
            sort_shard(shard, shift, ends, spare);
            ends.iter_mut().for_each(|end| *end += first as u32);
            control.check()
        })?;
        Ok(Self { entries, directory, shift })
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        simd::prefetch(&self.directory, (key >> self.shift) as usize);
    }

    /// The entries among which `key` may be; they are on their way to the cache.
    #[inline(always)]
    pub fn bucket(&self, key: u64) -> &[Entry] {
        let ends = &self.directory[(key >> self.shift) as usize..][..2];
        simd::prefetch(&self.entries, ends[0] as usize);
        simd::prefetch(&self.entries, (ends[1] as usize).wrapping_sub(1));
        &self.entries[ends[0] as usize..ends[1] as usize]
    }
}

/// The entries of `key` in its bucket, by rising position.
#[inline(always)]
pub fn occurrences(bucket: &[Entry], key: u64) -> &[Entry] {
    let tag = key & ((1 << TAG_BITS) - 1);
    if bucket.len() > 8 * ENTRIES_PER_BUCKET {
        let rest = &bucket[bucket.partition_point(|entry| entry.tag() < tag)..];
        return &rest[..rest.partition_point(|entry| entry.tag() == tag)];
    }
    let (mut start, mut end) = (0, 0);
    for entry in bucket {
        start += usize::from(entry.tag() < tag);
        end += usize::from(entry.tag() <= tag);
    }
    &bucket[start..end]
}

fn scan(
    reference: &Reference,
    contigs: &[Range<usize>],
    control: &Control,
    mut visit: impl FnMut(usize, Entry),
) -> Result<()> {
    simd::dispatch(
        #[inline(always)]
        || {
            for contig in contigs {
                control.check()?;
                for start in seeds::starts(&reference.words, contig.clone()) {
                    let (key, reverse) = seeds::key(&reference.words, start);
                    let entry = Entry(key << (64 - TAG_BITS) | (start as u64) << 1 | u64::from(reverse));
                    visit((key >> TAG_BITS) as usize, entry);
                }
            }
            Ok(())
        },
    )
}

/// A counting sort into buckets, whose ends are left in `ends`, and then a sort of each.
fn sort_shard(shard: &mut [Entry], shift: u32, ends: &mut [u32], spare: &mut Vec<Entry>) {
    let bucket = |entry: &Entry| (entry.tag() >> shift) as usize;
    shard.iter().for_each(|entry| ends[bucket(entry)] += 1);
    ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
    shard.clone_into(spare);
    for entry in spare {
        let end = &mut ends[bucket(entry)];
        shard[*end as usize] = *entry;
        *end += 1;
    }
    ends.iter().fold(0, |start, &end| {
        shard[start..end as usize].sort_unstable();
        end as usize
    });
}
