//! Each profiler's own way of writing a profile, imitated for the fixtures' images.

mod support;

use std::ops::Range;

use support::edited::{Edited, histogram};
use support::gmon::Layout::{Bsd44, Tagged};
use support::gmon::{Bin, Histogram, Machine};
use support::{Run, stdout};

/// Fields of a 32-bit 4.4BSD header.
const RATE: Range<usize> = 16..20;
const SPARE_WORDS: Range<usize> = 20..32;
const TAGGED_HEADER: usize = 20;

/// A function's self time and calls, as the flat profile prints them.
#[track_caller]
fn row<'r>(flat: &'r Run, name: &str) -> (&'r str, &'r str) {
    assert_eq!(flat.status, 0, "{}", flat.err);
    let mut rows = (flat.out.lines()).map(|line| line.split_whitespace().collect::<Vec<_>>());
    match rows.find(|cells| cells.last() == Some(&name)).as_deref() {
        Some(&[_, _, time, _]) => (time, ""),
        Some(&[_, _, time, calls, ..]) => (time, calls),
        _ => panic!("no {name} in {}", flat.out),
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.replace("\n  ", " ").contains(part), "{text}");
}

/// The run gives the fixture's own report, and `err` on standard error.
#[track_caller]
fn assert_same(run: &Run, fixture: &str, arguments: &str, err: &str) {
    assert_eq!(run.err, err);
    assert_eq!(run.out, stdout(fixture, arguments));
}

#[test]
fn nuttx_leaves_junk_in_its_header_and_may_overstate_its_rate() {
    let mut case = Edited::of("firmware");
    case.rename("link_send", "nx_start");
    let mut bytes = case.bytes(Bsd44);
    bytes[SPARE_WORDS].fill(2);
    let flat = case.run_on(&[&bytes], "-bp");
    assert_eq!(
        (row(&flat, "fir_filter"), &*flat.err),
        (("2.62", "5000"), "")
    );

    let check = case.run_on(&[&bytes], "--check");
    for part in [
        "probably NuttX",
        "note: bad-rate",
        "1000 Hz, which means a run of 3.71 s",
        "--run-time",
    ] {
        assert_says(&check.out, part);
    }
    assert_eq!(
        row(&case.run("-bp --rate 100"), "fir_filter"),
        ("26.20", "5000")
    );
    for cure in ["--rate 100", "--run-time 37.15"] {
        assert_says(&case.run(&format!("--check {cure}")).out, "No findings.");
    }

    // Its range is known to end at `_etext`, unlike that of any bare-metal port.
    case.profile.histograms[0].high += 16;
    assert_says(&case.run("-bp").err, "image-mismatch");
}

#[test]
fn nuttx_drops_calls_once_its_table_is_full() {
    let mut case = Edited::of("firmware");
    case.rename("link_send", "nx_start");
    // 3% of 2156 bytes are 64 entries, of which the first is not used.
    let arc = case.profile.arcs[0];
    case.profile.arcs.resize(62, arc);
    assert_eq!(case.run("-bp").err, "");
    case.profile.arcs.push(arc);
    assert_says(&case.run("-bp").err, "lost-calls: 1 has 63 call arcs");
}

#[test]
fn nuttxs_simulator_is_profiled_by_glibc() {
    let mut case = Edited::of("cycles");
    case.rename("parse_atom", "nx_start");
    let check = case.run("--check").out;
    assert_says(&check, "probably glibc");
    assert!(!check.contains("bad-rate"), "{check}");
}

#[test]
fn nsh_prints_the_file_on_the_console() {
    let log = support::run("firmware", "-b image console.log");
    assert_same(&log, "firmware", "-b image gmon.out", "");
    assert_says(
        &stdout("firmware", "--check image console.log"),
        "console.log (nsh hexdump at line",
    );
}

#[test]
fn android_writes_stray_bytes_and_a_false_rate() {
    let mut case = Edited::of("android");
    case.profile.rate = 3278;
    let mut bytes = case.bytes(Tagged);
    bytes[8..TAGGED_HEADER].fill(0xa5);
    let unit = memchr::memmem::find(&bytes, b"seconds\0").unwrap();
    bytes[unit + 8..unit + 15].fill(b'x');
    let as_written = case.run_on(&[&bytes], "-bp --precise");
    assert_says(
        &as_written.err,
        "warning: bad-rate: the profile's header says 3278 Hz, which means a run of 0.04 s",
    );
    assert_says(&as_written.err, "the kernel's tick rate (CONFIG_HZ)");
    let corrected = case.run_on(&[&bytes], "-bp --precise --rate 100");
    assert_eq!(row(&corrected, "add_noise.isra.0"), ("0.23", "3000"));
    assert_same(&corrected, "android", "-bp --precise image", "");
}

