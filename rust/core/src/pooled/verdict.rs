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

/// Each contig's pool, with a confidence that is no greater than the trust in that pool.
pub fn final_seats(contigs: &Contigs, pools: Vec<Pool>, seats: &[Seat]) -> Vec<Seat> {
    let mut judged = vec![Seat::NONE; seats.len()];
    for (label, pool) in (0..).zip(pools) {
        if is_whole_genome(contigs, &pool) {
            judged[pool.members[0] as usize] = Seat { pool: label, confidence: 1.0, ..Seat::NONE };
            continue;
        }
        let trust = trust(contigs, &pool, seats);
        for contig in pool.contigs() {
            judged[contig] =
                Seat { pool: label, confidence: seats[contig].confidence.min(trust), ..Seat::NONE };
        }
    }
    judged
}

/// The chance that a pool is one genome. Relatives that cannot be told apart, and heaps of islands
/// from many genomes, are both unsure of their members.
fn trust(contigs: &Contigs, pool: &Pool, seats: &[Seat]) -> f32 {
    let doubt =
        pool.contigs().map(|contig| (1.0 - seats[contig].confidence) * contigs.lengths[contig]).sum::<f32>()
            / pool.bases;

    let repeated = (pool.genes - pool.families.count()) / pool.families.count().max(50.0);
    let substance = (pool.families.count() / 40.0 + pool.bases / 4e6).min(1.0);
    let excess = (doubt / (*SCRAP_DOUBT + substance * (*GENOME_DOUBT - *SCRAP_DOUBT)))
        .max(Families::relevance(pool.genes, pool.bases) * repeated / *REPEATED);
    1.0 / (1.0 + (1.0 / TRUST_AT_LIMIT - 1.0) * excess * excess * excess)
}

/// Whether the pool's longest contig is a complete genome, which then stays alone.
fn is_whole_genome(contigs: &Contigs, pool: &Pool) -> bool {
    let longest = pool.members[0] as usize;
    let lengths = pool.contigs().map(|contig| contigs.lengths[contig]);
    let replicons: f32 = lengths.take_while(|&length| length >= *REPLICON).sum();
    contigs.families[longest].completeness() >= *WHOLE && contigs.lengths[longest] >= *ALONE * replicons
}
