//! A library as a BAM file sorted by position, with each read aligned where it came from.

use std::ops::Range;
use std::path::Path;

use super::pieces::{CutGenomes, contig_name};
use super::reads::{Indel, Library, Read};
use super::{runs, write_parts};
use crate::io::bam::record::flag::{FIRST_MATE, MATE_REVERSE, PROPER_PAIR, REVERSE};
use crate::io::bgzf;
use crate::{Control, Result};

const PART_PAIRS: u64 = 4096;
const MAPPING_QUALITY: u8 = 60;

pub fn write(library: &Library, path: &Path, control: &Control) -> Result<()> {
    let parts = runs(library.firsts.windows(2).map(|pair| pair[1] - pair[0]), PART_PAIRS);
    write_parts([path], "writing alignments", parts.len() + 2, control, |part| {
        [match part.checked_sub(1).map(|part| parts.get(part)) {
            None => bgzf::compress(&header(library.contigs)),
            Some(Some(rows)) => bgzf::compress(&records(library, rows.clone())),
            Some(None) => bgzf::END_MARKER.to_vec(),
        }]
    })
}

fn put(bytes: &mut Vec<u8>, number: usize) {
    bytes.extend((number as u32).to_le_bytes());
}

fn header(contigs: &CutGenomes) -> Vec<u8> {
    let (mut text, mut references) = (String::from("@HD\tVN:1.6\tSO:coordinate\n"), Vec::new());
    for (row, piece) in contigs.pieces.iter().enumerate() {
        let name = contig_name(row);
        text += &format!("@SQ\tSN:{name}\tLN:{}\n", piece.length);
        put(&mut references, name.len() + 1);
        references.extend(name.bytes().chain([0]));
        put(&mut references, piece.length);
    }
    let mut bytes = b"BAM\x01".to_vec();
    put(&mut bytes, text.len());
    bytes.extend(text.bytes());
    put(&mut bytes, contigs.pieces.len());
    bytes.extend(references);
    bytes
}

fn records(library: &Library, rows: Range<usize>) -> Vec<u8> {
    let (mut unsorted, mut places) = (Vec::new(), Vec::new());
    let (mut name, mut mates) = (Vec::new(), <[Read; 2]>::default());
    for row in rows {
        for pair in library.firsts[row]..library.firsts[row + 1] {
            library.name(pair, &mut name);
            library.sequence(row, pair, &mut mates);
            for mate in 0..2 {
                let from = unsorted.len();
                encode(&name, row, &mates, mate, &mut unsorted);
                places.push((row, mates[mate].start, from, unsorted.len()));
            }
        }
    }
    places.sort_unstable();
    places.iter().map(|&(_, _, from, to)| &unsorted[from..to]).collect::<Vec<_>>().concat()
}

fn encode(name: &[u8], row: usize, mates: &[Read; 2], mate: usize, bytes: &mut Vec<u8>) {
    let (read, other) = (&mates[mate], &mates[1 - mate]);
    let length = read.codes.len();
    // Each operation is its length above four bits for its kind: M, I and D are 0, 1 and 2.
    let cigar: &[usize] = match read.indel {
        None => &[length << 4],
        Some(Indel::Insertion(at)) => &[at << 4, 1 << 4 | 1, (length - at - 1) << 4],
        Some(Indel::Deletion(at)) => &[at << 4, 1 << 4 | 2, (length - at) << 4],
    };
    let flags = PROPER_PAIR | FIRST_MATE << mate | if read.reverse { REVERSE } else { MATE_REVERSE };
    let span = (read.end.max(other.end) - read.start.min(other.start)) as i32;

    let from = bytes.len();
    [0, row, read.start].into_iter().for_each(|number| put(bytes, number));
    bytes.extend([name.len() as u8 + 1, MAPPING_QUALITY]);
    bytes.extend([index_bin(read), cigar.len() as u16, flags].map(u16::to_le_bytes).as_flattened());
    [length, row, other.start].into_iter().for_each(|number| put(bytes, number));
    bytes.extend(if read.reverse { -span } else { span }.to_le_bytes());
    bytes.extend(name.iter().chain([&0]));
    cigar.iter().for_each(|&operation| put(bytes, operation));
    let nibble = |code: u8| [1, 2, 4, 8, 15, 0, 0, 0][usize::from(code & 7)];
    let (twos, odd) = read.codes.as_chunks();
    bytes.extend(twos.iter().map(|&[high, low]| nibble(high) << 4 | nibble(low)));
    bytes.extend(odd.iter().map(|&high| nibble(high) << 4));
    bytes.extend_from_slice(&read.qualities);
    bytes.extend(b"NMS".iter().chain(&(read.edits as u16).to_le_bytes()));
    let size = (bytes.len() - from - 4) as u32;
    bytes[from..from + 4].copy_from_slice(&size.to_le_bytes());
}

/// The smallest bin of the index that holds the read (SAM specification, section 5.3).
fn index_bin(read: &Read) -> u16 {
    let levels = [(14, 4681), (17, 585), (20, 73), (23, 9), (26, 1)];
    let level = levels.into_iter().find(|(shift, _)| read.start >> shift == (read.end - 1) >> shift);
    level.map_or(0, |(shift, first)| (first + (read.start >> shift)) as u16)
}
