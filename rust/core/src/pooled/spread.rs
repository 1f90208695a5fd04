//! The directions in which one genome's composition wanders, which differ from genome to genome.

use super::evidence::Point;
use super::metric::{AXES, covariance, standardised};
use super::pool::{Contigs, Pool};
use crate::matrix::{Matrix, Packed};
use crate::simd::lanes::{self, ln};

const SPREAD_MEMBERS: usize = 800;
/// Members that the spread shared by all genomes is worth.
const SPREAD_PRIOR: f32 = 400.0;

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
        let members = &pool.members[..pool.members.len().min(SPREAD_MEMBERS)];
        let residuals = Matrix::from_rows(members.len(), AXES, |index, row| {
            let contig = members[index] as usize;
            standardised(contigs.point(contig), pool.point(), contigs.noise(contig).shape, row);
        });
        let whitener = covariance(&residuals, 0.0, SPREAD_PRIOR, |_| 1.0).whitener();
        let log_volume: f32 = (0..AXES).map(|axis| -2.0 * ln(whitener.row(axis)[axis])).sum();
        Self {
            whitener: Packed::new(&whitener),
            volume: libm::expf(log_volume / AXES as f32),
            evidence: members.len() as f32 + SPREAD_PRIOR,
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
