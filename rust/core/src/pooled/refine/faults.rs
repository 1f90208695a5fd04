//! Counts the given bins that are plainly wrong where they disagree with the search.
//!
//! Every binner sees composition and depth, and chooses its bins to fit them. So the disputes are settled by
//! markers and homology alone. A binning with few faults that these can see has few that they cannot see.

use rayon::prelude::*;

use super::binning::{Binning, Piece};
use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;

/// The share of the bins that are faulty. A bin counts by its markers, since without them little could show.
pub fn share(evidence: &Evidence, given: &Binning, own: &Binning) -> f32 {
    let audit = |members: &Vec<u32>| {
        let (params, bin) = (evidence.params, Cluster::of(evidence, members.clone()));
        let genomes = bin.summary.markers.genes / params.genome_families;
        // Markers in so few bases are a scrap of a genome, whether or not the rest can be found.
        if genomes == 0.0 || bin.bases < params.established_bases {
            return [genomes; 2];
        }
        let lost = lost_bases(evidence, &bin, given, own) / bin.bases;
        [genomes * (lost / params.faulty_share).min(1.0), genomes]
    };
    let audits: Vec<[f32; 2]> = given.bins.par_iter().map(audit).collect();
    // One sound bin and one faulty bin are added, so that a few bins prove little.
    let [faulty, all] = audits.iter().fold([1.0, 2.0], |[a, b], [faulty, all]| [a + faulty, b + all]);
    faulty / all
}

/// The bin's core is what it shares with its main cluster. The bin claims that its other contigs are of the
/// core's genome, and that the cluster's other contigs are not.
fn lost_bases(evidence: &Evidence, bin: &Cluster, given: &Binning, own: &Binning) -> f32 {
    let mut joined = own.pieces(evidence, &bin.members);
    let core = joined.remove(0);
    let cluster = own.bins.get(core.bin as usize).map_or(&[][..], Vec::as_slice);
    let mut parted = given.pieces(evidence, cluster);
    parted.retain(|piece| piece.bin != given.labels[bin.members[0] as usize]);
    let core = Cluster::of(evidence, core.members);
    let is_foreign =
        |piece: &&Piece| are_two_genomes(evidence, &core, &Cluster::of(evidence, piece.members.clone()));
    let missing = |members: Vec<u32>| {
        let piece = Cluster::of(evidence, members);
        piece.bases * f32::from(unseen_odds(evidence, bin, &piece) > evidence.params.settling_odds)
    };
    // Small pieces may prove together what none proves alone.
    let together = missing(parted.iter().flat_map(|piece| piece.members.clone()).collect());
    let singly: f32 = parted.into_iter().map(|piece| missing(piece.members)).sum();
    joined.iter().filter(is_foreign).map(|piece| piece.bases).sum::<f32>() + together.max(singly)
}

/// By markers and homology.
pub fn are_two_genomes(evidence: &Evidence, a: &Cluster, b: &Cluster) -> bool {
    unseen_odds(evidence, a, b) < -evidence.params.settling_odds
}

fn unseen_odds(evidence: &Evidence, a: &Cluster, b: &Cluster) -> f32 {
    let ([first, second], bases) = ([a, b].map(|cluster| cluster.summary.markers), a.bases + b.bases);
    evidence.markers.odds(first.families, second.families, first.genes + second.genes, bases)
        + evidence.homology.pair_odds(&evidence.contacts.between(&a.members, &b.members), bases)
}
