//! Chains the seeds that two contigs share into homologous stretches.

use super::seeds::{BASES_PER_SEED, Seed, WOBBLE_BITS};

/// A seed that a set of contigs has more often than this is from a mobile element or a common motif.
const MAX_COPIES: usize = 5;
/// In seeds: the longest gap within a stretch, about four genes.
const MAX_GAP: u32 = (4000.0 / BASES_PER_SEED) as u32;
const MIN_SEEDS: u32 = 3;

/// Places are counted in seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// Indices into the contigs that were compared, the lesser first.
    pub contigs: [u32; 2],
    /// The place of the first shared seed on each contig, in the order of the first contig.
    pub first: [u32; 2],
    pub last: [u32; 2],
    pub seeds: u32,
    /// The seeds whose third bases have the same hash too.
    pub identical: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Match {
    contigs: [u32; 2],
    places: [u32; 2],
    identical: bool,
}

/// The stretches between different contigs, sorted by their pair of contigs.
pub fn stretches(contigs: &[&[Seed]]) -> Vec<Stretch> {
    let mut matches = matches(contigs);
    matches.sort_unstable_by_key(|one| {
        (u64::from(one.contigs[0]) << 32 | u64::from(one.contigs[1]), one.places)
    });
    let (mut found, mut open) = (Vec::new(), Vec::<Stretch>::new());
    let pairs = matches.chunk_by(|a, b| a.contigs == b.contigs);
    for pair in pairs.filter(|pair| pair.len() >= MIN_SEEDS as usize) {
        for one in pair {
            let closed = open.extract_if(.., |stretch| one.places[0] - stretch.last[0] > MAX_GAP);
            found.extend(closed.filter(|stretch| stretch.seeds >= MIN_SEEDS));
            match open
                .iter_mut()
                .filter(|stretch| stretch.leads_to(one.places))
                .max_by_key(|stretch| stretch.seeds)
            {
                Some(stretch) => {
                    stretch.last = one.places;
                    stretch.seeds += 1;
                    stretch.identical += u32::from(one.identical);
                }
                None => open.push(Stretch {
                    contigs: one.contigs,
                    first: one.places,
                    last: one.places,
                    seeds: 1,
                    identical: u32::from(one.identical),
                }),
            }
        }
        found.extend(open.drain(..).filter(|stretch| stretch.seeds >= MIN_SEEDS));
    }
    found
}

impl Stretch {
    /// Whether a match lies near the end of this, and about on its diagonal.
    fn leads_to(&self, places: [u32; 2]) -> bool {
        let steps = [places[0] - self.last[0], places[1].abs_diff(self.last[1])];
        steps[0].abs_diff(steps[1]) <= MAX_GAP / 4 + steps[0] / 2
    }
}

fn matches(contigs: &[&[Seed]]) -> Vec<Match> {
    // Two sets of bits pass on the few seeds that may occur twice, which spares sorting the rest.
    let total: usize = contigs.iter().map(|seeds| seeds.len()).sum();
    let bits = (32 * total).next_power_of_two().ilog2().clamp(6, Seed::BITS - WOBBLE_BITS);
    let slot = |seed: Seed| {
        ((seed >> (Seed::BITS - bits)) as usize / 64, 1u64 << ((seed >> (Seed::BITS - bits)) % 64))
    };
    let mut seen = vec![[0u64; 2]; 1 << (bits - 6)];
    for &seed in contigs.iter().copied().flatten() {
        let (word, bit) = slot(seed);
        let [once, twice] = &mut seen[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    let mut repeated: Vec<(Seed, u32, u32)> = Vec::new();
    for (contig, seeds) in (0..).zip(contigs) {
        for (place, &seed) in (0..).zip(*seeds) {
            let (word, bit) = slot(seed);
            if seen[word][1] & bit != 0 {
                repeated.push((seed, contig, place));
            }
        }
    }
    repeated.sort_unstable_by_key(|&(seed, ..)| seed);
    let mut matches = Vec::new();
    let runs = repeated.chunk_by(|a, b| a.0 >> WOBBLE_BITS == b.0 >> WOBBLE_BITS);
    for copies in runs.filter(|copies| copies.len() <= MAX_COPIES) {
        for (index, x) in copies.iter().enumerate() {
            for y in copies[..index].iter().filter(|y| y.1 != x.1) {
                let (a, b) = if x.1 < y.1 { (x, y) } else { (y, x) };
                matches.push(Match { contigs: [a.1, b.1], places: [a.2, b.2], identical: a.0 == b.0 });
            }
        }
    }
    matches
}
