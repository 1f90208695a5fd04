//! Single-copy marker genes: contigs that share families are from two genomes.

use super::families::Families;
use crate::pooled::Params;
use crate::simd::lanes::ln;

pub struct Markers<'p> {
    /// For each contig.
    pub families: Vec<Families>,
    params: &'p Params,
}

/// What a cluster keeps.
#[derive(Clone, Copy, Debug, Default)]
pub struct MarkerContent {
    pub families: Families,
    /// Counting every copy.
    pub genes: f32,
}

impl MarkerContent {
    #[inline(always)]
    pub fn of(families: Families) -> Self {
        Self { families, genes: families.count() }
    }

    #[inline(always)]
    pub fn add(&mut self, other: MarkerContent) {
        *self = Self { families: self.families.with(other.families), genes: self.genes + other.genes };
    }
}

impl<'p> Markers<'p> {
    pub fn new(families: Vec<Families>, params: &'p Params) -> Self {
        Self { families, params }
    }

    pub fn has_any(&self, contig: usize) -> bool {
        !self.families[contig].is_empty()
    }

    /// From 0 to 1: how far markers apply to so many bases.
    #[inline(always)]
    pub fn relevance(&self, genes: f32, bases: f32) -> f32 {
        let (sparse, dense) = (self.params.sparse_marker_spacing, self.params.dense_marker_spacing);
        // The three genes keep a small cluster that has none from passing for a eukaryote.
        ((sparse - bases / (genes + 3.0)) / (sparse - dense)).clamp(0.0, 1.0)
    }

    /// The second copies among a cluster's families. A few among a few families mean little.
    pub fn repeated_share(&self, content: &MarkerContent, bases: f32) -> f32 {
        let families = content.families.count();
        self.relevance(content.genes, bases) * (content.genes - families)
            / families.max(0.5 * self.params.genome_families)
    }

    /// The share of the lesser genome, if the markers are of two. Partial genomes repeat little of each other.
    pub fn foreign_share(&self, content: &MarkerContent, bases: f32) -> f32 {
        let genes = content.genes / self.params.genome_families;
        let repeated = genes - content.families.count() / self.params.genome_families;
        // The two completenesses add up to `genes`, and their product is `repeated`.
        let lesser = 0.5 * (genes - (genes * genes - 4.0 * repeated).max(0.0).sqrt());
        self.relevance(content.genes, bases) * lesser / genes.max(0.5)
    }

    /// For a contig beside a cluster, or for two clusters. `genes` and `bases` give the relevance.
    #[inline(always)]
    pub fn odds(&self, a: Families, b: Families, genes: f32, bases: f32) -> f32 {
        let params = self.params;
        let (shared, by_chance) = (a.shared(b), a.count() * b.count() / params.genome_families);
        let repeated = (shared - params.tolerated_repeats * by_chance).max(0.0);
        let complement = ln(1.0 + (by_chance - 2.0 * shared).max(0.0));
        self.relevance(genes, bases)
            * (params.complement_weight * complement - params.repeated_family_cost * repeated)
    }

    /// Pairs of `contigs` that are probably from two genomes, with the number of families that they share.
    pub fn conflicts(&self, contigs: &[u32]) -> Vec<(f32, [u32; 2])> {
        let families = |contig: u32| self.families[contig as usize];
        let carriers: Vec<u32> =
            contigs.iter().copied().filter(|&contig| self.has_any(contig as usize)).collect();
        let pairs =
            carriers.iter().enumerate().flat_map(|(i, &b)| carriers[..i].iter().map(move |&a| [a, b]));
        pairs
            .map(|[a, b]| (families(a).shared(families(b)), [a, b]))
            .filter(|(shared, _)| *shared > 0.0)
            .collect()
    }
}
