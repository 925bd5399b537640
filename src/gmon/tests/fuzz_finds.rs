//! Profiles that the targets in `fuzz/` failed on, cut down to what mattered.

use super::*;

/// Of a 4.4BSD profile with two bins, which make the next word.
const BSD_HEADER: [u32; 8] = [0x1000, 0x1008, 36, 0x51879, 100, 0, 0, 0];

fn read_words(words: Vec<u32>) -> Result<Profile, Error> {
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    read_with(&[&bytes], LE32, ReadOptions::default())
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
fn a_file_is_not_called_mended_for_having_one_stray_arc_less() {
    let words = [&BSD_HEADER[..], &[7], &[0x58, 0x9000, 0x0a0d].repeat(12)].concat();
    let read = read_words(words);
    assert!(
        read.unwrap_err()
            .to_string()
            .contains("still damaged after undoing that")
    );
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
