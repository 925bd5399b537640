//! Logs that the targets in `fuzz/` failed on, cut down to what mattered.

use super::*;

#[test]
fn a_star_before_a_garbled_offset_of_many_megabytes_is_an_error() {
    let log = "000000 6d67 6e6f 0001 0000 0000 0000 0000 0000\n\
               000010 0000 0000 0000 0000 0000 0000 0000 0000\n\
               *\n\
               a000130 0000 0000 0000 0000 0000 0000 0000 0002\n\
               000140 0004 0000 0000 0000 0000 0001 0003 0000\n";
    let read = read_each(log, LE32, ReadOptions::default());
    let message = read.unwrap_err().to_string();
    assert!(message.starts_with("log: line 5: "), "{message}");
}

/// Each look at the header went through all the zeros.
#[test]
fn a_star_that_stands_for_many_megabytes_of_padding_is_passed_over() {
    let log = "000000 6d67 6e6f 0001 0000 0000 0000 0000 0000\n\
               000010 0000 0000 0001 0010 0000 0020 0700 0000\n\
               000020 0000 0000 0000 0000 0000 0000 0000 0000\n\
               *\n\
               4000000\n";
    let read = read_each(log, LE32, ReadOptions::default());
    let arcs = &read.unwrap()[0].arcs;
    assert_eq!(Vec::from_iter(arcs.iter().map(|arc| arc.count)), [7]);
}
