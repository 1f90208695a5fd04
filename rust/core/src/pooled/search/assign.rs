//! Gives every contig to the cluster that explains it best, or to none.

use rayon::prelude::*;

use super::beliefs::{self, Node};
use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::{ContigOdds, Copies, Evidence};
use crate::pooled::learn::covariance::OwnCovariance;
use crate::simd::{self, lanes::ln};
use crate::{Control, Result};

pub const CANDIDATES: usize = 8;
/// Those of the candidates that links may propose.
const LINKED_CANDIDATES: usize = 2;
/// The best choices of a contig, which its partners have a say in.
const JOINT_CHOICES: usize = 4;

/// Which cluster a contig is in, and how surely.
#[derive(Clone, Copy, Debug)]
pub struct Membership {
    pub cluster: u32,
    pub confidence: f32,
    /// The chance that its depth is an outlier in that cluster.
    pub outlier: f32,
    /// The chance that it is misplaced, before markers have a say. They would deal the contigs of
    /// twin strains out to two clusters that look perfect.
    pub doubt: f32,
    /// The longest contig of the cluster that came second, if that was not far behind.
    pub rival: u32,
    /// Whether its own features leave no doubt, and it has no markers.
    pub settled: bool,
    /// Its odds for the best cluster.
    pub odds: f32,
}

impl Membership {
    pub const NONE: Self = Self {
        cluster: NONE,
        confidence: 0.0,
        outlier: 0.0,
        doubt: 1.0,
        rival: NONE,
        settled: false,
        odds: f32::MAX,
    };

    pub fn label(&self) -> Option<u32> {
        (self.cluster != NONE).then_some(self.cluster)
    }
}

#[derive(Clone, Copy)]
struct Choice {
    cluster: u32,
    odds: f32,
    outlier: f32,
}

#[derive(Clone, Copy)]
struct Choices {
    clusters: [Choice; CANDIDATES],
    /// The odds of belonging to none of them.
    unclustered: f32,
}

/// Which contigs a pass weighs again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Those that were unsure. This is enough when clusters were only split or joined.
    Unsure,
    /// Also those whose nearest cluster is no longer their own.
    UnsureOrMoved,
    /// All of them, and close calls with each cluster's own covariance. This is the last pass.
    All,
}

struct Pass<'a> {
    evidence: &'a Evidence<'a>,
    clusters: &'a [Cluster],
    weights: &'a [f32],
    labels: Vec<u32>,
    covariances: Vec<OwnCovariance>,
    scope: Scope,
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
    let (labels, covariances) =
        (cluster::labels(clusters, evidence.count()), covariances.collect::<Result<_>>()?);
    let pass = Pass { evidence, clusters, weights, labels, covariances, scope };
    const BATCH: usize = 256;
    let assign_batch = |(batch, memberships): (usize, &mut [Membership])| {
        control.check()?;
        let (mut rest, mut waiting) = (Cluster::default(), Vec::new());
        for (contig, membership) in (batch * BATCH..).zip(memberships) {
            let label = pass.labels[contig];
            if scope != Scope::All
                && membership.settled
                && shortlists[contig][0] == label
                && !pass.is_linked_beyond(contig, label)
            {
                membership.cluster = label;
                continue;
            }
            let choices = simd::dispatch(
                #[inline(always)]
                || pass.weigh(contig, shortlists[contig], &mut rest),
            );
            *membership = pass.choose(&choices);
            membership.settled = membership.confidence > evidence.params.settled_confidence
                && !evidence.markers.has_any(contig)
                && !pass.is_linked_beyond(contig, membership.cluster);
            let has_contacts = !evidence.contacts.of(contig).is_empty();
            if evidence.markers.has_any(contig) || has_contacts && !membership.settled {
                waiting.push((contig, choices));
            }
        }
        Ok(waiting)
    };
    let waiting: Vec<_> =
        memberships.par_chunks_mut(BATCH).enumerate().map(assign_batch).collect::<Result<_>>()?;
    let mut waiting = waiting.concat();
    pass.choose_together(&mut waiting, memberships);
    pass.choose_in_turn(
        waiting.into_iter().filter(|(contig, _)| evidence.markers.has_any(*contig)),
        memberships,
    );
    Ok(())
}

