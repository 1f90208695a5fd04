//! Single-copy families as bit sets, and what sharing them says.

use crate::markers::{Hit, MAX_FAMILIES, model};
use crate::simd::lanes::ln;

/// About how many families a genome has.
const GENOME_FAMILIES: f32 = 100.0;
/// With so many bases to a gene, markers count for nothing, and with so few, in full.
const SPARSE_BASES: f32 = 105_000.0;
const DENSE_BASES: f32 = 70_000.0;
/// The price of each family that both sets have.
const CLASH: f32 = 1.5;
/// The reward, on a log scale, for clashes that two genomes would have had and these have not.
const COMPLEMENT: f32 = 3.0;
/// The share of families that one genome may have twice.
const TOLERATED: f32 = 0.04;
/// Neighbouring contigs may share a k-mer, so a cut gene must reach this far past its middle.
const MIDDLE_MARGIN: u16 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Families([u64; MAX_FAMILIES / 64]);

impl Families {
    /// A gene belongs to the contig that has its middle, so a cut one counts once.
    pub fn add(&mut self, hit: &Hit) {
        let (family, middle) = (usize::from(hit.family), hit.profile_length / 2);
        if (!hit.cut_start || hit.profile_start + MIDDLE_MARGIN <= middle)
            && (!hit.cut_end || hit.profile_end >= middle + MIDDLE_MARGIN)
            && model().families[family].weights != [0.0; 2]
        {
            self.set(family, true);
        }
    }

    pub fn set(&mut self, family: usize, present: bool) {
        let word = &mut self.0[family / 64];
        *word = *word & !(1 << (family % 64)) | u64::from(present) << (family % 64);
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    #[inline(always)]
    pub fn count(self) -> f32 {
        self.0.iter().map(|word| word.count_ones()).sum::<u32>() as f32
    }

    #[inline(always)]
    pub fn shared(self, other: Self) -> f32 {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word])).count()
    }

    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn each(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(word, bits)| {
            let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
            let remaining = std::iter::successors(Some(bits), without_lowest).take_while(|&bits| bits != 0);
            remaining.map(move |bits| 64 * word + bits.trailing_zeros() as usize)
        })
    }

    /// From 0 to 1, which is reached once there is no doubt that a good part of a genome is here.
    #[inline(always)]
    pub fn substance(self) -> f32 {
        (self.count() / (0.4 * GENOME_FAMILIES)).min(1.0)
    }

    /// From 0 to 1, in the domain where it is greater.
    pub fn completeness(self) -> f32 {
        let share =
            |domain: usize| self.each().map(|family| model().families[family].weights[domain]).sum::<f32>();
        share(0).max(share(1))
    }

    /// How far markers apply to so many bases. A eukaryote has few, and some of those twice.
    #[inline(always)]
    pub fn relevance(genes: f32, bases: f32) -> f32 {
        ((SPARSE_BASES - bases / (genes + 3.0)) / (SPARSE_BASES - DENSE_BASES)).clamp(0.0, 1.0)
    }

    /// The log odds that the two sets come from one genome.
    #[inline(always)]
    pub fn odds(self, other: Self) -> f32 {
        let (shared, by_chance) = (self.shared(other), self.count() * other.count() / GENOME_FAMILIES);
        let clashes = (shared - TOLERATED * by_chance).max(0.0);
        // Markers sit in operons, so many absent clashes are far from independent.
        COMPLEMENT * ln(1.0 + (by_chance - 2.0 * shared).max(0.0)) - CLASH * clashes
    }
}

/// How many of a pool's contigs carry each family.
pub struct Copies {
    counts: [i32; MAX_FAMILIES],
    pub present: Families,
}

impl FromIterator<Families> for Copies {
    fn from_iter<I: IntoIterator<Item = Families>>(contigs: I) -> Self {
        let mut copies = Self { counts: [0; MAX_FAMILIES], present: Families::default() };
        contigs
            .into_iter()
            .filter(|families| !families.is_empty())
            .for_each(|families| copies.change(families, 1));
        copies
    }
}

impl Copies {
    pub fn change(&mut self, families: Families, by: i32) {
        for family in families.each() {
            self.counts[family] += by;
            self.present.set(family, self.counts[family] > 0);
        }
    }
}
