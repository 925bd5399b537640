//! Any text as a console log.

#![no_main]

use rgprof::gmon::Format;
use rgprof_fuzz::{read, read_options, targets};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((&choice, log)) = data.split_last() {
        let target = targets().cycle().nth(usize::from(choice >> 5)).unwrap();
        read(log, target, read_options(Format::Auto, choice & 4 != 0));
    }
});
