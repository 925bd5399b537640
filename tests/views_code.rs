//! `--code` and `--by line`, held against objdump and addr2line as `code.tsv` records them.

mod support;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, SystemTime};

use regex::Regex;
use support::edited::Edited;
use support::{fixture, run, scratch, stdout};

const FIXTURES: [&str; 6] = ["aarch64", "android", "cpp", "firmware", "i686", "riscv64"];

struct Recorded {
    address: u64,
    size: u64,
    mnemonic: String,
    target: Option<u64>,
    /// Function and `file:line`, outermost first.
    frames: Vec<(String, String)>,
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

fn recorded(name: &str) -> Vec<Recorded> {
    let text = fs::read_to_string(fixture(name).join("code.tsv")).unwrap();
    let rows = text.lines().map(|row| {
        let fields: Vec<_> = row.split('\t').collect();
        let frames = fields[4..].iter().map(|it| it.rsplit_once('@').unwrap());
        Recorded {
            address: hex(fields[0]).unwrap(),
            size: fields[1].parse().unwrap(),
            mnemonic: fields[2].to_owned(),
            target: hex(fields[3]),
            frames: frames.map(|(a, b)| (a.to_owned(), b.to_owned())).collect(),
        }
    });
    rows.collect()
}

/// The fixture with samples on every instruction that has a bin to itself, and those samples.
fn planted(name: &str, code: &[Recorded]) -> (Edited, Vec<(u64, u64)>) {
    let can_run = |it: &&Recorded| !it.mnemonic.starts_with('.') && !it.mnemonic.contains("nop");
    let is_alone = |it: &&Recorded| it.address.is_multiple_of(2) && it.size > 1;
    let sampled = code.iter().filter(can_run).filter(is_alone);
    let samples: Vec<_> = sampled.map(|it| (it.address, 1 + it.address % 7)).collect();
    let mut edited = Edited::of(name);
    edited.sample(2, &samples);
    (edited, samples)
}

/// What is left of a mnemonic without the habits of one disassembler: widths, operand sizes and
/// the choice among aliases.
fn stem(mnemonic: &str) -> String {
    let word = mnemonic.trim_start_matches("c.");
    let word = word.trim_end_matches(".n").trim_end_matches(".w");
    let aliases = [("cs", "hs"), ("cc", "lo")];
    let alias = aliases
        .iter()
        .find_map(|(old, new)| Some(word.strip_suffix(old)?.to_owned() + new));
    alias.unwrap_or(word.to_owned())
}

#[test]
fn instructions_are_objdumps_and_lie_under_addr2lines_lines() {
    let line = Regex::new(r"^[^│]*? \d+  (?<bars>(│ )*)(?<place>\S+:\d+)$").unwrap();
    let instruction =
        Regex::new(r" (?<at>[0-9a-f]+)  (?<mnemonic>[a-z.]\S*) *(?<rest>.*)").unwrap();
    let target = Regex::new(r"0x([0-9a-f]+) <").unwrap();
    let mut renamed = Vec::new();
    for name in FIXTURES {
        let code = recorded(name);
        let (edited, _) = planted(name, &code);
        let json: serde_json::Value =
            serde_json::from_str(&edited.run("--export json").out).unwrap();
        let mut compared = 0;
        for function in json["functions"].as_array().unwrap() {
            let start = hex(&function["address"].as_str().unwrap()[2..]).unwrap();
            let span = start..start + function["size"].as_u64().unwrap();
            let mut expected = code
                .iter()
                .filter(|it| span.contains(&it.address))
                .peekable();
            if expected.peek().is_none() {
                continue;
            }
            let symbol = function["symbol"].as_str().unwrap();
            let listing = edited.run(&format!("--code={symbol} --min-percent 0")).out;
            let (mut way, mut shown) = (Vec::new(), BTreeMap::new());
            for row in listing
                .lines()
                .skip_while(|row| !row.contains("Line  Code"))
            {
                if let Some(found) = line.captures(row) {
                    way.truncate(found["bars"].chars().count() / 2);
                    way.push(found["place"].to_owned());
                } else if let Some(found) = instruction.captures(row) {
                    shown.insert(hex(&found["at"]).unwrap(), (found, way.clone()));
                }
            }
            for it in expected {
                let context = format!("{name} {:x}\n{listing}", it.address);
                let (found, way) = shown.get(&it.address).expect(&context);
                let inside = it.address + 1..it.address + it.size;
                assert_eq!(shown.range(inside).count(), 0, "{context}");
                assert!(way.iter().eq(it.frames.iter().map(|it| &it.1)), "{context}");
                let leads_to = target.captures(&found["rest"]).and_then(|it| hex(&it[1]));
                assert_eq!(leads_to, it.target, "{context}");
                let (ours, theirs) = (stem(&found["mnemonic"]), stem(&it.mnemonic));
                assert_eq!(ours.starts_with('.'), theirs.starts_with('.'), "{context}");
                if !ours.starts_with(&theirs) {
                    renamed.push((theirs, ours));
                }
                compared += 1;
            }
        }
        assert!(compared * 10 > code.len() * 8, "{name}: {compared}");
    }
    renamed.retain(|(theirs, ours)| !ALIASES.contains(&(theirs, ours)));
    renamed.sort();
    renamed.dedup();
    assert_eq!(renamed, []);
}

/// Two names for one instruction: objdump's, then ours.
const ALIASES: [(&str, &str); 12] = [
    // ARM
    ("ldmia", "ldm"),
    ("ldmia", "pop"),
    ("mov", "lsl"),
    ("mov", "lsr"),
    ("stmdb", "push"),
    ("stmia", "stm"),
    // RISC-V
    ("addw", "addiw"),
    ("li", "addi"),
    ("ret", "jr"),
    ("sext", "addiw"),
    ("sllw", "slliw"),
    ("srlw", "srliw"),
];

#[test]
fn each_line_has_the_samples_of_the_addresses_that_addr2line_gives_it() {
    let row = Regex::new(r" (?<time>[\d.]+) s  +±.* (?<place>\S+:\d+)$").unwrap();
    for name in FIXTURES {
        let code = recorded(name);
        let (edited, samples) = planted(name, &code);
        let mut expected = BTreeMap::new();
        for (address, count) in samples {
            let it = code.iter().find(|it| it.address == address).unwrap();
            *expected
                .entry(it.frames.last().unwrap().1.clone())
                .or_insert(0.0) += count as f64;
        }
        let mut shown = BTreeMap::new();
        let text = edited.run("--by line --top=0 --rate 1").out;
        for found in text.lines().filter_map(|line| row.captures(line)) {
            *shown.entry(found["place"].to_owned()).or_insert(0.0) +=
                found["time"].parse::<f64>().unwrap();
        }
        assert_eq!(shown, expected, "{name}");
    }
}

/// The first row of the one table in `text`.
fn first_row(text: &str) -> &str {
    text.lines().nth(3).unwrap()
}

fn row_with<'t>(text: &'t str, part: &str) -> &'t str {
    text.lines().find(|row| row.contains(part)).expect(text)
}

