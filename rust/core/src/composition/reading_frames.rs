//! Guesses the reading frame along a contig, at a fraction of a gene caller's cost.
//!
//! The contig is cut into blocks of eight codons. Each block is priced in all six frames by the
//! codon usage of a typical genome of its GC content, and the cheapest path through them wins.

use std::sync::LazyLock;

use super::tetramers::reverse_complement;
use crate::io::bases::UNKNOWN;

pub const BLOCK_CODONS: usize = 8;
const BLOCK_BASES: usize = 3 * BLOCK_CODONS;
/// A block's codons in one frame, with a base on either side.
const WINDOW_BASES: usize = BLOCK_BASES + 2;

/// Each codon's log frequency as a quadratic in `gc - 0.5`; `benches/fit_codons.py` writes it.
const CODON_MODEL: [[f32; 3]; 64] = include!("codon_model.in");
const GC_CLASSES: usize = 21;
/// Costs are in quarters of a nat, and capped so that a block's sum fits a byte.
const UNITS_PER_NAT: f32 = 4.0;
const MAX_COST: f32 = 31.0;
const SWITCH_COST: u16 = 36;
/// Working memory holds this many blocks (12 Mb), so that a longer contig takes little more than its windows.
const STRETCH_BLOCKS: usize = 1 << 19;
const STRETCH_BASES: usize = STRETCH_BLOCKS * BLOCK_BASES;

/// For each GC class and each five bases (the first lowest), a byte of cost for each frame.
static COSTS: LazyLock<Vec<[u64; 1024]>> = LazyLock::new(|| (0..GC_CLASSES).map(cost_table).collect());

fn cost_table(class: usize) -> [u64; 1024] {
    let gc = (class as f32 / (GC_CLASSES - 1) as f32).clamp(0.25, 0.75) - 0.5;
    let log_frequency = CODON_MODEL.map(|[a, b, c]| a + gc * (b + gc * c));
    let best = log_frequency.into_iter().fold(f32::MIN, f32::max);
    let cost = log_frequency.map(|value| ((best - value) * UNITS_PER_NAT).round().min(MAX_COST) as u64);
    std::array::from_fn(|word| {
        (0..3).fold(0, |costs, frame| {
            // Read with its first base lowest, a complemented codon is its reverse complement.
            let reverse = !(word >> (2 * frame)) & 63;
            costs | cost[reverse_complement(reverse, 3)] << (8 * frame) | cost[reverse] << (8 * (frame + 3))
        })
    })
}

/// The state before a block.
#[derive(Clone, Copy, Default)]
struct Step {
    cheapest: u8,
    /// What each frame's best path costs above that one's.
    paths: [u16; 8],
}

/// One thread's working memory.
#[derive(Default)]
pub struct FrameFinder {
    strand: Vec<u8>,
    packed: Vec<u8>,
    steps: Vec<Step>,
    windows: Vec<u64>,
}

impl FrameFinder {
    /// For each block, a base, eight codons and a base, read along the gene at two bits a base with
    /// the first lowest. A contig and its reverse complement give the same windows.
    #[inline(always)]
    pub fn windows(&mut self, codes: &[u8], gc: f32) -> &[u64] {
        let bases = self.pack(codes);
        let blocks = bases.saturating_sub(4) / BLOCK_BASES;
        let costs = &COSTS[(gc * (GC_CLASSES - 1) as f32).round() as usize];
        self.windows.clear();
        self.windows.extend((0..blocks).map(|block| {
            u64::from_le_bytes(*self.packed[block * BLOCK_BASES / 4..].first_chunk().expect("padded"))
        }));
        let (mut starts, mut end) = (Vec::new(), Step::default());
        for stretch in self.windows.chunks(STRETCH_BLOCKS) {
            starts.extend((blocks > STRETCH_BLOCKS).then_some(end));
            end = price(stretch, costs, end, &mut self.steps);
        }
        // Only the last stretch's steps are still there, so the others are priced again.
        starts.pop();
        let mut frame = end.cheapest;
        for (number, stretch) in self.windows.chunks_mut(STRETCH_BLOCKS).enumerate().rev() {
            if let Some(&start) = starts.get(number) {
                price(stretch, costs, start, &mut self.steps);
            }
            frame = trace_back(stretch, &self.steps, frame);
        }
        &self.windows
    }

