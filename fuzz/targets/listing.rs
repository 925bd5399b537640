//! Any text as the symbol listing of `-S`, and as the link map of `-R`.

#![no_main]

use rgprof::cli::fuzzing::run;
use rgprof_fuzz::{Scratch, testdata};

const FLAGS: [&str; 9] = [
    "-S TEXT -z",
    "-S TEXT -z --precise",
    "-S TEXT -l -C -q -p",
    "-S TEXT -l --precise",
    "-S TEXT -c -r -q",
    "-S TEXT -a -T",
    "-S TEXT --top",
    "-R TEXT",
    "-R TEXT -q --precise",
];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let scratch = Scratch::default();
    let path = scratch.write("text", text);
    let flags = FLAGS[text.len() % FLAGS.len()].split(' ');
    let flags = flags.map(|flag| if flag == "TEXT" { &path } else { flag });
    let files = [testdata("cycles/image"), testdata("cycles/gmon.out")];
    run(flags.chain(files.iter().map(|file| file.to_str().unwrap())));
});