#[test]
fn android_covers_the_first_mapping_even_if_it_holds_no_code() {
    let mut case = Edited::of("android");
    case.drop_arcs();
    case.profile.histograms = vec![histogram(0, 0x100, 2, &[])];
    let err = case.run("-b").err;
    assert_says(&err, "--no-rosegment");
    assert_eq!(err.lines().count(), 1, "{err}");
}

#[test]
fn android_keeps_run_time_addresses_for_an_executable() {
    let mut case = Edited::of("android");
    case.profile.shift(0xb6f3_1000_u64.wrapping_neg());
    let note = "rgprof: 1: holds run-time addresses; subtracted 0xb6f31000 to match the image\n";
    assert_same(
        &case.run("-b --precise"),
        "android",
        "-b --precise image",
        note,
    );
}

#[test]
fn glibc_has_bins_that_its_header_misstates() {
    // 0xc98 bytes get 0x328 bins, not 0x326, so a bin is a little under 4 bytes.
    let mut case = Edited::of("cycles");
    let Histogram {
        high, bin_count, ..
    } = case.profile.histograms[0];
    assert_ne!(u64::from(bin_count) * 4, high);
    let scale = ((2 * bin_count) as f32 / high as f32 * 65536.0) as u64;
    let index = (((case.address("parse_atom") + 16) / 2 * scale) >> 16) as u32;
    case.profile.histograms[0].bins = vec![Bin { index, count: 5000 }];
    assert_eq!(row(&case.run("-bp --precise"), "parse_atom").0, "50.00");
    // As in GNU, which gives a bin of 2 units the weight of 1.995.
    assert_eq!(row(&case.run("-bp"), "parse_atom").0, "50.12");
}

#[test]
fn old_glibc_writes_each_run_at_its_own_addresses() {
    let mut case = Edited::of("cycles");
    let unshifted = case.bytes(Tagged);
    case.profile.shift(0x55d0_c0de_4000_u64.wrapping_neg());
    let first = case.bytes(Tagged);
    case.profile.shift(0x12_3000);
    let all = case.run_on(&[&first, &unshifted, &case.bytes(Tagged)], "-b");
    let note = "rgprof: 1: holds run-time addresses; subtracted 0x55d0c0de4000 to match the \
                image, and likewise for 1 more\n";
    assert_same(&all, "cycles", "-b image gmon.out gmon.out gmon.out", note);
    assert_same(&case.run("-b --quiet"), "cycles", "-b image", "");
}

#[test]
fn load_bias_overrides_the_inferred_shift() {
    let mut case = Edited::of("cycles");
    case.profile.shift(0x7000_0000_u64.wrapping_neg());
    assert_same(
        &case.run("-b --load-bias 0x70000000"),
        "cycles",
        "-b image",
        "",
    );
    let unshifted = case.run("-bp --load-bias 0");
    assert_eq!((unshifted.status, &*unshifted.out), (1, ""));
    assert_says(&unshifted.err, "shifted: ");
    let gnu = case.run("-bp --gnu");
    assert!(gnu.status == 0 && !gnu.out.contains("hash_text"));
    assert_says(&gnu.err, "warning: shifted");
}

#[test]
fn a_range_that_overlaps_the_code_is_never_shifted() {
    let mut case = Edited::of("cycles");
    case.profile.histograms[0].high += 0x1000;
    let err = case.run("-bp").err;
    assert!(
        err.contains("image-mismatch") && !err.contains("run-time"),
        "{err}"
    );
}

#[test]
fn ld_profile_has_wide_tags_and_arcs_from_the_start_of_its_range() {
    let case = Edited::of("android");
    let (low, bins) = (0x400, 0x300);
    let (blur, equalize) = (
        case.address("box_blur") as u32,
        case.address("equalize") as u32,
    );
    let words = |words: &[u32]| {
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let mut counters = vec![0; 2 * bins as usize];
    counters[(blur + 8 - low) as usize / 2] = 250;
    let bytes = [
        b"gmon".to_vec(),
        words(&[0x1ffff, 0, 0, 0, 0, low, low + 4 * bins, bins, 100]),
        b"seconds\0\0\0\0\0\0\0\0s".to_vec(),
        counters,
        // Two arcs in use, the second from outside the library, then a free slot.
        words(&[
            1,
            2,
            equalize + 20 - low,
            blur - low,
            7,
            0,
            blur - low,
            3,
            0,
            0,
            0,
        ]),
    ]
    .concat();
    let flat = case.run_on(&[&bytes], "-bp --precise");
    assert_eq!((row(&flat, "box_blur"), &*flat.err), (("2.50", "10"), ""));
    let graph = case.run_on(&[&bytes], "-bq --precise").out;
    assert!(
        graph
            .lines()
            .any(|line| line.contains("7/10") && line.contains("equalize")),
        "{graph}"
    );
    assert_says(
        &case.run_on(&[&bytes], "--check").out,
        "probably glibc's LD_PROFILE",
    );
}

#[test]
fn openocd_writes_many_small_histograms_some_of_them_in_rom() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    case.profile.rate = 50;
    let piece = |low: u64, count| histogram(low, low + 8, 2, &[(low + 2, count)]);
    let (filter, crc) = (case.address("fir_filter"), case.address("crc32"));
    case.profile.histograms = vec![
        piece(filter, 100),
        piece(filter + 64, 50),
        piece(crc + 1, 25),
        piece(0x1fff_0000, 5),
    ];
    let bytes = case.bytes(Tagged);
    let flat = case.run_on(&[&bytes], "-bp --precise");
    let times = ["fir_filter", "crc32", "<unknown>"].map(|name| row(&flat, name).0);
    assert_eq!((times, &*flat.err), (["3.00", "0.50", "0.10"], ""));
    assert_says(&case.run_on(&[&bytes], "--check").out, "probably OpenOCD");
}

