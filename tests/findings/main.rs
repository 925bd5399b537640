//! Each finding appears when its condition holds, with its evidence, and not otherwise.

mod advice;
mod calls;
mod processes;
mod sampler;
#[path = "../support/mod.rs"]
mod support;

use support::edited::Edited;
use support::gmon::{Arc, Layout};
use support::{Run, fixture, rgprof, run, scratch};

/// The findings that `--check` printed, as `severity: code`.
fn headings(check: &Run) -> Vec<&str> {
    let is_heading = |line: &&str| line.starts_with("warning: ") || line.starts_with("note: ");
    let headings: Vec<_> = check.out.lines().filter(is_heading).collect();
    let warns = headings.iter().any(|line| line.starts_with("warning"));
    assert_eq!(check.status, if warns { 2 } else { 0 }, "{}", check.err);
    headings
}

#[track_caller]
fn assert_finds(check: &Run, heading: &str, evidence: &str) {
    assert!(headings(check).contains(&heading), "{}", check.out);
    let unwrapped = check.out.replace("\n  ", " ");
    assert!(unwrapped.contains(evidence), "{unwrapped}");
}

#[track_caller]
fn assert_lacks(check: &Run, code: &str) {
    let found = headings(check).iter().any(|line| line.ends_with(code));
    assert!(!found, "{}", check.out);
}

#[test]
fn check_prints_the_facts_of_a_healthy_profile() {
    let check = run("firmware", "--check image gmon.out");
    let expected = "\
image     image
profile   gmon.out
layout    4.4BSD, 32-bit
producer  probably a bare-metal port
rate      1000 Hz
range     0x40..0x8ac
bin size  4 bytes
samples   3715, or 3.71 seconds
arcs      18, with 31321 calls

No findings.
";
    assert_eq!((check.status, &*check.out, &*check.err), (0, expected, ""));
}

#[test]
fn healthy_profiles_print_nothing_on_standard_error() {
    for name in [
        "firmware", "cycles", "cpp", "aarch64", "i686", "powerpc", "riscv64",
    ] {
        for flags in ["-b", "-b -a", "-b -l", "-b --precise", "-b --precise -a -l"] {
            assert_eq!(
                run(name, &format!("{flags} image")).err,
                "",
                "{name} {flags}"
            );
        }
    }
    assert_eq!(run("cycles", "-b -R objects.map image").err, "");
    assert_eq!(run("cycles", "-b image gmon.out gmon-2.out").err, "");
}

#[test]
fn no_matching_pair_is_a_mismatch() {
    let counted = ["x86_64", "thumb", "aarch64"]
        .into_iter()
        .flat_map(|target| ["O0", "O2", "Os"].map(|level| format!("counted/{target}-{level}")));
    let others = ["android", "blocks", "rust", "mingw32", "mingw64"].map(String::from);
    for name in counted.chain(others) {
        assert_lacks(&run(&name, "--check image"), "image-mismatch");
    }
    assert_lacks(
        &run("cycles", "--check -S image.nm image"),
        "image-mismatch",
    );
}

#[test]
fn a_warning_goes_to_standard_error_with_its_code_unless_quiet() {
    let loud = run("android", "-b --gnu image");
    let warning = "rgprof: warning: hidden-functions: GNU gprof's rules misattribute 18% of the \
         time and 20% of the calls: they give 23 samples of add_noise.isra.0 to frame_dummy; run \
         without --gnu, and rgprof corrects this\n";
    assert_eq!((loud.status, &*loud.err), (0, warning));
    let quiet = run("android", "-b --gnu --quiet image");
    assert_eq!((quiet.out, &*quiet.err), (loud.out, ""));
    assert_eq!(run("android", "-b --precise image").err, "");
}

#[test]
fn a_function_that_only_the_debug_information_names_is_named_in_the_warning() {
    let mut case = Edited::of("firmware");
    // The names of the symbols come after the debug information's.
    let name = memchr::memmem::rfind(&case.image, b"fir_filter\0").unwrap();
    case.image[name] = 0;
    let err = case.run("-b").err;
    assert!(err.contains("samples of fir_filter to"), "{err}");
}

#[test]
fn a_little_misplaced_time_is_a_note() {
    let mut case = Edited::of("android");
    case.drop_arcs();
    let (hidden, shown) = (case.address("add_noise.isra.0"), case.address("box_blur"));
    for (wrong, right, heading) in [
        (10, 190, "warning: hidden-functions"),
        (10, 191, "note: hidden-functions"),
        (9, 9, "note: hidden-functions"),
    ] {
        case.sample(2, &[(hidden + 8, wrong), (shown + 8, right)]);
        assert_finds(
            &case.run("--check --gnu"),
            heading,
            "add_noise.isra.0 to frame_dummy",
        );
    }
}

#[test]
fn misplaced_calls_alone_warn() {
    let check = run("counted/x86_64-O2", "--check --gnu image");
    let evidence = "14% of the calls: they give 10573 calls of refill.part.0 to work";
    assert_finds(&check, "warning: hidden-functions", evidence);
}

