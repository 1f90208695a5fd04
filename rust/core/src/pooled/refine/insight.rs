//! Whether a binning knows anything that the search does not.
//!
//! A binner that uses markers has few faults that markers can see, and may still make chimeras. But it draws
//! on the search's own evidence, and so it gives up on the same contigs or repeats the same mixtures.

use super::binning::Binning;
use crate::pooled::cluster::NONE;
use crate::pooled::evidence::Evidence;
use crate::pooled::verdict::Verdict;

/// From 0 to 1. Only the search's clusters that `given` has mostly binned count, so it may be a selection.
pub fn of(evidence: &Evidence, given: &Binning, own: &Binning, verdicts: &[Option<Verdict>]) -> f32 {
    let params = evidence.params;
    let (mut hard, mut left_out) = (0.0f32, 0.0);
    // A small genome's worth is added to both, so that a few doubts prove little.
    let (mut expected, mut contradicted) = (params.established_bases, params.established_bases);
    for cluster in &own.bins {
        let shares = given.shares(evidence, cluster);
        let main = shares.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(bin, _)| *bin);
        let Some(main) = main.filter(|_| shares.values().sum::<f32>() > 0.5) else { continue };
        for contig in cluster.iter().map(|&contig| contig as usize) {
            let (Some(verdict), bin) = (verdicts[contig], given.labels[contig]) else { continue };
            if verdict.confidence < params.hard_confidence {
                hard += 1.0;
                left_out += f32::from(bin == NONE);
            }
            if verdict.trust < params.trusted {
                expected += evidence.lengths[contig] * (1.0 - verdict.confidence);
                contradicted += evidence.lengths[contig] * f32::from(bin != NONE && bin != main);
            }
        }
    }
    let resolve = 1.0 - left_out / hard.max(1.0) / params.max_hesitation;
    let dissent = (contradicted / expected - params.min_dissent) / (1.0 - params.min_dissent);
    resolve.max(0.0) * dissent.clamp(0.0, 1.0)
}