#[test]
fn openocd_writes_32_bit_addresses_for_any_target() {
    let mut case = Edited::of("aarch64");
    case.drop_arcs();
    case.sample(2, &[(case.address("checksum") + 8, 300)]);
    case.machine = Machine::LE32;
    let flat = case.run("-bp");
    assert_eq!((row(&flat, "checksum"), &*flat.err), (("3.00", ""), ""));
}

#[test]
fn openocd_drops_the_upper_half_of_high_addresses() {
    let mut case = Edited::of("mingw64");
    case.drop_arcs();
    case.sample(2, &[(case.address("checksum") + 9, 300)]);
    case.profile.shift(1 << 32);
    case.machine = Machine::LE32;
    let flat = case.run_on(&[&case.bytes(Tagged)], "-bp");
    assert_eq!(row(&flat, "checksum"), ("3.00", ""));
    assert_says(&flat.err, "added 0x100000000");
}

#[test]
fn openocd_on_windows_wrote_in_text_mode() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    let crc = case.address("crc32");
    case.sample(2, &[(crc, 10), (crc + 2, 0x0a0a), (crc + 4, 420)]);
    let lines: Vec<_> = case
        .bytes(Tagged)
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::to_vec)
        .collect();
    let flat = case.run_on(&[&lines.join(&b"\r\n"[..])], "-bp");
    assert_eq!(row(&flat, "crc32"), ("3.00", ""));
    assert_says(&flat.err, "warning: text-mode-damage");
}

#[test]
fn windows_loads_a_program_above_or_below_its_link_address() {
    for (fixture, bias, undone) in [
        ("mingw64", 0x7ff5_72c1_0000_i64, "subtracted 0x7ff572c10000"),
        ("mingw32", 0xa3_0000, "subtracted 0xa30000"),
        ("mingw32", -0x2f_0000, "added 0x2f0000"),
    ] {
        let mut case = Edited::of(fixture);
        case.profile.shift((-bias) as u64);
        let note = format!("rgprof: 1: holds run-time addresses; {undone} to match the image\n");
        assert_same(
            &case.run("-b --precise"),
            fixture,
            "-b --precise image",
            &note,
        );
    }
}

#[test]
fn win64_leaves_half_of_each_count_unwritten() {
    let case = Edited::of("mingw64");
    let mut bytes = case.bytes(Bsd44);
    for arc in bytes.rchunks_exact_mut(24).take(case.profile.arcs.len()) {
        arc[20..].copy_from_slice(&[0xf6, 0x7f, 0, 0]);
    }
    assert_eq!(row(&case.run_on(&[&bytes], "-bp"), "checksum").1, "4757");
}

#[test]
fn arduino_pico_has_wide_bins_and_a_high_rate() {
    let mut case = Edited::of("firmware");
    case.profile.rate = 10_000;
    case.sample(16, &[(case.address("fir_filter") + 32, 25_000)]);
    let flat = case.run("-bp");
    assert_eq!(
        (row(&flat, "fir_filter"), &*flat.err),
        (("2.50", "5000"), "")
    );
    assert_says(&case.run("--check").out, "bin size  16 bytes");
}

#[test]
fn nuclei_prints_bare_hex() {
    let case = Edited::of("firmware");
    let mut log = String::from("Dump profiling data start\r\n");
    for row in case.bytes(Bsd44).chunks(20) {
        log.extend(row.iter().map(|byte| format!("{byte:02x}")));
        log += "\r\n";
    }
    log += "\r\nDump profiling data finished\r\n";
    assert_same(
        &case.run_on(&[log.as_bytes()], "-b"),
        "firmware",
        "-b image",
        "",
    );
}

