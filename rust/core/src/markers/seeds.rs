//! Finds the places worth aligning, in three sieves that take no branch on the data: a Bloom filter
//! of six-residue seeds, the seeds' own table, and a count of favoured residues around the seed.

use super::frames;
use super::model::{PAD, Profile};
use crate::simd;
use crate::simd::seeds::{self, FILTER_WORDS, Filter, SEED, STRIDE, WINDOW};

const BLOCK: usize = 4096;
const FLANK: usize = (WINDOW - SEED) / 2;
const AGREEING: u32 = 18;
/// An entry holds a column under the low bits of its seed's hash.
const COLUMN_BITS: u32 = 20;
/// Entries read at once, whatever the bucket's size.
const RUN: usize = 4;

pub struct SeedIndex {
    filter: Box<Filter>,
    /// Where the entries of each word of the filter begin.
    buckets: Box<[u32; FILTER_WORDS + 1]>,
    entries: Vec<u32>,
    /// Each profile's first column, when all are laid end to end with padding.
    starts: Vec<u32>,
    /// The profile that owns each stretch of `PAD` such columns.
    owners: Vec<u16>,
    favoured: [Vec<u8>; 2],
}

/// A seed that starts at a profile's column and at a base of the strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    pub profile: u16,
    pub base: usize,
    pub column: i32,
}

/// Each sieve has a loop of its own, so that its cache misses overlap.
pub struct Sieves {
    passed: [u8; BLOCK / STRIDE / 8],
    places: [u16; BLOCK / STRIDE + 64],
    lookups: Vec<Lookup>,
    pairs: Vec<(u32, u32)>,
}

#[derive(Clone, Default)]
struct Lookup {
    place: u16,
    tag: u32,
    bucket: [u32; 2],
    run: [u32; RUN],
}

impl Default for Sieves {
    fn default() -> Self {
        Self { passed: [0; _], places: [0; _], lookups: Vec::new(), pairs: Vec::new() }
    }
}

/// Lists the numbers of the set bits, and returns how many there are.
#[inline(always)]
fn list_bits(words: &[[u8; 8]], places: &mut [u16]) -> usize {
    let mut found = 0;
    for (index, &word) in words.iter().enumerate() {
        let mut rest = u64::from_le_bytes(word);
        let count = rest.count_ones() as usize;
        // Four at a time, even past the last, spares a mispredicted branch for most words.
        for four in places[found..found + 64].as_chunks_mut::<4>().0 {
            for place in four {
                *place = (64 * index) as u16 + rest.trailing_zeros() as u16;
                rest &= rest.wrapping_sub(1);
            }
            if rest == 0 {
                break;
            }
        }
        found += count;
    }
    found
}

fn zeros<const N: usize>() -> Box<[u32; N]> {
    vec![0; N].try_into().expect("the lengths agree")
}

impl SeedIndex {
    /// `keyed` has each profile's seeds, as a column and a key.
    pub fn new(profiles: &[Profile], keyed: &[Vec<(u16, u32)>]) -> Self {
        let (mut starts, mut owners, mut sets, mut hashed) = (Vec::new(), vec![0], vec![0; PAD], Vec::new());
        for (number, (profile, keyed)) in profiles.iter().zip(keyed).enumerate() {
            let start = sets.len() as u32;
            starts.push(start);
            sets.extend((0..profile.length as i32).map(|column| profile.scores.favoured(column)));
            sets.resize((sets.len() + FLANK).next_multiple_of(PAD), 0);
            owners.resize(sets.len() / PAD, number as u16);
            hashed.extend(keyed.iter().map(|&(column, key)| (seeds::hash(key), start + u32::from(column))));
        }
        let (mut filter, mut buckets) = (zeros::<FILTER_WORDS>(), zeros::<{ FILTER_WORDS + 1 }>());
        for &(hash, _) in &hashed {
            let (word, bits) = seeds::filter_bits(hash);
            filter[word] |= bits;
            buckets[word] += 1;
        }
        for word in 0..FILTER_WORDS {
            buckets[word + 1] += buckets[word];
        }
        let mut entries = vec![0; hashed.len() + RUN];
        for &(hash, column) in &hashed {
            let free = &mut buckets[seeds::filter_bits(hash).0];
            *free -= 1;
            entries[*free as usize] = hash << COLUMN_BITS | (column - FLANK as u32);
        }
        let favoured = [0, 8].map(|shift| sets.iter().map(|set| (set >> shift) as u8).collect());
        Self { filter, buckets, entries, starts, owners, favoured }
    }

    /// Appends the anchors of one padded frame.
    pub fn search(&self, residues: &[u8], frame: usize, sieves: &mut Sieves, anchors: &mut Vec<Anchor>) {
        let length = residues.len() - 2 * frames::PAD;
        for first in (0..length).step_by(BLOCK) {
            let block = &residues[frames::PAD + first..];
            let bytes = (length - first).min(BLOCK).div_ceil(8 * STRIDE);
            sieves.passed[bytes..bytes.next_multiple_of(8)].fill(0);
            seeds::probe(block, &self.filter, &mut sieves.passed[..bytes]);
            let paired = simd::dispatch(
                #[inline(always)]
                || self.look_up(block, bytes.div_ceil(8), sieves),
            );
            let windows = &residues[frames::PAD + first - FLANK..];
            let kept = seeds::keep_agreeing(&mut sieves.pairs[..paired], windows, &self.favoured, AGREEING);
            for &(place, window) in &sieves.pairs[..kept] {
                let (place, column) = (first + place as usize, window + FLANK as u32);
                let profile = self.owners[column as usize / PAD];
                let column = column as i32 - self.starts[usize::from(profile)] as i32;
                if place + SEED <= length {
                    anchors.push(Anchor { profile, base: 3 * place + frame, column });
                }
            }
        }
    }

    /// Pairs each place with the first column of the window around each seed that it spells.
    #[inline(always)]
    fn look_up(&self, residues: &[u8], words: usize, sieves: &mut Sieves) -> usize {
        let Sieves { passed, places, lookups, pairs } = sieves;
        let count = list_bits(&passed.as_chunks().0[..words], places);
        if lookups.len() < count {
            lookups.resize(count, Lookup::default());
        }
        for (lookup, &number) in lookups.iter_mut().zip(&places[..count]) {
            lookup.place = STRIDE as u16 * number;
            let hash = seeds::hash(seeds::key(&residues[usize::from(lookup.place)..]));
            let word = seeds::filter_bits(hash).0;
            (lookup.tag, lookup.bucket) = (hash << COLUMN_BITS, [self.buckets[word], self.buckets[word + 1]]);
        }
        let mut most = 0;
        for Lookup { bucket: [first, end], run, .. } in &mut lookups[..count] {
            *run = *self.entries[*first as usize..].first_chunk().expect("entries are padded");
            most += (*end - *first) as usize;
        }
        if pairs.len() < most + RUN {
            pairs.resize(most + RUN, (0, 0));
        }
        let mut paired = 0;
        for lookup in &lookups[..count] {
            let (first, end) = (lookup.bucket[0] as usize, lookup.bucket[1] as usize);
            let mut offer = |index: usize, entry: u32| {
                let column = entry ^ lookup.tag;
                pairs[paired] = (u32::from(lookup.place), column);
                paired += usize::from((column >> COLUMN_BITS == 0) & (index < end - first));
            };
            for index in 0..RUN {
                offer(index, lookup.run[index]);
            }
            for index in RUN..end - first {
                offer(index, self.entries[first + index]);
            }
        }
        paired
    }
}
