//! What a contig's short words say about its genome.

pub mod codon_words;
pub mod nearest;
pub mod plane;
pub mod reading_frames;
pub mod tetramers;