fn share(row: &str) -> f64 {
    let before = row.split('%').next().unwrap();
    before.rsplit([' ', '~']).next().unwrap().parse().unwrap()
}

#[test]
fn the_views_lead_to_the_hot_loop() {
    for (name, function, line, source, instruction) in [
        (
            "firmware",
            "fir_filter",
            "sensor.c:32",
            "sum += taps[k]",
            " mla ",
        ),
        (
            "cpp",
            "operator*",
            "shapes.cpp:19",
            "k < N; k++",
            "addq    $8, %rdx",
        ),
    ] {
        assert!(first_row(&stdout(name, "image --top")).contains(function));
        assert!(share(row_with(&stdout(name, "image --call-paths"), function)) > 60.0);
        assert!(first_row(&stdout(name, "image --by line")).ends_with(line));
        let code = stdout(name, "image --code");
        assert!(share(row_with(&code, source)) > 50.0);
        assert!(share(row_with(&code, instruction)) > 15.0);
    }
}

#[test]
fn inlined_code_is_named_with_its_call_site() {
    let code = stdout("firmware", "image --code=fir_filter");
    assert!(code.contains("┌ saturate from sensor.c, inlined at sensor.c:33"));
    let lines = stdout("firmware", "image --by line --top=0");
    assert!(row_with(&lines, "saturate, inlined in fir_filter").ends_with("sensor.c:15"));
}

#[test]
fn instructions_in_one_bin_say_that_they_share_it() {
    let mut firmware = Edited::of("firmware");
    let start = firmware.address("fir_filter");
    // A 4-byte push, then a 2-byte push and the start of a call.
    firmware.sample(4, &[(start, 20), (start + 4, 80)]);
    let code = firmware.run("--code").out;
    assert!(row_with(&code, " push.w ").contains(" 20.0%"), "{code}");
    assert!(row_with(&code, " push ").contains("~40.0%"));
    assert!(row_with(&code, "<__gnu_mcount_nc>").contains("~40.0%"));
}

#[test]
fn what_is_missing_is_said() {
    let no_decoder = stdout("powerpc", "image --code -I ../portable");
    assert!(no_decoder.contains("no disassembler for PowerPc") && no_decoder.contains("for ("));
    assert!(no_decoder.contains("(4 bytes)") && !no_decoder.contains("(2 bytes)"));
    let no_lines = stdout("counted/thumb-O2", "image --code=main");
    assert!(no_lines.contains("build with -g") && no_lines.contains("<validate>"));

    let moved = scratch("firmware", &["image", "gmon.out"]);
    let no_source = stdout(moved.path(), "image --code");
    assert!(no_source.contains("sensor.c was not found") && no_source.contains("sensor.c:32"));
    let found = support::rgprof(moved.path())
        .args(["image", "--code", "-I"])
        .arg(fixture("firmware"))
        .output();
    assert!(String::from_utf8_lossy(&found.unwrap().stdout).contains("sum += taps[k]"));
}

