#![no_main]

use libdeflater::{CompressionLvl, Compressor};
use metabat_core::Control;
use metabat_core::io::bam::stream::Records;
use metabat_core::io::bam::{Record, Stream};
use metabat_fuzz::{accepted, source};

const BLOCK_HEAD: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0";
const END_BLOCK_TAIL: &[u8] = b"\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// Valid blocks, so that the fuzzer gets past the checksums, and short ones, so that records span them.
fn pack(content: &[u8]) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::new(0).unwrap());
    let (mut file, mut packed) = (Vec::new(), [0; 256]);
    for piece in content.chunks(100) {
        let size = compressor.deflate_compress(piece, &mut packed).unwrap();
        let trailer = [libdeflater::crc32(piece), piece.len() as u32].map(u32::to_le_bytes).concat();
        file.extend([BLOCK_HEAD, &(size as u16 + 25).to_le_bytes(), &packed[..size], &trailer].concat());
    }
    [&file, BLOCK_HEAD, END_BLOCK_TAIL].concat()
}

fn read(file: &[u8]) -> Option<()> {
    let (header, stream) = accepted(Stream::open(source(file).name, Box::new(file), &Control::default()))?;
    assert!(header.contigs().count() <= file.len() * 1100);
    let inspect = |record: &Record| {
        assert_eq!(record.sequence.len(), record.qualities.len().div_ceil(2));
        record.edit_distance().and(record.listed_substitutions()).map(drop)
    };
    accepted(stream.process(1, |records: &Records, _, (): &mut ()| records.visit(inspect), |()| Ok(true)))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"\x1f") {
        read(bytes)
    } else {
        read(&pack(&[b"BAM\x01", bytes].concat()))
    };
});
