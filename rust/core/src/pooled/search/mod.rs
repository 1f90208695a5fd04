//! The order of the moves: seed, merge, assign and split, in rounds.

mod assign;
mod candidates;
mod confidence;
mod merge;
mod neighbours;
mod split;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::assign::{CANDIDATES, Membership, Scope};
use self::candidates::Embedding;
use super::cluster::{self, Cluster, NONE};
use super::evidence::Evidence;
use super::learn::{self, metric, noise};
use crate::{Control, Result};

pub struct Search<'a> {
    evidence: Evidence<'a>,
    embedding: Embedding,
    clusters: Vec<Cluster>,
    memberships: Vec<Membership>,
    /// Each contig's weight in the means of its cluster.
    weights: Vec<f32>,
    /// The longest contig and the size of each cluster that the last splitting left.
    unsplittable: BTreeMap<u32, f32>,
    control: &'a Control,
}

impl<'a> Search<'a> {
    pub fn new(evidence: Evidence<'a>, control: &'a Control) -> Self {
        Self {
            embedding: Embedding::learn(&evidence),
            weights: (0..evidence.count()).map(|contig| evidence.weight(contig)).collect(),
            memberships: vec![Membership::NONE; evidence.count()],
            clusters: Vec::new(),
            unsplittable: BTreeMap::new(),
            evidence,
            control,
        }
    }

    pub fn run(mut self) -> Result<(Evidence<'a>, Vec<Membership>)> {
        let params = self.evidence.params;
        self.control.begin("clustering", params.max_rounds as u64 + 1);
        for round in 1..=params.max_rounds {
            let before = self.established();
            self.round(round)?;
            self.control.advance(1)?;
            if round >= params.min_rounds && self.established() <= params.min_round_gain * before {
                self.control.advance((params.max_rounds - round) as u64)?;
                break;
            }
        }
        self.merge()?;
        self.assign(Scope::Unsure)?;
        self.assign(Scope::All)?;
        let memberships = confidence::judged(&self.evidence, self.clusters, &self.memberships);
        Ok((self.evidence, memberships))
    }

    fn round(&mut self, round: usize) -> Result<()> {
        self.seed()?;
        self.refit_noise();
        self.assign(Scope::UnsureOrMoved)?;
        self.refit_noise();
        if round <= self.evidence.params.metric_refits {
            self.refit_metric();
        }
        self.split()?;
        self.assign(Scope::Unsure)
    }

    fn established(&self) -> f32 {
        let least = self.evidence.params.established_bases;
        self.clusters.iter().filter(|cluster| cluster.bases > least).count() as f32
    }

    /// Takes the viable ones of `clusters`, with their means weighted by the members' confidence.
    fn set_clusters(&mut self, clusters: Vec<Cluster>) {
        let reweigh = |cluster: Cluster| {
            Cluster::weighted(&self.evidence, cluster.members, |contig| self.weights[contig])
        };
        self.clusters = clusters
            .into_par_iter()
            .map(reweigh)
            .filter(|cluster| cluster.is_viable(&self.evidence))
            .collect();
    }

    /// Offers the longest free contigs to one another and to the clusters. Depth outliers are freed
    /// first, since a scarce genome can hide among the outliers of a common relative.
    fn seed(&mut self) -> Result<()> {
        let mut clusters = std::mem::take(&mut self.clusters);
        for cluster in &mut clusters {
            cluster.members.retain(|&contig| self.memberships[contig as usize].outlier < 0.5);
        }
        self.set_clusters(clusters);
        let (evidence, mut clusters) = (&self.evidence, std::mem::take(&mut self.clusters));
        let count =
            ((evidence.count() as f32 * evidence.params.seed_share) as usize).max(evidence.params.min_seeds);
        let labels = cluster::labels(&clusters, evidence.count());
        let free = (0..).zip(labels).take(evidence.seeds).filter(|(_, label)| *label == NONE).take(count);
        clusters.extend(free.map(|(contig, _)| Cluster::of(evidence, vec![contig])));
        self.clusters = merge::merge(evidence, &self.embedding, clusters, self.control)?;
        self.clusters.retain(|cluster| cluster.members.len() > 1 || cluster.is_viable(evidence));
        self.merge()
    }

