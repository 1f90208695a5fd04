//! Finds the pairs that may be within reach between some contigs and a pool. None is missed or stored.
//!
//! The pool is cut into blocks of contigs with like lengths and sketches. A query meets a whole
//! block at once, and most blocks are out of its TNF radius after four coordinates.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::distance::{Reach, Space};
use super::sketch::{DIMENSIONS, Sketch};
use crate::simd::eight::Eight;
use crate::simd::lanes::LANES;
use crate::{Control, Result, simd};

const BLOCK: usize = 2 * LANES;
/// Blocks are cut along this many of the first axes.
const CUT_AXES: usize = 6;
/// Meetings of a query and a block that are worth a task of their own.
const TASK_MEETINGS: usize = 512;
const QUERIES_PER_CHECK: usize = 1024;

#[repr(align(64))]
struct Block {
    coordinates: [[Eight; 2]; DIMENSIONS],
}

/// Kept apart from the coordinates, since every query reads it.
struct Tenants {
    contigs: [u32; BLOCK],
    /// A bit for each contig that is still in the pool.
    present: u32,
    length_class: usize,
}

pub struct Pool<'a> {
    space: &'a Space<'a>,
    sketches: &'a [Sketch],
    blocks: Vec<Block>,
    tenants: Vec<Tenants>,
}

impl<'a> Pool<'a> {
    pub fn new(space: &'a Space<'a>, sketches: &'a [Sketch], mut contigs: Vec<u32>) -> Self {
        let class = |&contig: &u32| space.length_class(contig);
        contigs.sort_by_key(class);
        contigs.par_chunk_by_mut(|a, b| class(a) == class(b)).for_each(|part| arrange(part, sketches));
        let groups = contigs.chunk_by(|a, b| class(a) == class(b)).flat_map(|part| part.chunks(BLOCK));
        let (blocks, tenants) = groups
            .map(|group| {
                let contigs = std::array::from_fn(|lane| group[lane.min(group.len() - 1)]);
                let mut coordinates = [[Eight::default(); 2]; DIMENSIONS];
                for (lane, &contig) in contigs.iter().enumerate() {
                    for (halves, &value) in coordinates.iter_mut().zip(&sketches[contig as usize]) {
                        halves[lane / LANES].0[lane % LANES] = value;
                    }
                }
                let present = (1 << group.len()) - 1;
                (Block { coordinates }, Tenants { contigs, present, length_class: class(&group[0]) })
            })
            .unzip();
        Self { space, sketches, blocks, tenants }
    }

    /// The same pool without the gaps that [`Self::scan`] steps over.
    pub fn retain(&self, keep: impl Fn(u32) -> bool) -> Self {
        let contigs =
            self.tenants.iter().flat_map(|block| lanes(block.present).map(|lane| block.contigs[lane]));
        Self::new(self.space, self.sketches, contigs.filter(|&contig| keep(contig)).collect())
    }

    /// Calls `meet(finding, contig, query)` for each `wanted` contig of the pool and each query that
    /// may be in its reach, in the queries' order, until it breaks. Returns what was found.
    pub fn scan<S: Send>(
        &self,
        queries: &[u32],
        reach: Reach,
        wanted: impl Fn(u32) -> bool + Sync,
        meet: impl Fn(&mut Option<S>, u32, u32) -> ControlFlow<()> + Sync,
        control: &Control,
    ) -> Result<Vec<(u32, S)>> {
        let radii = self.space.radii(reach);
        let probes: Vec<Probe> = (queries.iter())
            .map(|&query| Probe {
                sketch: self.sketches[query as usize],
                radii: &radii[self.space.length_class(query)],
            })
            .collect();
        let scan_block = |mut found: Vec<(u32, S)>, (block, tenants): (&Block, &Tenants)| {
            let mut states: [Option<S>; BLOCK] = Default::default();
            let (mut open, mut at) = (0, 0);
            for lane in 0..BLOCK {
                open |= u32::from(wanted(tenants.contigs[lane])) << lane;
            }
            open &= tenants.present;
            while open != 0 && at < probes.len() {
                control.check()?;
                let end = probes.len().min(at + QUERIES_PER_CHECK);
                let (skipped, near) = block.next_near(&probes[at..end], tenants.length_class, open);
                at += skipped;
                for lane in lanes(near) {
                    let (contig, query) = (tenants.contigs[lane], queries[at - 1]);
                    if contig != query && meet(&mut states[lane], contig, query).is_break() {
                        open &= !(1 << lane);
                    }
                }
            }
            if states.iter().any(Option::is_some) {
                found.extend(
                    tenants.contigs.into_iter().zip(states).filter_map(|(row, state)| Some((row, state?))),
                );
            }
            Ok(found)
        };
        (self.blocks.par_iter().zip(&self.tenants))
            .with_min_len(TASK_MEETINGS.div_ceil(queries.len().max(1)))
            .try_fold(Vec::new, scan_block)
            .try_reduce(Vec::new, |mut left, right| {
                left.extend(right);
                Ok(left)
            })
    }
}

struct Probe<'a> {
    sketch: Sketch,
    /// By the other contig's length class.
    radii: &'a [f32],
}

impl Block {
    /// Goes through `probes` until one may be near some of the `open` lanes. Returns how many
    /// probes that took, and those lanes.
    fn next_near(&self, probes: &[Probe], length_class: usize, open: u32) -> (usize, u32) {
        simd::dispatch(
            #[inline(always)]
            || {
                for (at, probe) in probes.iter().enumerate() {
                    let (limit, mut sums) = (probe.radii[length_class].powi(2), [Eight::from(0.0); 2]);
                    if self.add_axes(0..4, probe, &mut sums, limit) & open == 0
                        || self.add_axes(4..12, probe, &mut sums, limit) & open == 0
                    {
                        continue;
                    }
                    let near = self.add_axes(12..DIMENSIONS, probe, &mut sums, limit) & open;
                    if near != 0 {
                        return (at + 1, near);
                    }
                }
                (probes.len(), 0)
            },
        )
    }

    /// Adds squared differences to `sums`, and returns a bit for each that stays under `limit`.
    #[inline(always)]
    fn add_axes(&self, axes: Range<usize>, probe: &Probe, sums: &mut [Eight; 2], limit: f32) -> u32 {
        for axis in axes {
            let [low, high] = self.coordinates[axis];
            sums[0] = sums[0] + (low - probe.sketch[axis]).squared();
            sums[1] = sums[1] + (high - probe.sketch[axis]).squared();
        }
        sums[0].under(limit) | sums[1].under(limit) << LANES
    }
}

fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// Orders contigs as the leaves of a k-d tree, a block to a leaf.
fn arrange(contigs: &mut [u32], sketches: &[Sketch]) {
    if contigs.len() <= BLOCK {
        return;
    }
    let spread = |axis: usize| {
        let values = contigs.iter().map(|&contig| f64::from(sketches[contig as usize][axis]));
        let (sum, squares) = values.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
        squares - sum * sum / contigs.len() as f64
    };
    let widest = (0..CUT_AXES).map(|axis| (spread(axis), axis)).max_by(|a, b| a.0.total_cmp(&b.0));
    let value = |&contig: &u32| sketches[contig as usize][widest.map_or(0, |(_, axis)| axis)];
    let middle = contigs.len().div_ceil(BLOCK) / 2 * BLOCK;
    contigs.select_nth_unstable_by(middle, |a, b| value(a).total_cmp(&value(b)));
    let (low, high) = contigs.split_at_mut(middle);
    rayon::join(|| arrange(low, sketches), || arrange(high, sketches));
}
