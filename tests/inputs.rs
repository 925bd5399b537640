//! Profiles and listings as other tools leave them give the numbers that they hold.

mod support;

use std::fs;

use support::edited::Edited;
use support::gmon::{Arc, Layout};
use support::{fixture, run, scratch, stdout};

/// A function's own samples, from the CSV export.
#[track_caller]
fn samples(csv: &str, function: &str) -> f64 {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let column = reader
        .headers()
        .unwrap()
        .iter()
        .position(|it| it == "self_samples");
    let mut rows = reader.records().map(Result::unwrap);
    let row = rows
        .find(|row| row.iter().any(|it| it == function))
        .expect(csv);
    row[column.unwrap()].parse().unwrap()
}

/// A 4.4BSD file of the firmware with a counter of `size` bytes for each four bytes of code.
fn with_counters(case: &Edited, size: usize, kind: i32, counts: &[(u64, u64)]) -> Vec<u8> {
    let (whole, range) = (case.bytes(Layout::Bsd44), &case.profile.histograms[0]);
    let mut counters = vec![0; (range.high - range.low) as usize / 4 * size];
    for (address, count) in counts {
        let at = (address - range.low) as usize / 4 * size;
        counters[at..at + size].copy_from_slice(&count.to_le_bytes()[..size]);
    }
    let mut header = whole[..32].to_vec();
    header[8..12].copy_from_slice(&(32 + counters.len() as u32).to_le_bytes());
    header[20..24].copy_from_slice(&kind.to_le_bytes());
    [
        &header,
        &counters,
        &whole[32 + 2 * range.bin_count as usize..],
    ]
    .concat()
}

/// Where a function calls `mcount`.
fn entry(case: &Edited, name: &str) -> u64 {
    let start = case.address(name);
    let mut callees = case.profile.arcs.iter().map(|&Arc { to, .. }| to);
    callees.find(|to| (start..start + 32).contains(to)).unwrap()
}

#[test]
fn counters_at_entries_have_32_bits_and_gnus_report_warns() {
    let case = Edited::of("firmware");
    let counts = [
        (entry(&case, "fir_filter"), 200_001),
        (entry(&case, "adc_read"), 9),
    ];
    let file = with_counters(&case, 4, 0, &counts);
    let csv = case.run_on(&[&file, &file], "--export csv").out;
    assert_eq!(
        [samples(&csv, "fir_filter"), samples(&csv, "adc_read")],
        [400_002.0, 18.0]
    );
    assert!(case.run_on(&[&file], "-b -p").out.contains(" 200.00 "));
    let gnu = case.run_on(&[&file], "-b -p --gnu");
    assert!(
        gnu.out.contains(" 3.40 ") && gnu.err.contains("200010"),
        "{}{}",
        gnu.out,
        gnu.err
    );
}

#[test]
fn bins_of_two_bytes_stay_apart_when_samples_are_not_at_entries() {
    let case = Edited::of("firmware");
    let inside = case.address("fir_filter") + 48;
    let counts = [(inside, 3 << 16 | 4), (entry(&case, "adc_read"), 9)];
    let csv = case
        .run_on(&[&with_counters(&case, 4, 0, &counts)], "--export csv")
        .out;
    assert_eq!(samples(&csv, "fir_filter"), 7.0);
}

#[test]
fn the_type_of_counters_holds_for_a_freebsd_image_alone() {
    let mut case = Edited::of("firmware");
    let inside = case.address("fir_filter") + 48;
    let junk = with_counters(&case, 2, 64, &[(inside, 500)]);
    assert_eq!(
        samples(&case.run_on(&[&junk], "--export csv").out, "fir_filter"),
        500.0
    );

    case.image[7] = 9; // ELFOSABI_FREEBSD
    for (size, kind, count) in [(2, 0, 500), (4, 32, 70_000), (8, -64, 5 << 32 | 1)] {
        let file = with_counters(&case, size, kind, &[(inside, count)]);
        let csv = case.run_on(&[&file], "--export csv").out;
        assert_eq!(samples(&csv, "fir_filter"), count as f64);
    }
}

#[test]
fn a_listing_gives_one_report_however_it_was_saved() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let report = |listing: &[u8], flags| {
        fs::write(folder.path().join("listing"), listing).unwrap();
        stdout(&folder, &format!("image -S listing {flags}"))
    };
    let plain = fs::read_to_string(fixture("cycles/image.nm")).unwrap();
    let marked = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    for flags in ["-b", "--top"] {
        let clean = report(plain.as_bytes(), flags);
        for listing in [
            plain.replace('\n', "\r").into_bytes(),
            plain.replace('\n', " \n\n").into_bytes(),
            plain.replace(' ', "\t").into_bytes(),
            [b"Symbols of \xe9t\xe9\n\nimage:\n", plain.as_bytes()].concat(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.clone().into_bytes(),
        ] {
            assert_eq!(report(&listing, flags), clean);
        }
    }
}

#[test]
fn a_name_with_spaces_is_whole_in_the_views_and_gnus_report_warns() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let plain = fs::read_to_string(fixture("cycles/image.nm")).unwrap();
    let listing = plain.replace(" hash_text\n", " hash(char const*, int)\n");
    fs::write(folder.path().join("listing"), listing).unwrap();
    let csv = stdout(&folder, "image -S listing --export csv");
    assert_eq!(samples(&csv, "hash(char const*, int)"), 210.0);
    assert!(stdout(&folder, "image -S listing -b -p").contains(" hash(char const*, int)\n"));
    let gnu = run(&folder, "image -S listing -b -p --gnu");
    assert!(gnu.out.contains(" hash(char\n") && gnu.err.contains("warning: hidden-functions"));
}

#[test]
fn salvage_says_which_dump_it_left_out() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let whole = fs::read_to_string(fixture("firmware/console.log")).unwrap();
    let damaged = whole.replacen("0090: 00 00", "0090: 00 20", 1);
    fs::write(folder.path().join("log"), damaged + &whole).unwrap();
    assert_eq!(run(&folder, "image log -b").status, 1);
    let salvaged = run(&folder, "image log -b --salvage");
    assert_eq!(salvaged.out, stdout(&folder, "image -b"));
    assert!(salvaged.err.contains("line 17"), "{}", salvaged.err);
}

#[test]
fn a_file_with_more_room_than_instructions_has_wider_counters() {
    let case = Edited::of("firmware");
    let file = with_counters(&case, 8, 0, &[(case.address("fir_filter") + 48, 200_001)]);
    let report = case.run_on(&[&file], "-b -p");
    assert!(
        report.out.contains(" 200.00 ") && report.err.contains("--gnu"),
        "{}",
        report.out
    );
}

#[test]
fn a_listing_with_sizes_gives_the_report_of_the_symbols() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let plain = fs::read_to_string(fixture("cycles/image.nm")).unwrap();
    let sized = plain.replace(" t power", " 0000000000000020 t power");
    assert_ne!(sized, plain);
    fs::write(folder.path().join("listing"), sized).unwrap();
    let has_power =
        |flags| stdout(&folder, &format!("image -S listing -b -p {flags}")).contains("  power\n");
    assert!(has_power("") && !has_power("--gnu"));
}
