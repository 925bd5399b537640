//! Numbers that a file states wrongly, and that its surroundings settle.

use std::fs;

use super::flat_rows;
use super::support::edited::{Edited, histogram};
use super::support::gmon::Layout;
use super::support::{fixture, rgprof, run, stdout};

#[test]
fn nuttxs_rate_comes_from_its_configuration() {
    let mut case = Edited::of("firmware");
    case.rename("count_peaks", "nx_start");
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("image", &case.image);
    write("gmon.out", &case.bytes(Layout::Bsd44));
    let configure = |tick: u32, rate: u32, minor: u32| {
        let config = format!(
            "# made\r\nCONFIG_USEC_PER_TICK={tick}\r\nCONFIG_SCHED_PROFILE_TICKSPERSEC={rate}\r\n"
        );
        write(".config", config.as_bytes());
        write(
            ".version",
            format!("CONFIG_VERSION_MAJOR=12\nCONFIG_VERSION_MINOR={minor}\n").as_bytes(),
        );
    };
    let seconds =
        |flags| flat_rows(&stdout(&folder, &format!("image -b -p {flags}")))["fir_filter"].0;
    // `fir_filter` has 2620 samples, and the header says 1000 Hz.
    for (tick, rate, minor, expected) in [
        (10_000, 1000, 11, 26.2),
        (10_000, 1000, 9, 52.4),
        (700, 1000, 11, 3.67),
        (500, 1000, 10, 3.93),
        (1000, 1000, 12, 2.62),
        (10_000, 500, 11, 2.62),
    ] {
        configure(tick, rate, minor);
        assert_eq!(seconds(""), expected, "{tick} {rate} {minor}");
        assert_eq!(
            run(&folder, "image -b").err.contains(".config"),
            expected != 2.62
        );
    }
    configure(10_000, 1000, 11);
    assert_eq!(
        [
            seconds("--gnu"),
            seconds("--rate 1000"),
            seconds("--precise")
        ],
        [2.62, 2.62, 26.2]
    );
    let top = run(&folder, "image --top");
    assert!(top.out.contains("at 100 Hz") && top.err.contains(".config"));
    // A sum keeps the header's rate, so it is corrected once.
    stdout(&folder, "image -s");
    assert_eq!(seconds("gmon.sum gmon.out"), 52.4);
}

#[test]
fn each_profile_counts_at_its_own_rate() {
    for layout in [Layout::Tagged, Layout::Bsd44] {
        let mut case = Edited::of("firmware");
        let mut second_in = |function, rate: u32| {
            case.sample(4, &[(case.address(function) + 16, rate.into())]);
            case.profile.rate = rate;
            case.bytes(layout)
        };
        let files = [second_in("crc32", 300), second_in("fir_filter", 1000)];
        let report = case.run_on(&[&files[0], &files[1]], "-b -p");
        let rows = flat_rows(&report.out);
        assert_eq!([rows["crc32"].0, rows["fir_filter"].0], [1.0, 1.0]);
        assert!(report.err.contains("mixed-rates") && !report.err.contains("warning"));
        let gnu = case.run_on(&[&files[0], &files[1]], "-b -p --gnu");
        assert!(gnu.out.contains(" 3.33 ") || gnu.status == 1 && layout == Layout::Bsd44);
    }
}

#[test]
fn openocds_bins_are_little_endian_for_any_target() {
    let mut case = Edited::of("powerpc");
    case.rename(".dynamic", ".none");
    case.drop_arcs();
    let main = case.address("main");
    let mut with_counts = |counts: [u16; 2]| {
        let samples = [(main + 8, counts[0].into()), (main + 12, counts[1].into())];
        case.profile.histograms = vec![histogram(main, main + 64, 2, &samples)];
        case.bytes(Layout::Tagged)
    };
    let (written, summed) = (
        with_counts([700, 100].map(u16::swap_bytes)),
        with_counts([700, 100]),
    );
    for file in [&written, &summed] {
        assert_eq!(flat_rows(&case.run_on(&[file], "-b -p").out)["main"].0, 8.0);
        assert!(case.run_on(&[file], "--top").out.contains("800 samples"));
    }
    assert!(
        case.run_on(&[&written], "-b -p --gnu")
            .err
            .contains("warning: saturated-bins")
    );
}

#[test]
fn cumulative_dumps_in_a_log_count_once() {
    let mut case = Edited::of("firmware");
    let log_of = |case: &mut Edited, times: &[u64]| {
        let (whole, mut log) = (case.profile.clone(), String::new());
        for &times in times {
            case.profile
                .arcs
                .iter_mut()
                .for_each(|it| it.count *= times);
            (case.profile.histograms[0].bins.iter_mut()).for_each(|it| it.count *= times);
            log += "$ xxd -p gmon.out\n";
            for row in case.bytes(Layout::Bsd44).chunks(30) {
                log += &(hex::encode(row) + "\n");
            }
            case.profile = whole.clone();
        }
        log
    };
    let times = |case: &Edited, log: &str| {
        let calls = flat_rows(&case.run_on(&[log.as_bytes()], "-b -p").out)["fir_filter"].1;
        assert!(
            case.run_on(&[log.as_bytes()], "--check --top")
                .out
                .contains(&format!("samples   {},", calls / 5000 * 3715))
        );
        calls / 5000
    };
    // The third run has a reboot in it.
    for (dumps, expected) in [(&[1, 2, 3][..], 3), (&[3, 2, 1], 6), (&[1, 3, 5, 2, 4], 9)] {
        let log = log_of(&mut case, dumps);
        assert_eq!(times(&case, &log), expected, "{dumps:?}");
    }
    // NuttX clears its counts at each dump.
    case.rename("count_peaks", "nx_start");
    let log = log_of(&mut case, &[1, 2, 3]);
    assert_eq!(times(&case, &log), 6);
}

#[test]
fn a_recording_alone_gets_the_top_view() {
    for files in [
        "chains.data",
        "stored.pb.gz",
        "mill chains.data",
        "mill chains.data --focus main",
    ] {
        assert_eq!(
            stdout("perf", files),
            stdout("perf", &format!("{files} --top")),
            "{files}"
        );
    }
    let piped = |folder, flags: &[&str], bytes: Vec<u8>| {
        let output = rgprof(folder)
            .args(flags)
            .write_stdin(bytes)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let read = |name| fs::read(fixture(name)).unwrap();
    assert_eq!(
        piped("perf", &["-"], read("perf/stored.pb.gz")),
        stdout("perf", "stored.pb.gz")
    );
    assert!(piped("firmware", &["image", "-"], "0x5cc 3\n".into()).starts_with("Functions by"));
    assert!(piped("firmware", &["image", "-"], read("firmware/console.log")).starts_with("Flat"));
    for flags in ["-b", "-p", "-z", "--gnu"] {
        assert!(stdout("perf", &format!("mill chains.data {flags}")).starts_with("Flat profile"));
    }
}
