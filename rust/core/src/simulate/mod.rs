//! Benchmarks with a known answer: genomes cut into contigs, their depths, and their reads.
//!
//! Every draw has a stream of its own, keyed by what it is for, so that the threads, the number of
//! samples and the choice of outputs change nothing else.

mod bam;
pub mod depths;
pub(crate) mod draws;
mod fastq;
pub mod genome;
pub mod pieces;
mod reads;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::io::text::Source;
use crate::{Control, Error, Result};
use depths::Depths;
use pieces::CutGenomes;
use reads::Library;

/// The most depths, contigs times samples, that one community may have.
const MAX_DEPTHS: usize = 1_000_000_000;
const MAX_PAIRS_IN_A_SAMPLE: u64 = 2_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Design {
    pub seed: u64,
    pub min_length: usize,
    pub mean_length: usize,
    pub samples: usize,
    /// Standard deviation of a contig's log depth about its genome's.
    pub noise: f64,
    pub read_length: usize,
}

/// Where the results go. `bams` and `fastqs` are empty or have an entry for each sample.
pub struct Files {
    pub contigs: PathBuf,
    pub truth: PathBuf,
    pub bams: Vec<PathBuf>,
    pub fastqs: Vec<[PathBuf; 2]>,
}

/// Writes the files, and returns the contigs with their rows of mean depths and of variances.
/// `abundances` has a row of `design.samples` depths for each genome.
pub fn simulate(
    genomes: &[Source],
    names: &[&str],
    abundances: &[f64],
    design: &Design,
    files: &Files,
    control: &Control,
) -> Result<(CutGenomes, Vec<f32>, Vec<f32>)> {
    let contigs = CutGenomes::cut(genomes, design, control)?;
    if contigs.pieces.len() * design.samples > MAX_DEPTHS {
        return Err(Error::Parameter(format!("contigs times samples is past the limit of {MAX_DEPTHS}")));
    }
    let depths = Depths { contigs: &contigs, abundances, design };
    for sample in 0..files.bams.len().max(files.fastqs.len()) {
        let library = Library::new(&depths, sample);
        if library.pairs() > MAX_PAIRS_IN_A_SAMPLE {
            let limit = MAX_PAIRS_IN_A_SAMPLE;
            return Err(Error::Parameter(format!("a sample would pass the limit of {limit} read pairs")));
        }
        files.bams.get(sample).map(|path| bam::write(&library, path, control)).transpose()?;
        files.fastqs.get(sample).map(|paths| fastq::write(&library, paths, control)).transpose()?;
    }
    contigs.write_fasta(&files.contigs, control)?;
    contigs.write_truth(&files.truth, names, control)?;
    let (mean, variance) = depths.table(control)?;
    Ok((contigs, mean, variance))
}

/// Makes `parts` parts of `N` files on all threads, and writes them in order while the next are made.
fn write_parts<const N: usize>(
    paths: [&Path; N],
    stage: &'static str,
    parts: usize,
    control: &Control,
    make: impl Fn(usize) -> [Vec<u8>; N] + Sync,
) -> Result<()> {
    let create = |path: &&Path| File::create(path).map_err(|cause| Error::output(path, cause));
    let mut files = paths.iter().map(create).collect::<Result<Vec<_>>>()?;
    let mut write = |wave: &[[Vec<u8>; N]]| {
        (wave.iter().flat_map(|part| part.iter().enumerate()))
            .try_for_each(|(i, bytes)| files[i].write_all(bytes).map_err(|e| Error::output(paths[i], e)))
    };
    control.begin(stage, parts as u64);
    let at_once = 8 * rayon::current_num_threads();
    let mut made = Vec::new();
    for first in (0..parts).step_by(at_once) {
        let wave = (first..parts.min(first + at_once)).into_par_iter().with_max_len(1);
        let wave = wave.map(|part| control.advance(1).map(|()| make(part)));
        let (written, next) = rayon::join(|| write(&made), || wave.collect::<Result<_>>());
        made = written.and(next)?;
    }
    write(&made)
}

/// Cuts `0..sizes.len()` into runs of at least `target` in size, the last one aside.
fn runs(sizes: impl Iterator<Item = u64>, target: u64) -> Vec<std::ops::Range<usize>> {
    let (mut runs, mut filled) = (Vec::<std::ops::Range<usize>>::new(), target);
    for (index, size) in sizes.enumerate() {
        match runs.last_mut() {
            Some(run) if filled < target => (run.end, filled) = (index + 1, filled + size),
            _ => {
                runs.push(index..index + 1);
                filled = size;
            }
        }
    }
    runs
}