    /// Packs the known bases of the alphabetically lesser strand, and returns their number.
    #[inline(always)]
    fn pack(&mut self, codes: &[u8]) -> usize {
        let known = codes.iter().copied().filter(|&code| code != UNKNOWN);
        let is_reversed = known.clone().rev().map(|code| 3 - code).lt(known);
        self.strand.clear();
        self.packed.clear();
        let mut stretches = codes.chunks(STRETCH_BASES);
        while let Some(stretch) = if is_reversed { stretches.next_back() } else { stretches.next() } {
            let (carried, mut start) = (self.strand.len(), 0);
            for end in memchr::memchr_iter(UNKNOWN, stretch).chain([stretch.len()]) {
                self.strand.extend_from_slice(&stretch[start..end]);
                start = end + 1;
            }
            if is_reversed {
                self.strand[carried..].reverse();
                self.strand[carried..].iter_mut().for_each(|code| *code ^= 3);
            }
            self.pack_quads();
        }
        let bases = 4 * self.packed.len() + self.strand.len();
        self.strand.extend([0; 32]);
        self.pack_quads();
        bases
    }

    /// Leaves up to three bases in `strand`.
    #[inline(always)]
    fn pack_quads(&mut self) {
        let quads = self.strand.as_chunks::<4>().0.iter();
        self.packed
            .extend(quads.map(|quad| (u32::from_le_bytes(*quad).wrapping_mul(0x0104_1040) >> 24) as u8));
        self.strand.drain(..self.strand.len() / 4 * 4);
    }
}

/// Viterbi's forward pass; returns the state after the last block.
#[inline(always)]
fn price(windows: &[u64], costs: &[u64; 1024], start: Step, steps: &mut Vec<Step>) -> Step {
    let Step { mut cheapest, mut paths } = start;
    steps.resize(windows.len(), Step::default());
    for (step, window) in steps.iter_mut().zip(windows) {
        let mut block = 0;
        for codon in 0..BLOCK_CODONS {
            block += costs[(window >> (2 + 6 * codon)) as usize & 1023];
        }
        // The two spare lanes are priced out.
        let block = (block | 0xffff << 48).to_le_bytes();
        *step = Step { cheapest, paths };
        let mut least = u16::MAX;
        for frame in 0..8 {
            paths[frame] = paths[frame].min(SWITCH_COST) + u16::from(block[frame]);
            least = least.min(paths[frame] << 3 | frame as u16);
        }
        paths.iter_mut().for_each(|path| *path -= least >> 3);
        cheapest = least as u8 & 7;
    }
    Step { cheapest, paths }
}

/// Given the last block's frame, returns the frame before the first.
#[inline(always)]
fn trace_back(windows: &mut [u64], steps: &[Step], mut frame: u8) -> u8 {
    for (window, step) in windows.iter_mut().zip(steps).rev() {
        let forward = *window >> (2 * (frame % 3));
        *window = if frame < 3 { forward } else { flip(forward) };
        if step.paths[usize::from(frame)] > SWITCH_COST {
            frame = step.cheapest;
        }
    }
    frame
}

/// The reverse complement of a window.
#[inline(always)]
fn flip(window: u64) -> u64 {
    const NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
    const PAIRS: u64 = 0x3333_3333_3333_3333;
    let bytes = (!window).swap_bytes();
    let nibbles = (bytes >> 4 & NIBBLES) | (bytes & NIBBLES) << 4;
    ((nibbles >> 2 & PAIRS) | (nibbles & PAIRS) << 2) >> (64 - 2 * WINDOW_BASES)
}
