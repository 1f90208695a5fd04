//! What a pool has learnt to expect of its contigs, beyond their means.

use super::assign::Seat;
use super::evidence::Point;
use super::metric::{AXES, covariance, standardised};
use super::noise::{LENGTH_CLASSES, Rate, length_class};
use super::pool::{Contigs, Pool};
use crate::matrix::{Matrix, Packed};
use crate::simd::lanes::{self, ln};

knobs! {
    SPREAD_MEMBERS = 800.0;
    /// Members that the spread shared by all genomes is worth.
    SPREAD_PRIOR = 400.0;
    VOLUME = 1.0;
}

/// A poorly covered genome has many short contigs; those of a well covered one are few, and odd.
pub struct Habits {
    /// The log number of contigs in each length class.
    pub log_counts: [f32; LENGTH_CLASSES],
    /// The share of them whose depth strays.
    pub strays: [f32; LENGTH_CLASSES],
}

impl Habits {
    pub fn of(pool: &Pool, contigs: &Contigs, seats: &[Seat]) -> Self {
        let (mut counts, mut strays) = ([0.0f32; LENGTH_CLASSES + 2], [Rate::default(); LENGTH_CLASSES]);
        for contig in pool.contigs() {
            let class = length_class(contigs.lengths[contig]);
            counts[class + 1] += 1.0;
            if seats[contig].label().is_some() {
                strays[class].observe(seats[contig].stray, 1.0);
            }
        }
        let smoothed = |class: usize| 0.6 * counts[class + 1] + 0.2 * (counts[class] + counts[class + 2]);
        Self {
            log_counts: std::array::from_fn(|class| ln(0.3 + pool.bases / 1e6 + smoothed(class))),
            strays: std::array::from_fn(|class| strays[class].estimate(contigs.noise.strays[class])),
        }
    }
}

/// The directions in which one genome's composition wanders, which differ from genome to genome.
pub struct Spread {
    whitener: Packed,
    /// Undoes the whitener's change of scale, so that a wide pool gains nothing by being wide.
    volume: f32,
    evidence: f32,
    /// The shortest of the members that it was measured on.
    last: usize,
}

impl Spread {
    pub fn of(pool: &Pool, contigs: &Contigs) -> Self {
        let members = &pool.members[..pool.members.len().min(*SPREAD_MEMBERS as usize)];
        let residuals = Matrix::from_rows(members.len(), AXES, |index, row| {
            let contig = members[index] as usize;
            standardised(contigs.point(contig), pool.point(), contigs.noise(contig).shape, row);
        });
        let whitener = covariance(&residuals, 0.0, *SPREAD_PRIOR, |_| 1.0).whitener();
        let log_volume: f32 = (0..AXES).map(|axis| -2.0 * ln(whitener.row(axis)[axis])).sum();
        Self {
            whitener: Packed::new(&whitener),
            volume: libm::expf(*VOLUME * log_volume / AXES as f32),
            evidence: members.len() as f32 + *SPREAD_PRIOR,
            last: members[members.len() - 1] as usize,
        }
    }

    /// What the squared distance from the pool's mean must be multiplied by to heed the spread.
    #[inline(always)]
    pub fn stretch(&self, contigs: &Contigs, contig: usize, mean: Point, is_member: bool) -> f32 {
        let mut residual = [0.0; AXES];
        standardised(contigs.point(contig), mean, contigs.noise(contig).shape, &mut residual);
        let mut whitened = self.whitener.squared_image(&residual);
        if is_member && contig <= self.last {
            // Sherman and Morrison's formula takes the contig's own part out of the spread.
            whitened /= (1.0 - whitened / self.evidence).max(0.3);
        }
        self.volume * (whitened + 1e-9) / (lanes::dot(&residual, &residual) + 1e-9)
    }
}
