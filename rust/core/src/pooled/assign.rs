//! Gives every contig to the pool that explains it best, or to none.

use rayon::prelude::*;

use super::evidence::{DepthFit, depth_fit, shape_misfit, shape_odds};
use super::markers::Families;
use super::neighbours::NOBODY;
use super::noise::{LENGTH_CLASSES, Noise, Rate, length_class};
use super::pool::{Contigs, Pool};
use crate::markers::MAX_FAMILIES;
use crate::simd::{self, lanes::ln};

knobs! {
    A_SHAPE = 15.0;
    A_NEUTRAL = 2.0;
    A_PROFILE = 1.0;
    A_FACTOR = 1.0;
    A_PRIOR = 1.0;
    A_NONE = -12.0;
    A_MARKER = 1.0;
    A_STRAYS = 1.0;
    A_SOLO = 6.0;
    A_OWN = 1.0;
    A_POW = 0.2;
    A_ORPHANS = 0.0;
}
pub const CANDIDATES: usize = 8;

/// Where a contig stands.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub pool: u32,
    pub confidence: f32,
    /// The chance that its depth is a stray one.
    pub stray: f32,
    /// How well it fits, whatever the rivals and the pool's habits.
    pub fit: f32,
}

impl Seat {
    pub const NONE: Self = Self { pool: NOBODY, confidence: 0.0, stray: 0.0, fit: 0.0 };

    pub fn label(&self) -> Option<u32> {
        (self.pool != NOBODY).then_some(self.pool)
    }
}

/// What a pool expects of a contig of each length.
struct Habits {
    prior: [f32; LENGTH_CLASSES],
    strays: [f32; LENGTH_CLASSES],
}

impl Habits {
    fn of(pool: &Pool, contigs: &Contigs, seats: &[Seat]) -> Self {
        let (mut counts, mut strays) = ([0.0f32; LENGTH_CLASSES + 2], [Rate::default(); LENGTH_CLASSES]);
        for &contig in &pool.members {
            let class = length_class(contigs.lengths[contig as usize]);
            counts[class + 1] += 1.0;
            if seats[contig as usize].pool != NOBODY {
                strays[class].observe(seats[contig as usize].stray, 1.0);
            }
        }
        let spare = 0.3 + pool.bases / 1e6;
        Self {
            prior: std::array::from_fn(|class| {
                ln(spare + 0.6 * counts[class + 1] + 0.2 * (counts[class] + counts[class + 2]))
            }),
            strays: std::array::from_fn(|class| strays[class].estimate(contigs.noise.strays[class]).min(*A_STRAYS)),
        }
    }
}

/// The odds that a contig with the noise `own` is of the pool, with its chance of being a stray.
#[inline(always)]
pub fn belonging(
    contigs: &Contigs,
    contig: usize,
    own: &Noise,
    pool: &Pool,
    strays: f32,
    floor: f32,
) -> (f32, f32) {
    let noise = own.plus(own, 1.0 / (own.shape * pool.weight));
    let point = contigs.point(contig);
    let trust = *A_SHAPE * (1.0 + *A_POW * ln(own.shape / 0.25)).max(0.4);
    let shape = trust * (shape_odds(shape_misfit(point, pool.point(), &noise), *A_NEUTRAL) - *A_OWN * 0.5 * ln(noise.shape / own.shape));
    if noise.samples == 0 || shape < floor {
        return (shape, 0.0);
    }
    let depth: DepthFit = depth_fit(point, pool.point(), &noise);
    let (ordinary, stray) = depth.factor_likelihoods(&noise);
    let either = ordinary + strays * (stray - ordinary) + 1e-30;
    (shape + *A_PROFILE * depth.profile_odds + *A_FACTOR * ln(either), strays * stray / either)
}

const DEPTH_CLASSES: usize = 12;

/// How often contigs of each length and depth belong to no genome that can be binned.
struct Orphans([[f32; DEPTH_CLASSES]; LENGTH_CLASSES]);

impl Orphans {
    fn class(contigs: &Contigs, contig: usize) -> (usize, usize) {
        let depth = ((2.0 * contigs.total_depths[contig]) as u32).max(1).ilog2() as usize;
        (length_class(contigs.lengths[contig]), depth.min(DEPTH_CLASSES - 1))
    }

    fn count(contigs: &Contigs, homes: &[u32], seats: &[Seat]) -> Self {
        let mut rates = [[Rate::default(); DEPTH_CLASSES]; LENGTH_CLASSES];
        for (contig, (&home, seat)) in homes.iter().zip(seats).enumerate().filter(|(_, (_, seat))| seat.confidence > 0.0) {
            let (length, depth) = Self::class(contigs, contig);
            rates[length][depth].observe(if home == NOBODY { 1.0 } else { 0.0 }, seat.confidence);
        }
        Self(rates.map(|rates| rates.map(|rate| *A_NONE + *A_ORPHANS * ln(rate.estimate(0.02) / 0.02 + 0.2))))
    }

