//! The default method: grow bins from the surest contigs, then compare against what each has pooled.

#[macro_use]
mod knobs;
mod assign;
mod evidence;
mod markers;
mod merge;
mod metric;
mod neighbours;
mod noise;
mod pool;
mod split;

use rayon::prelude::*;

use self::assign::{CANDIDATES, Seat};
use self::markers::Families;
use self::metric::Metric;
use self::neighbours::{Embedding, NOBODY};
use self::noise::{Member, NoiseModel};
use self::pool::{Contigs, Pool};
use crate::composition::codon_words::WORDS;
use crate::markers::Hit;
use crate::matrix::Matrix;
use crate::simd::{self, lanes::LANES};
use crate::{Control, Result};

knobs! {
    ROUNDS = 4.0;
    SEEDS = 0.15;
    KEEP = 20000.0;
    PASSES = 2.0;
    STRAY_TRUST = 0.9;
}

/// An assembly's features. Contigs are numbered by their row in `lengths` and `depths`.
pub struct Input<'a> {
    pub lengths: &'a [i64],
    /// The contigs that have a row in `frequencies`, in order.
    pub described: &'a [i64],
    pub frequencies: &'a [u16],
    pub contrasts: &'a [i16],
    pub hits: &'a [(u32, Hit)],
    pub samples: usize,
    pub depths: &'a [f32],
}

/// Where to find one of the contigs that are to be clustered.
#[derive(Clone, Copy)]
struct Entry {
    /// Its place in the output.
    place: u32,
    contig: u32,
    word_row: u32,
}

impl Input<'_> {
    fn length(&self, entry: Entry) -> i64 {
        self.lengths[entry.contig as usize]
    }

    fn words(&self, entry: Entry) -> &[u16] {
        &self.frequencies[entry.word_row as usize * WORDS..][..WORDS]
    }

    fn depth(&self, entry: Entry) -> &[f32] {
        &self.depths[entry.contig as usize * self.samples..][..self.samples]
    }

    fn families(&self, entry: Entry) -> Families {
        let later = &self.hits[self.hits.partition_point(|(contig, _)| *contig < entry.contig)..];
        let mut families = Families::default();
        later.iter().take_while(|(contig, _)| *contig == entry.contig).for_each(|(_, hit)| families.add(hit));
        families
    }

    /// Longest first, with ties broken by content, so that the FASTA's order changes nothing.
    fn entries(&self, chosen: &[i64]) -> Vec<Entry> {
        let entry = |(place, contig): (usize, &i64)| Entry {
            place: place as u32,
            contig: *contig as u32,
            word_row: self.described.binary_search(contig).expect("a chosen contig has features") as u32,
        };
        let mut entries: Vec<Entry> = chosen.par_iter().enumerate().map(entry).collect();
        entries.par_sort_by_key(|&entry| (std::cmp::Reverse(self.length(entry)), self.words(entry)));
        entries
    }
}

/// In the order of the chosen contigs.
#[derive(Default)]
pub struct Output {
    /// -1 where no cluster fits.
    pub clusters: Vec<i32>,
    pub confidence: Vec<f32>,
    /// Two values each: the contig's place on the leading axes of composition.
    pub map: Vec<f32>,
}

/// Contigs under `min_seed_length` may join a cluster but cannot start one.
pub fn cluster(input: &Input, chosen: &[i64], min_seed_length: i64, control: &Control) -> Result<Output> {
    if chosen.is_empty() {
        return Ok(Output::default());
    }
    control.begin("clustering", *ROUNDS as u64 + 1);
    let order = input.entries(chosen);
    let metric = Metric::learn(input, &order);
    let contigs = Contigs {
        lengths: order.iter().map(|&entry| input.length(entry) as f32).collect(),
        shapes: metric.project(input, &order, &metric.examples(input, &order)),
        depths: Matrix::from_rows(order.len(), input.samples.next_multiple_of(LANES), |index, row| {
            row[..input.samples].copy_from_slice(input.depth(order[index]));
        }),
        total_depths: order.par_iter().map(|&entry| input.depth(entry).iter().sum()).collect(),
        families: order.par_iter().map(|&entry| input.families(entry)).collect(),
        noise: NoiseModel::new(input.samples),
    };
    let embedding = Embedding::learn(&contigs, input.samples);
    let vectors = embedding.embed(contigs.count(), |contig| contigs.point(contig));
    let weights = (0..contigs.count()).map(|contig| contigs.weight(contig)).collect();
    let seeds = order.partition_point(|&entry| input.length(entry) >= min_seed_length);
    let mut state = State {
        seats: vec![Seat::NONE; contigs.count()],
        contigs,
        embedding,
        vectors,
        pools: Vec::new(),
        weights,
        seeds,
    };
    for _ in 0..*ROUNDS as usize {
        state.grow();
        state.refit();
        state.reassign();
        state.refit();
        let contigs = &state.contigs;
        state.pools = std::mem::take(&mut state.pools)
            .into_par_iter()
            .flat_map_iter(|pool| split::split(contigs, pool))
            .collect();
        state.regather();
        state.reassign();
        control.advance(1)?;
    }
    state.pools = merge::merge(&state.contigs, &state.embedding, std::mem::take(&mut state.pools));
    state.regather();
    for _ in 0..*PASSES as usize {
        state.reassign();
    }
    let count = order.len();
    let mut output =
        Output { clusters: vec![-1; count], confidence: vec![0.0; count], map: vec![0.0; 2 * count] };
    for (index, (entry, seat)) in order.iter().zip(&state.seats).enumerate() {
        let place = entry.place as usize;
        output.clusters[place] = seat.pool as i32;
        output.confidence[place] = if seat.pool == NOBODY { 0.0 } else { seat.confidence };
        output.map[2 * place..][..2].copy_from_slice(&state.contigs.shapes.row(index)[..2]);
    }
    Ok(output)
}

