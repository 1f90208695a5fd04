//! Contamination, from extra copies and from markers of the other domain.
//!
//! Pure genomes have some of both: paralogues, duplicated stretches and borrowed genes. So each
//! extra copy counts by the chance that it is foreign. A few that a pure genome could well have
//! count for little, and among many others the same copies count in full.

use super::{Frequencies, Gene, Markers, overlaps};
use crate::markers::{Domain, model};

// Each doubt is the share of a second genome at which such a copy is as likely foreign as not.
// They add up, on top of the share of pure genomes that have the family twice.
const SAME_CONTIG_DOUBT: f32 = 0.08;
const PARALOGUE_DOUBT: f32 = 0.08;
const IDENTICAL_DOUBT: f32 = 0.05;
const OTHER_DOMAIN_DOUBT: f32 = 0.03;
/// A copy under this share of another's strength looks like a paralogue.
const PARALOGUE_STRENGTH: f32 = 0.8;
/// A copy is compared with only so many better ones, which bounds the work for a heap of genomes.
const COMPARED: usize = 16;
const ROUNDS: usize = 100;

struct ExtraCopy {
    /// What it adds if it is foreign, as a share of a genome.
    weight: f32,
    doubt: f32,
}

/// How many genomes the bin holds beside its own.
pub fn extra_genomes(markers: &Markers, presence: &[f32], domain: Domain, frequencies: &Frequencies) -> f32 {
    let copies = extra_copies(markers, presence, domain, frequencies);
    let all = copies.iter().fold(0.0, |sum, copy| sum + copy.weight);
    (0..ROUNDS).fold(all, |genomes: f32, _| {
        let share = genomes.min(1.0);
        // Squares sharpen the choice, so that a plain mixture is not understated for its odd copies.
        let foreign =
            |copy: &ExtraCopy| share.powi(2) / (share.powi(2) + (copy.doubt * (1.0 - share)).powi(2));
        copies.iter().fold(0.0, |sum, copy| sum + copy.weight * foreign(copy))
    })
}

fn extra_copies(
    markers: &Markers,
    presence: &[f32],
    domain: Domain,
    frequencies: &Frequencies,
) -> Vec<ExtraCopy> {
    let (own, other) = (domain as usize, 1 - domain as usize);
    let families = model().families.iter().zip(&markers.0);
    let telling = families.clone().filter(|(family, _)| family.exclusive && family.weights[own] > 0.0);
    let mut own_contigs: Vec<u32> = telling.flat_map(|(_, genes)| genes).map(|gene| gene.contig).collect();
    own_contigs.sort_unstable();
    let mut copies = Vec::new();
    for (index, (family, genes)) in families.enumerate().filter(|(_, (_, genes))| !genes.is_empty()) {
        for (rank, overlap) in overlaps(genes).enumerate() {
            let doubt = frequencies.twice[own][index] + doubt(&genes[rank], &genes[..rank.min(COMPARED)]);
            copies.push(ExtraCopy { weight: family.repeat_weights[own] * overlap, doubt });
        }
        if family.exclusive {
            let is_linked = genes.iter().all(|gene| own_contigs.binary_search(&gene.contig).is_ok());
            copies.push(ExtraCopy {
                weight: family.repeat_weights[other] * (presence[index] + overlaps(genes).sum::<f32>()),
                doubt: OTHER_DOMAIN_DOUBT + SAME_CONTIG_DOUBT * f32::from(is_linked),
            });
        }
    }
    copies.retain(|copy| copy.weight > 0.0);
    copies
}

/// How much `gene` looks like part of the same genome as the `better` genes of its family.
fn doubt(gene: &Gene, better: &[Gene]) -> f32 {
    let repeated = better.iter().filter(|other| other.hit.own_sections() & gene.hit.own_sections() != 0);
    let any = |holds: &dyn Fn(&Gene) -> bool| f32::from(repeated.clone().any(holds));
    let alignment = |gene: &Gene| (gene.hit.bits, gene.hit.profile_start, gene.hit.profile_end);
    SAME_CONTIG_DOUBT * any(&|other| other.contig == gene.contig)
        + PARALOGUE_DOUBT * any(&|other| gene.strength < PARALOGUE_STRENGTH * other.strength)
        + IDENTICAL_DOUBT * any(&|other| alignment(other) == alignment(gene))
}
