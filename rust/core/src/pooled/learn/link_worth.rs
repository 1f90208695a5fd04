//! Learns what a link is worth, from which links stay within the clusters that were found without any.

use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::links::{Join, LINK_TRAITS};
use crate::random::scramble;
use crate::simd::lanes::{self, ln, logistic};

/// More cost time and gain nothing.
const MAX_EXAMPLES: usize = 10_000;
const NEWTON_STEPS: usize = 8;

type Traits = [f32; LINK_TRAITS];

/// `label` gives the cluster of a contig that is sure of one.
pub fn fit(evidence: &mut Evidence, label: impl Fn(u32) -> Option<u32> + Sync) {
    let Evidence { links, depth, lengths, params, .. } = evidence;
    let is_known = |join: &&Join| join.contigs.iter().all(|&contig| label(contig).is_some());
    let known: Vec<&Join> = links.joins.iter().filter(is_known).collect();
    if known.is_empty() {
        return;
    }
    let examples: Vec<Join> =
        known.iter().step_by(known.len().div_ceil(MAX_EXAMPLES)).map(|&&join| join).collect();
    // Contigs of like depth often share a cluster without any link. Links to random partners show how often.
    let decoy = |(index, join): (usize, &Join)| {
        let partner = examples[scramble(index as u64 + 1) as usize % examples.len()].contigs[1];
        join.redirected(partner)
    };
    let decoys: Vec<Join> = examples.iter().enumerate().map(decoy).collect();
    let [real, random] = [examples, decoys].map(|joins| {
        let outcome =
            |join: &Join| (join.traits(depth, lengths), label(join.contigs[0]) == label(join.contigs[1]));
        logistic_regression(&joins.par_iter().map(outcome).collect::<Vec<_>>())
    });
    links.joins.par_iter_mut().for_each(|join| {
        let traits = join.traits(depth, lengths);
        let [within, by_chance] = [real, random].map(|weights| logistic(lanes::dot(&weights, &traits)));
        let by_chance = by_chance.min(params.max_chance_links);
        let true_share = ((within - by_chance) / (1.0 - by_chance)).clamp(0.0, params.max_true_links);
        join.odds = ln(1.0 + params.false_link_targets * true_share / (1.0 - true_share));
    });
}

/// By Newton's method, with a standard normal prior on each weight.
fn logistic_regression(examples: &[(Traits, bool)]) -> Traits {
    let mut weights = [0.0; LINK_TRAITS];
    for _ in 0..NEWTON_STEPS {
        let mut gradient = weights.map(|weight| -weight);
        let mut curvature = Matrix::from_rows(LINK_TRAITS, LINK_TRAITS, |index, row| row[index] = 1.0);
        for (traits, outcome) in examples {
            let chance = logistic(lanes::dot(&weights, traits));
            lanes::add_scaled(&mut gradient, traits, f32::from(*outcome) - chance);
            for (index, value) in traits.iter().enumerate() {
                lanes::add_scaled(curvature.row_mut(index), traits, value * chance * (1.0 - chance));
            }
        }
        let whitener = curvature.whitener();
        for row in whitener.values.chunks(LINK_TRAITS) {
            lanes::add_scaled(&mut weights, row, lanes::dot(row, &gradient));
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn the_regression_recovers_known_weights() {
        let (truth, mut random) = ([1.0, -2.0, 0.5, 0.0, 0.0, 1.5, 0.0, -1.0, 0.0], Random::new(1));
        let mut draw = |_| {
            let traits: Traits = std::array::from_fn(|_| 2.0 * random.unit() as f32 - 1.0);
            (traits, (random.unit() as f32) < logistic(lanes::dot(&truth, &traits)))
        };
        let found = logistic_regression(&(0..20_000).map(&mut draw).collect::<Vec<_>>());
        assert!(found.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 0.12), "{found:?}");
    }
}
