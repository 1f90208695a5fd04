//! MetaBAT's table of the depth that each contig gets from reads whose mates lie on each other contig.

use super::rows;
use super::text::Source;
use crate::io::MAX_CONTIGS;
use crate::{Control, Error, Result};

/// Each row's two contigs, numbered from 0, and its depth.
pub fn read(source: Source, control: &Control) -> Result<Vec<([u32; 2], f64)>> {
    let (mut found, mut has_header) = (Vec::new(), false);
    rows::for_each_row(source, control, |row| {
        let contig = |column| row.text(column).parse().ok().filter(|&number| number < MAX_CONTIGS as u32);
        let depth =
            row.text(2).replace(',', ".").parse().ok().filter(|depth| (0.0..f64::INFINITY).contains(depth));
        match (contig(0), contig(1), depth, row.len()) {
            (Some(contig), Some(mates), Some(depth), 3) => found.push(([contig, mates], depth)),
            _ if row.field(0).eq_ignore_ascii_case(b"contigIdx") => has_header = true,
            _ if row.field(0).starts_with(b"#") || (found.is_empty() && !has_header) => {}
            _ => {
                return Err(Error::at_line(
                    source.name,
                    row.line,
                    "expected the numbers of two contigs and a depth",
                ));
            }
        }
        Ok(())
    })?;
    if found.is_empty() && !has_header {
        return Err(source.error("not a table from --pairedContigs: it has no heading contigIdx"));
    }
    Ok(found)
}
