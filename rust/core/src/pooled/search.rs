//! The order of the moves.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::assign::{self, CANDIDATES, Care, Seat};
use super::embedding::Embedding;
use super::neighbours::{self, NOBODY};
use super::noise::{LENGTH_CLASSES, length_class};
use super::noise_fit::{self, Member};
use super::parts::Part;
use super::pool::{self, Contigs, Pool};
use super::{merge, metric, split, verdict};
use crate::matrix::Matrix;
use crate::{Control, Result};

/// Rounds go on, between these bounds, while they still find this share of new pools.
const MIN_ROUNDS: u64 = 2;
const MAX_ROUNDS: u64 = 5;
const WORTH_A_ROUND: f32 = 1.05;
/// The share of the contigs, and the least number, that a round tries to start pools from.
const SEED_SHARE: f32 = 0.1;
const MIN_SEEDS: usize = 2000;
/// Pools of this size are what the noise is learnt from.
const ESTABLISHED_BASES: f32 = 200_000.0;
/// A pool whose size has changed by less than this is not tried for a split again.
const UNCHANGED: f32 = 0.02;
/// The say that a contig with a stray depth keeps in the means.
const STRAY_WEIGHT: f32 = 0.1;

pub struct Search<'a> {
    contigs: Contigs,
    embedding: Embedding,
    /// The contigs, embedded.
    vectors: Matrix,
    pools: Vec<Pool>,
    seats: Vec<Seat>,
    /// Each contig's say in the means of its pool.
    weights: Vec<f32>,
    /// The longest contig and the size of each pool that the last splitting left.
    unsplittable: BTreeMap<u32, f32>,
    control: &'a Control,
}

impl<'a> Search<'a> {
    pub fn new(contigs: Contigs, control: &'a Control) -> Self {
        let embedding = Embedding::learn(&contigs);
        Self {
            vectors: embedding.embed(contigs.count(), |contig| contigs.point(contig)),
            weights: (0..contigs.count()).map(|contig| contigs.weight(contig)).collect(),
            seats: vec![Seat::NONE; contigs.count()],
            pools: Vec::new(),
            unsplittable: BTreeMap::new(),
            contigs,
            embedding,
            control,
        }
    }

    pub fn run(mut self) -> Result<(Contigs, Vec<Seat>)> {
        self.control.begin("clustering", MAX_ROUNDS + 1);
        for round in 1..=MAX_ROUNDS {
            let before = self.established().count() as f32;
            self.round(round)?;
            self.control.advance(1)?;
            let fruitful = self.established().count() as f32 > WORTH_A_ROUND * before;
            if round >= MIN_ROUNDS && !fruitful {
                self.control.advance(MAX_ROUNDS - round)?;
                break;
            }
        }
        self.merge()?;
        self.reassign(Care::Brief)?;
        self.reassign(Care::Final)?;
        let seats = verdict::final_seats(&self.contigs, self.pools, &self.seats);
        Ok((self.contigs, seats))
    }

    fn round(&mut self, round: u64) -> Result<()> {
        if round == 1 || self.contigs.uses(Part::Regrowing) {
            self.grow()?;
        }
        self.refit_noise();
        self.reassign(Care::Quick)?;
        self.refit_noise();
        if round <= MIN_ROUNDS && self.contigs.uses(Part::Sharpening) {
            self.refit_metric();
        }
        if self.contigs.uses(Part::Splitting) {
            self.split()?;
        }
        self.reassign(Care::Brief)
    }

    fn established(&self) -> impl Iterator<Item = &Pool> {
        self.pools.iter().filter(|pool| pool.bases > ESTABLISHED_BASES)
    }

    /// Takes new pools, and weighs their members by how far they are trusted.
    fn adopt(&mut self, pools: Vec<Pool>) {
        let reweigh = |pool: Pool| Pool::new(&self.contigs, pool.members, |contig| self.weights[contig]);
        self.pools =
            pools.into_par_iter().map(reweigh).filter(|pool| pool.is_viable(&self.contigs)).collect();
    }

    /// Offers the longest free contigs to one another and to the pools. Those with a stray depth
    /// are freed first, since a scarce genome can hide among the strays of a common relative.
    fn grow(&mut self) -> Result<()> {
        let mut pools = std::mem::take(&mut self.pools);
        pools
            .iter_mut()
            .for_each(|pool| pool.members.retain(|&contig| self.seats[contig as usize].stray < 0.5));
        self.adopt(pools);
        let count = ((self.contigs.count() as f32 * SEED_SHARE) as usize).max(MIN_SEEDS);
        let homes = pool::homes(&self.pools, self.contigs.count());
        let free = (0..).zip(homes).take(self.contigs.seeds).filter(|(_, home)| *home == NOBODY).take(count);
        let mut pools = std::mem::take(&mut self.pools);
        pools.extend(free.map(|(contig, _)| Pool::of(&self.contigs, vec![contig])));
        self.pools = merge::merge(&self.contigs, &self.embedding, pools, self.control)?;
        self.pools.retain(|pool| pool.members.len() > 1 || pool.is_viable(&self.contigs));
        self.merge()
    }

