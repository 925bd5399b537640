//! Any text as a console log.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((&choice, log)) = data.split_last() {
        rgprof::cli::fuzzing::console_log(log, choice);
    }
});