#[test]
fn xilinx_has_a_histogram_for_each_section() {
    let mut case = Edited::of("firmware");
    let (main, crc) = (case.address("main"), case.address("crc32"));
    case.profile.histograms = vec![
        histogram(0x40, 0x600, 16, &[(main + 32, 700)]),
        histogram(0x600, 0x8b0, 16, &[(crc + 32, 300)]),
    ];
    let flat = case.run_on(&[&case.bytes(Tagged)], "-bp");
    assert_eq!(
        (row(&flat, "main").0, row(&flat, "crc32").0, &*flat.err),
        ("0.70", "0.30", "")
    );
}

#[test]
fn esp_idf_has_no_text_section() {
    let mut case = Edited::of("firmware");
    case.rename("profiler_start", "esp_gprof_save");
    case.rename(".text", ".iram");
    let bytes = case.bytes(Tagged);
    for flags in ["-bp", "-bp --precise"] {
        assert_same(
            &case.run_on(&[&bytes], flags),
            "firmware",
            &format!("{flags} image"),
            "",
        );
    }
    assert_says(&case.run_on(&[&bytes], "--check").out, "probably ESP-IDF");
}

#[test]
fn the_psp_credits_entries_in_counters_of_32_bits() {
    let mut case = Edited::of("firmware");
    let entry = |name| {
        let callees = case.profile.arcs.iter().map(|arc| arc.to);
        callees.filter(|&to| to > case.address(name)).min().unwrap() & !3
    };
    // 70,000 and 9,000, as pairs of 16-bit bins.
    let (filter, crc) = (entry("fir_filter"), entry("crc32"));
    case.sample(2, &[(filter, 4464), (filter + 2, 1), (crc, 9000)]);
    assert_says(&case.run("-bp").err, "saturated-bins: 1 has 79000 samples");
    let check = case.run("--check --precise");
    assert_says(&check.out, "charges the function that was entered last");
    assert_eq!(check.status, 0, "{}", check.out);
}

#[test]
fn kallistios_flushes_arcs_before_the_histogram() {
    let mut case = Edited::of("firmware");
    let at_exit = case.bytes(Tagged);
    case.profile.histograms.clear();
    let bytes = [&case.bytes(Tagged), &at_exit[TAGGED_HEADER..]].concat();
    let flat = case.run_on(&[&bytes], "-bp");
    assert_eq!(
        (row(&flat, "fir_filter"), &*flat.err),
        (("2.62", "10000"), "")
    );
}

#[test]
fn kallistios_leaves_only_a_header_after_a_crash() {
    let case = Edited::of("firmware");
    let run = case.run_on(&[&case.bytes(Tagged)[..TAGGED_HEADER]], "-b");
    assert_says(&run.err, "only a header");
}

#[test]
fn op_tee_may_measure_a_rate_of_zero() {
    let mut case = Edited::of("firmware");
    case.profile.rate = 0;
    let bytes = case.bytes(Tagged);
    let flat = case.run_on(&[&bytes], "-bp");
    assert_eq!(row(&flat, "fir_filter"), ("2620.00", "5000"));
    assert_says(
        &flat.err,
        "warning: bad-rate: the sampling rate in the profile's header is 0, so samples cannot be \
         converted to times",
    );
    assert_same(
        &case.run_on(&[&bytes], "-b --rate 1000"),
        "firmware",
        "-b image",
        "",
    );
}

#[test]
fn op_tee_may_leave_out_the_histogram() {
    let mut case = Edited::of("firmware");
    case.profile.histograms.clear();
    let graph = case.run_on(&[&case.bytes(Tagged)], "-b");
    assert_says(&graph.out, "5000/5000");
    assert_says(&graph.err, "warning: no-samples");
}

#[test]
fn pmcstat_writes_a_bsd_rate_of_zero() {
    let case = Edited::of("firmware");
    let mut bytes = case.bytes(Bsd44);
    bytes[RATE].fill(0);
    let flat = case.run_on(&[&bytes], "-bp");
    assert_eq!(row(&flat, "fir_filter"), ("26.20", "5000"));
    assert_says(
        &flat.err,
        "warning: bad-rate: the sampling rate in the profile's header is 0, so 100 Hz is assumed",
    );
}

#[test]
fn salvage_keeps_the_samples_and_the_whole_arcs() {
    let mut case = Edited::of("firmware");
    let whole = case.bytes(Bsd44);
    let salvaged = case.run_on(&[&whole[..whole.len() - 3]], "-b --salvage");
    case.profile.arcs.pop();
    assert_eq!(salvaged.out, case.run("-b").out);
    assert_says(&salvaged.err, "warning: truncated");
}
