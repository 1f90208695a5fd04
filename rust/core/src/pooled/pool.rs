//! Contigs as the method sees them, and what a set of them pools.

use rayon::prelude::*;

use super::evidence::Point;
use super::input::{Entry, Input};
use super::markers::Families;
use super::metric;
use super::neighbours::NOBODY;
use super::noise::{Noise, NoiseModel, length_class};
use super::parts::Part;
use crate::matrix::Matrix;
use crate::simd::{self, lanes};

/// Smaller pools are given up, unless the caller wants smaller bins.
const MIN_POOL_BASES: f32 = 20_000.0;

/// Longest first.
pub struct Contigs {
    pub lengths: Vec<f32>,
    pub shapes: Matrix,
    pub depths: Matrix,
    pub total_depths: Vec<f32>,
    pub families: Vec<Families>,
    pub circular: Vec<bool>,
    pub noise: NoiseModel,
    /// This many of the longest may start a pool.
    pub seeds: usize,
    min_pool_bases: f32,
    without: Vec<Part>,
}

impl Contigs {
    pub fn new(input: &Input, order: &[Entry]) -> Self {
        let lengths: Vec<f32> = order.iter().map(|&entry| input.length(entry) as f32).collect();
        Self {
            shapes: metric::shapes(input, order, &lengths),
            lengths,
            depths: Matrix::from_rows(
                order.len(),
                input.samples.next_multiple_of(lanes::LANES),
                |index, row| {
                    row[..input.samples].copy_from_slice(input.depth(order[index]));
                },
            ),
            total_depths: order.par_iter().map(|&entry| input.depth(entry).iter().sum()).collect(),
            families: order.par_iter().map(|&entry| input.families(entry)).collect(),
            circular: order.iter().map(|entry| input.circular[entry.contig as usize]).collect(),
            noise: NoiseModel::new(input.samples, !input.without.contains(&Part::Dropouts)),
            seeds: order.partition_point(|&entry| input.length(entry) >= input.min_seed_length),
            min_pool_bases: MIN_POOL_BASES.min(input.min_bin_size as f32),
            without: input.without.to_vec(),
        }
    }

    #[inline(always)]
    pub fn uses(&self, part: Part) -> bool {
        !self.without.contains(&part)
    }

    /// Whether contigs that have so many bases, and of which `longest` is the longest, may be a pool.
    pub fn suffice(&self, longest: u32, bases: f32) -> bool {
        (longest as usize) < self.seeds && bases >= self.min_pool_bases
    }

    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    #[inline(always)]
    pub fn point(&self, contig: usize) -> Point<'_> {
        Point {
            shape: self.shapes.row(contig),
            depth: self.depths.row(contig),
            total_depth: self.total_depths[contig],
        }
    }

    #[inline(always)]
    pub fn noise(&self, contig: usize) -> Noise {
        self.noise.at(self.lengths[contig])
    }

    /// The share of contigs of this one's length whose depth strays.
    #[inline(always)]
    pub fn strays(&self, contig: usize) -> f32 {
        self.noise.strays[length_class(self.lengths[contig])]
    }

    /// The contig's weight in a mean, if it is wholly trusted.
    #[inline(always)]
    pub fn weight(&self, contig: usize) -> f32 {
        1.0 / self.noise(contig).shape
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pool {
    /// Longest first, except after [`Self::absorb`].
    pub members: Vec<u32>,
    pub bases: f32,
    pub weight: f32,
    pub families: Families,
    /// Marker genes, counting every copy.
    pub genes: f32,
    shape: Vec<f32>,
    depth: Vec<f32>,
    total_depth: f32,
}

impl Pool {
    /// `weight` gives each member's say in the means.
    pub fn new(contigs: &Contigs, mut members: Vec<u32>, weight: impl Fn(usize) -> f32) -> Self {
        members.sort_unstable();
        let (shape, depth) = (vec![0.0; contigs.shapes.columns], vec![0.0; contigs.depths.columns]);
        let mut pool = Self { shape, depth, ..Self::default() };
        simd::dispatch(
            #[inline(always)]
            || {
                for contig in members.iter().map(|&contig| contig as usize) {
                    let weight = weight(contig);
                    pool.add(contigs.point(contig), weight);
                    pool.weight += weight;
                    pool.bases += contigs.lengths[contig];
                    pool.families = pool.families.with(contigs.families[contig]);
                    pool.genes += contigs.families[contig].count();
                }
            },
        );
        pool.scale(1.0 / pool.weight.max(f32::MIN_POSITIVE));
        Self { members, ..pool }
    }

    pub fn of(contigs: &Contigs, members: Vec<u32>) -> Self {
        Self::new(contigs, members, |contig| contigs.weight(contig))
    }

    #[inline(always)]
    pub fn point(&self) -> Point<'_> {
        Point { shape: &self.shape, depth: &self.depth, total_depth: self.total_depth }
    }

    pub fn contigs(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|&contig| contig as usize)
    }

    pub fn is_viable(&self, contigs: &Contigs) -> bool {
        self.members.first().is_some_and(|&longest| contigs.suffice(longest, self.bases))
    }

    pub fn absorb(&mut self, mut other: Pool) {
        let share = other.weight / (self.weight + other.weight);
        self.scale(1.0 - share);
        self.add(other.point(), share);
        self.weight += other.weight;
        self.bases += other.bases;
        self.genes += other.genes;
        self.families = self.families.with(other.families);
        if other.members.len() > self.members.len() {
            std::mem::swap(&mut self.members, &mut other.members);
        }
        self.members.append(&mut other.members);
    }

    /// Makes this the means of `pool` without one of its members.
    #[inline(always)]
    pub fn set_without(&mut self, pool: &Pool, member: Point, weight: f32) {
        self.shape.clone_from(&pool.shape);
        self.depth.clone_from(&pool.depth);
        self.total_depth = pool.total_depth;
        self.weight = pool.weight - weight;
        self.scale(pool.weight / self.weight);
        self.add(member, -weight / self.weight);
        self.depth.iter_mut().for_each(|depth| *depth = depth.max(0.0));
        self.total_depth = self.total_depth.max(0.0);
    }

    #[inline(always)]
    fn add(&mut self, point: Point, weight: f32) {
        lanes::add_scaled(&mut self.shape, point.shape, weight);
        lanes::add_scaled(&mut self.depth, point.depth, weight);
        self.total_depth += weight * point.total_depth;
    }

    #[inline(always)]
    fn scale(&mut self, factor: f32) {
        self.shape.iter_mut().for_each(|value| *value *= factor);
        self.depth.iter_mut().for_each(|value| *value *= factor);
        self.total_depth *= factor;
    }
}

/// Each contig's pool, or [`NOBODY`].
pub fn homes(pools: &[Pool], contigs: usize) -> Vec<u32> {
    let mut homes = vec![NOBODY; contigs];
    for (index, pool) in (0..).zip(pools) {
        pool.members.iter().for_each(|&contig| homes[contig as usize] = index);
    }
    homes
}

/// One pool for each label that is used, in the labels' order.
pub fn gather(contigs: &Contigs, labels: impl Iterator<Item = Option<u32>>, weights: &[f32]) -> Vec<Pool> {
    let mut members: Vec<Vec<u32>> = Vec::new();
    for (contig, label) in labels.enumerate() {
        if let Some(label) = label {
            members.resize(members.len().max(label as usize + 1), Vec::new());
            members[label as usize].push(contig as u32);
        }
    }
    members.retain(|members| !members.is_empty());
    members.into_par_iter().map(|members| Pool::new(contigs, members, |contig| weights[contig])).collect()
}
