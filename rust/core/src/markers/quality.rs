//! Completeness, contamination and domain of any set of hits.

use super::Hit;
use super::model::{MAX_FAMILIES, model};

/// A gene is tracked in this many equal sections.
const SECTIONS: u32 = u32::BITS;
/// A family counts in full once this many sections are seen, since short stumps escape the scan.
const ENOUGH_SECTIONS: f32 = 20.0;
/// Assemblers let neighbouring contigs share a k-mer, so this many columns at a cut prove no copy.
const SHARED_COLUMNS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Bacteria = 0,
    Archaea = 1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quality {
    /// In per cent.
    pub completeness: f32,
    /// In per cent of a genome, so a bin of three genomes has 200.
    pub contamination: f32,
    /// `None` without a hit that counts.
    pub domain: Option<Domain>,
}

/// What a [`Tally`] needs of a hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub family: u16,
    /// The sections of the gene that lie on the contig.
    seen: u32,
    /// Those of them that no neighbouring contig would repeat.
    own: u32,
}

impl From<&Hit> for Part {
    fn from(hit: &Hit) -> Self {
        let length = u32::from(hit.profile_length).max(1);
        let (first, last) = (u32::from(hit.profile_start), u32::from(hit.profile_end));
        // A match that stops far short of the profile's end is a split gene or a remnant.
        let open_start = hit.cut_start || 5 * first > 2 * length;
        let open_end = hit.cut_end || 5 * last < 3 * length;
        let sections = |margin: u32| {
            let start = if open_start { first + margin } else { 0 };
            let end = if open_end { last.saturating_sub(margin) } else { length };
            let below =
                |column: u32| ((1u64 << ((column.min(length) * SECTIONS + length / 2) / length)) - 1) as u32;
            below(end) & !below(start)
        };
        Self { family: hit.family, seen: sections(0), own: sections(SHARED_COLUMNS) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Copies {
    seen: u32,
    own: u32,
    /// Sections that came again, counting every repeat.
    repeated: u32,
}

impl Copies {
    #[inline]
    fn add(&mut self, other: Copies) {
        self.repeated = self.repeated.saturating_add(other.repeated + (self.own & other.own).count_ones());
        self.seen |= other.seen;
        self.own |= other.own;
    }
}

/// The markers of a bin. It holds no heap memory, and the order of additions does not matter.
#[derive(Clone, Debug)]
pub struct Tally([Copies; MAX_FAMILIES]);

impl Default for Tally {
    fn default() -> Self {
        Self([Copies::default(); MAX_FAMILIES])
    }
}

impl FromIterator<Part> for Tally {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        let mut tally = Self::default();
        parts.into_iter().for_each(|part| tally.add(part));
        tally
    }
}

impl Tally {
    #[inline]
    pub fn add(&mut self, part: Part) {
        self.0[usize::from(part.family)].add(Copies { seen: part.seen, own: part.own, repeated: 0 });
    }

    pub fn quality(&self) -> Quality {
        let [mut present, mut repeated, mut exclusive] = [[0.0f32; 2]; 3];
        for (copies, family) in self.0.iter().zip(&model().families).filter(|(copies, _)| copies.seen != 0) {
            let seen = (copies.seen.count_ones() as f32 / ENOUGH_SECTIONS).min(1.0);
            let again = copies.repeated as f32 / SECTIONS as f32;
            for domain in 0..2 {
                present[domain] += family.weights[domain] * seen;
                repeated[domain] += family.repeat_weights[domain] * again;
                if family.exclusive {
                    exclusive[domain] += family.repeat_weights[domain] * (seen + again);
                }
            }
        }
        if present == [0.0; 2] {
            return Quality::default();
        }
        let domain = if (exclusive[1], present[1]) > (exclusive[0], present[0]) {
            Domain::Archaea
        } else {
            Domain::Bacteria
        };
        let (own, other) = (domain as usize, 1 - domain as usize);
        Quality {
            completeness: (100.0 * present[own]).min(100.0),
            contamination: 100.0 * (repeated[own] + exclusive[other]),
            domain: Some(domain),
        }
    }
}

/// The quality of bins `0..bins`, from hits labelled with their bin.
pub fn qualities(mut labelled: Vec<(usize, Part)>, bins: usize) -> Vec<Quality> {
    labelled.sort_unstable_by_key(|&(bin, _)| bin);
    let mut all = vec![Quality::default(); bins];
    for parts in labelled.chunk_by(|a, b| a.0 == b.0) {
        all[parts[0].0] = parts.iter().map(|&(_, part)| part).collect::<Tally>().quality();
    }
    all
}
