#![no_main]

use metabat_core::io::fastq::{Batch, ReadStream};
use metabat_fuzz::{accepted, source};

// A form feed parts the input into a pair of files.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == b'\x0c').map(source);
    let control = metabat_core::Control::default();
    let Some(stream) = accepted(ReadStream::open(files.next().unwrap(), files.next(), &control)) else {
        return;
    };
    let mut batch = Batch::default();
    while accepted(stream.read(&mut batch)) == Some(true) {
        for read in batch.fragments().flat_map(|(first, second)| [Some(first), second]).flatten() {
            assert!([0, read.letters.len()].contains(&read.qualities.len()));
        }
    }
});
