//! File formats; no science.

pub mod bases;
pub mod chunks;
pub mod depth_table;
pub mod fasta;
pub mod grouping;
pub mod rows;
pub mod split;
pub mod text;
