//! Gives every contig to the pool that explains it best, or to none.

use rayon::prelude::*;

use super::evidence::{Comparison, depth_fit, neutral_misfit};
use super::markers::{Copies, Families};
use super::metric;
use super::neighbours::NOBODY;
use super::noise::Noise;
use super::parts::Part;
use super::pool::{self, Contigs, Pool};
use super::spread::Spread;
use crate::simd::{self, lanes::ln};
use crate::{Control, Result};

/// How much more composition counts once each pool's own spread is known.
const SPREAD_WEIGHT: f32 = 1.1;
/// The odds of belonging to no pool, on a scale where a pool's prior is its number of contigs.
const NOWHERE: f32 = -5.0;
/// The odds that keep a contig in a pool of its own.
const ALONE: f32 = -1.0;
/// A pool this far behind the best is no rival.
const HOPELESS: f32 = 10.0;
/// The confidence above which a quick pass leaves a contig be.
const SETTLED: f32 = 0.9999;
/// Once a pool has these odds, its rivals get no second chance through dropouts.
const CONVINCING: f32 = 20.0;
/// Candidates come nearest first, so after this many hopeless ones in a row the rest are too.
const MAX_MISSES: usize = 3;
pub const CANDIDATES: usize = 8;

/// Where a contig stands.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub pool: u32,
    pub confidence: f32,
    /// The chance that its depth is a stray one.
    pub stray: f32,
    /// The chance that it is misplaced, by composition and depth alone. Markers would deal the
    /// contigs of twin strains out to two pools that look perfect.
    pub doubt: f32,
}

impl Seat {
    pub const NONE: Self = Self { pool: NOBODY, confidence: 0.0, stray: 0.0, doubt: 1.0 };

    pub fn label(&self) -> Option<u32> {
        (self.pool != NOBODY).then_some(self.pool)
    }
}

#[derive(Clone, Copy)]
struct Choice {
    pool: u32,
    odds: f32,
    stray: f32,
}

type Choices = [Choice; CANDIDATES];

/// How thorough a pass is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    /// No pool is new, though some are cut or joined, so a contig that was sure is not searched for.
    Brief,
    /// Contigs that were sure of a pool that is still their nearest stay there.
    Quick,
    /// Everything is weighed anew, and close calls with each pool's own spread.
    Final,
}

pub fn is_settled(contigs: &Contigs, contig: usize, seat: &Seat) -> bool {
    seat.confidence > SETTLED && contigs.families[contig].is_empty()
}

struct Pass<'a> {
    contigs: &'a Contigs,
    pools: &'a [Pool],
    weights: &'a [f32],
    homes: Vec<u32>,
    diversity: Vec<f32>,
    spreads: Vec<Spread>,
}

/// `weights` are those that the pools were gathered with.
pub fn assign(
    contigs: &Contigs,
    (pools, weights): (&[Pool], &[f32]),
    shortlists: &[[u32; CANDIDATES]],
    seats: &mut [Seat],
    care: Care,
    control: &Control,
) -> Result<()> {
    let measured = if care == Care::Final && contigs.uses(Part::Spread) { pools } else { &[] };
    let pass = Pass {
        contigs,
        pools,
        weights,
        homes: pool::homes(pools, contigs.count()),
        diversity: metric::diversity(contigs),
        spreads: measured
            .par_iter()
            .map(|pool| control.check().map(|()| Spread::of(pool, contigs)))
            .collect::<Result<_>>()?,
    };
    const BATCH: usize = 256;
    let seat_batch = |(batch, seats): (usize, &mut [Seat])| {
        control.check()?;
        let (mut rest, mut with_markers) = (Pool::default(), Vec::new());
        for (contig, seat) in (batch * BATCH..).zip(seats) {
            let (home, has_markers) = (pass.homes[contig], !contigs.families[contig].is_empty());
            if care != Care::Final && is_settled(contigs, contig, seat) && shortlists[contig][0] == home {
                seat.pool = home;
                continue;
            }
            let choices = simd::dispatch(
                #[inline(always)]
                || pass.weigh(contig, shortlists[contig], &mut rest),
            );
            *seat = choose(&choices, NOWHERE);
            with_markers.extend(has_markers.then_some((contig, choices)));
        }
        Ok(with_markers)
    };
    let with_markers: Vec<_> =
        seats.par_chunks_mut(BATCH).enumerate().map(seat_batch).collect::<Result<_>>()?;
    pass.heed_markers(with_markers.into_iter().flatten(), seats);
    Ok(())
}

