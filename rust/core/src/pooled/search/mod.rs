//! The order of the moves: seed, merge, assign and split, in rounds.

mod assign;
mod beliefs;
mod candidates;
mod merge;
mod relatives;
mod remnants;
mod split;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use self::assign::Membership;
use self::assign::{CANDIDATES, Scope};
use self::candidates::Embedding;
use super::cluster::{self, Cluster, NONE};
use super::evidence::{Composition, Evidence};
use super::learn::{self, Member, close_axes, link_worth, metric, noise, unclustered};
use crate::composition::codon_words;
use crate::simd::lanes;
use crate::{Control, Result};

pub struct Search<'a> {
    evidence: Evidence<'a>,
    embedding: Embedding,
    clusters: Vec<Cluster>,
    memberships: Vec<Membership>,
    /// Each contig's weight in the means of its cluster.
    weights: Vec<f32>,
    /// How often each contig has been a seed.
    seedings: Vec<u8>,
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
            seedings: vec![0; evidence.count()],
            clusters: Vec::new(),
            unsplittable: BTreeMap::new(),
            evidence,
            control,
        }
    }

    pub fn run(mut self) -> Result<(Evidence<'a>, Vec<Cluster>, Vec<Membership>)> {
        let params = self.evidence.params;
        self.control.begin("clustering", params.max_rounds as u64 + 1);
        self.first_round()?;
        for round in 2..=params.max_rounds {
            let before = self.established();
            self.later_round()?;
            let least = params.min_rounds + usize::from(self.doubt() > params.extra_round_doubt);
            if round >= least && self.established() <= params.min_round_gain * before {
                self.control.advance((params.max_rounds - round) as u64)?;
                break;
            }
        }
        self.merge()?;
        self.assign(Scope::Unsure)?;
        self.find_homologs()?;
        self.assign_without_scraps()?;
        self.search_relatives()?;
        self.attach_islands();
        Ok((self.evidence, self.clusters, self.memberships))
    }

    /// Runs without links, so that its clusters can show what they are worth.
    fn first_round(&mut self) -> Result<()> {
        self.seed()?;
        self.refit_noise();
        self.assign(Scope::UnsureOrMoved)?;
        self.refit_noise();
        self.refit_metric();
        self.split_mixtures()?;
        self.learn_links();
        self.control.advance(1)
    }

    fn later_round(&mut self) -> Result<()> {
        self.seed()?;
        self.assign(Scope::UnsureOrMoved)?;
        self.refit_noise();
        if self.doubt() > self.evidence.params.close_axes_doubt {
            self.learn_close_axes()?;
        }
        self.split_mixtures()?;
        self.control.advance(1)
    }

    fn split_mixtures(&mut self) -> Result<()> {
        self.find_homologs()?;
        self.split()?;
        self.assign(Scope::Unsure)
    }

    /// The clusters that are large enough for a bin, or to learn from.
    fn established(&self) -> f32 {
        let least = self.evidence.min_bin_size.min(self.evidence.params.established_bases);
        self.clusters.iter().filter(|cluster| cluster.bases > least).count() as f32
    }

    /// The share of the large clusters' bases that is probably misplaced.
    fn doubt(&self) -> f32 {
        let large =
            self.clusters.iter().filter(|cluster| cluster.bases > self.evidence.params.established_bases);
        let unsure = |contig: usize| self.memberships[contig].doubt * self.evidence.lengths[contig];
        large.clone().flat_map(Cluster::contigs).map(unsure).sum::<f32>()
            / large.map(|cluster| cluster.bases).sum::<f32>().max(1.0)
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
        let params = evidence.params;
        let count = ((evidence.count() as f32 * params.seed_share) as usize)
            .max(params.min_seeds)
            .max(params.seeds_per_cluster * clusters.len());
        let labels = cluster::labels(&clusters, evidence.count());
        let mut free: Vec<u32> =
            (0..evidence.seeds as u32).filter(|&contig| labels[contig as usize] == NONE).collect();
        free.sort_by_key(|&contig| self.seedings[contig as usize]);
        free.truncate(count);
        for contig in free.iter().map(|&contig| contig as usize) {
            self.seedings[contig] = self.seedings[contig].saturating_add(1);
            self.weights[contig] = evidence.weight(contig);
        }
        clusters.extend(free.into_iter().map(|contig| Cluster::of(evidence, vec![contig])));
        self.clusters = merge::merge(evidence, &self.embedding, clusters, self.control)?;
        self.clusters.retain(|cluster| cluster.members.len() > 1 || cluster.is_viable(evidence));
        self.merge()
    }

    fn merge(&mut self) -> Result<()> {
        let clusters = std::mem::take(&mut self.clusters);
        self.set_clusters(merge::merge(&self.evidence, &self.embedding, clusters, self.control)?);
        self.evidence.genomes = merge::Sizes::of(&self.clusters).effective_count();
        Ok(())
    }

    /// Within each cluster, and with the contigs that nearly joined it.
    fn find_homologs(&mut self) -> Result<()> {
        let mut groups = vec![Vec::new(); self.clusters.len()];
        let labels = cluster::labels(&self.clusters, self.evidence.count());
        for ((contig, &own), membership) in (0..).zip(&labels).zip(&self.memberships) {
            let rival = labels.get(membership.rival as usize).filter(|&&rival| rival != own);
            for &label in [&own].into_iter().chain(rival).filter(|&&label| label != NONE) {
                groups[label as usize].push(contig);
            }
        }
        self.evidence.compare(groups, self.control)
    }

    /// Splits the clusters that are several genomes.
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
            self.memberships[contig].settled = false;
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
        let is_open = |&contig: &usize| labels[contig] == NONE || !self.memberships[contig].settled;
        let open: Vec<usize> = (0..labels.len()).into_par_iter().filter(is_open).collect();
        let mut shortlists: Vec<_> = labels.par_iter().map(|&label| [label; CANDIDATES]).collect();
        open.iter().zip(nearest(Some(&open))?).for_each(|(&contig, found)| shortlists[contig] = found);
        Ok(shortlists)
    }

    fn assign(&mut self, scope: Scope) -> Result<()> {
        self.evidence.composition.diversity = metric::diversity(&self.evidence);
        let (evidence, shortlists) = (&self.evidence, self.shortlists(scope)?);
        if scope == Scope::All {
            self.embedding.forget_contigs();
        }
        let clusters = (&self.clusters[..], &self.weights[..]);
        assign::assign(evidence, clusters, &shortlists, &mut self.memberships, scope, self.control)?;
        let clustered = self.clusters.iter().map(|cluster| cluster.members.len()).sum();
        let odds = self.memberships.iter().map(|member| member.odds + evidence.params.odds_shortfall);
        self.evidence.unclustered = unclustered::prior_odds(odds, clustered);
        let (evidence, least) = (&self.evidence, self.evidence.params.outlier_weight);
        self.weights.par_iter_mut().zip(&self.memberships).enumerate().for_each(
            |(contig, (weight, member))| {
                let typical = (1.0 - member.outlier) * evidence.belonging(member.odds);
                *weight = evidence.weight(contig) * member.confidence * (least + (1.0 - least) * typical);
            },
        );
        self.clusters =
            cluster::gather(evidence, self.memberships.iter().map(Membership::label), &self.weights);
        self.clusters.retain(|cluster| cluster.is_viable(evidence));
        // A lone contig is typical of its cluster. With a low weight it would look vague, and draw in others.
        for cluster in self.clusters.iter_mut().filter(|cluster| cluster.members.len() == 1) {
            let contig = cluster.members[0] as usize;
            self.weights[contig] = evidence.weight(contig);
            cluster.weight = self.weights[contig];
        }
        Ok(())
    }

    fn learn_links(&mut self) {
        let sure = self.evidence.params.link_training_confidence;
        let label = |contig: u32| {
            let membership = &self.memberships[contig as usize];
            membership.label().filter(|_| membership.confidence > sure)
        };
        link_worth::fit(&mut self.evidence, label);
        self.evidence.gather_contacts();
    }

    fn training_members<'c>(&self, clusters: &'c [Cluster], count: usize) -> Vec<Member<'c>> {
        let belongs = |contig: usize| self.evidence.belonging(self.memberships[contig].odds) > 0.5;
        learn::training_members(&self.evidence, (clusters, &self.weights), count, belongs)
    }

    fn refit_noise(&mut self) {
        let members = self.training_members(&self.clusters, noise::members_needed(&self.evidence.depth));
        noise::refit(&mut self.evidence, &members);
        if self.evidence.depth.samples > 1 {
            self.embedding.forget_contigs();
            self.embedding = Embedding::learn(&self.evidence);
            self.reweigh();
        }
    }

    fn refit_metric(&mut self) {
        let members = self.training_members(&self.clusters, self.evidence.params.metric_members);
        let axes = metric::refitted(&self.evidence, &members);
        axes.project_over(&mut self.evidence.composition.positions, |_, old, row| row.copy_from_slice(old));
        self.follow_moved_contigs();
    }

    fn learn_close_axes(&mut self) -> Result<()> {
        let members = self.training_members(&self.clusters, self.evidence.params.close_axes_members);
        let clusters = (&self.clusters[..], &self.weights[..]);
        let (axes, centre) = close_axes::axes(&self.evidence, clusters, &members, self.control)?;
        let Composition { words, positions, .. } = &mut self.evidence.composition;
        axes.project_over(positions, |contig, _, row| {
            codon_words::unpack(words[contig], row);
            lanes::add_scaled(row, &centre, -1.0);
        });
        self.follow_moved_contigs();
        Ok(())
    }

    fn follow_moved_contigs(&mut self) {
        self.embedding.place_contigs(&self.evidence);
        self.reweigh();
    }

    fn reweigh(&mut self) {
        let clusters = std::mem::take(&mut self.clusters);
        self.set_clusters(clusters);
    }
}
