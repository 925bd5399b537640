//! Inputs that the targets in `fuzz/` failed on, cut down to what mattered.

use rgprof::demangle::{Demangler, Style};
use rgprof::gmon::{Profile, ReadOptions};
use rgprof::{ByteOrder, Error, Target, WordSize};

/// Of a 4.4BSD profile with two bins, which make the next word.
const BSD_HEADER: [u32; 8] = [0x1000, 0x1008, 36, 0x51879, 100, 0, 0, 0];

fn read_words(words: Vec<u32>) -> Result<Profile, Error> {
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let target = Target::new(WordSize::Bits32, ByteOrder::Little);
    let read = Profile::parse_each("sum", &bytes, target, ReadOptions::default());
    read.map(|mut all| all.remove(0))
}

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
fn a_whole_file_with_a_count_of_0x0a0d_is_no_copy_in_text_mode() {
    // Both arcs lead to no code.
    let words = [
        &BSD_HEADER[..],
        &[0x0a0d],
        &[0x58, 0x9000, 1],
        &[0x58, 0, 0],
    ]
    .concat();
    let read = read_words(words);
    assert_eq!(read.unwrap().total_samples(), 0x0a0d);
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

#[test]
fn a_file_is_not_called_mended_for_having_one_stray_arc_less() {
    let words = [&BSD_HEADER[..], &[7], &[0x58, 0x9000, 0x0a0d].repeat(12)].concat();
    let read = read_words(words);
    assert!(read.unwrap_err().to_string().contains("does not mend it"));
}

/// Looking for the end of the zeros anew at each arc would take hours.
#[test]
fn megabytes_of_zeros_before_a_last_arc_are_read_once() {
    let words = [
        &BSD_HEADER[..],
        &[7],
        &vec![0; 1_500_000],
        &[0x1000, 0x1004, 1],
    ]
    .concat();
    let read = read_words(words);
    assert_eq!(read.unwrap().total_samples(), 7);
}

/// Each look at the header went through all the zeros.
#[test]
fn a_star_that_stands_for_many_megabytes_of_padding_is_passed_over() {
    let log = "000000 6d67 6e6f 0001 0000 0000 0000 0000 0000\n\
               000010 0000 0000 0001 0010 0000 0020 0700 0000\n\
               000020 0000 0000 0000 0000 0000 0000 0000 0000\n\
               *\n\
               4000000\n";
    let target = Target::new(WordSize::Bits32, ByteOrder::Little);
    let read = Profile::parse_each("log", log.as_bytes(), target, ReadOptions::default());
    let arcs = &read.unwrap()[0].arcs;
    assert_eq!(Vec::from_iter(arcs.iter().map(|arc| arc.count)), [7]);
}
