//! Gives every contig to the cluster that explains it best, or to none.

use rayon::prelude::*;

use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::{ContigOdds, Copies, Evidence};
use crate::pooled::learn::covariance::OwnCovariance;
use crate::simd::{self, lanes::ln};
use crate::{Control, Result};

pub const CANDIDATES: usize = 8;

/// Which cluster a contig is in, and how surely.
#[derive(Clone, Copy, Debug)]
pub struct Membership {
    pub cluster: u32,
    pub confidence: f32,
    /// The chance that its depth is an outlier in that cluster.
    pub outlier: f32,
    /// The chance that it is misplaced, by composition and depth alone. Markers would deal the
    /// contigs of twin strains out to two clusters that look perfect.
    pub doubt: f32,
}

impl Membership {
    pub const NONE: Self = Self { cluster: NONE, confidence: 0.0, outlier: 0.0, doubt: 1.0 };

    pub fn label(&self) -> Option<u32> {
        (self.cluster != NONE).then_some(self.cluster)
    }

    pub fn is_settled(&self, evidence: &Evidence, contig: usize) -> bool {
        self.confidence > evidence.params.settled_confidence && !evidence.markers.has_any(contig)
    }
}

#[derive(Clone, Copy)]
struct Choice {
    cluster: u32,
    odds: f32,
    outlier: f32,
}

type Choices = [Choice; CANDIDATES];

/// Which contigs a pass weighs again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Those that were unsure. This is enough when clusters were only split or joined.
    Unsure,
    /// Also those whose nearest cluster is no longer their own.
    UnsureOrMoved,
    /// All of them, and close calls with each cluster's own covariance.
    All,
}

struct Pass<'a> {
    evidence: &'a Evidence<'a>,
    clusters: &'a [Cluster],
    weights: &'a [f32],
    labels: Vec<u32>,
    covariances: Vec<OwnCovariance>,
}

/// `weights` are those that the clusters were gathered with.
pub fn assign(
    evidence: &Evidence,
    (clusters, weights): (&[Cluster], &[f32]),
    shortlists: &[[u32; CANDIDATES]],
    memberships: &mut [Membership],
    scope: Scope,
    control: &Control,
) -> Result<()> {
    let measured =
        if scope == Scope::All && evidence.params.own_covariance_members > 0 { clusters } else { &[] };
    let covariances =
        measured.par_iter().map(|cluster| control.check().map(|()| OwnCovariance::of(evidence, cluster)));
    let labels = cluster::labels(clusters, evidence.count());
    let pass = Pass { evidence, clusters, weights, labels, covariances: covariances.collect::<Result<_>>()? };
    const BATCH: usize = 256;
    let assign_batch = |(batch, memberships): (usize, &mut [Membership])| {
        control.check()?;
        let (mut rest, mut with_markers) = (Cluster::default(), Vec::new());
        for (contig, membership) in (batch * BATCH..).zip(memberships) {
            let label = pass.labels[contig];
            if scope != Scope::All
                && membership.is_settled(evidence, contig)
                && shortlists[contig][0] == label
            {
                membership.cluster = label;
                continue;
            }
            let choices = simd::dispatch(
                #[inline(always)]
                || pass.weigh(contig, shortlists[contig], &mut rest),
            );
            *membership = pass.choose(&choices, evidence.params.unclustered_odds);
            with_markers.extend(evidence.markers.has_any(contig).then_some((contig, choices)));
        }
        Ok(with_markers)
    };
    let with_markers: Vec<_> =
        memberships.par_chunks_mut(BATCH).enumerate().map(assign_batch).collect::<Result<_>>()?;
    pass.choose_in_turn(with_markers.into_iter().flatten(), memberships);
    Ok(())
}

