//! `--precise` against the truth: counts that programs took themselves, and made-up images.
//! Those never call `mcount`, so they need `--force`.

#[path = "precise/elf.rs"]
mod elf;
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use elf::{CODE, DATA, Elf, FUNCTION, LABEL, LOCAL_LABEL, OBJECT, S390, STATIC, X86_64};
use support::edited::Edited;
use support::gmon::{Arc, Bin, Histogram, Layout, Machine, Profile};
use support::{fixture, run, scratch, stdout};
use tempfile::TempDir;

const TEXT: u64 = 0x1000;

/// The samples of each row that has any.
fn samples(folder: impl AsRef<Path>, flags: &str) -> BTreeMap<String, f64> {
    let flags = format!("--precise --force --rate 1 -b -p --no-demangle {flags} image gmon.out");
    let report = stdout(folder, &flags);
    let mut samples = BTreeMap::new();
    for row in report.lines().skip(5) {
        let words: Vec<_> = row.split_whitespace().collect();
        if let Some(Ok(own @ 0.001..)) = words.get(2).map(|own| own.parse::<f64>()) {
            *samples.entry(words[words.len() - 1].into()).or_default() += own;
        }
    }
    samples
}

fn assert_samples(folder: &TempDir, flags: &str, expected: &[(&str, f64)]) {
    let expected = expected.iter().map(|&(name, own)| (name.to_owned(), own));
    assert_eq!(samples(folder, flags), expected.collect());
}

/// `caller TAB callee TAB count` for each arc, sorted. A clone counts with its origin.
fn calls(folder: impl AsRef<Path>) -> Vec<String> {
    let report = stdout(
        folder,
        "--precise --force -b -q --no-demangle image gmon.out",
    );
    let origin = |line: &str| {
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '[' || c.is_ascii_digit());
        let name = line.split_whitespace().find(is_name).unwrap();
        name.split('.').next().unwrap().to_owned()
    };
    let (_, entries) = report.split_once("name\n").unwrap();
    let mut counts = BTreeMap::<_, u64>::new();
    for entry in entries.split("-\n") {
        let own_line = entry.lines().find(|line| line.starts_with('['));
        let Some(callee) = own_line.filter(|line| !line.contains("as a whole")) else {
            continue;
        };
        let callers = entry.lines().take_while(|line| *line != callee);
        for caller in callers.filter(|line| !line.contains("<spontaneous>")) {
            let mut numbers = caller
                .split([' ', '/'])
                .filter_map(|n| n.parse::<u64>().ok());
            *counts.entry((origin(caller), origin(callee))).or_default() += numbers.next().unwrap();
        }
    }
    let lines = counts.iter();
    lines
        .map(|((caller, callee), count)| format!("{caller}\t{callee}\t{count}"))
        .collect()
}

/// A profile with one sample in each of `bins` bins of `bin_bytes` from [`TEXT`] up.
fn profile(bins: u32, bin_bytes: u64, arcs: &[(u64, u64, u64)]) -> Profile {
    let histogram = Histogram {
        low: TEXT,
        high: TEXT + u64::from(bins) * bin_bytes,
        bin_count: bins,
        bins: (0..bins).map(|index| Bin { index, count: 1 }).collect(),
    };
    let arcs = arcs
        .iter()
        .map(|&(from, to, count)| Arc { from, to, count });
    Profile {
        rate: 100,
        histograms: vec![histogram],
        arcs: arcs.collect(),
        blocks: Vec::new(),
    }
}

fn case(image: &[u8], profile: &Profile) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let bytes = profile.bytes(Machine::of(image).unwrap_or(Machine::LE64), Layout::Tagged);
    fs::write(folder.path().join("image"), image).unwrap();
    fs::write(folder.path().join("gmon.out"), bytes).unwrap();
    folder
}

