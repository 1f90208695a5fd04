//! Finds the places worth aligning, in three sieves that take no branch on the data: a Bloom filter
//! of six-residue seeds, the seeds' own table, and a count of favoured residues around the seed.

use super::frames;
use super::model::{PAD, Profile};
use crate::simd::seeds::{self, FILTER_WORDS, Filter, SEED, SLACK, WINDOW};

const BLOCK: usize = 2048;
const FLANK: usize = (WINDOW - SEED) / 2;
const AGREEING: u32 = 19;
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

pub struct Sieves {
    places: Vec<u16>,
    pairs: Vec<(u32, u32)>,
}

impl Default for Sieves {
    fn default() -> Self {
        Self { places: vec![0; BLOCK + SLACK], pairs: Vec::new() }
    }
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
            let count = (length - first).min(BLOCK).next_multiple_of(8);
            let passed = seeds::probe(block, count, &self.filter, &mut sieves.places);
            let paired = self.look_up(block, &sieves.places[..passed], &mut sieves.pairs);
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
    fn look_up(&self, residues: &[u8], places: &[u16], pairs: &mut Vec<(u32, u32)>) -> usize {
        let mut paired = 0;
        for &place in places {
            let hash = seeds::hash(seeds::key(&residues[usize::from(place)..]));
            let word = seeds::filter_bits(hash).0;
            let (mut next, end) = (self.buckets[word] as usize, self.buckets[word + 1] as usize);
            loop {
                if pairs.len() < paired + RUN {
                    pairs.resize(paired + BLOCK, (0, 0));
                }
                let (room, mut filled) = (&mut pairs[paired..paired + RUN], 0);
                for (index, entry) in self.entries[next..next + RUN].iter().enumerate() {
                    let column = entry ^ hash << COLUMN_BITS;
                    room[filled % RUN] = (u32::from(place), column);
                    filled += usize::from((column >> COLUMN_BITS == 0) & (next + index < end));
                }
                (paired, next) = (paired + filled, next + RUN);
                if next >= end {
                    break;
                }
            }
        }
        paired
    }
}
