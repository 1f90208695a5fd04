//! Sets of single-copy marker families.

use crate::markers::{Hit, MAX_FAMILIES, model};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Families([u64; MAX_FAMILIES / 64]);

impl Families {
    /// A gene belongs to the contig that has its middle, so a cut one counts once.
    pub fn add(&mut self, hit: &Hit) {
        let family = usize::from(hit.family);
        if hit.has_middle() && model().families[family].weights != [0.0; 2] {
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

    /// From 0 to 1, in the domain where it is greater.
    pub fn completeness(self) -> f32 {
        let share =
            |domain: usize| self.each().map(|family| model().families[family].weights[domain]).sum::<f32>();
        share(0).max(share(1))
    }
}

/// How many of a cluster's contigs carry each family.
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
