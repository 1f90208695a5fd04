//! Chooses the clusters. The best binning starts them, and the others propose cuts and unions.

use rayon::prelude::*;

use super::binning::Binning;
use super::faults::are_two_genomes;
use super::witness::Witness;
use crate::pooled::cluster::{Cluster, NONE};
use crate::pooled::evidence::Evidence;
use crate::{Control, Result};

/// The largest clusters of a bin, which its smaller ones may join.
const PARTNERS: usize = 12;

struct Choice<'a> {
    evidence: &'a Evidence<'a>,
    witnesses: &'a [Witness],
    /// The search's and the given ones, the most believable first.
    binnings: Vec<&'a Binning>,
}

pub fn choose(
    evidence: &Evidence,
    own: &Binning,
    witnesses: &[Witness],
    control: &Control,
) -> Result<Vec<Cluster>> {
    let mut ranked: Vec<&Witness> = witnesses.iter().collect();
    ranked.sort_by(|a, b| {
        b.standing
            .authority
            .total_cmp(&a.standing.authority)
            .then(a.standing.faults.total_cmp(&b.standing.faults))
    });
    let mut binnings: Vec<&Binning> = ranked.iter().map(|witness| &witness.binning).collect();
    binnings.insert(ranked.partition_point(|witness| witness.has_authority()), own);
    let choice = Choice { evidence, witnesses, binnings };
    let parts = choice.start().into_par_iter().map(|cluster| control.check().map(|()| choice.cut(cluster)));
    let mut clusters = parts.collect::<Result<Vec<_>>>()?.concat();
    for binning in &choice.binnings {
        clusters = choice.join_within(binning, clusters);
        control.check()?;
    }
    Ok(clusters)
}

impl Choice<'_> {
    /// Each bin without the contigs of the bins before it, if most of it is left.
    fn start(&self) -> Vec<Cluster> {
        let (evidence, mut is_taken) = (self.evidence, vec![false; self.evidence.count()]);
        let mut clusters = Vec::new();
        for (bin, &bases) in self.binnings.iter().flat_map(|binning| binning.bins.iter().zip(&binning.bases))
        {
            let free: Vec<u32> = bin.iter().copied().filter(|&contig| !is_taken[contig as usize]).collect();
            let left: f32 = free.iter().map(|&contig| evidence.lengths[contig as usize]).sum();
            if 2.0 * left > bases && evidence.is_viable(free[0], left) {
                free.iter().for_each(|&contig| is_taken[contig as usize] = true);
                clusters.push(free);
            }
        }
        clusters.into_par_iter().map(|members| Cluster::of(evidence, members)).collect()
    }

    /// The odds of one genome, by all the evidence and by what the given bins say.
    fn odds(&self, a: &Cluster, b: &Cluster) -> f32 {
        let evidence = self.evidence;
        let refuted = are_two_genomes(evidence, a, b);
        let vote = |witness: &Witness| {
            let shares = [a, b].map(|cluster| witness.binning.shares(evidence, &cluster.members));
            witness.pair_odds(&shares, refuted, evidence.params)
        };
        evidence.union_odds(a, b) + self.witnesses.iter().map(vote).sum::<f32>()
    }

    /// Cuts the cluster into its intersection with a bin and the difference, while those are two genomes.
    fn cut(&self, cluster: Cluster) -> Vec<Cluster> {
        let (evidence, params) = (self.evidence, self.evidence.params);
        let pieces = self.binnings.iter().flat_map(|binning| binning.pieces(evidence, &cluster.members));
        let large = pieces.filter(|piece| {
            piece.bin != NONE && piece.bases.min(cluster.bases - piece.bases) >= params.min_cut_bases
        });
        let cuts = large.map(|piece| {
            let rest = cluster.members.iter().filter(|contig| piece.members.binary_search(contig).is_err());
            let halves =
                [rest.copied().collect(), piece.members].map(|members| Cluster::of(evidence, members));
            (self.odds(&halves[0], &halves[1]), halves)
        });
        // A piece that is still a mixture would only look cleaner than the whole.
        let most =
            (params.max_cut_duplication * evidence.duplication(&cluster)).max(params.tolerated_duplication);
        let good =
            cuts.filter(|(odds, [_, piece])| *odds < params.cut_odds && evidence.duplication(piece) <= most);
        match good.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, halves)) => halves.into_iter().flat_map(|half| self.cut(half)).collect(),
            None => vec![cluster],
        }
    }

    /// Tries the unions of the clusters that have their largest pieces in one bin.
    fn join_within(&self, binning: &Binning, clusters: Vec<Cluster>) -> Vec<Cluster> {
        let mut groups = vec![Vec::new(); binning.bins.len()];
        let mut others = Vec::new();
        for cluster in clusters {
            let main = &binning.pieces(self.evidence, &cluster.members)[0];
            let group = groups
                .get_mut(main.bin as usize)
                .filter(|_| main.bases > self.evidence.params.min_union_share * cluster.bases);
            group.unwrap_or(&mut others).push(cluster);
        }
        others.par_extend(groups.into_par_iter().flat_map_iter(|group| self.join(group)));
        others
    }

    fn join(&self, mut group: Vec<Cluster>) -> Vec<Cluster> {
        group.sort_by(|a, b| b.bases.total_cmp(&a.bases));
        let mut joined: Vec<Cluster> = Vec::new();
        for cluster in group {
            let offers = joined.iter_mut().take(PARTNERS).map(|other| (self.odds(other, &cluster), other));
            let good = offers.filter(|(odds, _)| *odds > 0.0);
            match good.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, other)) => {
                    other.absorb(cluster);
                    other.members.sort_unstable();
                }
                None => joined.push(cluster),
            }
        }
        joined
    }
}
