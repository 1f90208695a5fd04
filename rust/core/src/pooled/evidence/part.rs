//! The evidence on some of the contigs, to be fitted and searched by itself.

use super::{Composition, Contacts, Evidence, Markers};
use crate::matrix::Matrix;

/// Some contigs, which are numbered by their place in this sorted list.
#[derive(Clone, Copy)]
pub struct Part<'a>(pub &'a [u32]);

impl Part<'_> {
    pub fn number(self, contig: u32) -> Option<u32> {
        self.0.binary_search(&contig).ok().map(|place| place as u32)
    }

    pub fn pair(self, [a, b]: [u32; 2]) -> Option<[u32; 2]> {
        Some([self.number(a)?, self.number(b)?])
    }

    pub fn values<T: Clone>(self, all: &[T]) -> Vec<T> {
        self.0.iter().map(|&contig| all[contig as usize].clone()).collect()
    }

    pub fn rows(self, all: &Matrix) -> Matrix {
        let copy = |index: usize, row: &mut [f32]| row.copy_from_slice(all.row(self.0[index] as usize));
        Matrix::from_rows(self.0.len(), all.columns, copy)
    }

    /// The items on two of these contigs, from a list that is sorted by its pairs.
    pub fn pairs<T>(
        self,
        all: &[T],
        pair: impl Fn(&T) -> [u32; 2] + Copy,
    ) -> impl Iterator<Item = ([u32; 2], &T)> {
        self.0.iter().flat_map(move |&contig| {
            let from = &all[all.partition_point(|item| pair(item)[0] < contig)..];
            let own = from.iter().take_while(move |item| pair(item)[0] == contig);
            own.filter_map(move |item| Some((self.pair(pair(item))?, item)))
        })
    }
}

impl<'p> Evidence<'p> {
    /// It starts from what has been fitted to the whole assembly.
    pub fn part(&self, part: Part) -> Evidence<'p> {
        let (composition, params) = (&self.composition, self.params);
        let mut evidence = Evidence {
            lengths: part.values(&self.lengths),
            composition: Composition::new(
                part.values(&composition.words),
                part.rows(&composition.positions),
                params,
            ),
            depth: self.depth.part(part),
            markers: Markers::new(part.values(&self.markers.families), params),
            homology: self.homology.part(part),
            links: self.links.part(part),
            contacts: Contacts::default(),
            circular: part.values(&self.circular),
            seeds: part.0.partition_point(|&contig| (contig as usize) < self.seeds),
            ..*self
        };
        evidence.composition.noise = composition.noise;
        evidence.gather_contacts();
        evidence
    }
}
