//! A complete chromosome keeps out another genome, but not its own replicons.

use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;

/// The cluster, with each complete chromosome apart from the contigs that repeat it.
pub fn separated(evidence: &Evidence, mut cluster: Cluster) -> Vec<Cluster> {
    let mut parts = Vec::new();
    while is_chromosome(evidence, cluster.members[0] as usize) {
        let (own, foreign) = sorted_out(evidence, &cluster);
        if foreign.is_empty() {
            break;
        }
        parts.push(Cluster::of(evidence, own));
        cluster = Cluster::of(evidence, foreign);
    }
    parts.push(cluster);
    parts
}

fn is_chromosome(evidence: &Evidence, contig: usize) -> bool {
    let params = evidence.params;
    let least =
        if evidence.circular[contig] { params.circle_completeness } else { params.chromosome_completeness };
    evidence.markers.families[contig].completeness() >= least
}

/// The longest member with what may be more of its genome, and the other members.
fn sorted_out(evidence: &Evidence, cluster: &Cluster) -> (Vec<u32>, Vec<u32>) {
    let (params, families) = (evidence.params, &evidence.markers.families);
    let (chromosome, rest) = cluster.members.split_at(1);
    let length = |contig: &u32| evidence.lengths[*contig as usize];
    let repeated = |contig: &u32| {
        let genes = families[*contig as usize].shared(families[chromosome[0] as usize]);
        let homologous = evidence.contacts.between(&[*contig], chromosome).duplicated;
        (genes * params.bases_per_marker).max(homologous).min(length(contig))
    };
    // Much of another genome repeats nothing, so where some of it does, all must go.
    if rest.iter().map(repeated).sum::<f32>() > params.foreign_share * rest.iter().map(length).sum::<f32>() {
        return (chromosome.to_vec(), rest.to_vec());
    }
    cluster.members.iter().partition(|&contig| {
        *contig == chromosome[0] || repeated(contig) <= params.foreign_share * length(contig)
    })
}
