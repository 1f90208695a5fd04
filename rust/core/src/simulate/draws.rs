//! Keyed random streams, and the distributions that the simulation draws from.

use crate::random::{Random, scramble};

#[derive(Clone, Copy)]
pub enum Purpose {
    Genome,
    Cuts,
    Order,
    Abundance,
    ContigFactor,
    Depth,
    Pair,
}

pub fn stream(seed: u64, purpose: Purpose, keys: [u64; 2]) -> Random {
    let mix = |state: u64, key: u64| scramble(state.wrapping_add(0x9e37_79b9_7f4a_7c15)) ^ key;
    Random::new([purpose as u64, keys[0], keys[1]].into_iter().fold(seed, mix))
}

/// A bell of mean 0 and variance 1, from four uniform draws. It ends at 3.5, so no value is absurd.
pub fn bell(random: &mut Random) -> f64 {
    let bits = random.bits();
    let sum: u64 = (0..4).map(|part| (bits >> (16 * part)) & 0xffff).sum();
    (sum as f64 - 2.0 * 65535.0) * (3f64.sqrt() / 65536.0)
}

/// A factor with a median of 1 whose logarithm has this standard deviation.
pub fn factor(random: &mut Random, deviation: f64) -> f64 {
    libm::exp(deviation * bell(random))
}

pub fn exponential(random: &mut Random, mean: f64) -> f64 {
    -mean * libm::log(1.0 - random.unit())
}

/// Exact for small means; for others a bell with the Poisson's mean, variance and skew.
pub fn poisson(random: &mut Random, mean: f64) -> u64 {
    if mean > 20.0 {
        let z = bell(random);
        return (mean + mean.sqrt() * z + (z * z - 1.0) / 6.0 + 0.5) as u64;
    }
    let (mut left, mut mass, mut count) = (random.unit(), libm::exp(-mean), 0);
    while left >= mass && mass > 0.0 {
        left -= mass;
        count += 1;
        mass *= mean / count as f64;
    }
    count
}

pub fn shuffle<T>(random: &mut Random, items: &mut [T]) {
    for last in (1..items.len()).rev() {
        items.swap(last, random.below(last + 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poisson_has_its_mean_and_variance_on_both_paths() {
        let mut random = Random::new(1);
        for mean in [0.0, 0.3, 19.0, 21.0, 5000.0] {
            let counts: Vec<f64> = (0..100_000).map(|_| poisson(&mut random, mean) as f64).collect();
            let moment = |power| counts.iter().map(|count| (count - mean).powi(power)).sum::<f64>() / 1e5;
            assert!(moment(1).abs() <= 0.02 * mean.sqrt(), "{mean}");
            assert!((moment(2) - mean).abs() <= 0.03 * mean, "{mean}");
        }
    }
}
