//! File formats; no science.

pub mod bases;
pub mod chunks;
mod compression;
pub mod depth_table;
pub mod fasta;
pub mod grouping;
pub mod headers;
pub mod rows;
pub mod split;
pub mod text;