#[test]
fn calls_are_those_that_the_programs_counted() {
    for machine in ["x86_64", "thumb", "aarch64"] {
        for level in ["O0", "O2", "Os"] {
            let name = format!("counted/{machine}-{level}");
            let counted = fs::read_to_string(fixture(&name).join("calls.tsv")).unwrap();
            assert_eq!(calls(&name), Vec::from_iter(counted.lines()), "{name}");
        }
    }
}

#[test]
fn self_samples_add_up_to_the_total_of_the_file() {
    let names = "aarch64 android blocks cpp cycles firmware i686 mingw32 mingw64 powerpc riscv64";
    for name in names.split(' ') {
        let total = Edited::of(name).profile.total_samples() as f64;
        for flags in ["", "-l", "-a", "-c"] {
            let sum: f64 = samples(name, flags).values().sum();
            assert!((sum - total).abs() < 0.1, "{name} {flags}: {sum} {total}");
        }
    }
}

#[test]
fn our_sum_of_one_profile_gives_the_same_report() {
    for name in ["counted/x86_64-Os", "counted/thumb-O2", "firmware"] {
        let folder = scratch(name, &["image", "gmon.out"]);
        stdout(&folder, "-s image gmon.out");
        let report = |profile| stdout(&folder, &format!("--precise -b -l image {profile}"));
        assert_eq!(report("gmon.sum"), report("gmon.out"), "{name}");
    }
}

#[test]
fn stubs_have_the_names_and_addresses_that_objdump_gives() {
    let listed = fs::read_to_string(fixture("plt/stubs.tsv")).unwrap();
    let mut expected = BTreeMap::<_, Vec<_>>::new();
    for row in listed.lines() {
        let [file, address, name] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("malformed row {row:?}");
        };
        let stubs = expected.entry(file).or_default();
        stubs.push(format!("{name}:0x{address}"));
    }
    assert_eq!(expected.len(), 14);
    for (file, expected) in expected {
        let image = fs::read(fixture("plt").join(file)).unwrap();
        let folder = case(&image, &profile(1, 4, &[]));
        let counts = stdout(&folder, "--precise -b -C -z image");
        let stubs = counts.split(['(', ')']).filter(|row| row.contains("@plt"));
        assert_eq!(stubs.collect::<Vec<_>>(), expected, "{file}");
    }
}

#[test]
fn each_byte_goes_to_the_symbol_that_covers_it() {
    let image = Elf::new(X86_64)
        .section(".flash.text", CODE, TEXT, &[0; 0x60])
        .symbol("__sized", FUNCTION, 0x1000, 0x10)
        .symbol("sized", FUNCTION, 0x1000, 0)
        .symbol("inner_label", LABEL, 0x1004, 0)
        .symbol("second_entry", FUNCTION, 0x100d, 0)
        .symbol("sized.cold", STATIC, 0x1018, 4)
        .symbol("assembly", LABEL, 0x1020, 0)
        .symbol(".Lloop", LOCAL_LABEL, 0x1022, 0)
        .symbol("$d", LOCAL_LABEL, 0x1024, 0)
        .symbol("table", OBJECT, 0x1030, 0x20)
        .symbol("table_start", LABEL, 0x1030, 0)
        .symbol("last", STATIC, 0x1050, 0)
        .symbol("_etext", LABEL, 0x1060, 0)
        .section(".data", DATA, 0x1070, &[0; 0x10])
        .symbol("in_ram", FUNCTION, 0x1070, 6);
    let folder = case(&image.finish(), &profile(0x80, 1, &[]));
    let globals = [
        ("sized", 13.0),
        ("second_entry", 3.0),
        ("assembly", 16.0),
        ("<unknown>", 16.0),
        ("in_ram", 6.0),
        (".data", 10.0),
    ];
    let statics = [("sized.cold", 4.0), ("last", 16.0), (".flash.text", 44.0)];
    assert_samples(&folder, "", &[&globals[..], &statics].concat());
    let without = [(".flash.text", 64.0)];
    assert_samples(&folder, "-a", &[&globals[..], &without].concat());
    assert_samples(
        &folder,
        "-psized",
        &[("sized", 13.0), ("sized.cold", 4.0), ("second_entry", 3.0)],
    );
}

