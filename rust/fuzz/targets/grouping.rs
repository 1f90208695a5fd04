#![no_main]

use metabat_core::Control;
use metabat_core::io::grouping::Grouping;
use metabat_fuzz::{accepted, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = Grouping::from_table(source(bytes), bytes.len().is_multiple_of(2), &Control::default());
    let Some(grouping) = accepted(read) else { return };
    for (_, member) in grouping.members() {
        assert!(member.group.is_none_or(|group| (group as usize) < grouping.groups.len()));
    }
});
