//! Chains the seeds that two contigs share into homologous stretches.

use super::matches::for_each_pair;
use super::seeds::{BASES_PER_SEED, Seed};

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

/// The stretches between different contigs, sorted by their pair of contigs.
pub fn stretches(contigs: &[&[Seed]]) -> Vec<Stretch> {
    let (mut found, mut open) = (Vec::new(), Vec::<Stretch>::new());
    for_each_pair(contigs, |pair| {
        if pair.len() < MIN_SEEDS as usize {
            return;
        }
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
    });
    found
}

/// The share of the contigs' seeds that lie in any of the stretches.
pub fn covered_share<'a>(stretches: impl Iterator<Item = &'a Stretch>, contigs: &[&[Seed]]) -> f32 {
    let mut spans: Vec<_> = stretches.flat_map(Stretch::spans).collect();
    spans.sort_unstable();
    let mut covered = 0;
    for on_contig in spans.chunk_by(|a, b| a.0 == b.0) {
        let mut reached = 0;
        for &(_, start, end) in on_contig {
            covered += end.saturating_sub(start.max(reached)) as usize;
            reached = reached.max(end);
        }
    }
    covered as f32 / contigs.iter().map(|seeds| seeds.len()).sum::<usize>().max(1) as f32
}

impl Stretch {
    /// Each copy's contig, and its least and greatest place there.
    pub fn spans(&self) -> [(u32, u32, u32); 2] {
        let Stretch { contigs, first, last, .. } = *self;
        [0, 1].map(|side| (contigs[side], first[side].min(last[side]), first[side].max(last[side])))
    }

    /// Whether a match lies near the end of this, and about on its diagonal.
    fn leads_to(&self, places: [u32; 2]) -> bool {
        let steps = [places[0] - self.last[0], places[1].abs_diff(self.last[1])];
        steps[0].abs_diff(steps[1]) <= MAX_GAP / 4 + steps[0] / 2
    }
}
