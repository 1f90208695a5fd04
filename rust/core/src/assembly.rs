//! The one pass over an assembly, which takes every feature as the FASTA streams by.

use std::collections::TryReserveError;

use crate::composition::codon_words::CodonWords;
use crate::composition::reading_frames::FrameFinder;
use crate::composition::tetramers;
use crate::homology::Seeds;
use crate::io::MAX_CONTIGS;
use crate::io::chunks::{Chunk, Chunks};
use crate::io::fasta::{self, Record};
use crate::io::headers::{self, Topology};
use crate::io::text::Source;
use crate::links::overlaps::{self, Tip};
use crate::markers::{Hit, Scanner};
use crate::memory::fallibly;
use crate::{Control, Result, duplicates, names, simd};

const LARGE_CHUNK_BYTES: usize = 16 << 20;

/// Which features to take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// Shorter contigs get no digest, composition, marker hits or seeds of homology.
    pub min_length: usize,
    pub tnf: bool,
    pub codon_words: bool,
    /// Marker genes and the seeds of homology: what the quality of a bin is judged by.
    pub markers: bool,
    /// The tips of all contigs, however short, in which overlaps are found.
    pub overlaps: bool,
}

#[derive(Debug, Default)]
pub struct Assembly {
    /// Every name, each followed by a line feed.
    pub names: String,
    pub lengths: Vec<i64>,
    /// How many letters are A, C, G or T.
    pub known: Vec<i64>,
    pub gc: Vec<i64>,
    /// The depth that the assembler wrote in each header, or NaN.
    pub header_depths: Vec<f32>,
    /// Whether each header says that its contig is a circle.
    pub circular: Vec<bool>,
    /// See [`fasta::Record::checksum`].
    pub checksums: Vec<u64>,
    /// See [`duplicates::digest`]; 0 for contigs under `min_length`.
    pub digests: Vec<u64>,
    /// See [`duplicates::originals`].
    pub originals: Vec<i32>,
    /// See [`duplicates::is_flipped`].
    pub flipped: Vec<bool>,
    /// Two for each contig.
    pub tips: Vec<Tip>,
    /// One row of [`tetramers::TETRAMERS`] for each contig of at least `min_length`.
    pub tnf: Vec<f32>,
    /// For the same contigs.
    pub codon_words: CodonWords,
    /// Each hit with its contig's number, in the contigs' order.
    pub hits: Vec<(u32, Hit)>,
    /// For the contigs of at least `min_length`.
    pub homology: Seeds,
}

#[derive(Default)]
struct Worker {
    codes: Vec<u8>,
    other_strand: Vec<u8>,
    frames: FrameFinder,
    scanner: Scanner,
    hits: Vec<Hit>,
}

pub fn read(source: Source, wanted: Wanted, control: &Control) -> Result<Assembly> {
    if wanted.markers {
        crate::markers::load()?;
    }
    let chunks = Chunks::open(source, fasta::FRAMING, control)?;
    control.begin("reading contigs", chunks.size);
    let mut assembly = Assembly::default();
    chunks.process(
        control,
        Worker::default,
        |worker, chunk| worker.describe(chunk, source.name, wanted),
        |part| {
            fallibly(|| assembly.make_room(&part))
                .map_err(|_| source.error("its contigs do not fit in memory"))?;
            assembly.append(part);
            if assembly.lengths.len() > MAX_CONTIGS {
                return Err(source.error(format_args!("more contigs than the limit of {MAX_CONTIGS}")));
            }
            Ok(())
        },
    )?;
    if let Some((row, name)) = names::first_repeat(&assembly.names) {
        return Err(source.error(format_args!("record {}: the contig name {name} is used twice", row + 1)));
    }
    assembly.originals = duplicates::originals(&assembly.digests, &assembly.lengths, wanted.min_length);
    Ok(assembly)
}

