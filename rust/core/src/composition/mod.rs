//! What a contig's short words say about its genome.

pub mod plane;
pub mod tetramers;
