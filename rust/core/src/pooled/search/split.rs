//! Cuts a cluster in two wherever the halves would not have been merged.

use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::{Evidence, Families};

pub fn split(evidence: &Evidence, cluster: Cluster) -> Vec<Cluster> {
    let Some([a, b]) = best_cut(evidence, &cluster) else { return vec![cluster] };
    let (mut first, second) = rayon::join(|| split(evidence, a), || split(evidence, b));
    first.extend(second);
    first
}

fn best_cut(evidence: &Evidence, cluster: &Cluster) -> Option<[Cluster; 2]> {
    let params = evidence.params;
    if cluster.members.len() < 2 || cluster.bases < params.min_split_bases {
        return None;
    }
    let sample = &sample(evidence, &cluster.members);
    let alone = |contig: u32| Cluster::of(evidence, vec![contig]);
    let conflicting = conflicting_pairs(evidence, sample).map(|pair| pair.map(alone));
    let outlying =
        worst_fits(evidence, cluster, sample).into_iter().map(|contig| [cluster.clone(), alone(contig)]);
    let (_, halves) = (conflicting.chain(outlying))
        .filter_map(|start| converge(evidence, sample, start))
        .filter(|(odds, [a, b])| {
            *odds < params.promising_split_odds && a.bases.min(b.bases) >= params.min_half_bases
        })
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    divide(evidence, &cluster.members, &halves).filter(|[a, b]| evidence.pair_odds(a, b) < params.split_odds)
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
    conflicts
        .iter_mut()
        .for_each(|(shared, pair)| *shared = shared.sqrt() * evidence.weight(pair[1] as usize));
    conflicts.sort_by(|a, b| b.0.total_cmp(&a.0));
    conflicts.into_iter().take(evidence.params.split_starts).map(|(_, pair)| pair)
}

/// The worst fitting contig among the 6 longest, among the 24 longest, and so on.
fn worst_fits(evidence: &Evidence, cluster: &Cluster, members: &[u32]) -> Vec<u32> {
    let odds: Vec<f32> =
        members.iter().map(|&contig| evidence.relative_odds(contig as usize, [cluster])[0]).collect();
    let worst = |count: usize| (0..count.min(members.len())).min_by(|&a, &b| odds[a].total_cmp(&odds[b]));
    let ranks = (0..evidence.params.split_starts).filter_map(|start| worst(6 << (2 * start)));
    let mut found: Vec<u32> = ranks.map(|rank| members[rank]).collect();
    found.dedup();
    found
}

/// Divides the members until the halves stop changing, and returns them with their pair odds.
fn converge(evidence: &Evidence, members: &[u32], mut halves: [Cluster; 2]) -> Option<(f32, [Cluster; 2])> {
    let mut odds = 0.0;
    for step in 0..evidence.params.split_steps {
        let before = halves[0].bases;
        halves = divide(evidence, members, &halves)?;
        odds = evidence.pair_odds(&halves[0], &halves[1]);
        if halves[0].bases == before || step > 0 && odds > evidence.params.negligible_odds {
            break;
        }
    }
    Some((odds, halves))
}

/// Gives each member to the likelier half; the surest go first and claim their markers.
fn divide(evidence: &Evidence, members: &[u32], halves: &[Cluster; 2]) -> Option<[Cluster; 2]> {
    let preference = |&contig: &u32| {
        let [first, second] = evidence.relative_odds(contig as usize, halves.each_ref());
        (second - first, contig)
    };
    let mut preferences: Vec<(f32, u32)> = members.iter().map(preference).collect();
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
