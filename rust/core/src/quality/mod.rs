//! What a bin is worth: its domain, completeness and contamination, from its marker hits.
//!
//! The report's `estimate.js` repeats this for bins that are edited in the browser, so change both.

mod completeness;
mod contamination;
mod eukaryote;
mod frequencies;
#[cfg(test)]
mod tests;

pub use frequencies::Frequencies;

use crate::markers::{Domain, Hit, SECTIONS, model};

/// A family counts in full once this many sections are seen, since short stumps escape the scan.
const ENOUGH_SECTIONS: f32 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    NoMarkers,
    /// The markers say nothing of a eukaryote's completeness.
    Eukaryote,
    /// Both estimates are in per cent of a genome, so a bin of three genomes is 200% contaminated.
    Prokaryote {
        domain: Domain,
        completeness: f32,
        contamination: f32,
    },
}

/// A hit in a bin.
#[derive(Clone, Copy)]
struct Gene {
    contig: u32,
    hit: Hit,
    /// See [`Hit::strength`].
    strength: f32,
}

/// A bin's genes for each family of the model, best first.
struct Markers(Vec<Vec<Gene>>);

impl Markers {
    fn new(hits: &[(u32, Hit)]) -> Self {
        let mut families = vec![Vec::new(); model().families.len()];
        for &(contig, hit) in hits {
            families[usize::from(hit.family)].push(Gene { contig, hit, strength: hit.strength() });
        }
        for genes in &mut families {
            let columns = |gene: &Gene| (gene.hit.profile_start, gene.hit.profile_end);
            genes.sort_by(|a, b| b.hit.bits.total_cmp(&a.hit.bits).then(columns(a).cmp(&columns(b))));
        }
        Self(families)
    }

    /// How far each family is present, from 0 to 1.
    fn presence(&self) -> Vec<f32> {
        let seen = |genes: &Vec<Gene>| genes.iter().fold(0, |seen, gene| seen | gene.hit.seen_sections());
        self.0.iter().map(|genes| (seen(genes).count_ones() as f32 / ENOUGH_SECTIONS).min(1.0)).collect()
    }

    /// The domain with more copies of its exclusive families, or else with more of its families.
    fn domain(&self, presence: &[f32]) -> Option<Domain> {
        let support = [0, 1].map(|domain| {
            let (mut exclusive, mut present) = (0.0, 0.0);
            for ((family, genes), seen) in model().families.iter().zip(&self.0).zip(presence) {
                present += family.weights[domain] * seen;
                if family.exclusive {
                    exclusive += family.repeat_weights[domain] * (seen + overlaps(genes).sum::<f32>());
                }
            }
            (exclusive, present)
        });
        let domain = if support[1] > support[0] { Domain::Archaea } else { Domain::Bacteria };
        support.iter().any(|&(_, present)| present > 0.0).then_some(domain)
    }
}

/// For each gene of a family, the share of a whole gene in which it repeats those before it.
fn overlaps(genes: &[Gene]) -> impl Iterator<Item = f32> {
    genes.iter().scan(0, |covered, gene| {
        let own = gene.hit.own_sections();
        let again = (*covered & own).count_ones();
        *covered |= own;
        Some(again as f32 / SECTIONS as f32)
    })
}

/// Judges a bin of so many `bases`, from its hits, each with its contig's number.
pub fn estimate(hits: &[(u32, Hit)], bases: u64, frequencies: &Frequencies) -> Quality {
    if hits.is_empty() {
        return Quality::NoMarkers;
    }
    let markers = Markers::new(hits);
    if eukaryote::is_eukaryote(&markers, bases, frequencies) {
        return Quality::Eukaryote;
    }
    let presence = markers.presence();
    let Some(domain) = markers.domain(&presence) else { return Quality::NoMarkers };
    let extra = contamination::extra_genomes(&markers, &presence, domain, frequencies);
    let kept = completeness::lineage(&presence, domain, bases, extra, frequencies);
    // A second genome is most likely a relative, which cannot repeat what the lineage has lost.
    let families = model().families.iter().zip(kept);
    let lost: f32 =
        families.map(|(family, kept)| family.repeat_weights[domain as usize] * (1.0 - kept)).sum();
    Quality::Prokaryote {
        domain,
        completeness: 100.0 * completeness::completeness(&presence, domain, kept),
        contamination: 100.0 * extra / (1.0 - lost),
    }
}
