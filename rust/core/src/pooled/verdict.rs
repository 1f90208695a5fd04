//! The last word on each pool: whether it can be trusted to be one genome.

use super::assign::Seat;
use super::markers::Families;
use super::pool::{Contigs, Pool};

knobs! {
    /// A contig that is this complete by its markers is taken for a whole chromosome.
    WHOLE = 0.95;
    /// Beside a whole chromosome, only contigs this long are believed to be more of the genome.
    REPLICON = 100000.0;
    ALONE = 0.9;
    /// The share of its bases that a pool may be unsure of: a scrap, and a substantial genome.
    SCRAP_DOUBT = 0.02;
    GENOME_DOUBT = 0.08;
    REPEATED = 0.2;
}

/// The trust in a pool that is just at a limit.
const TRUST_AT_LIMIT: f32 = 0.7;

/// The chance that a pool is one genome. Relatives that cannot be told apart, and heaps of islands
/// from many genomes, are both unsure of their members.
pub fn trust(contigs: &Contigs, pool: &Pool, seats: &[Seat]) -> f32 {
    let members = || pool.members.iter().map(|&contig| contig as usize);
    let doubt = members().map(|contig| (1.0 - seats[contig].confidence) * contigs.lengths[contig]).sum::<f32>() / pool.bases;
    let copies: f32 = members().map(|contig| contigs.families[contig].count()).sum();
    let repeated = (copies - pool.families.count()) / pool.families.count().max(50.0);
    let substance = (pool.families.count() / 40.0 + pool.bases / 4e6).min(1.0);
    let excess = (doubt / (*SCRAP_DOUBT + substance * (*GENOME_DOUBT - *SCRAP_DOUBT)))
        .max(Families::relevance(copies, pool.bases) * repeated / *REPEATED);
    1.0 / (1.0 + (1.0 / TRUST_AT_LIMIT - 1.0) * excess * excess * excess)
}

/// Leaves a complete genome in one contig alone, unless much more of that genome is at hand.
pub fn isolate_whole_genome(contigs: &Contigs, pool: Pool) -> Vec<Pool> {
    let longest = pool.members[0];
    if contigs.families[longest as usize].completeness() < *WHOLE {
        return vec![pool];
    }
    let length = |contig: &u32| contigs.lengths[*contig as usize];
    let replicons = pool.members.partition_point(|contig| length(contig) >= *REPLICON);
    let replicon_bases: f32 = pool.members[..replicons].iter().map(length).sum();
    if length(&longest) < *ALONE * replicon_bases {
        return vec![pool];
    }
    vec![Pool::of(contigs, vec![longest])]
}
