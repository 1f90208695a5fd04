//! Tells a genome's own reads from a relative's, which give themselves away in two ways: they differ
//! from the genome, or they lie only on some parts of it.

use super::{Block, Library, usual_depth};

/// The least share of a genome that close reads cover if it is present.
const MIN_COVERED: f64 = 0.05;
/// The least share, of what its depth should reach, that it does reach. Strains share over 0.7.
const MIN_EVENNESS: f64 = 0.6;
/// A genome is in doubt if more of its reads are also close to a deeper one, and must then be covered further.
const MOST_BORROWED: f64 = 0.3;
const MIN_COVERED_IN_DOUBT: f64 = 0.5;
/// In blocks: 2 kb show gaps at a low depth, and 1 kb is about a gene.
const STRETCH: usize = 16;
const GENE: usize = 8;

pub fn covered_share(blocks: &[Block]) -> f64 {
    let whole = Block::sum(blocks);
    whole.covered / whole.length.max(1.0)
}

/// `min_identity` is the ANI, as a share of 1, under which a strain belongs to another genome.
pub fn depth_if_present(blocks: &[Block], library: &Library, min_identity: f64) -> Option<f64> {
    let covered = covered_share(blocks);
    if covered < MIN_COVERED
        || !is_spread_evenly(blocks, library)
        || identity(blocks) + library.error_rate < min_identity
    {
        return None;
    }
    let depth = usual_depth(blocks, library);
    (covered >= MIN_EVENNESS * (1.0 - library.chance_of_none(0.0, depth))).then_some(depth)
}

/// A strain's genes from a related species give that species a thin but even cover.
pub fn is_shadow(covered: f64, borrowed: f64) -> bool {
    borrowed > MOST_BORROWED && covered < MIN_COVERED_IN_DOUBT
}

/// Whether the stretches where close reads prevail outweigh the others, and are as many as their depth implies.
fn is_spread_evenly(blocks: &[Block], library: &Library) -> bool {
    let (own, foreign): (Vec<_>, Vec<_>) =
        blocks.chunks(STRETCH).map(Block::sum).partition(|stretch| 2.0 * stretch.close >= stretch.placed);
    let reached = Block::sum(own.iter().filter(|stretch| stretch.placed > 0.0)).length;
    let depth = Block::sum(&own).depth();
    let expected = |stretch: &Block| stretch.length * (1.0 - library.chance_of_none(stretch.length, depth));
    reached > Block::sum(&foreign).length
        && reached >= MIN_EVENNESS * own.iter().chain(&foreign).map(expected).sum::<f64>()
}

/// Every gene with short reads weighs the same, as in ANI. A mean over the reads would be too high,
/// since the most different genes lose many of theirs.
fn identity(blocks: &[Block]) -> f64 {
    let genes = Vec::from_iter(blocks.chunks(GENE).map(Block::sum).filter(|gene| gene.short > 0.0));
    1.0 - genes.iter().map(Block::divergence).sum::<f64>() / genes.len().max(1) as f64
}
