//! Damage after which the lengths still add up, so that only its other traces can show it.

use fastrand::Rng;

use super::printers::{base64, hex, hexdump, od};
use super::*;

/// What follows a dump. `done` and `00` can pass for its digits.
const ENDINGS: [&str; 3] = ["nsh> ", "done\n", "nsh> echo 00\n00\nnsh> "];

const KICK: &str = "[   12.300000] wdog: kick\n";

/// A profile whose first bins hold samples, with a seeded count in each arc.
fn profile(is_tagged: bool, bin_count: usize, arc_count: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(0x51879 + arc_count);
    let mut bins = vec![0; bin_count];
    bins[40..48].fill_with(|| random.u16(1..30));
    let arc = |n| [LOW + 16 * n, LOW + random.u64(..200), random.u64(1..99_999)];
    let arcs = (0..arc_count).map(arc);
    if is_tagged {
        let range = [LOW, LOW + 4 * bin_count as u64];
        let start = Builder::tagged(LE32).histogram(range, 100, &bins);
        (arcs.fold(start, |all, [from, to, count]| all.arc(from, to, count))).bytes
    } else {
        let start = Builder::bsd(LE32, Some(100), &bins);
        arcs.fold(start, |all, arc| all.words(&arc)).bytes
    }
}

/// Both layouts, with last rows of many lengths.
fn profiles() -> impl Iterator<Item = Vec<u8>> {
    (4..10).flat_map(|arcs| [false, true].map(|is_tagged| profile(is_tagged, 71, arcs)))
}

fn hex_rows(bytes: &[u8], width: usize, group: usize) -> Vec<String> {
    Vec::from_iter(bytes.chunks(width).map(|row| hex(row, group)))
}

/// A row for each write of a board, or for each 20 bytes of a longer one.
fn ragged(bytes: &[u8]) -> Vec<String> {
    let writes = [&bytes[..32], &bytes[32..174]].into_iter();
    let writes = writes.chain(bytes[174..].chunks(12));
    Vec::from_iter(writes.flat_map(|write| hex_rows(write, 20, 20)))
}

fn log(rows: &[String], ending: &str) -> String {
    format!("nsh> dump\n{}\n{ending}", rows.join("\n"))
}

fn with_message(rows: &[String], row: usize, column: usize, message: &str) -> Vec<String> {
    let mut rows = rows.to_vec();
    rows[row].insert_str(column, message);
    rows
}

#[track_caller]
fn assert_clean(bytes: &[u8], log: &str) {
    let profile = read_with(&[log.as_bytes()], LE32, ReadOptions::default()).expect(log);
    assert_eq!(contents(profile), contents(read(bytes, LE32)), "{log}");
}

#[track_caller]
fn assert_clean_or_refused(bytes: &[u8], rows: &[String]) {
    for log in ENDINGS.map(|ending| log(rows, ending)) {
        match read_each(&log, LE32, ReadOptions::default()) {
            Ok(_) => assert_clean(bytes, &log),
            Err(error) => assert!(error.to_string().contains(" line"), "{error}\n{log}"),
        }
    }
}

#[test]
fn output_after_a_message_does_not_replace_the_last_digits() {
    for bytes in profiles() {
        for rows in [base64(&bytes, 57), base64(&bytes, 48)] {
            let last = rows.len() - 1;
            for message in [KICK, " wifi: down\n", "eth0: link is up\n"] {
                let rows = with_message(&rows, last, rows[last].len(), message);
                assert_clean_or_refused(&bytes, &rows);
            }
        }
    }
}

#[test]
fn a_message_in_uneven_rows_does_not_end_the_dump() {
    for bytes in [profile(true, 71, 5), profile(false, 71, 5)] {
        let rows = ragged(&bytes);
        for row in [1, rows.len() - 2, rows.len() - 1] {
            for column in 1..rows[row].len() {
                assert_clean_or_refused(&bytes, &with_message(&rows, row, column, KICK));
            }
        }
    }
}

