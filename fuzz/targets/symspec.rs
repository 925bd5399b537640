//! Symspecs, one to a line after a byte that gives its scope, applied to the reports.

#![no_main]

use std::sync::LazyLock;

use rgprof::Image;
use rgprof::gmon::{Profile, ReadOptions, Reader};
use rgprof_fuzz::testdata;

static FIXTURE: LazyLock<(Image, Profile)> = LazyLock::new(|| {
    let image = Image::open(testdata("cycles/image")).unwrap();
    let mut reader = Reader::new(image.target(), ReadOptions::default());
    reader.add_file(&testdata("cycles/gmon.out")).unwrap();
    (image, reader.finish())
});

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (image, profile) = &*FIXTURE;
    rgprof::cli::fuzzing::symspecs(image, profile, text);
});
