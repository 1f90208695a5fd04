//! Cuts a cluster in two wherever the halves would not have been merged.

use rayon::prelude::*;

use super::beliefs::{self, Node};
use crate::pooled::cluster::{Cluster, NONE};
use crate::pooled::evidence::{Contact, Evidence, Families};

/// Members that one task weighs at least.
const TASK_MEMBERS: usize = 512;

pub fn split(evidence: &Evidence, cluster: Cluster) -> Vec<Cluster> {
    let Some([a, b]) = best_cut(evidence, &cluster) else { return vec![cluster] };
    let (mut first, second) = rayon::join(|| split(evidence, a), || split(evidence, b));
    first.extend(second);
    first
}

fn best_cut(evidence: &Evidence, cluster: &Cluster) -> Option<[Cluster; 2]> {
    let params = evidence.params;
    if cluster.members.len() < 2 || cluster.bases < params.min_split_bases.min(2.0 * evidence.min_bin_size) {
        return None;
    }
    let duplication = evidence.duplication(cluster);
    let relatedness = evidence.homology.relatedness(duplication, 1.0);
    let sample = sample(evidence, &cluster.members);
    let mut found = best_trial(evidence, cluster, &sample, (params.split_steps, relatedness));
    // A sample breaks the chains of homologs, so close relatives need all members. That takes longer.
    let is_plain =
        |[a, b]: &[Cluster; 2]| evidence.pair_odds(a, b, &Contact::default()) < params.plain_split_odds;
    if duplication >= params.phasing_duplication && !found.as_ref().is_some_and(is_plain) {
        let start =
            best_trial(evidence, cluster, &cluster.members, (params.phasing_trial_steps, relatedness));
        found = converge(evidence, &cluster.members, start?, (params.phasing_steps, relatedness))
            .map(|(_, halves)| halves);
    }
    divide(evidence, &cluster.members, &found?, relatedness)
        .filter(|[a, b]| evidence.union_odds(a, b) < params.split_odds)
}

/// The most different halves of `members` that a few starts lead to, if any are promising.
fn best_trial(
    evidence: &Evidence,
    cluster: &Cluster,
    members: &[u32],
    effort: (usize, f32),
) -> Option<[Cluster; 2]> {
    let params = evidence.params;
    let alone = |contig: u32| Cluster::of(evidence, vec![contig]);
    let conflicting = conflicting_pairs(evidence, members).map(|pair| pair.map(alone));
    let outlying =
        worst_fits(evidence, cluster, members).into_iter().map(|contig| [cluster.clone(), alone(contig)]);
    let least_bases = params.min_half_bases * evidence.min_cluster_bases / params.min_cluster_bases;
    let starts: Vec<[Cluster; 2]> = conflicting.chain(outlying).collect();
    let trials = starts.into_par_iter().filter_map(|start| converge(evidence, members, start, effort));
    let promising = trials
        .filter(|(odds, [a, b])| *odds < params.promising_split_odds && a.bases.min(b.bases) >= least_bases);
    promising.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, halves)| halves)
}

/// The members that a split is tried out on.
fn sample(evidence: &Evidence, members: &[u32]) -> Vec<u32> {
    let count = evidence.params.split_sample;
    let (stride, mut carriers) = (members.len() / count + 1, 0..2 * count);
    let is_taken = |&(rank, &contig): &(usize, &u32)| {
        rank < count
            || rank % stride == 0
            || evidence.markers.has_any(contig as usize) && carriers.next().is_some()
    };
    members.iter().enumerate().filter(is_taken).map(|(_, &contig)| contig).collect()
}

/// The longest pairs of contigs that share the most families.
fn conflicting_pairs(evidence: &Evidence, members: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    let mut conflicts = evidence.markers.conflicts(members);
    for &contig in members {
        let homologs = evidence.contacts.of(contig as usize).iter().filter(|(other, contact)| {
            *other > contig && contact.duplicated > 0.0 && members.binary_search(other).is_ok()
        });
        conflicts.extend(homologs.map(|(other, contact)| {
            (contact.duplicated / evidence.params.duplicated_bases_per_nat, [contig, *other])
        }));
    }
    conflicts
        .iter_mut()
        .for_each(|(shared, pair)| *shared = shared.sqrt() * evidence.weight(pair[1] as usize));
    conflicts.sort_by(|a, b| b.0.total_cmp(&a.0));
    conflicts.into_iter().take(evidence.params.split_starts).map(|(_, pair)| pair)
}

/// The worst fitting contig among the 6 longest, among the 24 longest, and so on.
fn worst_fits(evidence: &Evidence, cluster: &Cluster, members: &[u32]) -> Vec<u32> {
    let longest = &members[..members.len().min(6 << (2 * evidence.params.split_starts.saturating_sub(1)))];
    let odds: Vec<f32> =
        longest.iter().map(|&contig| evidence.relative_odds(contig as usize, [cluster])[0]).collect();
    let worst = |count: usize| (0..count.min(members.len())).min_by(|&a, &b| odds[a].total_cmp(&odds[b]));
    let ranks = (0..evidence.params.split_starts).filter_map(|start| worst(6 << (2 * start)));
    let mut found: Vec<u32> = ranks.map(|rank| members[rank]).collect();
    found.dedup();
    found
}

/// Divides the members until the halves stop changing, and returns them with the odds of their union.
fn converge(
    evidence: &Evidence,
    members: &[u32],
    mut halves: [Cluster; 2],
    (steps, relatedness): (usize, f32),
) -> Option<(f32, [Cluster; 2])> {
    let mut odds = 0.0;
    for step in 0..steps {
        let before = halves[0].bases;
        halves = divide(evidence, members, &halves, relatedness)?;
        odds = evidence.union_odds(&halves[0], &halves[1]);
        if halves[0].bases == before || step > 0 && odds > evidence.params.negligible_odds {
            break;
        }
    }
    Some((odds, halves))
}

/// Gives each member to the likelier half; the surest go first and claim their markers.
fn divide(
    evidence: &Evidence,
    members: &[u32],
    halves: &[Cluster; 2],
    relatedness: f32,
) -> Option<[Cluster; 2]> {
    let node = |&contig: &u32| Node {
        contig,
        clusters: [0, 1],
        odds: evidence.relative_odds(contig as usize, halves.each_ref()),
        relatedness,
    };
    let nodes: Vec<Node<2>> = members.par_iter().with_min_len(TASK_MEMBERS).map(node).collect();
    let preference = |(node, added): (&Node<2>, [f32; 2])| {
        (node.odds[1] - node.odds[0] + added[1] - added[0], node.contig)
    };
    let mut preferences: Vec<(f32, u32)> =
        nodes.iter().zip(beliefs::partner_odds(evidence, &nodes, |_| NONE)).map(preference).collect();
    preferences.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let (mut sides, mut claimed) = ([Vec::new(), Vec::new()], [Families::default(); 2]);
    for (preference, contig) in preferences {
        let families = evidence.markers.families[contig as usize];
        let side = usize::from(preference > families.shared(claimed[1]) - families.shared(claimed[0]));
        claimed[side] = claimed[side].with(families);
        sides[side].push(contig);
    }
    sides.iter().all(|side| !side.is_empty()).then(|| sides.map(|side| Cluster::of(evidence, side)))
}
