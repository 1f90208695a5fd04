#![no_main]

use metabat_core::Control;
use metabat_core::assembly::{self, Wanted};
use metabat_fuzz::{accepted, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let wanted = Wanted { tnf: true, ..Wanted::default() };
    let Some(found) = accepted(assembly::read(source(bytes), wanted, &Control::default())) else { return };
    assert_eq!(found.names.lines().count(), found.lengths.len());
    assert!(found.known.iter().zip(&found.lengths).all(|(known, length)| known <= length));
    assert!(found.tnf.iter().all(|share| share.is_finite()));
});