struct State {
    contigs: Contigs,
    embedding: Embedding,
    vectors: Matrix,
    pools: Vec<Pool>,
    seats: Vec<Seat>,
    weights: Vec<f32>,
    /// This many of the longest contigs may start a pool.
    seeds: usize,
}

impl State {
    fn homes(&self) -> Vec<u32> {
        let mut homes = vec![NOBODY; self.contigs.count()];
        for (index, pool) in (0..).zip(&self.pools) {
            pool.members.iter().for_each(|&contig| homes[contig as usize] = index);
        }
        homes
    }

    fn regather(&mut self) {
        let labels = self.homes().into_iter().map(|home| (home != NOBODY).then_some(home));
        self.pools = pool::gather(&self.contigs, labels, &self.weights);
    }

    fn grow(&mut self) {
        let count = ((self.contigs.count() as f32 * *SEEDS) as usize).max(2000);
        let free = (0..).zip(self.homes()).take(self.seeds).filter(|(_, home)| *home == NOBODY).take(count);
        let mut pools = std::mem::take(&mut self.pools);
        pools.extend(free.map(|(contig, _)| Pool::of(&self.contigs, vec![contig])));
        for _ in 0..2 {
            pools = merge::merge(&self.contigs, &self.embedding, pools);
            pools.retain(|pool| pool.members.len() > 1 || pool.bases >= *KEEP);
        }
        pools.retain(|pool| pool.bases >= *KEEP);
        self.pools = pools;
        self.regather();
    }

    fn reassign(&mut self) {
        let targets = self.embedding.embed(self.pools.len(), |pool| self.pools[pool].point());
        let shortlists = neighbours::nearest::<CANDIDATES>(&self.vectors, &targets);
        assign::assign(&self.contigs, &self.pools, &self.weights, &shortlists, &mut self.seats);
        for (contig, (weight, seat)) in self.weights.iter_mut().zip(&self.seats).enumerate() {
            *weight = self.contigs.weight(contig) * seat.confidence * (1.0 - *STRAY_TRUST * seat.stray);
        }
        self.pools = pool::gather(&self.contigs, self.seats.iter().map(Seat::label), &self.weights);
        self.pools.retain(|pool| pool.bases >= *KEEP);
    }

    fn refit(&mut self) {
        let mut members = Vec::new();
        let budget = (24_000 / self.contigs.depths.columns.max(1)).clamp(200, 3000);
        let mut classes = [0usize; noise::LENGTH_CLASSES];
        self.contigs.lengths.iter().for_each(|&length| classes[noise::length_class(length)] += 1);
        for pool in self.pools.iter().filter(|pool| pool.members.len() >= 4 && pool.bases > 200_000.0) {
            for contig in pool.members.iter().map(|&contig| contig as usize) {
                let (length, share) = (self.contigs.lengths[contig], self.weights[contig] / pool.weight);
                if share < 0.5
                    && contig % (1 + classes[noise::length_class(length)] * noise::LENGTH_CLASSES / budget)
                        == 0
                {
                    members.push(Member {
                        contig: self.contigs.point(contig),
                        bin: pool.point(),
                        length,
                        share,
                    });
                }
            }
        }
        let mut noise = self.contigs.noise.clone();
        simd::dispatch(
            #[inline(always)]
            || (0..3).for_each(|_| noise.refit(&members)),
        );
        self.contigs.noise = noise;
    }
}
