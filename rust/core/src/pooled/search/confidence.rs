//! How far each final cluster can be trusted to be one genome.

use super::assign::Membership;
use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;

/// Each contig's cluster, with a confidence that is no greater than the confidence in that cluster.
pub fn judged(evidence: &Evidence, clusters: Vec<Cluster>, memberships: &[Membership]) -> Vec<Membership> {
    let mut judged = vec![Membership::NONE; memberships.len()];
    let mut count = 0;
    let mut add = |members: &[u32], confidence: &dyn Fn(usize) -> f32| {
        for contig in members.iter().map(|&contig| contig as usize) {
            judged[contig] =
                Membership { cluster: count, confidence: confidence(contig), ..Membership::NONE };
        }
        count += 1;
    };
    for mut cluster in clusters {
        while !cluster.members.is_empty() && starts_with_whole_genome(evidence, &cluster) {
            add(&cluster.members[..1], &|_| 1.0);
            cluster = Cluster::of(evidence, cluster.members.split_off(1));
        }
        let most = cluster_confidence(evidence, &cluster, memberships);
        add(&cluster.members, &|contig| memberships[contig].confidence.min(most));
    }
    // A long contig that fits no cluster is a cluster by itself.
    for (contig, _) in (0..).zip(memberships).filter(|(_, membership)| membership.label().is_none()) {
        if evidence.is_viable(contig, evidence.lengths[contig as usize]) {
            add(&[contig], &|contig| memberships[contig].confidence);
        }
    }
    judged
}

/// Relatives that cannot be told apart, and heaps of islands from many genomes, are both unsure of
/// their members.
fn cluster_confidence(evidence: &Evidence, cluster: &Cluster, memberships: &[Membership]) -> f32 {
    let (params, markers) = (evidence.params, cluster.summary.markers);
    let families = markers.families.count();
    let unsure: f32 =
        cluster.contigs().map(|contig| memberships[contig].doubt * evidence.lengths[contig]).sum();
    let substance = ((families / params.substantial_families).min(1.0)
        + cluster.bases / params.substantial_bases)
        .min(1.0);
    let allowed = params.fragment_doubt + substance * (params.genome_doubt - params.fragment_doubt);
    // A few repeats among a few families mean little.
    let repeated = (markers.genes - families)
        / families.max(0.5 * params.genome_families)
        / params.max_repeated_families;
    let excess = (unsure / cluster.bases / allowed)
        .max(evidence.markers.relevance(markers.genes, cluster.bases) * repeated);
    1.0 / (1.0 + (1.0 / params.confidence_at_limit - 1.0) * excess * excess * excess)
}

/// Whether the cluster's longest contig is a complete genome, which then stays alone.
fn starts_with_whole_genome(evidence: &Evidence, cluster: &Cluster) -> bool {
    let (params, markers, longest) = (evidence.params, cluster.summary.markers, cluster.members[0] as usize);
    let completeness = evidence.markers.families[longest].completeness();
    if evidence.circular[longest] && completeness >= params.circle_completeness {
        return true;
    }
    let lengths = cluster.contigs().map(|contig| evidence.lengths[contig]);
    let replicons: f32 = lengths.take_while(|&length| length >= params.min_replicon_length).sum();
    let is_one_of_several = markers.genes >= (1.0 + params.circle_completeness) * markers.families.count();
    completeness >= params.chromosome_completeness
        && (evidence.lengths[longest] >= params.lone_chromosome_share * replicons || is_one_of_several)
}