    fn merge(&mut self) -> Result<()> {
        let clusters = std::mem::take(&mut self.clusters);
        self.set_clusters(merge::merge(&self.evidence, &self.embedding, clusters, self.control)?);
        Ok(())
    }

    fn split(&mut self) -> Result<()> {
        let clusters = std::mem::take(&mut self.clusters).into_par_iter().with_max_len(1);
        let parts = clusters.map(|cluster| {
            self.control.check()?;
            let is_unchanged =
                |bases: &f32| (cluster.bases / bases - 1.0).abs() < self.evidence.params.min_change;
            let tried = self.unsplittable.get(&cluster.members[0]).is_some_and(is_unchanged);
            Ok(if tried { vec![cluster] } else { split::split(&self.evidence, cluster) })
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        for contig in parts.iter().filter(|parts| parts.len() > 1).flatten().flat_map(Cluster::contigs) {
            self.memberships[contig].confidence = 0.0;
        }
        self.set_clusters(parts.into_iter().flatten().collect());
        self.unsplittable = self.clusters.iter().map(|cluster| (cluster.members[0], cluster.bases)).collect();
        Ok(())
    }

    fn shortlists(&self, scope: Scope) -> Result<Vec<[u32; CANDIDATES]>> {
        let nearest =
            |contigs| self.embedding.shortlists(&self.evidence, contigs, &self.clusters, self.control);
        if scope != Scope::Unsure {
            return nearest(None);
        }
        let labels = cluster::labels(&self.clusters, self.evidence.count());
        let is_open = |&contig: &usize| {
            labels[contig] == NONE || !self.memberships[contig].is_settled(&self.evidence, contig)
        };
        let open: Vec<usize> = (0..labels.len()).into_par_iter().filter(is_open).collect();
        let mut shortlists: Vec<_> = labels.par_iter().map(|&label| [label; CANDIDATES]).collect();
        open.iter().zip(nearest(Some(&open))?).for_each(|(&contig, found)| shortlists[contig] = found);
        Ok(shortlists)
    }

    fn assign(&mut self, scope: Scope) -> Result<()> {
        self.evidence.composition.diversity = metric::diversity(&self.evidence);
        let (evidence, shortlists) = (&self.evidence, self.shortlists(scope)?);
        let clusters = (&self.clusters[..], &self.weights[..]);
        assign::assign(evidence, clusters, &shortlists, &mut self.memberships, scope, self.control)?;
        self.weights.par_iter_mut().zip(&self.memberships).enumerate().for_each(
            |(contig, (weight, member))| {
                let typical = 1.0 - (1.0 - evidence.params.outlier_weight) * member.outlier;
                *weight = evidence.weight(contig) * member.confidence * typical;
            },
        );
        self.clusters =
            cluster::gather(evidence, self.memberships.iter().map(Membership::label), &self.weights);
        self.clusters.retain(|cluster| cluster.is_viable(evidence));
        Ok(())
    }

    fn refit_noise(&mut self) {
        let count = noise::members_needed(&self.evidence.depth);
        let members = learn::training_members(&self.evidence, &self.clusters, &self.weights, count);
        noise::refit(&mut self.evidence, &members);
    }

    fn refit_metric(&mut self) {
        let count = self.evidence.params.metric_members;
        let members = learn::training_members(&self.evidence, &self.clusters, &self.weights, count);
        self.evidence.composition.positions = metric::refitted(&self.evidence, &members);
        self.embedding.place_contigs(&self.evidence);
        let clusters = std::mem::take(&mut self.clusters);
        self.set_clusters(clusters);
    }
}
