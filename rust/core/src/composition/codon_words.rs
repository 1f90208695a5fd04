//! Tetramers counted in frame: each codon with the base before it, and with the base after it.
//!
//! Plain tetramers blur six frames together. These keep a genome's choice among synonymous codons
//! apart from the proteins that a contig happens to encode, so they say more about a short contig.

use super::reading_frames::BLOCK_CODONS;
use crate::random::scramble;

pub const WORDS: usize = 512;
/// A frequency is a word's count per codon times this.
pub const FREQUENCY_SCALE: f32 = (1 << 18) as f32;
/// A contig is counted in pieces of at most this many blocks (12 kb).
const PIECE_BLOCKS: usize = 512;
/// Pieces under this many blocks (480 bases) give no contrast.
const MIN_PIECE_BLOCKS: usize = 20;
const MAX_CONTRASTS: usize = 6000;
/// A stored contrast is a difference in [`stabilised`] count per codon, scaled as for a single codon, times this.
pub const CONTRAST_SCALE: f32 = 4096.0;

/// Frequencies: that of a word if all were as common, and what is added to steady the root of rare ones.
pub const MEAN_FREQUENCY: f32 = FREQUENCY_SCALE / 256.0;
const PSEUDOCOUNT: f32 = MEAN_FREQUENCY / 4.0;

/// The root of a frequency, which is about as noisy for rare words as for common ones, and so for
/// genomes of any GC content. Its slope is 1 at the mean frequency.
#[inline(always)]
pub fn stabilised(frequency: f32) -> f32 {
    2.0 * ((frequency + PSEUDOCOUNT) * (MEAN_FREQUENCY + PSEUDOCOUNT)).sqrt()
}

/// A root is stored as a byte. Rounding to this step adds less noise than counting does on a contig of 3 Mb.
const ROOT_STEP: f32 = 32.0;
/// Only simple repeats pass this byte. Larger steps follow, so that they stay far from every genome.
const LAST_FINE_ROOT: f32 = 230.0;
const COARSE_STEPS: f32 = 14.0;

#[inline(always)]
pub fn stored_root(frequency: f32) -> u8 {
    let steps = stabilised(frequency) / ROOT_STEP;
    (steps.min(LAST_FINE_ROOT + (steps - LAST_FINE_ROOT).max(0.0) / COARSE_STEPS) + 0.5) as u8
}

/// The [`stabilised`] frequencies of a contig's stored roots.
#[inline(always)]
pub fn unpack(roots: &[u8], row: &mut [f32]) {
    for (value, root) in row.iter_mut().zip(roots.iter().map(|&root| f32::from(root))) {
        *value = ROOT_STEP * (root + (COARSE_STEPS - 1.0) * (root - LAST_FINE_ROOT).max(0.0));
    }
}

type Counts = [u32; WORDS];

/// How two equal pieces of one contig differ: a sample of the noise within a genome.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Contrast {
    /// Depends on the content alone, so the sample that is kept ignores the contigs' order.
    rank: u64,
    difference: Box<[i16; WORDS]>,
}

#[derive(Debug, Default)]
pub struct CodonWords {
    /// For each contig, a [`stored_root`] of each of the [`WORDS`].
    pub roots: Vec<u8>,
    contrasts: Vec<Contrast>,
}

impl CodonWords {
    pub fn append(&mut self, other: CodonWords) {
        self.roots.extend(other.roots);
        self.contrasts.extend(other.contrasts);
        if self.contrasts.len() > 2 * MAX_CONTRASTS {
            self.thin_contrasts();
        }
    }

    /// The copies of a contig give equal contrasts, which count once.
    fn thin_contrasts(&mut self) {
        self.contrasts.sort_unstable();
        self.contrasts.dedup();
        self.contrasts.truncate(MAX_CONTRASTS);
    }

    /// A fair sample of contrasts, [`WORDS`] each.
    pub fn take_contrasts(&mut self) -> Vec<i16> {
        self.thin_contrasts();
        self.contrasts.drain(..).flat_map(|contrast| *contrast.difference).collect()
    }

    /// Adds a contig, given as the windows of its reading frames.
    #[inline(always)]
    pub fn add(&mut self, windows: &[u64]) {
        let pairs = windows.len().div_ceil(2 * PIECE_BLOCKS);
        let piece =
            |i: usize| &windows[i * windows.len() / (2 * pairs)..(i + 1) * windows.len() / (2 * pairs)];
        let mut total = [0; WORDS];
        for pair in 0..pairs {
            let (first, second) = (piece(pair), piece(pair + pairs));
            let (a, b) = (count(first), count(second));
            for word in 0..WORDS {
                total[word] += a[word] + b[word];
            }
            if first.len() >= MIN_PIECE_BLOCKS {
                let mut difference = Box::new([0; WORDS]);
                let (codons_a, codons_b) = (codons(first), codons(second));
                let scale = CONTRAST_SCALE / FREQUENCY_SCALE / (1.0 / codons_a + 1.0 / codons_b).sqrt();
                let (scale_a, scale_b) = (FREQUENCY_SCALE / codons_a, FREQUENCY_SCALE / codons_b);
                for word in 0..WORDS {
                    difference[word] = (scale
                        * (stabilised(a[word] as f32 * scale_a) - stabilised(b[word] as f32 * scale_b)))
                        as i16;
                }
                self.contrasts.push(Contrast { rank: scramble(first[0] ^ scramble(second[0])), difference });
            }
        }
        let scale = FREQUENCY_SCALE / codons(windows).max(1.0);
        self.roots.extend(total.iter().map(|&count| stored_root(count as f32 * scale)));
    }
}

#[inline(always)]
fn codons(windows: &[u64]) -> f32 {
    (windows.len() * BLOCK_CODONS) as f32
}

#[inline(always)]
fn count(windows: &[u64]) -> Counts {
    let mut counts = [0; WORDS];
    for window in windows {
        for codon in 0..BLOCK_CODONS {
            counts[usize::from((window >> (6 * codon)) as u8)] += 1;
            counts[256 + usize::from((window >> (6 * codon + 2)) as u8)] += 1;
        }
    }
    counts
}
