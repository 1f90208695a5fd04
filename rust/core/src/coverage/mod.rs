//! Each contig's depth in a sample.

pub mod alignments;
pub mod genome;
pub mod long_reads;
pub mod pile;
pub mod reads;
