//! Sketches: the small share of a sequence's k-mers that a hash picks, the same in every sequence.

pub mod ani;
pub mod choice;
pub mod dereplicate;
mod kmers;
pub mod samples;
