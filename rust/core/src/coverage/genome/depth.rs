//! A genome's depth where the sample's strain is most like it.
//!
//! Elsewhere the strain lacks genes, its reads differ too much to be placed, or a relative adds reads.
//! Blocks are chosen by the depth of their flanks, since choosing them by their own would favour the lucky ones.

use super::{BLOCK, Block, Library};

const ROUNDS: usize = 3;
/// Between a block and its flanks, in reads and at least in blocks, so that they share few fragments.
const GAP: (f64, usize) = (2.5, 3);
/// A flank's size, in fragments and at least in blocks.
const FLANK: (f64, usize) = (5.0, 5);
/// The strain has a flank if close reads give it this share of the depth.
const LEAST_FLANK_DEPTH: f64 = 0.35;
/// Flanks are clean up to this factor of the divergence that this share of them stays under.
const CLEAN_FACTOR: f64 = 1.2;
const CLEANEST: f64 = 0.05;
/// A block that differs by this much more than clean flanks is in a gene that loses reads.
const LOSSY: f64 = 0.04;
/// Depths within these factors of the genome's are its own. One round of replication stays inside them.
const USUAL: (f64, f64) = (0.7, 1.45);
/// The standard deviations of counting that are allowed beyond a limit.
const DEVIATIONS: f64 = 2.5;
/// Fewer for a flank's depth, which alone shows a relative's reads on the genes that both have alike.
const DEPTH_DEVIATIONS: f64 = 1.5;
/// More blocks without reads than this factor of what chance gives are genes that the strain lacks.
const MOST_EMPTY: f64 = 2.0;
/// Fewer blocks give no better depth than the one before.
const FEWEST_BLOCKS: usize = 20;

struct Site {
    block: Block,
    /// The sum of what lies between the flanks, and that of the two flanks.
    middle: Block,
    flanks: Block,
}

pub fn usual_depth(blocks: &[Block], library: &Library) -> f64 {
    let mut sums = vec![Block::default()];
    blocks.iter().for_each(|&block| sums.push(sums[sums.len() - 1] + block));
    let whole = sums[blocks.len()];
    let rough = whole.close / whole.length;
    let flank_depths = clean_sites(&sums, library, rough).into_iter().map(|site| site.flanks.depth());
    let start = quantile(flank_depths.collect(), 0.5).unwrap_or(rough);
    let improve = |depth, _| usual_mean(&clean_sites(&sums, library, depth), library, depth).unwrap_or(depth);
    (0..ROUNDS).fold(start, improve)
}

/// The blocks that the strain has on both sides, with the fewest differences. `sums` are running sums.
fn clean_sites(sums: &[Block], library: &Library, depth: f64) -> Vec<Site> {
    let in_blocks = |bases: f64, least: usize| ((bases / BLOCK as f64).ceil() as usize).max(least);
    let (count, gap) = (sums.len() - 1, in_blocks(GAP.0 * library.piece, GAP.1));
    let reach = gap + in_blocks(FLANK.0 * library.fragment / depth, FLANK.1).min(count);
    let site = |at: usize| {
        let [start, left_end] = [reach, gap].map(|back| sums[at.saturating_sub(back)]);
        let [right_start, end] = [gap, reach].map(|on| sums[count.min(at + 1 + on)]);
        let (left, middle, right) = (left_end - start, right_start - left_end, end - right_start);
        let is_there = |flank: Block| flank.close > LEAST_FLANK_DEPTH * depth * flank.length;
        (is_there(left) && is_there(right)).then(|| Site {
            block: sums[at + 1] - sums[at],
            middle,
            flanks: left + right,
        })
    };
    let mut sites = Vec::from_iter((0..count).filter_map(site));
    let divergences = sites.iter().map(|site| site.flanks.divergence());
    let clean = CLEAN_FACTOR * quantile(divergences.collect(), CLEANEST).unwrap_or(1.0);
    sites.retain(|Site { middle, flanks, .. }| {
        flanks.differing <= with_noise(clean * flanks.short + 1.0, 1.0, DEVIATIONS)
            && middle.divergence() <= clean + LOSSY
    });
    sites
}

/// The mean without repeats and without the genes that the strain lacks.
fn usual_mean(sites: &[Site], library: &Library, depth: f64) -> Option<f64> {
    let step = BLOCK as f64;
    let is_usual = |Site { block, flanks, .. }: &&Site| {
        let low = with_noise(USUAL.0 * depth * block.length, step, -DEVIATIONS);
        let high = with_noise(USUAL.1 * depth * block.length, step, DEVIATIONS) + step;
        (low..=high).contains(&block.placed)
            && flanks.placed
                <= with_noise(USUAL.1 * depth * flanks.length, library.fragment, DEPTH_DEVIATIONS)
    };
    let (reached, empty): (Vec<&Block>, Vec<_>) =
        sites.iter().filter(is_usual).map(|site| &site.block).partition(|block| block.placed > 0.0);
    let (count, reached, empty) = (reached.len(), Block::sum(reached), Block::sum(empty).length);
    let by_chance = MOST_EMPTY * (reached.length + empty) * library.chance_of_none(step, depth);
    (count >= FEWEST_BLOCKS).then(|| reached.placed / (reached.length + empty.min(by_chance)))
}

/// A sum of random steps, moved by some standard deviations.
fn with_noise(sum: f64, step: f64, deviations: f64) -> f64 {
    sum + deviations * (sum * step).sqrt()
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let rank = (share * values.len() as f64) as usize;
    (values.len() >= FEWEST_BLOCKS).then(|| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