impl Pass<'_> {
    /// `rest` is room for the contig's own pool without the contig.
    #[inline(always)]
    fn weigh(&self, contig: usize, mut shortlist: [u32; CANDIDATES], rest: &mut Pool) -> Choices {
        let (point, own, home) = (self.contigs.point(contig), self.contigs.noise(contig), self.homes[contig]);
        let strays = self.contigs.strays(contig);
        let neutral = neutral_misfit(point, &own, &self.diversity);
        let mut alone = false;
        if let Some(pool) = self.pools.get(home as usize) {
            let place = shortlist.iter().position(|&pool| pool == home).unwrap_or(CANDIDATES - 1);
            shortlist[place] = home;
            shortlist[..=place].rotate_right(1);
            alone = self.weights[contig] > 0.999 * pool.weight;
            if !alone {
                rest.set_without(pool, point, self.weights[contig]);
            }
        }
        let pool = |index: u32| if index == home { &*rest } else { &self.pools[index as usize] };
        // Depth is the dear part, so it is skipped where even a perfect match could not catch up.
        let perfect = depth_fit(point, point, &Noise { dropouts: false, ..own }).odds(&own, 0.0).0;
        let mut choices = [Choice { pool: NOBODY, odds: f32::MIN, stray: 0.0 }; CANDIDATES];
        let mut comparisons = [None; CANDIDATES];
        let (mut best, mut misses) = (NOWHERE, 0);
        for (place, index) in shortlist.into_iter().enumerate().filter(|(_, index)| *index != NOBODY) {
            if misses >= MAX_MISSES && best > 0.0 {
                break;
            }
            if alone && index == home {
                choices[place] = Choice { pool: index, odds: ALONE, stray: 0.0 };
                continue;
            }
            let (mean, size) = (pool(index).point(), self.pools[index as usize].members.len());
            let noise = Noise { dropouts: own.dropouts && best < CONVINCING, ..own };
            let comparison = Comparison::new(point, &noise, mean, pool(index).weight, neutral);
            let known = comparison.shape_odds() + ln(size as f32);
            if known + perfect > best - HOPELESS || index == home {
                let (depth, stray) = comparison.depth_odds(point, mean, strays);
                (choices[place], comparisons[place]) =
                    (Choice { pool: index, odds: known + depth, stray }, Some(comparison));
                best = best.max(known + depth);
            }
            misses = if choices[place].odds < best - HOPELESS { misses + 1 } else { 0 };
        }
        let is_close = |choice: &Choice| choice.odds > best - HOPELESS;
        if !self.spreads.is_empty() && choices.iter().filter(|choice| is_close(choice)).count() > 1 {
            for (choice, comparison) in choices.iter_mut().zip(comparisons) {
                let Some(mut comparison) = comparison.filter(|_| is_close(choice)) else {
                    choice.odds -= if choice.pool == home && alone { 0.0 } else { HOPELESS };
                    continue;
                };
                let (plain, spread) = (comparison.shape_odds(), &self.spreads[choice.pool as usize]);
                comparison.misfit *=
                    spread.stretch(self.contigs, contig, pool(choice.pool).point(), choice.pool == home);
                choice.odds += SPREAD_WEIGHT * comparison.shape_odds() - plain;
            }
        }
        choices
    }

    /// Contigs with markers choose in turn, longest first, or two copies of a gene would both give way.
    fn heed_markers(&self, waiting: impl Iterator<Item = (usize, Choices)>, seats: &mut [Seat]) {
        let count = |pool: &Pool| pool.contigs().map(|contig| self.contigs.families[contig]).collect();
        let mut copies: Vec<Copies> = self.pools.par_iter().map(count).collect();
        for (contig, mut choices) in waiting {
            let families = self.contigs.families[contig];
            if let Some(copies) = copies.get_mut(self.homes[contig] as usize) {
                copies.change(families, -1);
            }
            let mut nowhere = NOWHERE;
            for choice in choices.iter_mut().filter(|choice| choice.pool != NOBODY) {
                let (present, pool) =
                    (copies[choice.pool as usize].present, &self.pools[choice.pool as usize]);
                let odds = Families::relevance(pool.genes, pool.bases) * families.odds(present);
                choice.odds += odds;
                // A clash may move a contig but not drop it: that would hide a mixed pool from the splitter.
                if choice.pool == seats[contig].pool {
                    nowhere += odds.min(0.0);
                }
            }
            seats[contig] = Seat { doubt: seats[contig].doubt, ..choose(&choices, nowhere) };
            if let Some(copies) = copies.get_mut(seats[contig].pool as usize) {
                copies.change(families, 1);
            }
        }
    }
}

fn choose(choices: &Choices, nowhere: f32) -> Seat {
    let nowhere = Choice { pool: NOBODY, odds: nowhere, stray: 0.0 };
    let best =
        choices.iter().fold(nowhere, |best, &choice| if choice.odds > best.odds { choice } else { best });
    let gaps = choices.iter().chain([&nowhere]).map(|choice| best.odds - choice.odds);
    let total: f32 = gaps.filter(|&gap| gap < HOPELESS).map(|gap| libm::expf(-gap)).sum();
    Seat { pool: best.pool, confidence: 1.0 / total, stray: best.stray, doubt: 1.0 - 1.0 / total }
}