impl Pass<'_> {
    /// `rest` is room for the contig's own cluster without the contig.
    #[inline(always)]
    fn weigh(&self, contig: usize, mut shortlist: [u32; CANDIDATES], rest: &mut Cluster) -> Choices {
        let (evidence, params, own) = (self.evidence, self.evidence.params, self.labels[contig]);
        let (query, mut alone) = (evidence.query(contig), false);
        if let Some(cluster) = self.clusters.get(own as usize) {
            let place = shortlist.iter().position(|&cluster| cluster == own).unwrap_or(CANDIDATES - 1);
            shortlist[place] = own;
            shortlist[..=place].rotate_right(1);
            alone = self.weights[contig] > 0.999 * cluster.weight;
            if !alone {
                rest.set_without(evidence, cluster, contig, self.weights[contig]);
            }
        }
        let cluster = |label: u32| if label == own { &*rest } else { &self.clusters[label as usize] };
        let mut choices = [Choice { cluster: NONE, odds: f32::MIN, outlier: 0.0 }; CANDIDATES];
        let mut found: [Option<ContigOdds>; CANDIDATES] = [None; CANDIDATES];
        let (mut best, mut misses) = (params.unclustered_odds, 0);
        for (place, label) in shortlist.into_iter().enumerate().filter(|(_, label)| *label != NONE) {
            if misses >= params.max_misses && best > 0.0 {
                break;
            }
            if alone && label == own {
                choices[place] = Choice { cluster: label, odds: params.singleton_odds, outlier: 0.0 };
                continue;
            }
            let prior = ln(self.clusters[label as usize].members.len() as f32);
            let least = if label == own { f32::MIN } else { best - params.negligible_odds };
            found[place] = evidence.contig_odds(&query, cluster(label), prior, least, best);
            if let Some(odds) = found[place] {
                choices[place] = Choice { cluster: label, odds: odds.total, outlier: odds.outlier };
                best = best.max(odds.total);
            }
            misses = if choices[place].odds < best - params.negligible_odds { misses + 1 } else { 0 };
        }
        let is_close = |choice: &Choice| choice.odds > best - params.negligible_odds;
        if !self.covariances.is_empty() && choices.iter().filter(|choice| is_close(choice)).count() > 1 {
            for (choice, odds) in choices.iter_mut().zip(found) {
                let Some(odds) = odds.filter(|_| is_close(choice)) else {
                    choice.odds -= if choice.cluster == own && alone { 0.0 } else { params.negligible_odds };
                    continue;
                };
                let (covariance, cluster) =
                    (&self.covariances[choice.cluster as usize], cluster(choice.cluster));
                let stretch = covariance.stretch(evidence, contig, cluster, choice.cluster == own);
                choice.odds += evidence.stretched_odds(&query, cluster, stretch) - odds.composition;
            }
        }
        choices
    }

    /// Contigs with markers choose one by one, longest first, or two copies of a gene would both give way.
    fn choose_in_turn(
        &self,
        waiting: impl Iterator<Item = (usize, Choices)>,
        memberships: &mut [Membership],
    ) {
        let families = &self.evidence.markers.families;
        let count = |cluster: &Cluster| cluster.contigs().map(|contig| families[contig]).collect();
        let mut copies: Vec<Copies> = self.clusters.par_iter().map(count).collect();
        for (contig, mut choices) in waiting {
            if let Some(copies) = copies.get_mut(self.labels[contig] as usize) {
                copies.change(families[contig], -1);
            }
            let mut unclustered = self.evidence.params.unclustered_odds;
            for choice in choices.iter_mut().filter(|choice| choice.cluster != NONE) {
                let label = choice.cluster as usize;
                let odds = self.evidence.company_odds(contig, &self.clusters[label], copies[label].present);
                choice.odds += odds;
                // A conflict may move a contig but not drop it, which would hide a mixed cluster.
                if choice.cluster == memberships[contig].cluster {
                    unclustered += odds.min(0.0);
                }
            }
            memberships[contig] =
                Membership { doubt: memberships[contig].doubt, ..self.choose(&choices, unclustered) };
            if let Some(copies) = copies.get_mut(memberships[contig].cluster as usize) {
                copies.change(families[contig], 1);
            }
        }
    }

    fn choose(&self, choices: &Choices, unclustered: f32) -> Membership {
        let none = Choice { cluster: NONE, odds: unclustered, outlier: 0.0 };
        let best =
            choices.iter().fold(none, |best, &choice| if choice.odds > best.odds { choice } else { best });
        let gaps = choices.iter().chain([&none]).map(|choice| best.odds - choice.odds);
        let total: f32 =
            gaps.filter(|&gap| gap < self.evidence.params.negligible_odds).map(|gap| libm::expf(-gap)).sum();
        Membership {
            cluster: best.cluster,
            confidence: 1.0 / total,
            outlier: best.outlier,
            doubt: 1.0 - 1.0 / total,
        }
    }
}