#[test]
fn a_shared_bin_is_split_by_bytes_and_padding_gets_none() {
    let image = Elf::new(X86_64)
        .section(".text", CODE, TEXT, &[0; 16])
        .symbol("long", FUNCTION, 0x1000, 6)
        .symbol("short", FUNCTION, 0x100c, 2);
    let folder = case(&image.finish(), &profile(1, 16, &[]));
    assert_samples(&folder, "", &[("long", 0.75), ("short", 0.25)]);
}

#[test]
fn a_listing_gives_weak_functions_too() {
    let image = Elf::new(X86_64).section(".text", CODE, TEXT, &[0; 16]);
    let folder = case(&image.finish(), &profile(16, 1, &[]));
    let listing = "1000 T strong\n1002 t $d\n1004 W weak\n     U puts\n1010 T etext\n";
    fs::write(folder.path().join("nm"), listing).unwrap();
    assert_samples(&folder, "-S nm", &[("strong", 4.0), ("weak", 12.0)]);
}

/// `small` and `large` share the bucket at 0x1010, which is also where `before` ends. Each of the
/// three is `nop` but for `code`. They call `leaf` 7 times, recorded at that bucket.
fn caller_of_leaf(machine: u16, code: &[(u64, &[u8])]) -> String {
    let mut text = [0x90; 0x40];
    for (address, bytes) in code {
        text[(address - TEXT) as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    let image = Elf::new(machine)
        .section(".text", CODE, TEXT, &text)
        .symbol("before", FUNCTION, 0x1000, 0x10)
        .symbol("small", FUNCTION, 0x1010, 6)
        .symbol("large", FUNCTION, 0x1016, 0x12)
        .symbol("__leaf_veneer", STATIC, 0x1028, 4)
        .symbol("mcount", FUNCTION, 0x102c, 4)
        .symbol("leaf", FUNCTION, 0x1030, 0x10);
    let folder = case(&image.finish(), &profile(16, 4, &[(0x1010, 0x1035, 7)]));
    let [call] = calls(&folder).try_into().unwrap();
    call.strip_suffix("\tleaf\t7").unwrap().to_owned()
}

#[test]
fn the_call_instructions_in_a_bucket_decide_its_caller() {
    const LEAF: u64 = 0x1030;
    const INDIRECT: &[u8] = &[0xff, 0xd0];
    let call = |at: u64, target: u64| {
        let offset = target.wrapping_sub(at + 5) as u32;
        [&[0xe8], &offset.to_le_bytes()[..]].concat()
    };
    let caller = |code: &[(u64, &[u8])]| caller_of_leaf(X86_64, code);
    let (direct, veneer) = (call(0x1010, LEAF), call(0x1010, 0x1028));
    assert_eq!(caller(&[(0x1010, &direct), (0x1016, INDIRECT)]), "small");
    assert_eq!(caller(&[(0x1010, &veneer), (0x1016, INDIRECT)]), "small");
    let (other, mcount) = (call(0x1016, TEXT), call(0x1016, 0x102c));
    assert_eq!(caller(&[(0x1010, INDIRECT), (0x1016, &other)]), "small");
    let other = call(0x1010, TEXT);
    assert_eq!(caller(&[(0x1010, &other), (0x1016, &mcount)]), "small");
    // A function's last instruction returns past its end.
    assert_eq!(caller(&[(0x100b, &call(0x100b, LEAF))]), "before");
    // This one returns to the next bucket.
    let too_late = call(0x101b, LEAF);
    assert_eq!(caller(&[(0x1010, INDIRECT), (0x101b, &too_late)]), "small");

    // Without evidence, most of the bucket decides.
    assert_eq!(caller(&[]), "large");
    assert_eq!(caller_of_leaf(S390, &[(0x1010, &direct)]), "large");
}

#[test]
fn callers_are_never_padding_and_are_unknown_outside_the_image() {
    let image = Elf::new(S390)
        .section(".text", CODE, TEXT, &[0; 0x40])
        .symbol("ends_early", FUNCTION, 0x1000, 0x12)
        .symbol("tiny", FUNCTION, 0x1020, 2)
        .symbol("neighbour", FUNCTION, 0x1022, 0xe)
        .symbol("leaf", FUNCTION, 0x1030, 0x10);
    let arcs = [
        (0x1010, 0x1035, 1),
        (0, 0x1035, 20),
        (0x9000, 0x1035, 300),
        // GNU's -s has moved both ends of this one to where their functions start.
        (0x1020, 0x1030, 4000),
    ];
    let folder = case(&image.finish(), &profile(16, 4, &arcs));
    let expected = [
        "<unknown>\tleaf\t320",
        "ends_early\tleaf\t1",
        "tiny\tleaf\t4000",
    ];
    assert_eq!(calls(&folder), expected);
}

#[test]
fn sixty_thousand_sections_each_keep_their_function() {
    const COUNT: u32 = 60_000;
    let address = |index: u32| TEXT + 8 * u64::from(index);
    let image = (0..COUNT).fold(Elf::new(X86_64), |image, index| {
        image
            .section(&format!(".text.f{index}"), CODE, address(index), &[0x90; 8])
            .symbol(&format!("f{index}"), FUNCTION, address(index), 0)
    });
    let arcs = (0..COUNT).step_by(2).map(|i| (address(i), TEXT + 5, 1));
    let folder = case(&image.finish(), &profile(COUNT, 8, &Vec::from_iter(arcs)));
    let samples = samples(&folder, "-c");
    assert_eq!(samples.len(), COUNT as usize);
    assert!(samples.values().all(|&own| own == 1.0));
}

#[test]
fn a_damaged_header_gives_a_report_or_an_error() {
    let whole = Elf::new(X86_64)
        .section(".text", CODE, TEXT, &[0x90; 0x20])
        .symbol("first", FUNCTION, 0x1000, 0x18)
        .section(".plt", CODE, 0x1010, &[0xff; 0x20])
        .symbol("overlapping", FUNCTION, 0x1014, 0)
        .finish();
    let profile = profile(12, 4, &[(0x1010, 0x1005, 1)]);
    // Every field of the file header and of the two sections' headers.
    let first_section = whole.len() - 4 * 64;
    for at in (16..64)
        .chain(first_section..first_section + 128)
        .step_by(8)
    {
        for value in [u64::MAX, u64::MAX >> 1, u64::MAX - 0x10] {
            let mut image = whole.clone();
            image[at..at + 8].copy_from_slice(&value.to_le_bytes());
            let ran = run(
                case(&image, &profile).path(),
                "--precise --force -b -c image",
            );
            let is_refused = ran.status == 1 && ran.err.contains("image: ");
            assert!(ran.status == 0 || is_refused, "{at}: {}", ran.err);
        }
    }
}

#[test]
fn an_object_file_is_refused() {
    let mut image = fs::read(fixture("cycles/image")).unwrap();
    image[16] = 1;
    let ran = run(case(&image, &profile(1, 4, &[])).path(), "image");
    assert_eq!(ran.status, 1);
    assert!(ran.err.contains("image: this is an object file"));
}

#[test]
fn unused_functions_are_listed_but_not_unused_data() {
    for flags in ["-p", "-q", "-C", "-r"] {
        let report = stdout("cycles", &format!("--precise -b -z {flags} image"));
        assert!(report.contains("never_called"), "{flags}");
        for idle in [".bss", ".rodata", " <unknown>", "(<unknown>"] {
            assert!(!report.contains(idle), "{flags}: {idle}");
        }
    }
}