#[test]
fn another_build_or_program_is_a_mismatch() {
    for target in ["x86_64", "thumb", "aarch64"] {
        for (built, ran) in [("O0", "O2"), ("O2", "Os"), ("Os", "O0")] {
            let arguments = format!("--check {target}-{built}/image {target}-{ran}/gmon.out");
            let check = run("counted", &arguments);
            assert_finds(
                &check,
                "warning: image-mismatch",
                "the profile's address range ends at",
            );
        }
    }
    let check = run("", "--check cycles/image cpp/gmon.out");
    assert_finds(
        &check,
        "warning: image-mismatch",
        "the image's code ends at 0xc95",
    );
}

#[test]
fn one_stale_run_among_fresh_ones_is_a_mismatch() {
    let check = run(
        "counted/thumb-O2",
        "--check image gmon.out ../thumb-Os/gmon.out",
    );
    assert_finds(
        &check,
        "warning: image-mismatch",
        "the profile's address range ends at",
    );
}

#[test]
fn code_that_moved_within_the_same_range_is_a_mismatch() {
    for name in [
        "cycles", "firmware", "android", "aarch64", "i686", "powerpc", "riscv64", "mingw64",
    ] {
        let mut case = Edited::of(name);
        case.profile.arcs[1].to += 4;
        assert_finds(&case.run("--check"), "warning: image-mismatch", "1 of ");
    }
}

#[test]
fn functions_of_one_size_that_changed_places_are_a_mismatch() {
    let mut case = Edited::of("firmware");
    let entry = |name| {
        let start = case.address(name);
        let callees = case.profile.arcs.iter().map(|arc| arc.to);
        callees.filter(|&to| to > start).min().unwrap()
    };
    let (crc, parse) = (entry("crc32"), entry("frame_parse"));
    for arc in &mut case.profile.arcs {
        if [crc, parse].contains(&arc.to) {
            arc.to = crc + parse - arc.to;
        }
    }
    assert_finds(
        &case.run("--check"),
        "warning: image-mismatch",
        "at a call of",
    );
}

#[test]
fn arcs_without_mcount_are_a_mismatch() {
    let mut case = Edited::of("firmware");
    case.rename("__gnu_mcount_nc", "blink");
    // Every function calls it first, so it is the counter under another name.
    assert_lacks(&case.run("--check"), "image-mismatch");
    case.code(0x40).fill(0);
    assert_finds(
        &case.run("--check"),
        "warning: image-mismatch",
        "18 arcs, but the image was built without -pg",
    );
}

#[test]
fn samples_in_data_are_a_mismatch() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    case.profile.histograms[0].high = 0x1000;
    case.sample(
        4,
        &[
            (case.address("crc32"), 100),
            (case.address("timeline"), 100),
        ],
    );
    assert_finds(
        &case.run("--check"),
        "warning: image-mismatch",
        "50% of the samples",
    );
}

#[test]
fn a_bare_metal_range_may_start_at_zero_and_run_past_the_code_but_not_fall_short() {
    let mut case = Edited::of("firmware");
    let hot = [8, 12].map(|offset| (case.address("fir_filter") + offset, 250));
    (
        case.profile.histograms[0].low,
        case.profile.histograms[0].high,
    ) = (0, 0x4000);
    case.sample(4, &hot);
    assert_eq!(case.run("-b").err, "");
    case.profile.histograms[0].high = 0x8a0;
    case.sample(4, &hot);
    assert_finds(
        &case.run("--check"),
        "warning: image-mismatch",
        "ends at 0x8a0",
    );
}

#[test]
fn an_image_without_its_code_is_no_mismatch() {
    let mut case = Edited::of("firmware");
    case.code(0x40).fill(0);
    assert_eq!(case.run("-b").err, "");
}

#[test]
fn arcs_into_a_shared_library_or_at_entries_are_no_mismatch() {
    let mut case = Edited::of("cycles");
    // As GNU's -s writes it.
    let (from, to) = (case.address("main"), case.address("spin"));
    case.profile.arcs.push(Arc { from, to, count: 1 });
    assert_eq!(case.run("-b").err, "");
    let to = 0x7f12_3456_789a;
    case.profile.arcs.push(Arc { from, to, count: 1 });
    assert_lacks(&case.run("--check"), "image-mismatch");
}

#[test]
fn no_samples_warn_and_few_are_a_note() {
    let mut case = Edited::of("cycles");
    let spin = case.address("spin") + 16;
    case.sample(4, &[]);
    case.profile.arcs.iter_mut().for_each(|arc| arc.count = 1);
    assert_finds(&case.run("--check"), "warning: no-samples", "too short");
    case.sample(4, &[(spin, 50)]);
    assert_finds(
        &case.run("--check"),
        "note: few-samples",
        "only 50 samples, so a function with half of the time has a relative error of 20%",
    );
    assert_eq!(case.run("-b").err, "");
    case.sample(4, &[(spin, 100)]);
    assert_lacks(&case.run("--check"), "samples");
}

