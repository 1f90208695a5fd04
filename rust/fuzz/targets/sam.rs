#![no_main]

use metabat_core::Control;
use metabat_core::io::bam::Record;
use metabat_core::io::bam::stream::Records;
use metabat_core::io::sam::Stream;
use metabat_fuzz::{accepted, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let control = Control::default();
    let Some((header, stream)) = accepted(Stream::open(source(bytes), &control)) else { return };
    let contigs = header.contigs().count() as i32;
    let inspect = |record: &Record| {
        assert!((-1..contigs).contains(&record.contig));
        record.edit_distance().and(record.listed_substitutions()).map(drop)
    };
    let work = |records: &Records, _, (): &mut ()| {
        records.visit(inspect).expect("valid BAM records");
        Ok(())
    };
    accepted(stream.process(work, |()| Ok(true)));
});