    fn merge(&mut self) -> Result<()> {
        let pools =
            merge::merge(&self.contigs, &self.embedding, std::mem::take(&mut self.pools), self.control)?;
        self.adopt(pools);
        Ok(())
    }

    fn split(&mut self) -> Result<()> {
        let pools = std::mem::take(&mut self.pools).into_par_iter().with_max_len(1);
        let parts = pools.map(|pool| {
            self.control.check()?;
            let tried = self
                .unsplittable
                .get(&pool.members[0])
                .is_some_and(|bases| (pool.bases / bases - 1.0).abs() < UNCHANGED);
            Ok(if tried { vec![pool] } else { split::split(&self.contigs, pool) })
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        for contig in parts.iter().filter(|parts| parts.len() > 1).flatten().flat_map(Pool::contigs) {
            self.seats[contig].confidence = 0.0;
        }
        self.adopt(parts.into_iter().flatten().collect());
        self.unsplittable = self.pools.iter().map(|pool| (pool.members[0], pool.bases)).collect();
        Ok(())
    }

    fn shortlists(&self, care: Care) -> Result<Vec<[u32; CANDIDATES]>> {
        let targets = self.embedding.embed(self.pools.len(), |pool| self.pools[pool].point());
        let nearest =
            |queries| neighbours::nearest(queries, &targets, self.contigs.uses(Part::Cells), self.control);
        if care != Care::Brief {
            return nearest(&self.vectors);
        }
        let homes = pool::homes(&self.pools, self.contigs.count());
        let is_open = |&contig: &usize| {
            homes[contig] == NOBODY || !assign::is_settled(&self.contigs, contig, &self.seats[contig])
        };
        let open: Vec<usize> = (0..homes.len()).into_par_iter().filter(is_open).collect();
        let copy = |index: usize, row: &mut [f32]| row.copy_from_slice(self.vectors.row(open[index]));
        let queries = Matrix::from_rows(open.len(), self.vectors.columns, copy);
        let mut shortlists: Vec<_> = homes.par_iter().map(|&home| [home; CANDIDATES]).collect();
        open.iter().zip(nearest(&queries)?).for_each(|(&contig, found)| shortlists[contig] = found);
        Ok(shortlists)
    }

    fn reassign(&mut self, care: Care) -> Result<()> {
        let shortlists = self.shortlists(care)?;
        assign::assign(
            &self.contigs,
            (&self.pools, &self.weights),
            &shortlists,
            &mut self.seats,
            care,
            self.control,
        )?;
        (self.weights.par_iter_mut().zip(&self.seats).enumerate()).for_each(|(contig, (weight, seat))| {
            *weight =
                self.contigs.weight(contig) * seat.confidence * (1.0 - (1.0 - STRAY_WEIGHT) * seat.stray);
        });
        self.pools = pool::gather(&self.contigs, self.seats.iter().map(Seat::label), &self.weights);
        self.pools.retain(|pool| pool.is_viable(&self.contigs));
        Ok(())
    }

    /// About `count` members of well-established pools, as many of each length as of any other.
    fn witnesses(&self, count: usize) -> Vec<Member<'_>> {
        let mut classes = [0; LENGTH_CLASSES];
        self.contigs.lengths.iter().for_each(|&length| classes[length_class(length)] += 1);
        let strides = classes.map(|contigs| 1 + contigs * LENGTH_CLASSES / count);
        let mut members = Vec::new();
        for pool in self.established().filter(|pool| pool.members.len() >= 4) {
            for contig in pool.contigs() {
                let (length, share) = (self.contigs.lengths[contig], self.weights[contig] / pool.weight);
                if share < 0.5 && contig % strides[length_class(length)] == 0 {
                    members.push(Member {
                        contig: self.contigs.point(contig),
                        bin: pool.point(),
                        length,
                        share,
                    });
                }
            }
        }
        members
    }

    fn refit_noise(&mut self) {
        // Each sample is an observation, so many samples need few contigs.
        let count = (24_000 / self.contigs.depths.columns.max(1)).clamp(200, 3000);
        if self.contigs.uses(Part::NoiseFit) {
            self.contigs.noise = noise_fit::refitted(&self.contigs.noise, &self.witnesses(count));
        }
    }

    fn refit_metric(&mut self) {
        self.contigs.shapes = metric::sharpened(&self.contigs, &self.witnesses(8000));
        self.vectors = self.embedding.embed(self.contigs.count(), |contig| self.contigs.point(contig));
        let pools = std::mem::take(&mut self.pools);
        self.adopt(pools);
    }
}