    fn odds(&self, contigs: &Contigs, contig: usize) -> f32 {
        let (length, depth) = Self::class(contigs, contig);
        self.0[length][depth]
    }
}

#[derive(Clone, Copy)]
struct Choice {
    pool: u32,
    odds: f32,
    stray: f32,
}

/// `weights` are those that the pools were gathered with.
pub fn assign(
    contigs: &Contigs,
    pools: &[Pool],
    weights: &[f32],
    shortlists: &[[u32; CANDIDATES]],
    seats: &mut [Seat],
) {
    let habits: Vec<Habits> = pools.par_iter().map(|pool| Habits::of(pool, contigs, seats)).collect();
    let mut homes = vec![NOBODY; contigs.count()];
    let mut copies = vec![Copies::default(); pools.len()];
    for (index, pool) in pools.iter().enumerate() {
        for &contig in &pool.members {
            homes[contig as usize] = index as u32;
            copies[index].change(contigs.families[contig as usize], 1);
        }
    }
    let orphans = Orphans::count(contigs, &homes, seats);
    let weigh = |rest: &mut Pool, contig: usize| {
        let (own, class, home) =
            (contigs.noise(contig), length_class(contigs.lengths[contig]), homes[contig]);
        let mut shortlist = shortlists[contig];
        if home != NOBODY && !shortlist.contains(&home) {
            shortlist[CANDIDATES - 1] = home;
        }
        simd::dispatch(
            #[inline(always)]
            || {
                let mut choices = [Choice { pool: NOBODY, odds: -1e9, stray: 0.0 }; CANDIDATES];
                for (choice, index) in choices.iter_mut().zip(shortlist).filter(|(_, index)| *index != NOBODY)
                {
                    let (mut pool, habits) = (&pools[index as usize], &habits[index as usize]);
                    if index == home {
                        if weights[contig] > 0.999 * pool.weight {
                            *choice = Choice { pool: index, odds: orphans.odds(contigs, contig) + *A_SOLO, stray: 0.0 };
                            continue;
                        }
                        rest.set_without(pool, contigs.point(contig), weights[contig]);
                        pool = rest;
                    }
                    let (odds, stray) =
                        belonging(contigs, contig, &own, pool, habits.strays[class], f32::MIN);
                    *choice = Choice { pool: index, odds: odds + *A_PRIOR * habits.prior[class], stray };
                }
                choices
            },
        )
    };
    // Contigs with markers choose in turn, or two copies of a gene would both give way.
    let waiting: Vec<(usize, [Choice; CANDIDATES])> = (seats.par_iter_mut().enumerate().with_min_len(256))
        .map_init(Pool::default, |rest, (contig, seat)| {
            let choices = weigh(rest, contig);
            *seat = choose(&choices, orphans.odds(contigs, contig));
            (!contigs.families[contig].is_empty()).then_some((contig, choices))
        })
        .flatten_iter()
        .collect();
    for (contig, mut choices) in waiting {
        let families = contigs.families[contig];
        if let Some(copies) = copies.get_mut(homes[contig] as usize) {
            copies.change(families, -1);
        }
        let favourite = seats[contig].pool;
        let mut none = orphans.odds(contigs, contig);
        for choice in choices.iter_mut().filter(|choice| choice.pool != NOBODY) {
            let present = copies[choice.pool as usize].present;
            let odds = *A_MARKER * Families::relevance(present.count(), pools[choice.pool as usize].bases) * families.odds(present);
            choice.odds += odds;
            if choice.pool == favourite {
                none += odds.min(0.0);
            }
        }
        seats[contig] = choose(&choices, none);
        if let Some(copies) = copies.get_mut(seats[contig].pool as usize) {
            copies.change(families, 1);
        }
    }
}

fn choose(choices: &[Choice; CANDIDATES], none: f32) -> Seat {
    let nowhere = Choice { pool: NOBODY, odds: none, stray: 0.0 };
    let best =
        choices.iter().fold(nowhere, |best, &choice| if choice.odds > best.odds { choice } else { best });
    let rivals =
        choices.iter().map(|choice| choice.odds).chain([none]).filter(|odds| *odds > best.odds - 12.0);
    let confidence = 1.0 / rivals.map(|odds| libm::expf(odds - best.odds)).sum::<f32>();
    Seat { pool: best.pool, confidence, stray: best.stray, fit: best.odds }
}

#[derive(Clone)]
struct Copies {
    counts: [i32; MAX_FAMILIES],
    present: Families,
}

impl Default for Copies {
    fn default() -> Self {
        Self { counts: [0; MAX_FAMILIES], present: Families::default() }
    }
}

impl Copies {
    fn change(&mut self, families: Families, by: i32) {
        for family in families.each() {
            self.counts[family] += by;
            self.present.set(family, self.counts[family] > 0);
        }
    }
}
