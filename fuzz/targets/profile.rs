//! Any bytes as a profile, for any machine and options. What is read survives being written.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((&choice, bytes)) = data.split_last() {
        rgprof::cli::fuzzing::profile(bytes, choice);
    }
});
