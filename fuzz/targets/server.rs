//! Any lines as the replies of a GDB server. No socket is opened.

#![no_main]

use std::sync::LazyLock;

static IMAGE: LazyLock<Vec<u8>> =
    LazyLock::new(|| std::fs::read(rgprof_fuzz::testdata("recorded/steps/cortex-m")).unwrap());

libfuzzer_sys::fuzz_target!(|replies: &[u8]| {
    rgprof::cli::fuzzing::client(&IMAGE, replies);
});
