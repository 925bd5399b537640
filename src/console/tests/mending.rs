//! Rows that a message broke in two.

use super::printers::hex;
use super::*;

/// The message starts with digits, which can pass for the row's own.
const MESSAGE: &str = "12.300000 add 2 tasks\n";

/// Asserts that a message at `column` of row number `row` changes nothing, with a terminal's
/// timestamp before each line.
#[track_caller]
fn assert_mended(bytes: &[u8], rows: &[String], row: usize, column: usize) {
    let mut rows = rows.to_vec();
    rows[row].insert_str(column, MESSAGE);
    let dump = rows.join("\n");
    let log = String::from_iter(dump.lines().map(|line| format!("[11:47:05] {line}\n")));
    let mended = contents(read(log.as_bytes(), LE32));
    assert_eq!(mended, contents(read(bytes, LE32)), "{log}");
}

#[test]
fn a_spaced_row_keeps_its_own_digits_behind_a_timestamp() {
    let [_, bytes, _] = samples(LE32);
    for indent in ["", " "] {
        let rows = Vec::from_iter(
            bytes
                .chunks(16)
                .map(|row| format!("{indent}{}", hex(row, 1))),
        );
        for column in 15..rows[0].len() {
            assert_mended(&bytes, &rows, 5, column);
        }
    }
}

#[test]
fn a_last_row_is_not_taken_for_the_rest_of_a_whole_one() {
    let [_, bytes, _] = samples(LE32);
    for (width, group) in [(30, 30), (16, 1)] {
        let rows = Vec::from_iter(bytes.chunks(width).map(|row| hex(row, group)));
        assert_mended(&bytes, &rows, rows.len() - 2, rows[0].len());
    }
}
