//! What the final clusters are worth: which contigs are sure, and which clusters are one genome.

mod chromosomes;
mod confidence;
mod relatives;

use rayon::prelude::*;

pub use self::confidence::{CLUSTER_TRAITS, CONTIG_TRAITS};
use super::cluster::{Cluster, NONE};
use super::evidence::Evidence;
use super::search::Membership;

#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub cluster: u32,
    /// The chance that the contig is of its cluster's main genome.
    pub confidence: f32,
    /// The expected share of foreign bases in this contig and the surer ones of its cluster.
    pub impurity: f32,
    /// The chance that nine tenths of the bases in its cluster's confident contigs are of one genome.
    pub trust: f32,
    /// The group of relatives that its cluster could not be separated from.
    pub group: u32,
    /// What `confidence` and `trust` were worked out from.
    pub traits: ([f32; CONTIG_TRAITS], [f32; CLUSTER_TRAITS]),
}

impl Verdict {
    const NONE: Self = Self {
        cluster: NONE,
        confidence: 0.0,
        impurity: 0.0,
        trust: 0.0,
        group: NONE,
        traits: ([0.0; CONTIG_TRAITS], [0.0; CLUSTER_TRAITS]),
    };
}

/// Passes `report` each contig that is in a cluster, with its verdict.
pub fn judge(
    evidence: &Evidence,
    clusters: Vec<Cluster>,
    memberships: &[Membership],
    mut report: impl FnMut(usize, Verdict),
) {
    let mut clusters: Vec<Cluster> =
        clusters.into_par_iter().flat_map_iter(|cluster| chromosomes::separated(evidence, cluster)).collect();
    // A long contig that fits no cluster is a cluster by itself.
    let alone = (0..).zip(memberships).filter(|&(contig, membership)| {
        membership.label().is_none() && evidence.is_viable(contig, evidence.lengths[contig as usize])
    });
    clusters.extend(alone.map(|(contig, _)| Cluster::of(evidence, vec![contig])));
    let verdicts: Vec<Vec<Verdict>> =
        clusters.par_iter().map(|cluster| confidence::verdicts(evidence, cluster, memberships)).collect();
    let trust: Vec<f32> = verdicts.iter().map(|members| members[0].trust).collect();
    let groups = relatives::groups(evidence, &clusters, &trust);
    for (label, (cluster, verdicts)) in clusters.iter().zip(verdicts).enumerate() {
        for (contig, verdict) in cluster.contigs().zip(verdicts) {
            report(contig, Verdict { cluster: label as u32, group: groups[label], ..verdict });
        }
    }
}
