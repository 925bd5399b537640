//! Any name, in full and in short.

#![no_main]

use rgprof::cli::fuzzing::clone_origin;
use rgprof::demangle::{Demangler, Style};

libfuzzer_sys::fuzz_target!(|name: &[u8]| {
    clone_origin(name);
    let mut demangler = Demangler::new(Style::Auto);
    let (mut full, mut again) = (Vec::new(), Vec::new());
    demangler.write_full(name, &mut full);
    demangler.write_short(name, &mut Vec::new());
    demangler.write_full(name, &mut again);
    assert_eq!(full, again, "one name left state behind for the next");
});
