//! Reads an assembly again and deals its contigs out to FASTA files.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::chunks::{CHUNK_BYTES, Chunk, Chunks};
use super::compression::gzip_member;
use super::fasta::{self, Record};
use super::text::Source;
use crate::{Control, Error, Result};

/// Chunks dealt out at once: more for more files, so that appends stay large. Never by the number
/// of threads, since each wave is one gzip member of a compressed file.
fn wave_chunks(files: usize) -> usize {
    (files / 12).clamp(8, 192)
}

#[derive(Clone, Copy, Debug)]
pub struct Style<'a> {
    /// Letters a line; `None` keeps the input's lines.
    pub width: Option<usize>,
    /// Keep the header's text after the name.
    pub descriptions: bool,
    pub gzip: bool,
    /// Goes before each name.
    pub prefix: &'a str,
}

/// What the first reading found, and where each contig goes.
pub struct Plan<'a> {
    pub names: &'a [&'a str],
    pub checksums: &'a [u64],
    /// For each contig an index into `paths`, or a negative number to leave it out.
    pub groups: &'a [i32],
    pub paths: &'a [PathBuf],
}

/// Creates every file of the plan, even one that gets no contig. Contigs keep their order.
pub fn split(source: Source, plan: &Plan, style: Style, control: &Control) -> Result<()> {
    let mut chunks = Chunks::open(source, fasta::FRAMING, control)?;
    control.begin("writing bins", chunks.size);
    plan.paths.par_iter().try_for_each(|path| create(path, style).map_err(|e| Error::output(path, e)))?;
    let (mut current, mut next) = (Vec::new(), Vec::new());
    let mut dealt = 0;
    loop {
        let (read, written) = rayon::join(
            || read_wave(&mut chunks, &mut next, wave_chunks(plan.paths.len()), control),
            || write_wave(source, &current, dealt, plan, style),
        );
        dealt += written?;
        read?;
        if next.is_empty() {
            return if dealt == plan.names.len() { Ok(()) } else { Err(changed(source)) };
        }
        std::mem::swap(&mut current, &mut next);
    }
}

fn changed(source: Source) -> Error {
    source.error("the file has changed since it was binned")
}

fn create(path: &Path, style: Style) -> std::io::Result<()> {
    // An empty member, so that a file without contigs is valid gzip too.
    std::fs::write(path, if style.gzip { gzip_member(&[]) } else { Vec::new() })
}

fn read_wave(chunks: &mut Chunks, wave: &mut Vec<Chunk>, size: usize, control: &Control) -> Result<()> {
    wave.resize_with(size, Chunk::default);
    let (mut filled, mut bytes) = (0, 0);
    // A chunk is as large as its longest contig.
    while filled < size && bytes < 4 * size * CHUNK_BYTES && chunks.read(&mut wave[filled], control)? {
        bytes += wave[filled].text.len();
        filled += 1;
    }
    wave.truncate(filled);
    Ok(())
}

/// Returns how many contigs the wave held.
fn write_wave(source: Source, wave: &[Chunk], first: usize, plan: &Plan, style: Style) -> Result<usize> {
    let records: Vec<Record> =
        wave.par_iter().flat_map_iter(|chunk| fasta::records(chunk, source.name)).collect::<Result<_>>()?;
    let rows = first..first + records.len();
    let is_same = |(record, row): (&Record, usize)| {
        plan.names.get(row) == Some(&record.name) && plan.checksums.get(row) == Some(&record.checksum())
    };
    if !records.par_iter().zip(rows.clone()).all(is_same) {
        return Err(changed(source));
    }
    let mut wanted: Vec<usize> = rows.filter(|&row| plan.groups[row] >= 0).collect();
    wanted.sort_by_key(|&row| plan.groups[row]);
    let by_group = wanted.par_chunk_by(|&a, &b| plan.groups[a] == plan.groups[b]);
    by_group.try_for_each_init(Vec::new, |text, rows| {
        text.clear();
        rows.iter().for_each(|&row| format(&records[row - first], style, text));
        let path = &plan.paths[plan.groups[rows[0]] as usize];
        append(path, text, style).map_err(|cause| Error::output(path, cause))
    })?;
    Ok(records.len())
}

fn format(record: &Record, style: Style, text: &mut Vec<u8>) {
    text.push(b'>');
    text.extend_from_slice(style.prefix.as_bytes());
    text.extend_from_slice(if style.descriptions { record.header } else { record.name.as_bytes() });
    text.push(b'\n');
    let mut column = 0;
    for mut line in record.lines() {
        let width = style.width.unwrap_or(line.len());
        while let Some(rest_of_line) = line.split_off(..width - column) {
            text.extend_from_slice(rest_of_line);
            text.push(b'\n');
            column = 0;
        }
        text.extend_from_slice(line);
        column += line.len();
    }
    if column > 0 {
        text.push(b'\n');
    }
}

/// Opens the file anew each time, since there may be more bins than file descriptors.
fn append(path: &Path, text: &[u8], style: Style) -> std::io::Result<()> {
    let mut file = OpenOptions::new().append(true).open(path)?;
    if style.gzip { file.write_all(&gzip_member(text)) } else { file.write_all(text) }
}
