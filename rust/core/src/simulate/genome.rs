//! Invented genomes: genes on both strands, with a GC content and a codon usage of their own.

use super::draws::{self, Purpose};
use super::pieces::{letter, reverse_complement};
use crate::random::Random;

/// The standard code, with codons in the order of their base codes.
const AMINO_ACIDS: &[u8; 64] = b"KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";
const STOP: u8 = b'*';
/// The deviation of the logarithm of a genome's liking for a codon.
const CODON_BIAS: f64 = 0.6;
const MEAN_PROTEIN: f64 = 300.0;
const MEAN_SPACER: f64 = 100.0;

/// Items to draw in proportion to their weights.
struct Urn(Vec<(f64, u8)>);

impl Urn {
    fn new(items: impl Iterator<Item = (f64, u8)>) -> Self {
        let mut sum = 0.0;
        let running = |(weight, item)| {
            sum += weight;
            (sum, item)
        };
        Self(items.map(running).collect())
    }

    fn draw(&self, random: &mut Random) -> u8 {
        let point = random.unit() * self.0[self.0.len() - 1].0;
        self.0[self.0.partition_point(|&(sum, _)| sum < point)].1
    }
}

/// The letters of a genome of about `length` bases.
pub fn invent(length: usize, gc: f64, seed: u64) -> Vec<u8> {
    let random = &mut draws::stream(seed, Purpose::Genome, [0, 0]);
    let base_weight = |code: u8| if matches!(code, 1 | 2) { gc } else { 1.0 - gc };
    let bases = Urn::new((0..4).map(|code| (base_weight(code), code)));
    let usage: Vec<(f64, u8)> = (0..64)
        .map(|codon| (spell(codon).map(base_weight).iter().product::<f64>(), codon))
        .map(|(weight, codon)| (weight * draws::factor(random, CODON_BIAS), codon))
        .collect();
    let meaning = |codon: u8| AMINO_ACIDS[usize::from(codon)];
    let sense = Urn::new(usage.iter().copied().filter(|&(_, codon)| meaning(codon) != STOP));
    let synonyms: Vec<Urn> = (0..=b'Z')
        .map(|residue| Urn::new(usage.iter().copied().filter(|&(_, codon)| meaning(codon) == residue)))
        .collect();

    let mut proteins: Vec<Vec<u8>> = Vec::new();
    let gene_size = |protein: &Vec<u8>| 3 * (protein.len() + 2) + MEAN_SPACER as usize;
    let mut filled: usize = proteins.iter().map(gene_size).sum();
    while filled < length {
        let residues = MEAN_PROTEIN * draws::factor(random, 0.5);
        proteins.push((0..residues as usize).map(|_| meaning(sense.draw(random))).collect());
        filled += gene_size(&proteins[proteins.len() - 1]);
    }
    draws::shuffle(random, &mut proteins);

    let mut genome = Vec::new();
    for protein in &proteins {
        let start = genome.len();
        for &residue in b"M".iter().chain(protein).chain([&STOP]) {
            genome.extend(spell(synonyms[usize::from(residue)].draw(random)));
        }
        if random.below(2) == 1 {
            reverse_complement(&mut genome[start..]);
        }
        let spacer = draws::exponential(random, MEAN_SPACER) as usize;
        genome.extend((0..spacer).map(|_| bases.draw(random)));
    }
    genome.into_iter().map(letter).collect()
}

fn spell(codon: u8) -> [u8; 3] {
    [codon >> 4, (codon >> 2) & 3, codon & 3]
}
