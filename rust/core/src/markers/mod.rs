//! Single-copy marker genes, found in the six frames with no gene caller.
//!
//! A [`Scanner`] gives each contig's [`Hit`]s, from which [`crate::quality`] judges a bin.

mod align;
mod frames;
mod model;
mod part;
mod scanner;
mod seeds;
#[cfg(test)]
mod tests;

pub use frames::GENETIC_CODE;
pub use model::{Domain, Family, MAX_FAMILIES, MODEL_FILE, Model, load, model};
pub use part::SECTIONS;
pub use scanner::{Candidate, Scanner};

/// One gene, or part of one, on a contig.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// An index into [`Model::families`].
    pub family: u16,
    /// The columns that were matched, of the profile's `profile_length`.
    pub profile_start: u16,
    pub profile_end: u16,
    pub profile_length: u16,
    /// Whether the gene's start lies off the contig.
    pub cut_start: bool,
    pub cut_end: bool,
    pub reverse: bool,
    /// The bases that were matched, counted from 0 along the contig as given; `end` is exclusive.
    pub start: u64,
    pub end: u64,
    pub bits: f32,
}

impl Hit {
    pub fn is_cut(&self) -> bool {
        self.cut_start || self.cut_end
    }

    /// The score over that of a typical member on the same columns. It is low for distant genes.
    pub fn strength(&self) -> f32 {
        let is_own = |profile: &&model::Profile| {
            profile.family == self.family && profile.length == usize::from(self.profile_length)
        };
        let expected = model().profiles.iter().find(is_own).and_then(|profile| {
            let before = |column: u16| profile.expected.get(usize::from(column));
            Some(before(self.profile_end)? - before(self.profile_start)?)
        });
        // The profile's scores are in half bits.
        expected.map_or(1.0, |expected| 2.0 * self.bits / expected.max(1.0))
    }
}
