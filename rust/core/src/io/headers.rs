//! What assemblers say about a contig in its FASTA header.

use super::depth_table::MAX_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stated {
    pub length: usize,
    /// In k-mers, so proportional to the depth in bases.
    pub depth: f32,
}

/// Reads SPAdes' `NODE_1_length_900_cov_7.5` and MEGAHIT's `k141_1 flag=1 multi=7.5 len=900`.
pub fn stated(header: &[u8]) -> Option<Stated> {
    let number_after = |label: &[u8]| {
        let at = memchr::memchr_iter(label[0], header).find(|&at| header[at..].starts_with(label))?;
        Some(fast_float2::parse_partial::<f64, _>(&header[at + label.len()..]).ok()?.0)
    };
    let both = |length: &[u8], depth: &[u8]| Some((number_after(length)?, number_after(depth)? as f32));
    let (length, depth) = both(b"_length_", b"_cov_").or_else(|| both(b"len=", b"multi="))?;
    (0.0..=MAX_DEPTH).contains(&depth).then_some(Stated { length: length as usize, depth })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_assemblers_and_nothing_else() {
        let expected = Some(Stated { length: 900, depth: 7.5 });
        assert_eq!(stated(b"S1_NODE_1_length_900_cov_7.500000_ID_1"), expected);
        assert_eq!(stated(b"k141_1 flag=1 multi=7.5000 len=900"), expected);
        assert_eq!(stated(b"NODE_1_length_900_cov_nan"), None);
        assert_eq!(stated(b"sars_cov_2"), None);
    }
}