impl Pass<'_> {
    fn is_linked_beyond(&self, contig: usize, label: u32) -> bool {
        self.evidence
            .contacts
            .linked(contig)
            .any(|(partner, _)| ![label, NONE].contains(&self.labels[partner]))
    }

    /// The clusters that the contig's best links lead to.
    fn linked_clusters(&self, contig: usize) -> [u32; LINKED_CANDIDATES] {
        let mut best = [(0.0, NONE); LINKED_CANDIDATES + 1];
        for (partner, odds) in
            self.evidence.contacts.linked(contig).filter(|(partner, _)| self.labels[*partner] != NONE)
        {
            match best[..LINKED_CANDIDATES].iter_mut().find(|(_, label)| *label == self.labels[partner]) {
                Some((sum, _)) => *sum += odds,
                None => best[LINKED_CANDIDATES] = (odds, self.labels[partner]),
            }
            best.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        std::array::from_fn(|place| best[place].1)
    }

    /// Whether the cluster can no longer become a bin, and is too deep to be what assembled of a scarce genome.
    fn is_scrap(&self, label: u32) -> bool {
        let (cluster, params) = (&self.clusters[label as usize], self.evidence.params);
        self.scope == Scope::All
            && cluster.bases < params.scrap_share * self.evidence.min_bin_size
            && cluster.summary.depth.profile().total > params.min_scrap_depth
    }

    /// `rest` is room for the contig's own cluster without the contig.
    #[inline(always)]
    fn weigh(&self, contig: usize, mut shortlist: [u32; CANDIDATES], rest: &mut Cluster) -> Choices {
        let (evidence, params, own) = (self.evidence, self.evidence.params, self.labels[contig]);
        let linked = self.linked_clusters(contig);
        for label in linked.into_iter().chain([own]).filter(|&label| label != NONE) {
            let place = shortlist.iter().position(|&cluster| cluster == label).unwrap_or(CANDIDATES - 1);
            shortlist[place] = label;
            shortlist[..=place].rotate_right(1);
        }
        let (query, mut alone) = (evidence.query(contig), false);
        if let Some(cluster) = self.clusters.get(own as usize) {
            alone = self.weights[contig] > 0.999 * cluster.weight;
            if !alone {
                rest.set_without(evidence, cluster, contig, self.weights[contig]);
            }
        }
        let cluster = |label: u32| if label == own { &*rest } else { &self.clusters[label as usize] };
        let mut choices = [Choice { cluster: NONE, odds: f32::MIN, outlier: 0.0 }; CANDIDATES];
        let mut found: [Option<ContigOdds>; CANDIDATES] = [None; CANDIDATES];
        let (mut best, mut misses, mut unclustered) =
            (evidence.unclustered_odds(), 0, evidence.unclustered_odds());
        for (place, label) in shortlist.into_iter().enumerate().filter(|(_, label)| *label != NONE) {
            if misses >= params.max_misses && best > 0.0 {
                break;
            }
            if alone && label == own {
                choices[place] = Choice {
                    cluster: label,
                    odds: params.singleton_odds + evidence.unclustered_odds(),
                    outlier: 0.0,
                };
                continue;
            }
            let prior = ln(self.clusters[label as usize].members.len() as f32);
            let least = if label == own || linked.contains(&label) {
                f32::MIN
            } else {
                best - params.negligible_odds
            };
            found[place] = evidence.contig_odds(&query, cluster(label), prior, least, best);
            if let Some(odds) = found[place] {
                choices[place] = Choice { cluster: label, odds: odds.total, outlier: odds.outlier };
                if !self.is_scrap(label) {
                    best = best.max(odds.total);
                }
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
        let most = evidence.unclustered_odds() + params.max_scrap_odds;
        let is_scrap = |choice: &Choice| choice.cluster != NONE && self.is_scrap(choice.cluster);
        if choices.iter().any(|choice| choice.odds > most && !is_scrap(choice)) {
            choices
                .iter_mut()
                .filter(|choice| is_scrap(choice))
                .for_each(|choice| choice.odds = choice.odds.min(most));
        }
        let (first, odds) = choices
            .iter()
            .zip(found)
            .max_by(|a, b| a.0.odds.total_cmp(&b.0.odds))
            .expect("there are candidates");
        if let Some(odds) = odds {
            unclustered = unclustered.max(first.odds - odds.depth + evidence.unseen_relative_odds());
        }
        let floor = first.odds.max(unclustered) - params.max_linked_deficit;
        for choice in
            choices.iter_mut().filter(|choice| choice.cluster != NONE && linked.contains(&choice.cluster))
        {
            choice.odds = choice.odds.max(floor);
        }
        Choices { clusters: choices, unclustered }
    }

    /// Adds what their partners say to the choices of the `waiting` contigs.
    fn choose_together(&self, waiting: &mut [(usize, Choices)], memberships: &mut [Membership]) {
        let relatedness: Vec<f32> =
            self.clusters.par_iter().map(|cluster| self.evidence.relatedness(cluster)).collect();
        let node = |(contig, Choices { clusters, unclustered }): &mut (usize, Choices)| {
            clusters.sort_by(|a, b| b.odds.total_cmp(&a.odds));
            let joint = &clusters[..JOINT_CHOICES];
            Node::<{ JOINT_CHOICES + 1 }> {
                contig: *contig as u32,
                clusters: std::array::from_fn(|place| joint.get(place).map_or(NONE, |choice| choice.cluster)),
                odds: std::array::from_fn(|place| {
                    joint.get(place).map_or(*unclustered, |choice| choice.odds)
                }),
                relatedness: relatedness.get(clusters[0].cluster as usize).copied().unwrap_or(0.0),
            }
        };
        let nodes: Vec<_> = waiting.par_iter_mut().map(node).collect();
        let added =
            beliefs::partner_odds(self.evidence, &nodes, |contig| memberships[contig as usize].cluster);
        for ((contig, choices), added) in waiting.iter_mut().zip(added) {
            // A conflict may move a contig but not drop it, which would hide a mixed cluster.
            let (best, joint) = (choices.clusters[0].odds, &mut choices.clusters);
            joint.iter_mut().zip(&added[..JOINT_CHOICES]).for_each(|(choice, added)| choice.odds += added);
            let loss = (best
                - joint[..JOINT_CHOICES].iter().map(|choice| choice.odds).fold(f32::MIN, f32::max))
            .max(0.0);
            joint[..JOINT_CHOICES].iter_mut().for_each(|choice| choice.odds += loss);
            memberships[*contig] = self.choose(choices);
        }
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
            for choice in choices.clusters.iter_mut().filter(|choice| choice.cluster != NONE) {
                let label = choice.cluster as usize;
                let odds = self.evidence.company_odds(contig, &self.clusters[label], copies[label].present);
                choice.odds += odds;
                // A conflict may move a contig but not drop it, which would hide a mixed cluster.
                if choice.cluster == memberships[contig].cluster {
                    choices.unclustered += odds.min(0.0);
                }
            }
            let (before, after) = (memberships[contig], self.choose(&choices));
            let doubt = if after.cluster == before.cluster { before.doubt } else { before.doubt.max(0.5) };
            memberships[contig] = Membership { doubt, ..after };
            if let Some(copies) = copies.get_mut(memberships[contig].cluster as usize) {
                copies.change(families[contig], 1);
            }
        }
    }

    fn choose(&self, Choices { clusters: choices, unclustered }: &Choices) -> Membership {
        let none = Choice { cluster: NONE, odds: *unclustered, outlier: 0.0 };
        let best =
            choices.iter().fold(none, |best, &choice| if choice.odds > best.odds { choice } else { best });
        let close = choices.iter().filter(|choice| {
            choice.cluster != best.cluster && choice.odds > best.odds - self.evidence.params.negligible_odds
        });
        let rival = close
            .max_by(|a, b| a.odds.total_cmp(&b.odds))
            .map_or(NONE, |choice| self.clusters[choice.cluster as usize].members[0]);
        let gaps = choices.iter().chain([&none]).map(|choice| best.odds - choice.odds);
        let total: f32 =
            gaps.filter(|&gap| gap < self.evidence.params.negligible_odds).map(|gap| libm::expf(-gap)).sum();
        Membership {
            cluster: best.cluster,
            confidence: 1.0 / total,
            outlier: best.outlier,
            doubt: 1.0 - 1.0 / total,
            rival,
            settled: false,
            odds: choices.iter().map(|choice| choice.odds).fold(f32::MIN, f32::max),
        }
    }
}