impl Worker {
    fn describe(&mut self, chunk: &mut Chunk, file: &str, wanted: Wanted) -> Result<Assembly> {
        let mut part = Assembly::default();
        // Such a chunk starts with a very long contig, whose text need not be held beside its features.
        let first = (chunk.text.len() > LARGE_CHUNK_BYTES).then(|| fasta::records(chunk, file).next());
        if let Some(record) = first.flatten() {
            let end = self.take(&record?, &mut part)?;
            chunk.release(end);
            self.add_features(&mut part, wanted);
        }
        for record in fasta::records(chunk, file) {
            self.take(&record?, &mut part)?;
            self.add_features(&mut part, wanted);
        }
        Ok(part)
    }

    /// Takes all that is needed of a record's text, and returns where that ends in its chunk.
    fn take(&mut self, record: &Record, part: &mut Assembly) -> Result<usize> {
        let (tally, stated) = (record.codes(&mut self.codes)?, headers::stated(record.header));
        part.names.push_str(record.name);
        part.names.push('\n');
        part.lengths.push(self.codes.len() as i64);
        part.known.push(tally.known as i64);
        part.gc.push(tally.gc as i64);
        part.header_depths.push(stated.depth.unwrap_or(f32::NAN));
        part.circular.push(stated.topology == Some(Topology::Circular));
        part.checksums.push(record.checksum());
        Ok(record.end())
    }

    /// For the contig that was taken last.
    fn add_features(&mut self, part: &mut Assembly, wanted: Wanted) {
        part.flipped.push(duplicates::is_flipped(&self.codes));
        if wanted.overlaps {
            part.tips.extend(overlaps::tips(&self.codes));
        }
        if self.codes.len() < wanted.min_length {
            return part.digests.push(0);
        }
        let row = part.digests.len();
        part.digests.push(duplicates::digest(&self.codes, &mut self.other_strand));
        if wanted.tnf {
            part.tnf.extend(tetramers::frequencies(&self.codes));
        }
        if wanted.codon_words || wanted.markers {
            self.describe_codons(part.gc[row] as f32 / part.known[row].max(1) as f32, wanted, part);
        }
        if wanted.markers {
            self.scanner.scan(&self.codes, &mut self.hits);
            part.hits.extend(self.hits.drain(..).map(|hit| (row as u32, hit)));
        }
    }

    fn describe_codons(&mut self, gc: f32, wanted: Wanted, part: &mut Assembly) {
        simd::dispatch(
            #[inline(always)]
            || {
                let windows = self.frames.windows(&self.codes, gc);
                if wanted.codon_words {
                    part.codon_words.add(windows);
                }
                if wanted.markers {
                    part.homology.add(windows);
                }
            },
        );
    }
}

impl Assembly {
    fn make_room(&mut self, part: &Assembly) -> std::result::Result<(), TryReserveError> {
        for counts in [&mut self.lengths, &mut self.known, &mut self.gc] {
            counts.try_reserve(part.lengths.len())?;
        }
        self.header_depths.try_reserve(part.lengths.len())?;
        self.circular.try_reserve(part.lengths.len())?;
        self.checksums.try_reserve(part.lengths.len())?;
        self.digests.try_reserve(part.lengths.len())?;
        self.flipped.try_reserve(part.lengths.len())?;
        self.tips.try_reserve(part.tips.len())?;
        self.names.try_reserve(part.names.len())?;
        self.codon_words.roots.try_reserve(part.codon_words.roots.len())?;
        self.hits.try_reserve(part.hits.len())?;
        self.homology.seeds.try_reserve(part.homology.seeds.len())?;
        self.tnf.try_reserve(part.tnf.len())
    }

    fn append(&mut self, part: Assembly) {
        let first = self.lengths.len() as u32;
        self.hits.extend(part.hits.into_iter().map(|(row, hit)| (first + row, hit)));
        self.names.push_str(&part.names);
        self.lengths.extend(part.lengths);
        self.known.extend(part.known);
        self.gc.extend(part.gc);
        self.header_depths.extend(part.header_depths);
        self.circular.extend(part.circular);
        self.checksums.extend(part.checksums);
        self.digests.extend(part.digests);
        self.flipped.extend(part.flipped);
        self.tips.extend(part.tips);
        self.tnf.extend(part.tnf);
        self.homology.append(part.homology);
        self.codon_words.append(part.codon_words);
    }
}
