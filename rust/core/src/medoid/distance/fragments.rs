//! The data behind TDP: how far apart random fragments are, within one genome and between two.

use rayon::prelude::*;

use super::tdp::{Tnf, euclidean};
use crate::composition::tetramers::{self, TETRAMERS};
use crate::io::chunks::{Chunk, Chunks};
use crate::io::fasta;
use crate::io::text::Source;
use crate::random::Random;
use crate::{Control, Error, Result};

/// Fragments start and end at multiples of this, so that their counts are differences of sums.
const STEP: usize = 500;
/// A genome gives fragments of up to a third of its length, or most pairs would overlap.
const FRAGMENTS_THAT_MUST_FIT: usize = 3;
/// Fragments of each length, shared out among the genomes.
const FRAGMENTS: usize = 16_384;
const MIN_FRAGMENTS_PER_GENOME: usize = 8;

/// The histograms' bins divide the distances from 0 to [`MAX_DISTANCE`] evenly.
pub const BINS: usize = 2048;
pub const MAX_DISTANCE: f32 = std::f32::consts::SQRT_2;

struct Fragment {
    start: usize,
    tnf: Tnf,
}

/// For each length that the genome can give, its fragments.
type Genome = Vec<Vec<Fragment>>;

/// Counts of pairs from one genome, then from two.
pub type Histograms = [[u32; BINS]; 2];

/// Draws `pairs` pairs of each kind for each two of the rising `lengths` that two genomes can give.
/// The result goes through the lower triangle row by row: (0, 0), (1, 0), (1, 1), ...
pub fn histograms(
    sources: &[Source],
    lengths: &[usize],
    pairs: usize,
    seed: u64,
    control: &Control,
) -> Result<Vec<Histograms>> {
    let steps: Vec<usize> = lengths.iter().map(|length| length / STEP).collect();
    let each = (FRAGMENTS / sources.len().max(1)).max(MIN_FRAGMENTS_PER_GENOME);
    let mut seeds = Random::new(seed);
    let genome_seeds: Vec<u64> = sources.iter().map(|_| seeds.bits()).collect();
    control.begin("cutting genomes", 0);
    let genomes: Vec<Result<Genome>> = (sources.par_iter().zip(genome_seeds))
        .map(|(&source, seed)| Ok(cut(&running_counts(source, control)?, &steps, each, Random::new(seed))))
        .collect();
    let genomes = genomes.into_iter().collect::<Result<Vec<_>>>()?;

    let able = |length: usize| genomes.iter().filter(|genome| genome.len() > length).collect::<Vec<_>>();
    let usable = (0..steps.len()).take_while(|&length| able(length).len() >= 2).count();
    if usable < 2 {
        let least = lengths[1] * FRAGMENTS_THAT_MUST_FIT;
        return Err(Error::Parameter(format!(
            "give two or more genomes of at least {least} bases, one a file"
        )));
    }
    let cells = (0..usable).flat_map(|long| (0..=long).map(move |short| (long, short)));
    let cells: Vec<_> = cells.map(|cell| (cell, seeds.bits())).collect();
    control.begin("comparing fragments", (cells.len() * pairs) as u64);
    (cells.into_par_iter())
        .map(|((long, short), seed)| {
            compare([&able(long), &able(short)], [long, short], &steps, pairs, Random::new(seed), control)
        })
        .collect()
}

/// The tetramer counts up to each step. Contigs are laid end to end, without their gaps.
fn running_counts(source: Source, control: &Control) -> Result<Vec<[u32; TETRAMERS]>> {
    let mut chunks = Chunks::open(source, fasta::FRAMING, control)?;
    let (mut chunk, mut codes) = (Chunk::default(), Vec::new());
    let mut sums = vec![[0u32; TETRAMERS]];
    while chunks.read(&mut chunk, control)? {
        for record in fasta::records(&chunk, source.name) {
            record?.codes(&mut codes)?;
            for piece in codes.windows(STEP + 3).step_by(STEP) {
                let (counts, last) = (tetramers::count(piece), sums[sums.len() - 1]);
                if counts.iter().sum::<u32>() as usize > STEP * 9 / 10 {
                    sums.push(std::array::from_fn(|word| last[word].wrapping_add(counts[word])));
                }
            }
        }
    }
    if sums.len() == 1 {
        return Err(source.error(format_args!("no stretch of over {STEP} known bases")));
    }
    Ok(sums)
}

fn cut(sums: &[[u32; TETRAMERS]], steps: &[usize], each: usize, mut random: Random) -> Genome {
    let mut fragment = |span: usize, slot: usize| {
        // One start in each of `each` equal parts, so that some pairs are sure not to overlap.
        let starts = sums.len() - span;
        let start = (slot * starts + random.below(starts)) / each;
        let counts = std::array::from_fn(|word| sums[start + span][word].wrapping_sub(sums[start][word]));
        Fragment { start, tnf: tetramers::scale(counts) }
    };
    (steps.iter().take_while(|&&span| span * FRAGMENTS_THAT_MUST_FIT < sums.len()))
        .map(|&span| (0..each).map(|slot| fragment(span, slot)).collect())
        .collect()
}

/// `genomes` are those that can give the longer and the shorter length.
fn compare(
    genomes: [&[&Genome]; 2],
    [long, short]: [usize; 2],
    steps: &[usize],
    pairs: usize,
    mut random: Random,
    control: &Control,
) -> Result<Histograms> {
    const BATCH: usize = 4096;
    fn pick<'a, T>(items: &'a [T], random: &mut Random) -> &'a T {
        &items[random.below(items.len())]
    }
    let bin = |a: &Fragment, b: &Fragment| {
        ((euclidean(&a.tnf, &b.tnf) * (BINS as f32 / MAX_DISTANCE)) as usize).min(BINS - 1)
    };
    let mut counts = [[0; BINS]; 2];
    for pair in 0..pairs {
        // Going through the genomes in turn weighs them equally, and keeps one in the cache.
        let own = genomes[0][pair * genomes[0].len() / pairs];
        let (first, apart) = loop {
            let (a, b) = (pick(&own[long], &mut random), pick(&own[short], &mut random));
            if a.start + steps[long] <= b.start || b.start + steps[short] <= a.start {
                break (a, b);
            }
        };
        let other = loop {
            let other = *pick(genomes[1], &mut random);
            if !std::ptr::eq(own, other) {
                break other;
            }
        };
        counts[0][bin(first, apart)] += 1;
        counts[1][bin(first, pick(&other[short], &mut random))] += 1;
        if pair % BATCH == BATCH - 1 {
            control.advance(BATCH as u64)?;
        }
    }
    Ok(counts)
}
