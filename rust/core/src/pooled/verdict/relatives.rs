//! Gathers the clusters of relatives that could not be told apart.

use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::Evidence;

/// For each cluster its group, which is named after one of its clusters, or [`NONE`].
///
/// A distrusted cluster joins the distrusted one that it shares most homology with. It is a group by
/// itself if it has such homology within.
pub fn groups(evidence: &Evidence, clusters: &[Cluster], trust: &[f32]) -> Vec<u32> {
    let (params, contacts) = (evidence.params, cluster::contacts(evidence, clusters));
    let is_distrusted = |label: u32| trust[label as usize] < params.trusted;
    let mut groups = vec![NONE; clusters.len()];
    let root = |groups: &[u32], mut label: u32| {
        while ![NONE, label].contains(&groups[label as usize]) {
            label = groups[label as usize];
        }
        label
    };
    for (label, cluster) in (0..).zip(clusters).filter(|(label, _)| is_distrusted(*label)) {
        let others = contacts[label as usize].iter().filter(|(other, _)| is_distrusted(**other));
        let shares = others.map(|(&other, contact)| (other, contact.duplicated / cluster.bases));
        let related =
            shares.filter(|(_, share)| *share >= params.group_duplication).max_by(|a, b| a.1.total_cmp(&b.1));
        let alone = || (evidence.duplication(cluster) >= params.group_duplication).then_some(label);
        if let Some(partner) = related.map(|(other, _)| other).or_else(alone) {
            let [a, b] = [label, partner].map(|label| root(&groups, label));
            (groups[a as usize], groups[b as usize]) = (a.min(b), a.min(b));
        }
    }
    (0..)
        .zip(&groups)
        .map(|(label, &group)| if group == NONE { NONE } else { root(&groups, label) })
        .collect()
}
