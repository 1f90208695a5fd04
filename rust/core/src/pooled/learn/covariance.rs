//! A cluster's own covariance: the directions in which composition varies differ between genomes.

use super::metric::{covariance, standardised};
use crate::matrix::{Matrix, Packed};
use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::composition::AXES;
use crate::simd::lanes::{self, ln};

pub struct OwnCovariance {
    whitener: Packed,
    /// Undoes the whitener's change of scale, so that a wide cluster gains nothing by being wide.
    volume: f32,
    observations: f32,
    /// The shortest of the members that it was measured on.
    last: usize,
}

#[inline(always)]
fn residual(evidence: &Evidence, contig: usize, cluster: &Cluster, residual: &mut [f32]) {
    let composition = &evidence.composition;
    let variance = composition.noise.at(evidence.lengths[contig]);
    standardised(composition.positions.row(contig), &cluster.summary.composition, variance, residual);
}

impl OwnCovariance {
    pub fn of(evidence: &Evidence, cluster: &Cluster) -> Self {
        let prior = evidence.params.own_covariance_prior;
        let members = &cluster.members[..cluster.members.len().min(evidence.params.own_covariance_members)];
        let residuals = Matrix::from_rows(members.len(), AXES, |index, row| {
            residual(evidence, members[index] as usize, cluster, row);
        });
        let whitener = covariance(&residuals, 0.0, prior, |_| 1.0).whitener();
        let log_volume: f32 = (0..AXES).map(|axis| -2.0 * ln(whitener.row(axis)[axis])).sum();
        Self {
            whitener: Packed::new(&whitener),
            volume: libm::expf(log_volume / AXES as f32),
            observations: members.len() as f32 + prior,
            last: members[members.len() - 1] as usize,
        }
    }

    /// What the squared distance from the cluster's mean must be multiplied by to allow for this covariance.
    #[inline(always)]
    pub fn stretch(&self, evidence: &Evidence, contig: usize, cluster: &Cluster, is_member: bool) -> f32 {
        let mut offset = [0.0; AXES];
        residual(evidence, contig, cluster, &mut offset);
        let mut whitened = self.whitener.squared_image(&offset);
        if is_member && contig <= self.last {
            // Sherman and Morrison's formula takes the contig's own part out of the covariance.
            whitened /= (1.0 - whitened / self.observations).max(0.3);
        }
        self.volume * (whitened + 1e-9) / (lanes::dot(&offset, &offset) + 1e-9)
    }
}
