//! Single-copy marker genes, found in the six frames with no gene caller.
//!
//! A [`Scanner`] gives each contig's [`Hit`]s. To judge a set of contigs, turn each hit into a
//! [`Part`] once, and add parts to a [`Tally`].

mod align;
mod frames;
mod model;
mod quality;
mod scanner;
mod seeds;
#[cfg(test)]
mod tests;

pub use frames::GENETIC_CODE;
pub use model::{Family, MAX_FAMILIES, MODEL_FILE, Model, load, model};
pub use quality::{Domain, Part, Quality, Tally, qualities};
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
}
