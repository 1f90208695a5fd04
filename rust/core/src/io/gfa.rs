//! Assembly graphs in GFA 1: segments, links, jumps and paths. Other lines are passed over.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::chunks::{Chunk, Chunks, Framing};
use super::text::Source;
use super::{fasta, rows};
use crate::links::{End, end_of};
use crate::{Control, Error, Result};

const FRAMING: Framing = Framing { max_record_bytes: fasta::FRAMING.max_record_bytes, ..rows::FRAMING };

/// Segments are numbered as they are first named, and have two [ends](End) as contigs do.
#[derive(Debug, Default)]
pub struct Graph {
    pub numbers: foldhash::HashMap<Box<[u8]>, u32>,
    /// `None` where the file gives neither a sequence nor a length.
    pub lengths: Vec<Option<u64>>,
    pub edges: Vec<[End; 2]>,
    /// Each path's name, and the end by which it leaves each of its segments.
    pub paths: Vec<(Box<[u8]>, Vec<End>)>,
}

type Fault = &'static str;

pub fn read(source: Source, control: &Control) -> Result<Graph> {
    // The line that first names each segment, until its own line is met.
    let (mut graph, mut awaited) = (Graph::default(), Vec::new());
    for_each_line(source, control, |line, kind, fields| {
        let mut number = |name: &[u8]| {
            graph.numbers.get(name).copied().unwrap_or_else(|| {
                graph.numbers.insert(name.into(), awaited.len() as u32);
                graph.lengths.push(None);
                awaited.push(Some(line));
                awaited.len() as u32 - 1
            })
        };
        let error = |cause: Fault| Error::at_line(source.name, line, cause);
        let mut exit = |name: &[u8], strand: &[u8]| match strand {
            b"+" | b"-" if !name.is_empty() => Ok(end_of(number(name), strand == b"+")),
            _ => Err(error("expected + or - after the name of a segment")),
        };
        match (kind, fields) {
            (b'S', [name, letters, tags @ ..]) => {
                let segment = exit(name, b"+")? as usize / 2;
                awaited[segment].take().ok_or_else(|| error("the segment's name is used twice"))?;
                let stated = || {
                    str::from_utf8(tags.iter().find_map(|tag| tag.strip_prefix(b"LN:i:"))?).ok()?.parse().ok()
                };
                graph.lengths[segment] = if *letters == b"*" { stated() } else { Some(letters.len() as u64) };
            }
            (b'L' | b'J', [from, from_strand, to, to_strand, ..]) => {
                graph.edges.push([exit(from, from_strand)?, exit(to, to_strand)? ^ 1]);
            }
            (b'P', [name, steps, ..]) => {
                let steps = steps.split(|byte| matches!(byte, b',' | b';'));
                let exits = steps.map(|step| step.split_at(step.len().saturating_sub(1)));
                let exits = exits.map(|(name, strand)| exit(name, strand)).collect::<Result<_>>()?;
                graph.paths.push(((*name).into(), exits));
            }
            (b'S' | b'L' | b'J' | b'P', _) => return Err(error(TOO_FEW_FIELDS)),
            _ => {}
        }
        Ok(())
    })?;
    match awaited.iter().flatten().min() {
        Some(&line) => Err(Error::at_line(source.name, line, "it names a segment that has no S line")),
        None if graph.lengths.is_empty() => Err(source.error("the graph has no segments")),
        None => Ok(graph),
    }
}

/// Writes each segment as a FASTA record, with its tags in the header.
pub fn write_fasta(source: Source, path: &Path, control: &Control) -> Result<()> {
    let failed = |cause: io::Error| Error::output(path, cause);
    let mut file = BufWriter::new(File::create(path).map_err(failed)?);
    for_each_line(source, control, |line, kind, fields| {
        let error = |cause: Fault| Err(Error::at_line(source.name, line, cause));
        match (kind, fields) {
            (b'S', [_, b"*", ..]) => {
                error("the segment has no sequence; give the FASTA, and this file with --graph")
            }
            (b'S', [_, letters, ..]) if !letters.iter().all(u8::is_ascii_alphabetic) => {
                error("the segment's sequence holds something other than letters")
            }
            (b'S', [name, letters, tags @ ..]) => {
                let header = [&[*name], tags].concat().join(&b' ');
                [b">", &header[..], b"\n", letters, b"\n"]
                    .iter()
                    .try_for_each(|text| file.write_all(text))
                    .map_err(failed)
            }
            (b'S', _) => error(TOO_FEW_FIELDS),
            _ => Ok(()),
        }
    })?;
    file.flush().map_err(failed)
}

const TOO_FEW_FIELDS: Fault = "truncated or corrupt: the line has too few fields";

/// Gives `visit` each line's number, its type and its other fields.
fn for_each_line(
    source: Source,
    control: &Control,
    mut visit: impl FnMut(u64, u8, &[&[u8]]) -> Result<()>,
) -> Result<()> {
    let (mut chunks, mut chunk) = (Chunks::open(source, FRAMING, control)?, Chunk::default());
    control.begin("reading the graph", chunks.size);
    while chunks.read(&mut chunk, control)? {
        let mut fields = Vec::new();
        for (number, line) in rows::lines(&chunk) {
            let mut start = 0;
            let ends = memchr::memchr2_iter(b'\t', b' ', line).chain([line.len()]);
            fields.clear();
            fields.extend(ends.map(|end| &line[std::mem::replace(&mut start, end + 1)..end]));
            fields.retain(|field| !field.is_empty());
            let error = |cause: Fault| Err(Error::at_line(source.name, number, cause));
            match &fields[..] {
                [[b'#', ..], ..] => {}
                [b"H", tags @ ..] if tags.iter().any(|tag| tag.starts_with(b"VN:Z:2")) => {
                    return error("this is GFA 2; convert it to GFA 1");
                }
                [[kind @ b'A'..=b'Z'], rest @ ..] => visit(number, *kind, rest)?,
                [[b'>', ..], ..] => return error("this is FASTA or FASTG, not a graph in GFA"),
                _ => return error("not GFA: expected a line that starts with one capital letter and a tab"),
            }
        }
    }
    Ok(())
}
