#![no_main]

use metabat_core::Control;
use metabat_core::io::depth_table::{self, MAX_DEPTH, MAX_VARIANCE};
use metabat_core::names::first_repeat;
use metabat_fuzz::{accepted, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(table) = accepted(depth_table::read(source(bytes), "", &[], &Control::default())) else {
        return;
    };
    let rows = table.names.lines().count();
    assert!(rows > 0 && !table.samples.is_empty());
    assert_eq!(first_repeat(&table.names), None);
    assert_eq!(table.mean.len(), rows * table.samples.len());
    assert!(
        [0, table.mean.len()].contains(&table.variance.len()) && [0, rows].contains(&table.lengths.len())
    );
    assert!(table.mean.iter().all(|mean| (0.0..=MAX_DEPTH).contains(mean)));
    assert!(table.variance.iter().all(|variance| (0.0..=MAX_VARIANCE).contains(variance)));
});
