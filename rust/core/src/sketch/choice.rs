//! Chooses the samples that best tell an assembly's genomes apart.
//!
//! Contigs of like GC content are paired, since composition helps least there. Each step takes the
//! sample that separates most of the pairs that those before it have left together.

use std::cmp::Reverse;

use rayon::prelude::*;

/// Each contig is paired with this many that follow it.
const PARTNERS: usize = 12;
/// The probes that a contig's depth usually rests on.
const PROBES: f32 = 5.0;
/// How much the depths of one genome's contigs differ, beyond the noise of counting.
const SPREAD: f32 = 0.25;
/// A squared difference, in standard deviations, that noise alone often reaches.
const NOISE: f32 = 3.0;
/// And the excess over it that gives a sample half of the most that it can do.
const HALF_SURE: f32 = 6.0;

/// `depths` has a row for each sample, of contigs by rising GC content. Returns the samples that
/// bring those `given` up to `wanted`, best first, or fewer if no other adds anything.
pub fn choose(depths: &[f32], samples: usize, given: &[usize], wanted: usize) -> Vec<usize> {
    if depths.is_empty() {
        return Vec::new();
    }
    let separations: Vec<Vec<u8>> = depths.par_chunks(depths.len() / samples).map(separations).collect();
    let mut together = vec![1u32 << 23; separations[0].len()];
    let mut taken = Vec::new();
    while taken.len() < wanted.max(given.len()) {
        let gain = |sample: usize| {
            let pairs = together.iter().zip(&separations[sample]);
            (
                pairs.map(|(&weight, &apart)| u64::from(weight * u32::from(apart))).sum::<u64>(),
                Reverse(sample),
            )
        };
        let best = || {
            let others = (0..samples).into_par_iter().filter(|sample| !taken.contains(sample));
            others.map(gain).max().filter(|(gain, _)| *gain > 0).map(|(_, Reverse(sample))| sample)
        };
        let Some(sample) = given.get(taken.len()).copied().or_else(best) else { break };
        for (weight, &apart) in together.iter_mut().zip(&separations[sample]) {
            *weight -= *weight * u32::from(apart) / 256;
        }
        taken.push(sample);
    }
    taken.split_off(given.len())
}

/// For each pair, in 256ths. One sample goes only halfway, since binning needs several to be sure.
fn separations(depths: &[f32]) -> Vec<u8> {
    let separation = |(&one, &other): (&f32, &f32)| {
        let variance = (one + other + 1.0) / PROBES + SPREAD * SPREAD * (one + other) * (one + other) / 2.0;
        let excess = ((one - other) * (one - other) / variance - NOISE).max(0.0);
        (128.0 * excess / (excess + HALF_SURE)) as u8
    };
    (1..=PARTNERS).flat_map(|step| depths.iter().zip(depths.iter().skip(step)).map(separation)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefers_what_is_not_yet_known_and_stops_when_nothing_is_left() {
        let genomes = [[20., 20., 0., 0.], [30., 30., 0., 0.], [9., 9., 9., 9.], [20., 0., 20., 0.], [0.; 4]];
        let depths =
            Vec::from_iter(genomes.iter().flat_map(|sample| sample.iter().cycle().take(40).copied()));
        assert_eq!(choose(&depths, 5, &[0], 2), [3]);
        assert_eq!(choose(&depths, 5, &[0], 5), [3, 1]);
        assert_eq!(choose(&depths, 5, &[0, 2, 4], 2), [0; 0]);
    }
}
