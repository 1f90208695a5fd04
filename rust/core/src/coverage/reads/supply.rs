//! Where a sample's reads come from: FASTQ and FASTA files, or the records of an alignment file.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::coverage::alignments::Input;
use crate::io::bam::record::{Record, flag};
use crate::io::bam::stream::Records;
use crate::io::fastq::{Batch, Lane, ReadStream};
use crate::{Control, Result};

pub enum Supply<'a> {
    Lanes(Vec<Lane<'a>>),
    /// Mates are taken one by one, so that the file's order plays no part.
    Alignments(Input<'a>),
}

impl Supply<'_> {
    /// Runs `work` on up to `workers` threads. Returns whether the reads were alignments, and all mapped.
    pub(super) fn for_each_batch(
        &self,
        workers: usize,
        control: &Control,
        work: impl Fn(&Batch) -> Result<()> + Sync,
    ) -> Result<bool> {
        match self {
            Self::Lanes(lanes) => {
                lanes.iter().try_for_each(|&lane| read_lane(lane, workers, control, &work))?;
                Ok(false)
            }
            Self::Alignments(input) => read_alignments(input, workers, control, work),
        }
    }
}

fn read_lane(
    (first, second): Lane,
    workers: usize,
    control: &Control,
    work: impl Fn(&Batch) -> Result<()> + Sync,
) -> Result<()> {
    let stream = ReadStream::open(first, second, control)?;
    let drain = |_| {
        let (mut batch, mut has_reads) = (Batch::default(), false);
        while stream.read(&mut batch)? {
            work(&batch)?;
            has_reads = true;
        }
        Ok(has_reads)
    };
    let have_reads = (0..workers).into_par_iter().with_max_len(1).map(drain).collect::<Result<Vec<_>>>()?;
    if have_reads.contains(&true) { Ok(()) } else { Err(first.error("the file holds no reads")) }
}

fn read_alignments(
    input: &Input,
    workers: usize,
    control: &Control,
    work: impl Fn(&Batch) -> Result<()> + Sync,
) -> Result<bool> {
    input.check()?;
    let are_all_mapped = AtomicBool::new(true);
    let unpack = |records: &Records, _, batch: &mut Batch| {
        batch.clear();
        records.visit(|record| {
            if record.flags & (flag::SECONDARY | flag::SUPPLEMENTARY) == 0 && !record.sequence.is_empty() {
                add_read(record, batch);
                if !record.is_mapped() && record.mates_contig().is_none() {
                    are_all_mapped.store(false, Relaxed);
                }
            }
            Ok(())
        })?;
        work(batch)
    };
    input.open(false, workers, control)?.1.process(workers, unpack, |_| Ok(true))?;
    Ok(are_all_mapped.into_inner())
}

fn add_read(record: &Record, batch: &mut Batch) {
    let is_second_mate = record.flags & (flag::PAIRED | flag::FIRST_MATE) == flag::PAIRED;
    batch.add_single(record.letters_as_sequenced(), record.qualities_as_sequenced(), is_second_mate);
}
