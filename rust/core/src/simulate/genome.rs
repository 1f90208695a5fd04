//! Invented genomes: genes on both strands, with a GC content and a codon usage of their own.

use super::draws::{self, Purpose};
use crate::io::bases::{letter, reverse_complement};
use crate::markers::{Domain, GENETIC_CODE, Model};
use crate::random::Random;

const STOP: u8 = b'*';
/// The deviation of the logarithm of a genome's liking for a codon.
const CODON_BIAS: f64 = 0.6;
/// Sharpens the profiles of the markers, whose draws would otherwise be as odd as the oddest members.
const CONSERVATION: f64 = 1.4;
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

    fn total(&self) -> f64 {
        self.0[self.0.len() - 1].0
    }

    fn draw(&self, random: &mut Random) -> u8 {
        let point = random.unit() * self.total();
        self.0[self.0.partition_point(|&(sum, _)| sum < point)].1
    }
}

/// The letters of a genome of about `length` bases. With a model, it has one gene of each bacterial
/// marker family, even if those alone make it longer.
pub fn invent(length: usize, gc: f64, markers: Option<&Model>, seed: u64) -> Vec<u8> {
    let random = &mut draws::stream(seed, Purpose::Genome, [0, 0]);
    let base_weight = |code: u8| if matches!(code, 1 | 2) { gc } else { 1.0 - gc };
    let bases = Urn::new((0..4).map(|code| (base_weight(code), code)));
    let usage: Vec<(f64, u8)> = (0..64)
        .map(|codon| (spell(codon).map(base_weight).iter().product::<f64>(), codon))
        .map(|(weight, codon)| (weight * draws::factor(random, CODON_BIAS), codon))
        .collect();
    let sense = Urn::new(usage.iter().copied().filter(|&(_, codon)| meaning(codon) != STOP));
    let synonyms: Vec<Urn> = (0..=b'Z')
        .map(|residue| Urn::new(usage.iter().copied().filter(|&(_, codon)| meaning(codon) == residue)))
        .collect();

    let mut proteins = markers.map_or(Vec::new(), |model| marker_proteins(model, &synonyms, random));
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

/// A profile's scores are log odds in half bits, here applied to the genome's own use of amino acids.
fn marker_proteins(model: &Model, synonyms: &[Urn], random: &mut Random) -> Vec<Vec<u8>> {
    let weigh = |(residue, score): (u8, i32)| {
        (synonyms[usize::from(residue)].total() * libm::exp2(f64::from(score) / 2.0 * CONSERVATION), residue)
    };
    let mut draw = |column: [(u8, i32); 20]| Urn::new(column.into_iter().map(weigh)).draw(random);
    (0..model.families.len())
        .filter(|&family| model.families[family].weights[Domain::Bacteria as usize] > 0.0)
        .map(|family| model.columns(family).into_iter().map(&mut draw).collect())
        .collect()
}

/// TGA is a stop here, though the search for markers reads through it.
fn meaning(codon: u8) -> u8 {
    Some(GENETIC_CODE[usize::from(codon)]).filter(|&residue| residue != b'U').unwrap_or(STOP)
}

fn spell(codon: u8) -> [u8; 3] {
    [codon >> 4, (codon >> 2) & 3, codon & 3]
}
