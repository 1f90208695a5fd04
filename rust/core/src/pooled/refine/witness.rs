//! A given binning as evidence: how far it can be believed, and what it then says.

use super::binning::{Binning, Shares};
use super::{faults, insight};
use crate::pooled::Params;
use crate::pooled::cluster::NONE;
use crate::pooled::evidence::Evidence;
use crate::pooled::verdict::Verdict;
use crate::simd::lanes::ln;

#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// The share of its bins that have a plain fault.
    pub faults: f32,
    /// Above 0 if it is better than the search, as far as can be told.
    pub authority: f32,
}

pub struct Witness {
    pub binning: Binning,
    pub standing: Standing,
}

impl Witness {
    /// `own` are the search's clusters, and `verdicts` those on their contigs.
    pub fn new(evidence: &Evidence, binning: Binning, own: &Binning, verdicts: &[Option<Verdict>]) -> Self {
        let (params, faults) = (evidence.params, faults::share(evidence, &binning, own));
        // It can only mend those of the search's faults that it does not share.
        let mendable = params.search_faults * insight::of(evidence, &binning, own, verdicts);
        let lead = ln((mendable / faults).max(1.0));
        let authority = if lead < params.min_authority { 0.0 } else { lead.min(params.max_authority) };
        Self { binning, standing: Standing { faults, authority } }
    }

    pub fn has_authority(&self) -> bool {
        self.standing.authority > 0.0
    }

    /// The odds that it gives a contig for a cluster, of which its bins have these `shares`.
    pub fn contig_odds(&self, contig: usize, shares: &Shares, params: &Params) -> f32 {
        let authority = self.standing.authority;
        match self.binning.labels[contig] {
            NONE => -params.omission_vote * authority * shares.values().sum::<f32>(),
            bin => {
                libm::log1pf(libm::expm1f(params.contig_vote * authority) * shares.get(&bin).unwrap_or(&0.0))
            }
        }
    }

    /// The odds that two sets of contigs are one genome, by how its bins divide them. Without authority
    /// it can only speak for a union, and not for one that markers or homology have `refuted`.
    pub fn pair_odds(&self, [a, b]: &[Shares; 2], refuted: bool, params: &Params) -> f32 {
        let together: f32 = a.iter().filter_map(|(bin, share)| Some(share * b.get(bin)?)).sum();
        let binned = a.values().sum::<f32>() * b.values().sum::<f32>();
        let majority = 2.0 * together - binned;
        let support = if refuted { 0.0 } else { majority.max(0.0) / binned.max(params.min_union_share) };
        params.union_vote * support + params.pair_vote * self.standing.authority * majority
    }
}
