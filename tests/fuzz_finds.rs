//! Inputs that the targets in `.fuzz/` failed on, cut down to what mattered.

use rgprof::demangle::{Demangler, Style};
use rgprof::gmon::{Profile, ReadOptions};
use rgprof::{ByteOrder, Target, WordSize};

#[test]
fn a_rust_name_that_binds_trillions_of_lifetimes_stays_mangled() {
    let raw = b"_RINvCsd7U9rWHuKO8_5names1ofDGNvWHuKO8_5HNl";
    for write in [Demangler::write_full, Demangler::write_short] {
        let mut out = Vec::new();
        write(&mut Demangler::new(Style::Auto), raw, &mut out);
        assert_eq!(out, raw);
    }
}

#[test]
fn a_star_before_a_garbled_offset_of_many_megabytes_is_an_error() {
    let log = "000000 6d67 6e6f 0001 0000 0000 0000 0000 0000\n\
               000010 0000 0000 0000 0000 0000 0000 0000 0000\n\
               *\n\
               a000130 0000 0000 0000 0000 0000 0000 0000 0002\n\
               000140 0004 0000 0000 0000 0000 0001 0003 0000\n";
    let target = Target::new(WordSize::Bits32, ByteOrder::Little);
    let read = Profile::parse_each("log", log.as_bytes(), target, ReadOptions::default());
    let message = read.unwrap_err().to_string();
    assert!(message.starts_with("log: line 5: "), "{message}");
}
