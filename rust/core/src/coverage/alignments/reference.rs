//! The assembly's letters, for the rare mappers that do not say where a read differs.

use std::sync::OnceLock;

use super::catalog::Catalog;
use crate::io::bam::record::{Record, base_at, op};
use crate::io::chunks::{Chunk, Chunks};
use crate::io::fasta;
use crate::io::sam::BASE_CODES;
use crate::io::text::Source;
use crate::{Control, Result};

/// BAM's code for `=`, a base that is the reference's.
const SAME: u8 = 0;

/// Read only when a record first needs it, and then held at half a byte a base.
pub struct Reference<'a> {
    fasta: Option<Source<'a>>,
    catalog: &'a Catalog,
    control: &'a Control,
    /// Packed like BAM's sequences, by the catalog's rows; empty where the FASTA lacks the contig.
    contigs: OnceLock<Result<Vec<Box<[u8]>>>>,
}

impl<'a> Reference<'a> {
    pub fn new(fasta: Option<Source<'a>>, catalog: &'a Catalog, control: &'a Control) -> Self {
        Self { fasta, catalog, control, contigs: OnceLock::new() }
    }

    /// The aligned bases of a record, already checked against its CIGAR, that differ from the contig's.
    #[cold]
    pub fn substitutions(&self, record: &Record, row: u32) -> Option<u64> {
        let fasta = self.fasta.filter(|_| !record.sequence.is_empty())?;
        let contigs = self.contigs.get_or_init(|| self.load(fasta)).as_ref().ok()?;
        let contig = Some(&contigs[row as usize]).filter(|contig| !contig.is_empty())?;
        let (mut in_read, mut in_contig, mut count) = (0, record.position as usize, 0);
        for (operation, size) in record.cigar().map(|(operation, size)| (operation, size as usize)) {
            match operation {
                op::ALIGNED | op::MATCH | op::MISMATCH => {
                    if in_contig + size > self.catalog.lengths[row as usize] as usize {
                        break;
                    }
                    let differs = |at: &usize| {
                        let base = base_at(record.sequence, in_read + at);
                        base != SAME && base != base_at(contig, in_contig + at)
                    };
                    count += (0..size).filter(differs).count() as u64;
                    (in_read, in_contig) = (in_read + size, in_contig + size);
                }
                op::INSERTION | op::SOFT_CLIP => in_read += size,
                op::DELETION | op::SKIP => in_contig += size,
                _ => {}
            }
        }
        Some(count)
    }

    /// The error, if the FASTA was needed and could not be read.
    pub fn finish(self) -> Result<()> {
        self.contigs.into_inner().transpose().map(drop)
    }

    /// On one thread, since the others may be waiting for it.
    fn load(&self, source: Source) -> Result<Vec<Box<[u8]>>> {
        let code = |letter: Option<&u8>| letter.map_or(0, |&letter| BASE_CODES[usize::from(letter)]);
        let mut contigs = vec![Box::default(); self.catalog.lengths.len()];
        let (mut chunks, mut chunk, mut letters) =
            (Chunks::open(source, fasta::FRAMING, self.control)?, Chunk::default(), Vec::new());
        while chunks.read(&mut chunk, &Control::default())? {
            self.control.check()?;
            for record in fasta::records(&chunk, source.name) {
                let record = record?;
                let Some(row) = self.catalog.row(record.name.as_bytes()) else { continue };
                record.letters(&mut letters);
                if letters.len() != self.catalog.lengths[row] as usize {
                    return Err(
                        source.error(format_args!("contig {} has changed since it was read", record.name))
                    );
                }
                contigs[row] =
                    letters.chunks(2).map(|pair| code(pair.first()) << 4 | code(pair.get(1))).collect();
            }
        }
        Ok(contigs)
    }
}
