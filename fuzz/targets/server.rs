//! Any lines as the replies of a GDB server. No socket is opened.

#![no_main]

use std::sync::LazyLock;

/// The seeds are sessions of the first. The others have a kernel each.
static IMAGES: LazyLock<[Vec<u8>; 5]> = LazyLock::new(|| {
    [
        "recorded/steps/cortex-m",
        "recorded/kernels/freertos",
        "recorded/kernels/nuttx",
        "recorded/kernels/threadx",
        "recorded/kernels/zephyr",
    ]
    .map(|name| std::fs::read(rgprof_fuzz::testdata(name)).unwrap())
});

libfuzzer_sys::fuzz_target!(|replies: &[u8]| {
    let [plain, kernels @ ..] = &*IMAGES;
    rgprof::cli::fuzzing::client(plain, replies);
    // One kernel for each input keeps the fuzzer fast.
    rgprof::cli::fuzzing::client(&kernels[replies.len() % kernels.len()], replies);
});
