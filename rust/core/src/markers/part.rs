//! Which part of its gene a hit is, so that a gene on several contigs counts once.

use super::Hit;

/// A gene is tracked in this many equal sections, one for each bit of a `u32`.
pub const SECTIONS: u32 = u32::BITS;
/// Assemblers let neighbouring contigs share a k-mer, so this many columns at a cut prove no copy.
const SHARED_COLUMNS: u32 = 24;

impl Hit {
    /// The sections of the gene that lie on the contig.
    pub fn seen_sections(&self) -> u32 {
        self.sections(0)
    }

    /// Those of them that no neighbouring contig would repeat.
    pub fn own_sections(&self) -> u32 {
        self.sections(SHARED_COLUMNS)
    }

    /// For counting whole genes: of the parts of a cut gene, at most one has the middle.
    pub fn has_middle(&self) -> bool {
        self.own_sections() & 1 << (SECTIONS / 2) != 0
    }

    fn sections(&self, margin: u32) -> u32 {
        let length = u32::from(self.profile_length).max(1);
        let (first, last) = (u32::from(self.profile_start), u32::from(self.profile_end));
        // A match that stops far short of the profile's end is a split gene or a remnant.
        let start = if self.cut_start || 5 * first > 2 * length { first + margin } else { 0 };
        let end = if self.cut_end || 5 * last < 3 * length { last.saturating_sub(margin) } else { length };
        let below =
            |column: u32| ((1u64 << ((column.min(length) * SECTIONS + length / 2) / length)) - 1) as u32;
        below(end) & !below(start)
    }
}
