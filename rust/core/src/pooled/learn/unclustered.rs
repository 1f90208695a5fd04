//! Fits how much of the assembly belongs to none of the clusters.

/// Odds are counted in steps, over the range in which a contig's place can be in doubt.
const LEAST_ODDS: f32 = -10.0;
const STEP: f32 = 0.25;
const STEPS: usize = 140;
const ITERATIONS: usize = 50;

/// The prior odds of belonging to no cluster, on the scale where a cluster's are the log of its contigs.
/// `odds` are each contig's for its best cluster, and the clusters had `clustered` contigs.
pub fn prior_odds(odds: impl Iterator<Item = f32>, clustered: usize) -> f32 {
    let mut counts = [0.0f32; STEPS];
    odds.for_each(|odds| counts[(((odds - LEAST_ODDS) / STEP) as usize).min(STEPS - 1)] += 1.0);
    let likelihoods: [f32; STEPS] =
        std::array::from_fn(|step| libm::expf(LEAST_ODDS + (step as f32 + 0.5) * STEP));
    let (total, clustered) = (counts.iter().sum::<f32>(), clustered as f32 + 1.0);
    // Expectation-maximisation, with one contig added on either side.
    let improved = |prior: f32| {
        let outside =
            counts.iter().zip(likelihoods).map(|(count, likelihood)| count * prior / (prior + likelihood));
        let outside = outside.sum::<f32>().min(total);
        clustered * (outside + 1.0) / (total - outside + 1.0)
    };
    libm::logf((0..ITERATIONS).fold(0.01 * clustered, |prior, _| improved(prior)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prior_counts_the_contigs_that_fit_nowhere() {
        for outside in [30, 3000] {
            let odds = std::iter::repeat_n(20.0, 1000).chain(std::iter::repeat_n(-5.0, outside));
            assert!((prior_odds(odds, 1000) - (outside as f32).ln()).abs() < 0.1);
        }
    }
}
