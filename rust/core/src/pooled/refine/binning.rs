//! One way to sort the contigs into bins, and how it divides any other set of them.

use std::collections::BTreeMap;

use crate::pooled::cluster::NONE;
use crate::pooled::evidence::Evidence;

/// Bins are numbered by their longest contigs, so the order in which they were given changes nothing.
pub struct Binning {
    /// Each contig's bin, or [`NONE`].
    pub labels: Vec<u32>,
    /// Each bin's contigs, longest first.
    pub bins: Vec<Vec<u32>>,
    pub bases: Vec<f32>,
}

/// Those of some contigs that are in one bin, or in none.
pub struct Piece {
    pub bin: u32,
    pub members: Vec<u32>,
    pub bases: f32,
}

/// For each bin, the share of some contigs' bases that it has.
pub type Shares = BTreeMap<u32, f32>;

impl Binning {
    pub fn new(evidence: &Evidence, labels: impl Iterator<Item = u32>) -> Self {
        let mut binning = Self { labels: vec![NONE; evidence.count()], bins: Vec::new(), bases: Vec::new() };
        let mut numbers = BTreeMap::new();
        for (contig, label) in labels.enumerate().filter(|(_, label)| *label != NONE) {
            let bin = *numbers.entry(label).or_insert_with(|| {
                binning.bins.push(Vec::new());
                binning.bases.push(0.0);
                binning.bins.len() - 1
            });
            binning.labels[contig] = bin as u32;
            binning.bins[bin].push(contig as u32);
            binning.bases[bin] += evidence.lengths[contig];
        }
        binning
    }

    /// The largest first, and that of the unbinned contigs last.
    pub fn pieces(&self, evidence: &Evidence, contigs: &[u32]) -> Vec<Piece> {
        let mut pieces = BTreeMap::new();
        for &contig in contigs {
            let bin = self.labels[contig as usize];
            let piece = pieces.entry(bin).or_insert(Piece { bin, members: Vec::new(), bases: 0.0 });
            piece.members.push(contig);
            piece.bases += evidence.lengths[contig as usize];
        }
        let mut pieces: Vec<Piece> = pieces.into_values().collect();
        pieces.sort_by(|a, b| (a.bin == NONE).cmp(&(b.bin == NONE)).then(b.bases.total_cmp(&a.bases)));
        pieces
    }

    pub fn shares(&self, evidence: &Evidence, contigs: &[u32]) -> Shares {
        let pieces = self.pieces(evidence, contigs);
        let bases: f32 = pieces.iter().map(|piece| piece.bases).sum();
        pieces
            .iter()
            .filter(|piece| piece.bin != NONE)
            .map(|piece| (piece.bin, piece.bases / bases))
            .collect()
    }
}