#[test]
fn source_text_is_inert_and_a_newer_file_is_warned_of() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let source = folder.path().join("sensor.c");
    fs::write(&source, b"\tx\x1b[2J\xff\xe2\x80\xae\x07y\r\n".repeat(40)).unwrap();
    let file = fs::File::options().write(true).open(&source).unwrap();
    for (age, is_warned_of) in [
        (SystemTime::UNIX_EPOCH, false),
        (SystemTime::now() + Duration::from_secs(60), true),
    ] {
        file.set_modified(age).unwrap();
        let run = run(folder.path(), "image --code");
        assert!(
            run.out
                .contains("32      x\u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}y\n")
        );
        assert_eq!(
            run.err.contains("sensor.c is newer than the image"),
            is_warned_of
        );
    }
}

#[test]
fn discarded_code_lends_no_lines_to_live_code_at_its_addresses() {
    let mut image = Edited::of("overlaps");
    let start = image.address("_start");
    image.profile.histograms = vec![support::edited::histogram(
        start,
        start + 2,
        2,
        &[(start, 5)],
    )];
    image.profile.rate = 100;
    let code = image.run("--code=_start").out;
    assert!(
        code.contains("start.c:") && !code.contains("discarded.c"),
        "{code}"
    );
}

/// Runs on an image of `testdata/`, with ten samples at each of `addresses`.
fn sampled(image: &str, addresses: &[u32], flags: &str) -> support::Run {
    let mut profile = b"gmon\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0".to_vec();
    for &address in addresses {
        profile.push(0);
        profile.extend(
            [address, address + 2, 1, 100]
                .map(u32::to_le_bytes)
                .concat(),
        );
        profile.extend(b"seconds\0\0\0\0\0\0\0\0s\x0a\0");
    }
    let (folder, name) = image.split_once('/').unwrap();
    let listing = format!("{name}.txt");
    let files = match folder {
        "machines" => vec![name, &listing, "replay"],
        _ => vec![name],
    };
    let folder = scratch(folder, &files);
    fs::write(folder.path().join("gmon.out"), profile).unwrap();
    run(folder.path(), &format!("{name} {flags}"))
}

#[test]
fn an_unknown_instruction_is_shown_as_bytes_and_keeps_its_samples() {
    let code = sampled("machines/helium", &[0x8008], "--code").out;
    assert_eq!(share(row_with(&code, " .inst.w 0xef200842")), 100.0);
    assert!(code.contains("shown as their bytes") && code.contains("--objdump"));
    assert!(!stdout("firmware", "image --code").contains("--objdump"));
}

#[cfg(unix)]
#[test]
fn objdump_spells_what_the_decoder_cannot() {
    let code = sampled("machines/helium", &[0x8008], "--code --objdump ./replay").out;
    assert_eq!(share(row_with(&code, " vadd.i32 q0, q0, q1")), 100.0);
    assert!(code.contains("lr, 0x8004 <_start+0x4>") && !code.contains("--objdump"));

    let xtensa = |flags| sampled("machines/xtensa", &[0x4010_0004], flags);
    assert!(xtensa("--code").out.contains("no disassembler for Xtensa"));
    let code = xtensa("--code --objdump ./replay").out;
    assert_eq!(
        share(row_with(&code, "bnez    a2, 0x40100002 <_start+0x2>")),
        100.0
    );
    assert!(!code.contains("no disassembler"));
    let refused = xtensa("--code --objdump ./absent");
    assert_eq!((refused.status, &*refused.out), (1, ""));
    assert!(refused.err.contains("./absent: no such program"));
}

#[test]
fn a_function_in_rom_has_a_name_and_no_code() {
    let code = sampled("names/chip", &[0x1000_0144], "--code").out;
    assert!(
        code.starts_with("Code of rom_copy") && code.contains("--module") && !code.contains("-g"),
        "{code}"
    );
}

#[test]
fn a_function_at_zero_has_its_own_lines() {
    let lines = sampled("frames/zero", &[2, 8], "--by line").out;
    assert!(
        lines.contains("zero.c:11") && lines.contains("bits.h:6"),
        "{lines}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_source_is_found_under_a_name_that_is_not_utf_8() {
    use std::os::unix::ffi::OsStrExt;
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let (image, recorded) = (folder.path().join("image"), b"\xe9t\xe9/ab.c");
    let mut bytes = fs::read(&image).unwrap();
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"sensor.c")) {
        bytes[at..][..recorded.len()].copy_from_slice(recorded);
    }
    let source = folder.path().join(std::ffi::OsStr::from_bytes(recorded));
    fs::create_dir(source.parent().unwrap()).unwrap();
    fs::copy(fixture("firmware").join("sensor.c"), source).unwrap();
    fs::write(image, bytes).unwrap();
    assert!(stdout(folder.path(), "image --code").contains("sum += taps[k]"));
}
