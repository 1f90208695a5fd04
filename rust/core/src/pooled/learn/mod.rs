//! What is fitted to the assembly at hand.

pub mod covariance;
pub mod metric;
pub mod noise;

use super::cluster::Cluster;
use super::evidence::Evidence;
use super::evidence::length::{LENGTH_CLASSES, length_class};

/// A contig beside its cluster: one observation of the noise.
pub struct Member<'a> {
    pub contig: usize,
    pub cluster: &'a Cluster,
    /// The contig's share of the cluster's weight.
    pub share: f32,
}

/// About `count` members of established clusters, as many of each length as of any other.
pub fn training_members<'a>(
    evidence: &Evidence,
    clusters: &'a [Cluster],
    weights: &[f32],
    count: usize,
) -> Vec<Member<'a>> {
    let mut classes = [0; LENGTH_CLASSES];
    evidence.lengths.iter().for_each(|&length| classes[length_class(length)] += 1);
    let strides = classes.map(|contigs| 1 + contigs * LENGTH_CLASSES / count);
    let is_established =
        |cluster: &&Cluster| cluster.bases > evidence.params.established_bases && cluster.members.len() >= 4;
    let mut members = Vec::new();
    for cluster in clusters.iter().filter(is_established) {
        for contig in cluster.contigs() {
            let share = weights[contig] / cluster.weight;
            if share < 0.5 && contig % strides[length_class(evidence.lengths[contig])] == 0 {
                members.push(Member { contig, cluster, share });
            }
        }
    }
    members
}
