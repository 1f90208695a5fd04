//! A rough depth for some contigs in a sample, from a sketch that is taken of its reads once.

use rayon::prelude::*;

use super::kmers;
use crate::io::fastq::{Batch, Lane, ReadStream};
use crate::io::text::Source;
use crate::{Control, Result};

const KMER_LENGTH: usize = 21;
const SPARSITY: u64 = 1000;
/// How many contigs stand for an assembly.
const PROBED_CONTIGS: usize = 1000;
const FEWEST_PROBES: usize = 3;
const MOST_PROBES: usize = 12;

/// The keys of a sample's picked k-mers, rising, and how often each was seen.
pub fn sketch_reads(lanes: &[Lane], control: &Control) -> Result<(Vec<u32>, Vec<u16>)> {
    control.begin("sketching reads", 0);
    let mut keys = Vec::new();
    for &(first, second) in lanes {
        let stream = ReadStream::open(first, second, control)?;
        let work = |_| {
            let (mut batch, mut keys) = (Batch::default(), Vec::new());
            while stream.read(&mut batch)? {
                for read in batch.fragments().flat_map(|(read, mate)| [Some(read), mate]).flatten() {
                    kmers::sample::<KMER_LENGTH, SPARSITY>(read.letters, |key| keys.push(key));
                }
                control.check()?;
            }
            Ok(keys)
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        keys.extend(workers.map(work).collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    keys.par_sort_unstable();
    Ok(keys.chunk_by(u32::eq).map(|run| (run[0], u16::try_from(run.len()).unwrap_or(u16::MAX))).unzip())
}

/// The keys of some k-mers of each of a fixed choice of contigs, which come by rising GC content.
pub fn probe_contigs(source: Source, control: &Control) -> Result<Vec<Vec<u32>>> {
    let mut contigs = Vec::new();
    kmers::for_each_contig(source, control, |letters| {
        let mut keys = Vec::new();
        kmers::sample::<KMER_LENGTH, SPARSITY>(letters, |key| keys.push(key));
        if keys.len() >= FEWEST_PROBES {
            let strong = letters.iter().filter(|&letter| matches!(letter | 0x20, b'c' | b'g')).count();
            let step = keys.len().div_ceil(MOST_PROBES);
            contigs.push((Vec::from_iter(keys.into_iter().step_by(step)), 100_000 * strong / letters.len()));
        }
        Ok(())
    })?;
    // Keys are hashes, so this order is a fair draw.
    contigs.sort_unstable();
    contigs.truncate(PROBED_CONTIGS);
    contigs.sort_by_key(|(_, gc)| *gc);
    Ok(contigs.into_iter().map(|(keys, _)| keys).collect())
}

/// How often a sample has each contig's probes on average. Each contig's probes end at one of `ends`.
pub fn probe_depths(probes: &[u32], ends: &[i64], keys: &[u32], counts: &[u16]) -> Vec<f32> {
    let depth = |contig: usize| {
        let own =
            &probes[contig.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[contig] as usize];
        let count = |probe: &u32| keys.binary_search(probe).map_or(0, |at| u32::from(counts[at]));
        own.iter().map(count).sum::<u32>() as f32 / own.len() as f32
    };
    (0..ends.len()).into_par_iter().map(depth).collect()
}
