//! Gives every contig to the cluster that explains it best, or to none.

use rayon::prelude::*;

use super::beliefs::{self, Node};
use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::{ContigOdds, Copies, Evidence, Query};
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

impl Choices {
    fn none(&self) -> Choice {
        Choice { cluster: NONE, odds: self.unclustered, outlier: 0.0 }
    }

    fn best(&self) -> Choice {
        let better = |best: Choice, &choice: &Choice| if choice.odds > best.odds { choice } else { best };
        self.clusters.iter().fold(self.none(), better)
    }
}

/// The contig that is being weighed.
struct Weighed<'a> {
    number: usize,
    query: Query<'a>,
    own: u32,
    /// Its own cluster without it, if anything is left.
    rest: Option<&'a Cluster>,
    linked: [u32; LINKED_CANDIDATES],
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
    let pass = Pass { evidence, clusters, weights, labels, covariances };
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
    let mut waiting: Vec<_> = waiting.into_iter().flatten().collect();
    pass.choose_together(&mut waiting, memberships);
    waiting.retain(|(contig, _)| evidence.markers.has_any(*contig));
    pass.choose_in_turn(&mut waiting, memberships);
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

    /// `rest` is room for the contig's own cluster without the contig.
    #[inline(always)]
    fn weigh(&self, contig: usize, mut shortlist: [u32; CANDIDATES], rest: &mut Cluster) -> Choices {
        let (evidence, own) = (self.evidence, self.labels[contig]);
        let linked = self.linked_clusters(contig);
        for label in linked.into_iter().chain([own]).filter(|&label| label != NONE) {
            let place = shortlist.iter().position(|&cluster| cluster == label).unwrap_or(CANDIDATES - 1);
            shortlist[place] = label;
            shortlist[..=place].rotate_right(1);
        }
        let company =
            self.clusters.get(own as usize).filter(|own| self.weights[contig] <= 0.999 * own.weight);
        let rest = company.map(|cluster| {
            rest.set_without(evidence, cluster, contig, self.weights[contig]);
            &*rest
        });
        let contig = Weighed { number: contig, query: evidence.query(contig), own, rest, linked };
        let (mut clusters, found) = self.plain_odds(&contig, shortlist);
        if !self.covariances.is_empty() {
            self.settle_close_calls(&contig, &mut clusters, &found);
        }
        let (first, odds) = clusters
            .iter()
            .zip(found)
            .max_by(|a, b| a.0.odds.total_cmp(&b.0.odds))
            .expect("there are candidates");
        let unseen = |odds: ContigOdds| {
            evidence.unseen_relative_odds(&self.clusters[first.cluster as usize], first.odds - odds.depth)
        };
        let unclustered = evidence.unclustered_odds().max(odds.map_or(f32::MIN, unseen));
        let floor = first.odds.max(unclustered) - evidence.params.max_linked_deficit;
        for choice in
            clusters.iter_mut().filter(|choice| choice.cluster != NONE && linked.contains(&choice.cluster))
        {
            choice.odds = choice.odds.max(floor);
        }
        Choices { clusters, unclustered }
    }

    /// The cluster as the contig sees it. None if the contig is alone in it.
    #[inline(always)]
    fn without<'c>(&'c self, contig: &Weighed<'c>, label: u32) -> Option<&'c Cluster> {
        if label == contig.own { contig.rest } else { Some(&self.clusters[label as usize]) }
    }

    /// By the noise that all clusters share.
    #[inline(always)]
    fn plain_odds(
        &self,
        contig: &Weighed,
        shortlist: [u32; CANDIDATES],
    ) -> ([Choice; CANDIDATES], [Option<ContigOdds>; CANDIDATES]) {
        let (evidence, params) = (self.evidence, self.evidence.params);
        let mut choices = [Choice { cluster: NONE, odds: f32::MIN, outlier: 0.0 }; CANDIDATES];
        let (mut found, mut best, mut misses) = ([None; CANDIDATES], evidence.unclustered_odds(), 0);
        for (place, label) in shortlist.into_iter().enumerate().filter(|(_, label)| *label != NONE) {
            if misses >= params.max_misses && best > 0.0 {
                break;
            }
            let Some(cluster) = self.without(contig, label) else {
                let odds = params.singleton_odds + evidence.unclustered_odds();
                choices[place] = Choice { cluster: label, odds, outlier: 0.0 };
                continue;
            };
            let prior = ln(self.clusters[label as usize].members.len() as f32);
            let is_needed = label == contig.own || contig.linked.contains(&label);
            let least = if is_needed { f32::MIN } else { best - params.negligible_odds };
            found[place] = evidence.contig_odds(&contig.query, cluster, prior, least, best);
            if let Some(odds) = found[place] {
                choices[place] = Choice { cluster: label, odds: odds.total, outlier: odds.outlier };
                best = best.max(odds.total);
            }
            misses = if choices[place].odds < best - params.negligible_odds { misses + 1 } else { 0 };
        }
        (choices, found)
    }

    /// Weighs the best choices again, each by its cluster's own covariance.
    #[inline(always)]
    fn settle_close_calls(&self, contig: &Weighed, choices: &mut [Choice], found: &[Option<ContigOdds>]) {
        let (evidence, negligible) = (self.evidence, self.evidence.params.negligible_odds);
        let totals = found.iter().flatten().map(|odds| odds.total);
        let least = totals.fold(evidence.unclustered_odds(), f32::max) - negligible;
        if choices.iter().filter(|choice| choice.odds > least).count() < 2 {
            return;
        }
        for (choice, odds) in choices.iter_mut().zip(found) {
            let Some(odds) = odds else { continue };
            if let Some(cluster) = self.without(contig, choice.cluster).filter(|_| choice.odds > least) {
                let covariance = &self.covariances[choice.cluster as usize];
                let stretch =
                    covariance.stretch(evidence, contig.number, cluster, choice.cluster == contig.own);
                choice.odds += evidence.stretched_odds(&contig.query, cluster, stretch) - odds.composition;
            } else {
                choice.odds -= negligible;
            }
        }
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
        let choose = |((contig, choices), added): (&mut (usize, Choices), [f32; JOINT_CHOICES + 1])| {
            // A conflict may move a contig but not drop it, which would hide a mixed cluster.
            let (best, joint) = (choices.clusters[0].odds, &mut choices.clusters);
            joint.iter_mut().zip(&added[..JOINT_CHOICES]).for_each(|(choice, added)| choice.odds += added);
            let loss = (best
                - joint[..JOINT_CHOICES].iter().map(|choice| choice.odds).fold(f32::MIN, f32::max))
            .max(0.0);
            joint[..JOINT_CHOICES].iter_mut().for_each(|choice| choice.odds += loss);
            (*contig, self.choose(choices))
        };
        let chosen: Vec<_> = waiting.par_iter_mut().zip(added).map(choose).collect();
        chosen.into_iter().for_each(|(contig, membership)| memberships[contig] = membership);
    }

    /// Contigs with markers take their clusters one by one, longest first, or two copies of a gene would
    /// both give way. All else that follows from their choices is worked out on all threads.
    fn choose_in_turn(&self, waiting: &mut [(usize, Choices)], memberships: &mut [Membership]) {
        let families = &self.evidence.markers.families;
        let count = |cluster: &Cluster| cluster.contigs().map(|contig| families[contig]).collect();
        let mut copies: Vec<Copies> = self.clusters.par_iter().map(count).collect();
        for &mut (contig, ref mut choices) in &mut *waiting {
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
            if let Some(copies) = copies.get_mut(choices.best().cluster as usize) {
                copies.change(families[contig], 1);
            }
        }
        let choose = |(contig, choices): &(usize, Choices)| {
            let (before, after) = (memberships[*contig], self.choose(choices));
            let doubt = if after.cluster == before.cluster { before.doubt } else { before.doubt.max(0.5) };
            (*contig, Membership { doubt, ..after })
        };
        let chosen: Vec<_> = waiting.par_iter().map(choose).collect();
        chosen.into_iter().for_each(|(contig, membership)| memberships[contig] = membership);
    }

    fn choose(&self, choices: &Choices) -> Membership {
        let (none, best, choices) = (choices.none(), choices.best(), &choices.clusters);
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
