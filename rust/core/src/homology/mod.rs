//! Homology within an assembly. Two long homologous stretches on different contigs are nearly always
//! from two genomes, which makes every core gene a marker, in any lineage and with no database.
//!
//! Seeds are taken as the FASTA streams by. [`homologs`] compares a set of contigs by them: it chains
//! shared seeds into stretches, and weighs each against paralogues, mobile elements and overlapping ends.

mod duplication;
mod matches;
mod orthology;
mod seeds;
mod stretches;
#[cfg(test)]
mod tests;

pub use duplication::{Duplication, duplication, duplications};
pub use orthology::{Homologs, homologs};
pub use seeds::{Seed, Seeds, by_contig};