#[test]
fn no_arcs_warn_only_when_calls_were_asked_for() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    assert_eq!(case.run("-b").err, "");
    assert_finds(&case.run("--check"), "note: no-arcs", "-pg");
    assert!(case.run("-b -q").err.contains("warning: no-arcs: "));
}

#[test]
fn a_full_counter_warns_and_a_nearly_full_one_is_a_note() {
    let mut case = Edited::of("firmware");
    let busy = case.address("crc32");
    case.sample(4, &[(busy, 65535)]);
    assert_finds(&case.run("--check"), "warning: saturated-bins", "65535");
    case.sample(4, &[(busy, 64000)]);
    assert_finds(&case.run("--check"), "note: saturated-bins", "64000");
}

#[test]
fn a_sum_beyond_one_counter_is_not_saturated() {
    let mut case = Edited::of("firmware");
    case.sample(4, &[(case.address("crc32"), 40000)]);
    let one = case.bytes(Layout::Bsd44);
    assert_lacks(&case.run_on(&[&one, &one], "--check"), "saturated-bins");
    case.sample(4, &[(case.address("crc32"), 80000)]);
    let sum = case.bytes(Layout::Tagged);
    assert_lacks(&case.run_on(&[&sum], "--check"), "saturated-bins");
}

#[test]
fn bins_that_span_functions_warn_above_a_fifth() {
    let mut case = Edited::of("firmware");
    // The first of these bins lies within fir_filter.
    case.sample(64, &[(0x5c0, 79), (0x700, 21)]);
    let evidence = "21% of the samples are in histogram bins that span several functions, and \
         were split between them by size. The hottest such bin is 64 bytes wide and reaches from \
         crc32 to frame_escape";
    assert_finds(&case.run("--check"), "warning: coarse-bins", evidence);
    case.sample(64, &[(0x5c0, 80), (0x700, 20)]);
    assert_lacks(&case.run("--check"), "coarse-bins");
}

#[test]
fn addresses_that_no_shift_fits_warn() {
    let mut case = Edited::of("cycles");
    let bias = 0x5555_0123_u64;
    case.profile.shift(bias.wrapping_neg());
    assert_finds(
        &case.run("--check"),
        "warning: shifted",
        "covers 0x55550123..",
    );
    let by_hand = case.run("--check --load-bias 0x55550123");
    assert_finds(&by_hand, "note: shifted", "subtracted 0x55550123");
    assert_eq!(by_hand.err, "");
}

#[test]
fn salvage_warns_of_what_is_missing() {
    let case = Edited::of("cycles");
    let whole = case.bytes(Layout::Tagged);
    let cut = &whole[..whole.len() - 5];
    assert_eq!(case.run_on(&[cut], "--check").status, 1);
    let evidence = format!("ends at byte {}, at least 5 bytes early", cut.len());
    assert_finds(
        &case.run_on(&[cut], "--check --salvage"),
        "warning: truncated",
        &evidence,
    );
    assert_lacks(&case.run_on(&[&whole], "--check --salvage"), "truncated");
}

#[test]
fn several_dumps_in_one_log_are_summed_with_one_line() {
    let folder = scratch("firmware", &["image", "gmon.1", "gmon.2"]);
    let dump = |name| {
        let bytes = std::fs::read(fixture("firmware").join(name)).unwrap();
        let row = |row: &[u8]| row.iter().map(|b| format!("{b:02x}")).collect::<String>() + "\n";
        format!(
            "$ xxd -p {name}\n{}",
            bytes.chunks(30).map(row).collect::<String>()
        )
    };
    let mut command = rgprof(folder.path());
    command
        .args(["-b", "image", "-"])
        .write_stdin(dump("gmon.1") + &dump("gmon.2"));
    let summed = Run::from(command.output().unwrap());
    assert_eq!(summed.out, run(folder.path(), "-b image gmon.1 gmon.2").out);
    assert_eq!(
        summed.err,
        "rgprof: -: added up its 2 dumps; --timeline shows them separately\n"
    );
}

#[test]
fn a_dump_without_redundancy_is_a_note() {
    let case = Edited::of("firmware");
    let row = |row: &[u8]| row.iter().map(|b| format!("{b:02x}")).collect::<String>() + "\n";
    let log: String = case.bytes(Layout::Bsd44).chunks(30).map(row).collect();
    let check = case.run_on(&[log.as_bytes()], "--check");
    assert_finds(&check, "note: unverified", "a corrupted digit");
    assert_lacks(&run("firmware", "--check image console.log"), "unverified");
}

#[test]
fn a_listing_that_gnu_misreads_warns_under_its_rules_alone() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let listing = std::fs::read_to_string(fixture("cycles/image.nm")).unwrap();
    let sized = listing.replace(" T main\n", " 0000000000000010 T main\n");
    assert_ne!(sized, listing);
    std::fs::write(folder.path().join("nm"), sized).unwrap();
    let says = |flags| {
        run(folder.path(), flags)
            .err
            .contains("warning: hidden-functions")
    };
    assert!(says("-b --gnu -S nm image") && !says("-b --precise -S nm image"));
}
