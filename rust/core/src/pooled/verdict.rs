//! The last word on each pool: whether it can be trusted to be one genome.

use super::assign::Seat;
use super::markers::Families;
use super::parts::Part;
use super::pool::{Contigs, Pool};

/// A contig that is this complete by its markers is taken for a whole chromosome.
const WHOLE: f32 = 0.95;
/// The same for one that is known to be circular; reduced genomes lack many families.
const WHOLE_CIRCLE: f32 = 0.5;
/// Beside a whole chromosome, only contigs this long are believed to be more of the genome...
const REPLICON_LENGTH: f32 = 100_000.0;
/// ...and only if the chromosome is under this share of them all.
const ALONE_SHARE: f32 = 0.9;
/// The share of its bases that a pool may be unsure of: a scrap, and a substantial genome.
const SCRAP_DOUBT: f32 = 0.02;
const GENOME_DOUBT: f32 = 0.08;
/// This many bases are substantial even without a marker.
const SUBSTANTIAL_BASES: f32 = 4e6;
/// The share of its families that a pool may have twice.
const REPEATED: f32 = 0.2;
/// The trust in a pool that is just at one of those limits.
const TRUST_AT_LIMIT: f32 = 0.7;

/// Each contig's pool, with a confidence that is no greater than the trust in that pool.
pub fn final_seats(contigs: &Contigs, pools: Vec<Pool>, seats: &[Seat]) -> Vec<Seat> {
    let mut judged = vec![Seat::NONE; seats.len()];
    let mut pool_count = 0;
    let mut seat = |members: &[u32], confidence: &dyn Fn(usize) -> f32| {
        for contig in members.iter().map(|&contig| contig as usize) {
            judged[contig] = Seat { pool: pool_count, confidence: confidence(contig), ..Seat::NONE };
        }
        pool_count += 1;
    };
    for mut pool in pools {
        while !pool.members.is_empty() && starts_with_whole_genome(contigs, &pool) {
            seat(&pool.members[..1], &|_| 1.0);
            pool = Pool::of(contigs, pool.members.split_off(1));
        }
        let trust = if contigs.uses(Part::Trust) { trust(contigs, &pool, seats) } else { 1.0 };
        seat(&pool.members, &|contig| seats[contig].confidence.min(trust));
    }
    // A long contig that fits no pool is a cluster by itself.
    for (contig, _) in (0..).zip(seats).filter(|(_, seat)| seat.label().is_none()) {
        if contigs.suffice(contig, contigs.lengths[contig as usize]) {
            seat(&[contig], &|contig| seats[contig].confidence);
        }
    }
    judged
}

/// Relatives that cannot be told apart, and heaps of islands from many genomes, are both unsure of
/// their members.
fn trust(contigs: &Contigs, pool: &Pool, seats: &[Seat]) -> f32 {
    let unsure: f32 = pool.contigs().map(|contig| seats[contig].doubt * contigs.lengths[contig]).sum();
    let substance = (pool.families.substance() + pool.bases / SUBSTANTIAL_BASES).min(1.0);
    let doubt = unsure / pool.bases / (SCRAP_DOUBT + substance * (GENOME_DOUBT - SCRAP_DOUBT));
    // A few repeats among a few families mean little.
    let repeated = (pool.genes - pool.families.count()) / pool.families.count().max(50.0) / REPEATED;
    let excess = doubt.max(Families::relevance(pool.genes, pool.bases) * repeated);
    1.0 / (1.0 + (1.0 / TRUST_AT_LIMIT - 1.0) * excess * excess * excess)
}

/// Whether the pool's longest contig is a complete genome, which then stays alone.
fn starts_with_whole_genome(contigs: &Contigs, pool: &Pool) -> bool {
    let longest = pool.members[0] as usize;
    let completeness = contigs.families[longest].completeness();
    if contigs.circular[longest] && completeness >= WHOLE_CIRCLE {
        return true;
    }
    let lengths = pool.contigs().map(|contig| contigs.lengths[contig]);
    let replicons: f32 = lengths.take_while(|&length| length >= REPLICON_LENGTH).sum();
    let is_one_of_several = pool.genes >= (1.0 + WHOLE_CIRCLE) * pool.families.count();
    completeness >= WHOLE && (contigs.lengths[longest] >= ALONE_SHARE * replicons || is_one_of_several)
}
