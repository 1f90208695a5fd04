//! Single-copy marker genes.

/// One gene, or part of one, on a contig.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub family: u16,
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scanner {}

impl Scanner {
    /// Appends the hits of one contig, given as base codes.
    pub fn scan(&mut self, _codes: &[u8], _hits: &mut Vec<Hit>) {}
}
