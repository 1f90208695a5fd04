//! What is fitted to the assembly at hand.

pub mod close_axes;
pub mod covariance;
pub mod link_worth;
pub mod metric;
pub mod noise;
pub mod unclustered;
pub mod units;

use super::cluster::Cluster;
use super::evidence::Evidence;
use super::evidence::length::{LENGTH_CLASSES, length_class};

/// A contig beside its cluster: one observation of the noise.
pub struct Member<'a> {
    pub contig: usize,
    pub label: usize,
    pub cluster: &'a Cluster,
    /// The contig's share of the cluster's weight.
    pub share: f32,
}

/// About `count` members, as many of each length as of any other, for which `belongs` holds.
///
/// A few large mixtures could lead the fit, so no cluster gives many more members than the others.
pub fn training_members<'a>(
    evidence: &Evidence,
    (clusters, weights): (&'a [Cluster], &[f32]),
    count: usize,
    belongs: impl Fn(usize) -> bool,
) -> Vec<Member<'a>> {
    let mut classes = [0; LENGTH_CLASSES];
    evidence.lengths.iter().for_each(|&length| classes[length_class(length)] += 1);
    let strides = classes.map(|contigs| 1 + contigs * LENGTH_CLASSES / count);
    let is_drawn = |&contig: &usize| contig % strides[length_class(evidence.lengths[contig])] == 0;
    let teachers = clusters.iter().enumerate().filter(|(_, cluster)| {
        cluster.bases > evidence.params.min_training_bases && cluster.members.len() >= 4
    });
    let most = evidence.params.max_training_excess * count as f32 / teachers.clone().count() as f32;
    let mut members = Vec::new();
    for (label, cluster) in teachers {
        let member =
            |contig: usize| Member { contig, label, cluster, share: weights[contig] / cluster.weight };
        let drawn = cluster.contigs().filter(is_drawn).map(member);
        let found: Vec<Member> =
            drawn.filter(|member| member.share < 0.5 && belongs(member.contig)).collect();
        let step = (found.len() as f32 / most).ceil().max(1.0) as usize;
        members.extend(found.into_iter().step_by(step));
    }
    members
}
