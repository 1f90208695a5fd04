#![no_main]

use metabat_core::Control;
use metabat_core::io::gfa;
use metabat_core::links::{contig_of, graph};
use metabat_fuzz::{accepted, source};

const NAMES: [&str; 5] = ["a", "b", "contig_1", "NODE_1_length_8_cov_2.5", "NODE_3_length_4_cov_1.5"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let control = Control::default();
    let Some(read) = accepted(gfa::read(source(bytes), &control)) else { return };
    let found = graph::find(&read, &NAMES, &[4, 4, 8, 8, 4], &control).unwrap();
    assert!(found.links.iter().flat_map(|link| link.ends).all(|end| found.matched[contig_of(end)]));
    assert!(found.links.iter().all(|link| contig_of(link.ends[0]) < contig_of(link.ends[1])));
});
