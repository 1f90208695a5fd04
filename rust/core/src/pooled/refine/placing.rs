//! Cleans and completes the chosen clusters, contig by contig.
//!
//! The search's confidence already sums up the evidence for the cluster that it chose. So that confidence
//! goes to the heirs of this cluster, and the evidence is weighed again only to share it out among them,
//! and the rest among the other choices. Then the given bins vote.

use rayon::prelude::*;

use super::binning::{Binning, Shares};
use super::witness::Witness;
use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::{ContigOdds, Evidence, Families};
use crate::pooled::search::Membership;
use crate::simd::lanes::ln;
use crate::{Control, Result};

/// A smaller doubt is not measured, since the search does not follow up choices that are far behind.
const LEAST_DOUBT: f32 = 1e-4;

/// A cluster that a contig may join, or [`NONE`].
struct Choice {
    cluster: u32,
    is_heir: bool,
    features: ContigOdds,
    /// With those of its partners by links and homology.
    odds: f32,
    marker_odds: f32,
    /// The odds that the given bins add.
    votes: f32,
}

struct Placing<'a> {
    evidence: &'a Evidence<'a>,
    clusters: &'a [Cluster],
    labels: Vec<u32>,
    relatedness: Vec<f32>,
    /// Each cluster's members that have markers.
    carriers: Vec<Vec<usize>>,
    own: (&'a Binning, Descent),
    given: Vec<(&'a Witness, Descent)>,
}

/// How the clusters lie in the bins of one binning.
struct Descent {
    /// For each cluster.
    shares: Vec<Shares>,
    /// For each bin, the clusters that have most of it or lie mostly in it.
    heirs: Vec<Vec<u32>>,
}

impl Descent {
    fn new(evidence: &Evidence, binning: &Binning, clusters: &[Cluster]) -> Self {
        let shares: Vec<Shares> =
            clusters.par_iter().map(|cluster| binning.shares(evidence, &cluster.members)).collect();
        let mut heirs = vec![Vec::new(); binning.bins.len()];
        for (label, (cluster, shares)) in (0..).zip(clusters.iter().zip(&shares)) {
            for (&bin, share) in shares {
                if 2.0 * share * cluster.bases > cluster.bases.min(binning.bases[bin as usize]) {
                    heirs[bin as usize].push(label);
                }
            }
        }
        Self { shares, heirs }
    }

    fn heirs(&self, bin: u32) -> &[u32] {
        self.heirs.get(bin as usize).map_or(&[], Vec::as_slice)
    }
}

/// The memberships among `clusters`, from those that the search found among its `own`.
pub fn place(
    evidence: &Evidence,
    clusters: &[Cluster],
    (own, memberships): (&Binning, &[Membership]),
    witnesses: &[Witness],
    control: &Control,
) -> Result<Vec<Membership>> {
    let carriers =
        |cluster: &Cluster| cluster.contigs().filter(|&contig| evidence.markers.has_any(contig)).collect();
    let descent = |binning| Descent::new(evidence, binning, clusters);
    let placing = Placing {
        evidence,
        clusters,
        labels: cluster::labels(clusters, evidence.count()),
        relatedness: clusters.par_iter().map(|cluster| evidence.relatedness(cluster)).collect(),
        carriers: clusters.par_iter().map(carriers).collect(),
        own: (own, descent(own)),
        given: witnesses.iter().map(|witness| (witness, descent(&witness.binning))).collect(),
    };
    let place =
        |(contig, before): (usize, &Membership)| control.check().map(|()| placing.place(contig, before));
    memberships.par_iter().enumerate().map(place).collect()
}

impl Placing<'_> {
    fn place(&self, contig: usize, before: &Membership) -> Membership {
        let (own, descent) = &self.own;
        let earlier = own.labels[contig];
        let heirs = if earlier == NONE { &[NONE] } else { descent.heirs(earlier) };
        // The search's doubt between two clusters is void once they are one.
        let rival = own.labels.get(before.rival as usize);
        let is_void =
            earlier != NONE && rival.is_some_and(|&rival| rival != earlier && descent.heirs(rival) == heirs);
        if let &[cluster] = heirs
            && !is_void
            && self.is_undisputed(contig, cluster)
        {
            return Membership { cluster, ..*before };
        }
        let prior = |confidence: f32| (!is_void && confidence < 1.0 - LEAST_DOUBT).then_some(confidence);
        let mut choices: Vec<Choice> = self
            .candidates(contig, heirs, before.rival)
            .into_iter()
            .map(|label| self.weigh(contig, label, heirs))
            .collect();
        self.limit(&mut choices);
        let with_markers =
            chances(&choices, prior(before.confidence), |choice| choice.odds + choice.marker_odds);
        let without = chances(&choices, prior(1.0 - before.doubt), |choice| choice.odds);
        let best = (0..choices.len()).max_by(|&a, &b| with_markers[a].total_cmp(&with_markers[b]));
        let best = best.expect("no cluster is always a choice");
        let Choice { cluster, features, .. } = choices[best];
        let (odds, outlier) = if heirs == [cluster] {
            (before.odds, before.outlier)
        } else {
            (features.total, features.outlier)
        };
        Membership {
            cluster,
            confidence: with_markers[best],
            doubt: 1.0 - without[best],
            odds,
            outlier,
            ..*before
        }
    }

    /// Whether no binning has a vote on the contig, and no new cluster wants it.
    fn is_undisputed(&self, contig: usize, heir: u32) -> bool {
        let claims = |witness: &Witness| witness.has_authority() && witness.binning.labels[contig] != NONE;
        !self.given.iter().any(|(witness, _)| claims(witness))
            && self.votes(contig, heir) == 0.0
            && (heir != NONE || self.labels[contig] == NONE)
    }

    fn candidates(&self, contig: usize, heirs: &[u32], rival: u32) -> Vec<u32> {
        let mut labels = vec![NONE, self.labels[contig]];
        labels.extend(heirs.iter().chain(self.labels.get(rival as usize)));
        labels.extend(
            self.given.iter().flat_map(|(witness, descent)| descent.heirs(witness.binning.labels[contig])),
        );
        labels.sort_unstable();
        labels.dedup();
        labels
    }

    fn weigh(&self, contig: usize, label: u32, heirs: &[u32]) -> Choice {
        let (evidence, is_heir) = (self.evidence, heirs.contains(&label));
        let Some(cluster) = self.clusters.get(label as usize) else {
            let (features, odds) = (ContigOdds::default(), evidence.unclustered_odds());
            return Choice { cluster: label, is_heir, features, odds, marker_odds: 0.0, votes: 0.0 };
        };
        let features = self.features(contig, label);
        let partners =
            evidence.contacts.of(contig).iter().filter(|(other, _)| self.labels[*other as usize] == label);
        let contacts: f32 =
            partners.map(|(_, contact)| contact.contig_odds(self.relatedness[label as usize])).sum();
        let carriers =
            if evidence.markers.has_any(contig) { &self.carriers[label as usize][..] } else { &[] };
        let others = carriers.iter().filter(|&&other| other != contig);
        let present =
            others.fold(Families::default(), |all, &other| all.with(evidence.markers.families[other]));
        Choice {
            cluster: label,
            is_heir,
            features,
            odds: features.total + contacts,
            marker_odds: evidence.company_odds(contig, cluster, present),
            votes: self.votes(contig, label),
        }
    }

    fn votes(&self, contig: usize, label: u32) -> f32 {
        let vote = |(witness, descent): &(&Witness, Descent)| {
            let shares = descent.shares.get(label as usize)?;
            Some(witness.contig_odds(contig, shares, self.evidence.params))
        };
        self.given.iter().filter_map(vote).sum()
    }

    /// The odds of the contig's composition and depth beside the cluster's other members.
    fn features(&self, contig: usize, label: u32) -> ContigOdds {
        let (evidence, cluster, mut rest) =
            (self.evidence, &self.clusters[label as usize], Cluster::default());
        let (weight, prior) = (evidence.weight(contig), ln(cluster.members.len() as f32));
        if self.labels[contig] == label {
            if weight > 0.999 * cluster.weight {
                let total = evidence.params.singleton_odds + evidence.unclustered_odds();
                return ContigOdds { total, ..ContigOdds::default() };
            }
            rest.set_without(evidence, cluster, contig, weight);
        }
        let others = if self.labels[contig] == label { &rest } else { cluster };
        evidence.contig_odds(&evidence.query(contig), others, prior, f32::MIN, f32::MIN).unwrap_or_default()
    }

    /// An island can be unlike its genome in every way. And a conflict of markers may move a contig but not
    /// drop it, which would hide a mixed cluster.
    fn limit(&self, choices: &mut [Choice]) {
        let floor = self.evidence.unclustered_odds() - self.evidence.params.max_linked_deficit;
        choices.iter_mut().for_each(|choice| choice.odds = choice.odds.max(floor));
        let (none, clusters) = choices.split_last_mut().expect("no cluster is always a choice");
        none.marker_odds = clusters.iter().map(|choice| choice.marker_odds).fold(0.0, f32::min);
    }
}

/// The heirs share `confidence` by their `odds`, and the other choices share the rest. Without a confidence,
/// the odds alone decide. Then come the votes.
fn chances(choices: &[Choice], confidence: Option<f32>, odds: impl Fn(&Choice) -> f32) -> Vec<f32> {
    let best = choices.iter().map(&odds).fold(f32::MIN, f32::max);
    // The floor keeps a side that is far behind from adding up to zero.
    let likelihood = |choice: &Choice| libm::exp(f64::from((odds(choice) - best).max(-300.0)));
    let sums = [false, true]
        .map(|side| choices.iter().filter(|choice| choice.is_heir == side).map(likelihood).sum::<f64>());
    let shares =
        confidence.map_or(sums, |sure| [1.0 - sure, sure].map(|share| f64::from(share.max(LEAST_DOUBT))));
    let most_votes = choices.iter().map(|choice| choice.votes).fold(f32::MIN, f32::max);
    let weight = |choice: &Choice| {
        let side = usize::from(choice.is_heir);
        shares[side] * likelihood(choice) / sums[side] * libm::exp(f64::from(choice.votes - most_votes))
    };
    let total: f64 = choices.iter().map(weight).sum();
    choices.iter().map(|choice| (weight(choice) / total) as f32).collect()
}
