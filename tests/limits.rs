//! What passes a limit is refused, and what stays below works, all within 1 GiB of address space.
#![cfg(target_os = "linux")]

mod support;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use support::gmon::{Machine, Profile};
use support::{Run, scratch, synthetic};
use tempfile::TempDir;

/// Runs the command with `/dev/zero` as its standard input.
fn run_limited(folder: &Path, arguments: &str) -> Run {
    Command::new("sh")
        .args(["-c", r#"ulimit -v 1048576 && exec "$0" "$@""#])
        .arg(env!("CARGO_BIN_EXE_rgprof"))
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .stdin(File::open("/dev/zero").unwrap())
        .output()
        .unwrap()
        .into()
}

#[track_caller]
fn refusal(folder: &TempDir, arguments: &str) -> String {
    let run = run_limited(folder.path(), arguments);
    assert_eq!((run.status, run.out.as_str()), (1, ""), "{}", run.err);
    run.err
}

#[track_caller]
fn output(folder: &TempDir, arguments: &str) -> String {
    let run = run_limited(folder.path(), arguments);
    assert_eq!(run.status, 0, "{arguments}: {}", run.err);
    run.out
}

/// A fixture's image and profile, and a file named `input`.
fn with_input(bytes: impl AsRef<[u8]>) -> TempDir {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    fs::write(folder.path().join("input"), bytes).unwrap();
    folder
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    fs::read(support::fixture(name)).unwrap()
}

#[test]
fn a_header_that_claims_billions_of_bins_is_refused() {
    // Where each layout states the size of its histogram.
    for (name, field, claim, cause) in [
        ("cycles", 37, u32::MAX, "the limit is 268435456"),
        ("cycles", 37, 1 << 28, "cut off"),
        ("firmware", 8, u32::MAX - 1, "the limit is 268435456"),
    ] {
        let folder = scratch(name, &["image"]);
        let mut bytes = fixture_bytes(&format!("{name}/gmon.out"));
        bytes[field..field + 4].copy_from_slice(&claim.to_le_bytes());
        fs::write(folder.path().join("gmon.out"), bytes).unwrap();
        let message = refusal(&folder, "image");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_gzip_bomb_is_refused() {
    let mut mebibyte = GzEncoder::new(Vec::new(), Compression::fast());
    mebibyte.write_all(&vec![0; 1 << 20]).unwrap();
    let folder = with_input(mebibyte.finish().unwrap().repeat(2048));
    assert!(refusal(&folder, "image input").contains("input: unpacks to the limit of 256 MiB"));
}

#[test]
fn a_hexdump_that_unfolds_to_a_terabyte_is_refused() {
    let zeros = "00 ".repeat(16);
    let header = format!("67 6d 6f 6e 01 {}", "00 ".repeat(11));
    let folder = with_input(format!(
        "000000 {header}\n000010 {zeros}\n*\n10000000000 01 02\n"
    ));
    assert!(refusal(&folder, "image input").contains("limit of 256 MiB"));
}

#[test]
fn wide_histograms_that_overlap_a_fine_one_are_summed() {
    let mut profile = fixture_bytes("cycles/gmon.out");
    for low in 0..20_u64 {
        profile.push(0);
        profile.extend([low, 1 << 40].map(u64::to_le_bytes).as_flattened());
        profile.extend([256_u32, 100].map(u32::to_le_bytes).as_flattened());
        profile.extend(b"seconds\0\0\0\0\0\0\0\0s");
        profile.extend([0xff; 512]);
    }
    let folder = with_input(profile);
    output(&folder, "image input -s");
    let samples = |file: &str| {
        let bytes = fs::read(folder.path().join(file)).unwrap();
        Profile::read(&bytes, Machine::LE64).total_samples()
    };
    assert_eq!(samples("gmon.sum"), samples("input"));
}

#[test]
fn a_thousand_overlapping_histograms_fit_in_the_views() {
    const FUNCTIONS: u64 = 20_000;
    let mut profile = synthetic::profile(FUNCTIONS, [], []);
    for low in 0x10000..0x10000 + 1000 {
        profile.push(0);
        profile.extend(
            [low, low + 30 * FUNCTIONS]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        profile.extend([50_u32, 100].map(u32::to_le_bytes).as_flattened());
        profile.extend(b"seconds\0\0\0\0\0\0\0\0s");
        profile.extend([2, 0].repeat(50));
    }
    let folder = with_input(profile);
    fs::write(folder.path().join("image"), synthetic::image(FUNCTIONS)).unwrap();
    assert!(output(&folder, "image input --top").contains("(100,000 samples"));
}

#[test]
fn an_argument_file_that_includes_itself_is_refused() {
    for times in [1, 100_000] {
        let folder = with_input("@input ".repeat(times));
        assert!(refusal(&folder, "@input").contains("whether the file includes itself"));
    }
}

#[test]
fn input_without_an_end_is_refused_in_every_role() {
    let folder = with_input("");
    for arguments in [
        "/dev/zero",
        "image /dev/zero",
        "image -",
        "image -S /dev/zero",
        "image -R /dev/zero",
        "image --debug-file /dev/zero",
        "image --diff /dev/zero",
        "image --diff gmon.out --diff-image /dev/zero",
        "@/dev/zero",
    ] {
        let message = refusal(&folder, arguments);
        assert!(
            message.contains("is longer than the limit of 256 MiB"),
            "{message}"
        );
    }
}

#[test]
fn names_that_nest_or_expand_without_end_stay_mangled() {
    let doubling = ('0'..='9').chain('A'..='Z');
    let doubling: String = doubling.map(|n| format!("FvS{n}_S{n}_E")).collect();
    let names = [
        format!("_Z1f{}i", "P".repeat(1000)),
        format!("_R{}C1a{}", "Nv".repeat(50_000), "1b".repeat(50_000)),
        format!("_Z1f1AFvS_S_E{doubling}"),
        "_RNvB_1a".to_owned(),
    ];
    let lines = names.iter().zip((0x880..).step_by(64));
    let listing = lines.map(|(name, address)| format!("{address:x} T {name}\n"));
    let folder = with_input(listing.collect::<String>());
    let report = output(&folder, "image -S input -b -p -z");
    assert!(names.iter().all(|name| report.contains(name)));
    assert!(output(&folder, "image -S input --export json").contains("_RNvB_1a"));
}

/// The image of `cycles`, whose `.debug_line` claims to be compressed from `size` bytes.
fn image_with_lines_that_claim(size: u64) -> Vec<u8> {
    use object::read::elf::{ElfFile64, FileHeader};
    use object::{LittleEndian, Object, ObjectSection};

    let mut image = fixture_bytes("cycles/image");
    let file = ElfFile64::<LittleEndian>::parse(&*image).unwrap();
    let section = file.section_by_name(".debug_line").unwrap();
    let start = section.file_range().unwrap().0 as usize;
    let header = file.elf_header().e_shoff(LittleEndian) as usize + 64 * section.index().0;
    image[header + 9] |= 0x08; // SHF_COMPRESSED
    let zstd = [2, size, 1].map(u64::to_le_bytes);
    image[start..start + 24].copy_from_slice(zstd.as_flattened());
    image
}

#[test]
fn a_debug_section_that_claims_a_huge_size_costs_only_its_lines() {
    for size in [900 << 20, u64::MAX] {
        let folder = with_input(image_with_lines_that_claim(size));
        assert_eq!(
            output(&folder, "input -b -p"),
            output(&folder, "image -b -p")
        );
        assert!(output(&folder, "image -b -p -l").contains("main.c:"));
        assert!(!output(&folder, "input -b -p -l").contains("main.c:"));
        assert!(
            support::run(&folder, "input -l")
                .err
                .contains(".debug_line is damaged")
        );
    }
}

const FUNCTIONS: u64 = 200_000;

/// Each function calls the next, and the last has all the samples.
fn chain(calls_back_to: Option<u64>) -> TempDir {
    let last = FUNCTIONS - 1;
    let pairs = (0..last).zip(1..).chain(calls_back_to.map(|to| (last, to)));
    let calls = pairs.map(|(caller, callee)| (caller, callee, 1));
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes| fs::write(folder.path().join(name), bytes).unwrap();
    write("a.out", synthetic::image(FUNCTIONS));
    write(
        "gmon.out",
        synthetic::profile(FUNCTIONS, calls, [(last, 700)]),
    );
    folder
}

/// Runs everything that walks the graph. Each output must name a function, if only the root.
fn write_everything(folder: &TempDir) {
    let last = synthetic::name(FUNCTIONS - 1);
    let views = format!("--top --call-paths --callers {last} --code --timeline --diff gmon.out");
    let exports = "json csv callgrind folded dot flamegraph".split(' ');
    for arguments in ["-p -q -C -A -r -c -l".to_owned(), views]
        .into_iter()
        .chain(exports.map(|format| format!("--export {format}")))
    {
        assert!(output(folder, &arguments).contains("_step"), "{arguments}");
    }
    // These two hold their names gzipped.
    assert!(!output(folder, "--export pprof").is_empty());
    assert!(
        output(folder, "--export html")
            .trim_end()
            .ends_with("</html>")
    );
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes a minute without --release")]
fn a_chain_of_200_000_calls_fits_in_every_report_view_and_export() {
    write_everything(&chain(None));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes a minute without --release")]
fn a_cycle_of_200_000_functions_fits_in_every_report_view_and_export() {
    write_everything(&chain(Some(1)));
}
