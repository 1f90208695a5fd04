//! A set of contigs, with what each kind of evidence keeps of them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::evidence::{Contact, Evidence, Summary};
use crate::simd;

/// In place of a cluster's or a contig's number.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Longest first, except after [`Self::absorb`].
    pub members: Vec<u32>,
    pub bases: f32,
    /// The sum of the members' weights in the means.
    pub weight: f32,
    pub summary: Summary,
}

impl Cluster {
    /// `weight` gives each member's weight in the means.
    pub fn weighted(evidence: &Evidence, mut members: Vec<u32>, weight: impl Fn(usize) -> f32) -> Self {
        members.sort_unstable();
        let mut cluster = Self { summary: Summary::empty(evidence), ..Self::default() };
        simd::dispatch(
            #[inline(always)]
            || {
                for contig in members.iter().map(|&contig| contig as usize) {
                    let weight = weight(contig);
                    cluster.summary.add_contig(evidence, contig, weight);
                    cluster.weight += weight;
                    cluster.bases += evidence.lengths[contig];
                }
            },
        );
        cluster.summary.scale(1.0 / cluster.weight.max(f32::MIN_POSITIVE));
        Self { members, ..cluster }
    }

    pub fn of(evidence: &Evidence, members: Vec<u32>) -> Self {
        Self::weighted(evidence, members, |contig| evidence.weight(contig))
    }

    /// Only its members are known.
    pub fn unweighed(members: Vec<u32>) -> Self {
        Self { members, ..Self::default() }
    }

    pub fn contigs(&self) -> impl Iterator<Item = usize> + Clone {
        self.members.iter().map(|&contig| contig as usize)
    }

    pub fn is_viable(&self, evidence: &Evidence) -> bool {
        self.members.first().is_some_and(|&longest| evidence.is_viable(longest, self.bases))
    }

    pub fn absorb(&mut self, mut other: Cluster) {
        self.summary.absorb(&other.summary, other.weight / (self.weight + other.weight));
        self.weight += other.weight;
        self.bases += other.bases;
        if other.members.len() > self.members.len() {
            std::mem::swap(&mut self.members, &mut other.members);
        }
        self.members.append(&mut other.members);
    }

    /// Gives this the weight and the means of `cluster` without its member `contig`.
    #[inline(always)]
    pub fn set_without(&mut self, evidence: &Evidence, cluster: &Cluster, contig: usize, weight: f32) {
        (self.weight, self.bases) = (cluster.weight - weight, cluster.bases);
        let shares = [cluster.weight / self.weight, -weight / self.weight];
        self.summary.set_without(evidence, &cluster.summary, contig, shares);
    }
}

/// Each contig's cluster, or [`NONE`].
pub fn labels(clusters: &[Cluster], contigs: usize) -> Vec<u32> {
    let mut labels = vec![NONE; contigs];
    for (label, cluster) in (0..).zip(clusters) {
        cluster.contigs().for_each(|contig| labels[contig] = label);
    }
    labels
}

/// For each cluster, the others that it is in contact with.
pub fn contacts(evidence: &Evidence, clusters: &[Cluster]) -> Vec<BTreeMap<u32, Contact>> {
    contacts_among(evidence, clusters, &labels(clusters, evidence.count()), 0)
}

/// The same within a slice of all the clusters. `labels` number them all, and the slice starts at `first`.
pub fn contacts_among(
    evidence: &Evidence,
    clusters: &[Cluster],
    labels: &[u32],
    first: u32,
) -> Vec<BTreeMap<u32, Contact>> {
    let contacts_of = |(own, cluster): (usize, &Cluster)| {
        let mut sums = BTreeMap::new();
        for &(partner, contact) in cluster.contigs().flat_map(|contig| evidence.contacts.of(contig)) {
            let other = labels[partner as usize].wrapping_sub(first);
            if other as usize != own && (other as usize) < clusters.len() {
                *sums.entry(other).or_default() += contact;
            }
        }
        sums
    };
    clusters.par_iter().enumerate().map(contacts_of).collect()
}

/// One cluster for each label that is used, in the labels' order.
pub fn gather(
    evidence: &Evidence,
    labels: impl Iterator<Item = Option<u32>>,
    weights: &[f32],
) -> Vec<Cluster> {
    let mut members: Vec<Vec<u32>> = Vec::new();
    for (contig, label) in labels.enumerate() {
        if let Some(label) = label {
            members.resize(members.len().max(label as usize + 1), Vec::new());
            members[label as usize].push(contig as u32);
        }
    }
    members.retain(|members| !members.is_empty());
    members
        .into_par_iter()
        .map(|members| Cluster::weighted(evidence, members, |contig| weights[contig]))
        .collect()
}
