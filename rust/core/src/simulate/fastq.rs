//! A library as a pair of gzipped FASTQ files, in an order unrelated to the contigs'.

use std::path::PathBuf;

use super::reads::{Library, Read};
use super::write_parts;
use crate::io::bases::{letter, reverse_complement};
use crate::io::compression::gzip_member;
use crate::{Control, Result};

const PART_PAIRS: u64 = 2048;
/// A prime above any library's size, so that stepping by it visits each pair once.
const STRIDE: u128 = 11_400_714_819_323_198_549;

pub fn write(library: &Library, paths: &[PathBuf; 2], control: &Control) -> Result<()> {
    let pairs = library.pairs();
    // Even no reads make one part, since an empty file is not gzip.
    let parts = pairs.div_ceil(PART_PAIRS).max(1) as usize;
    write_parts([&paths[0], &paths[1]], "writing reads", parts, control, |part| {
        let (mut texts, mut name, mut mates) = ([Vec::new(), Vec::new()], Vec::new(), <[Read; 2]>::default());
        for place in (part as u64 * PART_PAIRS..pairs).take(PART_PAIRS as usize) {
            let pair = (u128::from(place) * STRIDE % u128::from(pairs)) as u64;
            let row = library.firsts.partition_point(|&first| first <= pair) - 1;
            library.name(pair, &mut name);
            library.sequence(row, pair, &mut mates);
            mates.iter_mut().zip(&mut texts).for_each(|(read, text)| format(&name, read, text));
        }
        texts.map(|text| gzip_member(&text))
    })
}

fn format(name: &[u8], read: &mut Read, text: &mut Vec<u8>) {
    if read.reverse {
        reverse_complement(&mut read.codes);
        read.qualities.reverse();
    }
    text.push(b'@');
    text.extend_from_slice(name);
    text.push(b'\n');
    text.extend(read.codes.iter().map(|&code| letter(code)));
    text.extend_from_slice(b"\n+\n");
    text.extend(read.qualities.iter().map(|quality| quality + b'!'));
    text.push(b'\n');
}
