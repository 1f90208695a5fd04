//! What a record says about the contigs that its mate and its other parts lie on.

use super::catalog::Catalog;
use crate::io::bam::record::{Part, Record, flag};
use crate::links::crossings::{self, Crossing, LONG_READ_BASES, MIN_MAPPING_QUALITY, Placement};

/// Takes a primary record of a read of `length` that is on another contig than its mate, or is clipped.
/// `rows` are those of the file's header in the catalog.
#[inline(never)]
pub fn add(record: &Record, length: u64, rows: &[u32], catalog: &Catalog, found: &mut Vec<Crossing>) {
    let placement = |contig: u32, reverse: bool, start: u32, bases: u32| Placement {
        contig,
        contig_length: catalog.lengths[contig as usize],
        reverse,
        bases: start..start.saturating_add(bases),
    };
    let contig = rows[record.contig as usize];
    if record.mapping_quality >= MIN_MAPPING_QUALITY
        && let Some(&mates_contig) = record.mates_contig().and_then(|number| rows.get(number))
    {
        // A record does not tell where its mate ends. Guessing alike for both keeps their verdicts alike.
        let mate = |contig, reverse: u16, position: i32| {
            placement(contig, record.flags & reverse != 0, position as u32, length as u32)
        };
        found.extend(crossings::of_pair(
            &mate(contig, flag::REVERSE, record.position),
            &mate(mates_contig, flag::MATE_REVERSE, record.mate_position),
        ));
    }
    if length > LONG_READ_BASES as u64 {
        let others = record.other_parts().filter_map(|(name, part)| Some((catalog.row(name)? as u32, part)));
        let placed = |(contig, part): (u32, Part)| {
            (part.mapping_quality >= MIN_MAPPING_QUALITY)
                .then(|| (part.read_start, placement(contig, part.reverse, part.position, part.contig_bases)))
        };
        let mut parts: Vec<_> = others.filter_map(placed).collect();
        if !parts.is_empty() {
            parts.extend(placed((contig, record.part())));
            found.extend(crossings::of_long_read(&mut parts));
        }
    }
}
