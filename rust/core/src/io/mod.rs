//! File formats; no science.

pub mod bam;
pub mod bases;
pub mod bgzf;
pub mod chunks;
pub mod circles;
pub mod columns;
pub(crate) mod compression;
pub mod depth_table;
pub mod fasta;
pub mod fastq;
pub mod gfa;
pub mod grouping;
pub mod headers;
pub mod links_table;
pub mod paired_contigs;
pub mod pipe;
pub mod rows;
pub mod sam;
pub mod split;
pub mod text;

/// The most contigs that any input may name.
pub const MAX_CONTIGS: usize = 200_000_000;
