//! File formats; no science.

pub mod bases;
pub mod chunks;
pub mod fasta;
pub mod split;
pub mod text;
