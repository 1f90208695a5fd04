//! Genomes cut into contigs, on either strand and in an order that gives nothing away.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::draws::{self, Purpose};
use super::{Design, runs, write_parts};
use crate::io::chunks::{Chunk, Chunks};
use crate::io::text::Source;
use crate::io::{bases, fasta};
use crate::random::Random;
use crate::{Control, Result};

const PART_BYTES: u64 = 1 << 20;
const PART_ROWS: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Piece {
    pub genome: usize,
    start: usize,
    pub length: usize,
}

pub struct CutGenomes {
    /// Each genome's pieces, end to end, as base codes.
    genomes: Vec<Vec<u8>>,
    pub pieces: Vec<Piece>,
}

pub fn contig_name(row: usize) -> String {
    format!("contig_{}", row + 1)
}

impl CutGenomes {
    pub fn cut(genomes: &[Source], design: &Design, control: &Control) -> Result<Self> {
        control.begin("cutting genomes", 0);
        let each = genomes.par_iter().enumerate().with_max_len(1);
        let cut: Vec<_> = each.map(|(genome, source)| cut_genome(genome, *source, design, control)).collect();
        let (genomes, pieces): (Vec<_>, Vec<_>) = cut.into_iter().collect::<Result<_>>()?;
        let mut pieces = pieces.concat();
        draws::shuffle(&mut draws::stream(design.seed, Purpose::Order, [0, 0]), &mut pieces);
        Ok(Self { genomes, pieces })
    }

    pub fn codes(&self, row: usize) -> &[u8] {
        let piece = self.pieces[row];
        &self.genomes[piece.genome][piece.start..][..piece.length]
    }

    pub(super) fn write_fasta(&self, path: &Path, control: &Control) -> Result<()> {
        let parts = runs(self.pieces.iter().map(|piece| piece.length as u64), PART_BYTES);
        write_parts([path], "writing contigs", parts.len(), control, |part| {
            let mut text = Vec::with_capacity(PART_BYTES as usize * 9 / 8);
            for row in parts[part].clone() {
                writeln!(text, ">{}", contig_name(row)).expect("memory takes any write");
                text.extend(self.codes(row).iter().map(|&code| bases::letter(code)));
                text.push(b'\n');
            }
            [text]
        })
    }

    pub(super) fn write_truth(&self, path: &Path, names: &[&str], control: &Control) -> Result<()> {
        write_parts([path], "writing the truth", self.pieces.len().div_ceil(PART_ROWS), control, |part| {
            let mut text = Vec::new();
            for (row, piece) in self.pieces.iter().enumerate().skip(part * PART_ROWS).take(PART_ROWS) {
                writeln!(text, "{}\t{}\t{}", contig_name(row), names[piece.genome], piece.length)
                    .expect("memory takes any write");
            }
            [text]
        })
    }
}

fn cut_genome(
    genome: usize,
    source: Source,
    design: &Design,
    control: &Control,
) -> Result<(Vec<u8>, Vec<Piece>)> {
    let mut random = draws::stream(design.seed, Purpose::Cuts, [genome as u64, 0]);
    let mut chunks = Chunks::open(source, fasta::FRAMING, control)?;
    let (mut kept, mut pieces) = (Vec::with_capacity(chunks.size as usize), Vec::new());
    let (mut chunk, mut codes) = (Chunk::default(), Vec::new());
    while chunks.read(&mut chunk, control)? {
        for record in fasta::records(&chunk, source.name) {
            record?.codes(&mut codes)?;
            let mut rest = &mut codes[..];
            while rest.len() >= design.min_length {
                let piece;
                (piece, rest) = rest.split_at_mut(next_length(&mut random, rest.len(), design));
                if random.below(2) == 1 {
                    bases::reverse_complement(piece);
                }
                pieces.push(Piece { genome, start: kept.len(), length: piece.len() });
                kept.extend_from_slice(piece);
            }
        }
    }
    if pieces.is_empty() {
        return Err(source.error(format_args!("no sequence has the {} bases of a contig", design.min_length)));
    }
    Ok((kept, pieces))
}

/// A remainder too short for a contig stays with the last piece, so that no base is lost.
fn next_length(random: &mut Random, left: usize, design: &Design) -> usize {
    let extra = draws::exponential(random, (design.mean_length - design.min_length) as f64);
    let length = design.min_length + extra as usize;
    if length + design.min_length > left { left } else { length }
}
