//! Any bytes as another tool's file or a recording, with and without an image, and as a module or an APK.

#![no_main]

use rgprof::cli::fuzzing::run;
use rgprof_fuzz::{Scratch, testdata};

/// `FILE` is the input, and a word with a slash is in `testdata/`.
const ROLES: [&str; 6] = [
    "perf/mill FILE --module perf/",
    "FILE",
    "firmware/image firmware/gmon.out --module FILE@0x60001000",
    "perf/chains.data --module FILE",
    "firmware/image FILE",
    "riscv64/image FILE",
];

const OUTPUTS: [&str; 6] = [
    "--top",
    "--call-paths",
    "--timeline",
    "--top --by thread",
    "--export pprof",
    "--stack-use --by thread",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_last() else {
        return;
    };
    let choice = usize::from(choice);
    let scratch = Scratch::default();
    let file = scratch.write("input", bytes);
    let expand = |word: &str| match word.contains('/') {
        true => testdata(word).to_str().unwrap().to_owned(),
        false => word.replace("FILE", &file),
    };
    let role = Vec::from_iter(ROLES[choice % ROLES.len()].split(' ').map(expand));
    let output = OUTPUTS[choice / ROLES.len() % OUTPUTS.len()].split(' ');
    run((role.iter().map(String::as_str))
        .chain(output)
        .chain(["--salvage"]));
});
