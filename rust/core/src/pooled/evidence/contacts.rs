//! Evidence on pairs of contigs, which homology and links both give.

use rayon::prelude::*;

/// What two contigs, or two clusters, say of each other directly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contact {
    /// The odds of two genomes by homology, if these are related.
    pub homology: f32,
    /// The bases of either that the other has too.
    pub duplicated: f32,
    /// The odds of one genome by links.
    pub links: f32,
    /// The part of those that comes from links without a branch.
    pub clean_links: f32,
}

impl std::ops::AddAssign for Contact {
    fn add_assign(&mut self, other: Self) {
        self.homology += other.homology;
        self.duplicated += other.duplicated;
        self.links += other.links;
        self.clean_links += other.clean_links;
    }
}

impl Contact {
    /// The odds that two contigs are in one cluster. `relatedness` runs from 0 to 1.
    pub fn contig_odds(&self, relatedness: f32) -> f32 {
        self.links - relatedness * self.homology
    }
}

/// Each contig's partners, in order. Every pair stands under both of its contigs.
#[derive(Default)]
pub struct Contacts {
    starts: Vec<u32>,
    partners: Vec<(u32, Contact)>,
}

impl Contacts {
    /// Each pair has the lesser contig first.
    pub fn new(contigs: usize, mut pairs: Vec<([u32; 2], Contact)>) -> Self {
        pairs.par_sort_by_key(|(pair, _)| *pair);
        pairs.dedup_by(|other, kept| (kept.0 == other.0).then(|| kept.1 += other.1).is_some());
        let mut starts = vec![0; contigs + 2];
        pairs.iter().flat_map(|(pair, _)| pair).for_each(|&contig| starts[contig as usize + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut partners = vec![(0, Contact::default()); 2 * pairs.len()];
        for ([a, b], contact) in pairs {
            for (contig, partner) in [(a, b), (b, a)] {
                let next = &mut starts[contig as usize + 1];
                partners[*next as usize] = (partner, contact);
                *next += 1;
            }
        }
        Self { starts, partners }
    }

    pub fn of(&self, contig: usize) -> &[(u32, Contact)] {
        &self.partners[self.starts[contig] as usize..self.starts[contig + 1] as usize]
    }

    /// The partners that the contig is linked to, with the odds.
    pub fn linked(&self, contig: usize) -> impl Iterator<Item = (usize, f32)> {
        let links = self.of(contig).iter().filter(|(_, contact)| contact.links > 0.0);
        links.map(|(partner, contact)| (*partner as usize, contact.links))
    }

    /// Between two sorted sets of contigs. Between a set and itself, each pair counts twice.
    pub fn between(&self, a: &[u32], b: &[u32]) -> Contact {
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let mut sum = Contact::default();
        for (partner, contact) in few.iter().flat_map(|&contig| self.of(contig as usize)) {
            if many.binary_search(partner).is_ok() {
                sum += *contact;
            }
        }
        sum
    }
}