#[test]
fn short_rows_between_two_that_add_up_to_a_full_one_are_kept() {
    let bytes = profile(true, 71, 6);
    let (start, arcs) = bytes.split_at(bytes.len() - 6 * 13);
    let writes = arcs.chunks(13).flat_map(|arc| [&arc[..1], &arc[1..]]);
    for width in [13, 16, 24] {
        let writes = [&start[..20], &start[20..]]
            .into_iter()
            .chain(writes.clone());
        let rows = Vec::from_iter(writes.flat_map(|write| hex_rows(write, width, width)));
        assert_clean_or_refused(&bytes, &rows);
    }
}

#[test]
fn the_rest_of_an_unwrapped_row_is_not_passed_over() {
    for bytes in [profile(true, 71, 9), profile(false, 71, 9)] {
        let rows = base64(&bytes, bytes.len());
        for column in 260..rows[0].len() - 20 {
            assert_clean_or_refused(&bytes, &with_message(&rows, 0, column, KICK));
            let mut garbled = rows.clone();
            garbled[0].replace_range(column..=column, "#");
            assert_clean_or_refused(&bytes, &garbled);
        }
    }
}

#[test]
fn a_garbled_digit_is_no_message() {
    for bytes in profiles().step_by(3) {
        for rows in [base64(&bytes, 57), hex_rows(&bytes, 16, 1)] {
            let row = rows.len() - 2;
            for column in 0..rows[row].len() {
                let mut rows = rows.clone();
                rows[row].replace_range(column..=column, "#");
                assert_clean_or_refused(&bytes, &rows);
            }
        }
    }
}

#[test]
fn a_message_adds_no_digits_to_a_cell() {
    for bytes in profiles() {
        let rows = hexdump(&bytes);
        let rows = with_message(&rows, rows.len() - 2, 11, "12.300000 add 2 tasks\n");
        assert_clean_or_refused(&bytes, &rows);
    }
}

#[test]
fn a_star_does_not_swallow_a_broken_row() {
    let bytes = profile(true, 71, 5);
    let rows = od(&bytes);
    let star = rows.iter().position(|row| row == "*").unwrap();
    for column in 1..7 {
        assert_clean_or_refused(&bytes, &with_message(&rows, star + 1, column, "ok\n"));
    }
}

#[test]
fn a_doubled_row_adds_no_arc() {
    for bytes in profiles() {
        for (width, from_end) in [(16, 1), (30, 1), (12, 2)] {
            let mut rows = hex_rows(&bytes, width, 1);
            let row = rows.len() - from_end;
            rows.insert(row, rows[row].clone());
            assert_clean_or_refused(&bytes, &rows);
        }
    }
}

#[test]
fn a_lost_row_of_the_size_of_an_arc_shows_in_the_last_bins() {
    let mut rows = hex_rows(&profile(false, 71, 5), 12, 1);
    rows.remove(5);
    assert_refused(log(&rows, "").as_bytes(), LE32, "has a lost row");
}

#[test]
fn a_lost_row_shows_in_a_callee_that_is_out_of_step() {
    // The last row starts at the last byte of the last arc's caller.
    let mut rows = hex_rows(&profile(true, 71, 6), 12, 1);
    rows.remove(rows.len() - 2);
    assert_refused(log(&rows, "").as_bytes(), LE32, "misaligned");
}

#[test]
fn output_that_is_rich_in_digits_does_not_spoil_a_healthy_dump() {
    let others = [
        "100000\n",
        "00001234 [INFO] tick\n",
        "0000000080001234 fault\n",
        "4b7f1b6f85ccec0b73c9d1cfe546c65e  gmon.out\n",
    ];
    // The last row is a short one, which shows that the dump is over.
    let bytes = profile(true, 71, 6);
    for rows in [hex_rows(&bytes, 30, 30), base64(&bytes, 57)] {
        for ending in ENDINGS.into_iter().chain(others) {
            assert_clean(&bytes, &log(&rows, ending));
        }
    }
}
