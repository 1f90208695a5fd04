#![no_main]

use metabat_core::Control;
use metabat_core::io::links_table;
use metabat_core::links::contig_of;
use metabat_fuzz::{accepted, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(table) = accepted(links_table::read(source(bytes), &Control::default())) else { return };
    let contigs = table.names.matches('\n').count();
    assert!(
        table
            .links
            .iter()
            .all(|link| link.support > 0 && link.ends.iter().all(|&end| contig_of(end) < contigs))
    );
});
