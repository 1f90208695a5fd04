//! Turns the search's odds into chances that hold, by two logistic regressions.
//!
//! The odds alone are too sure where a cluster is itself a mixture. So both regressions look at the cluster
//! as it was before its conflicts were resolved: at its doubt without the markers, and with every member.

use super::Verdict;
use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;
use crate::pooled::search::Membership;
use crate::simd::lanes::{self, ln, logistic};

pub const CONTIG_TRAITS: usize = 7;
pub const CLUSTER_TRAITS: usize = 8;

/// `benches/fit_confidence.py` fits both sets of weights, in the order of the traits below.
const CONTIG_WEIGHTS: [f32; CONTIG_TRAITS] = [-4.966, 0.240, 0.159, 0.124, -2.155, -0.485, -0.582];
const CLUSTER_WEIGHTS: [f32; CLUSTER_TRAITS] = [-9.311, -1.418, 4.531, -0.963, -3.885, 1.436, -0.654, -0.859];

/// For each member, without its cluster's number and group.
pub fn verdicts(evidence: &Evidence, cluster: &Cluster, memberships: &[Membership]) -> Vec<Verdict> {
    let share = |of: &dyn Fn(usize) -> f32| {
        cluster.contigs().map(|contig| of(contig) * evidence.lengths[contig]).sum::<f32>() / cluster.bases
    };
    // Such a contig is the main genome of its cluster, whichever that is.
    let is_core = |contig: usize| evidence.lengths[contig] > 0.5 * cluster.bases;
    let doubt = share(&|contig| if is_core(contig) { 0.0 } else { memberships[contig].doubt });
    let repeated = evidence.markers.repeated_share(&cluster.summary.markers, cluster.bases);
    let verdict = |contig: usize| {
        let (member, length) = (&memberships[contig], evidence.lengths[contig]);
        let twice = evidence.contacts.between(&[contig as u32], &cluster.members).duplicated;
        // The small numbers that are added keep each logarithm in the range that was fitted.
        let traits = [
            1.0,
            log_odds(member.confidence),
            log_odds(1.0 - member.doubt),
            member.odds.clamp(-5.0, 20.0),
            (twice / length).min(1.0),
            ln(doubt + 0.002),
            ln(repeated + 0.02),
        ];
        let confidence = if is_core(contig) { 1.0 } else { logistic(lanes::dot(&CONTIG_WEIGHTS, &traits)) };
        Verdict { confidence, traits: (traits, [0.0; CLUSTER_TRAITS]), ..Verdict::NONE }
    };
    let mut verdicts: Vec<Verdict> = cluster.contigs().map(verdict).collect();
    let mut surest_first: Vec<(usize, &mut Verdict)> = cluster.contigs().zip(&mut verdicts).collect();
    surest_first.sort_by(|a, b| b.1.confidence.total_cmp(&a.1.confidence));
    let (mut bases, mut foreign, mut kept, mut wrong) = (0.0, 0.0, 0.0, 0.0);
    for (contig, verdict) in surest_first {
        bases += evidence.lengths[contig];
        foreign += evidence.lengths[contig] * (1.0 - verdict.confidence);
        verdict.impurity = foreign / bases;
        if verdict.confidence >= evidence.params.confident {
            (kept, wrong) = (bases, foreign);
        }
    }
    let traits = [
        1.0,
        ln((wrong + 1.0) / (kept + 3.0) + 0.002),
        kept / cluster.bases,
        ln(evidence.duplication(cluster) + 0.01),
        share(&|contig| if is_core(contig) { 0.0 } else { memberships[contig].outlier }),
        (cluster.summary.markers.families.count() / evidence.params.genome_families).min(1.0),
        doubt,
        evidence.markers.foreign_share(&cluster.summary.markers, cluster.bases),
    ];
    let most = 1.0 / (1.0 + (doubt / evidence.params.max_doubt).powi(8));
    let trust = logistic(lanes::dot(&CLUSTER_WEIGHTS, &traits)).min(most);
    verdicts.iter_mut().for_each(|verdict| (verdict.trust, verdict.traits.1) = (trust, traits));
    verdicts
}

fn log_odds(chance: f32) -> f32 {
    ln(chance / (1.0 - chance + 2e-5))
}
