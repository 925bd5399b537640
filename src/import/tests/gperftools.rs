use super::{MILL, SQUASH, address, gzip, modules, read, refusal, returns_in, try_read};
use crate::base::finding::{FindingCode, Severity};

const PROGRAM: u64 = 0x5555_0000_0000;
const LIBRARY: u64 = 0x7f00_0000_0000;
const MIX: &str = "_ZN6squash3mixEjj";
const DESCEND: &str = "_Z7descendj";

fn words(period: u64, records: &[(u64, &[u64])]) -> Vec<u64> {
    let mut words = vec![0, 3, 0, period, 0];
    for &(count, stack) in records.iter().chain([&(0, &[0][..])]) {
        words.extend([count, stack.len() as u64].iter().chain(stack));
    }
    words
}

/// Of a 64-bit program, at four samples a second.
fn profile(records: &[(u64, &[u64])], maps: &str) -> Vec<u8> {
    let words = words(250_000, records).into_iter();
    (words.flat_map(u64::to_le_bytes).chain(maps.bytes())).collect()
}

/// A file's lines in `/proc/self/maps`.
fn mapped(start: u64, path: &str) -> String {
    let [middle, end] = [start + 0x1000, start + 0x2000];
    format!(
        "{start:x}-{middle:x} r-xp 00000000 00:00 7     {path}\n\
         {middle:x}-{end:x} rw-p 00001000 00:00 7     {path}\n"
    )
}

fn maps() -> String {
    mapped(PROGRAM, MILL) + &mapped(LIBRARY, SQUASH)
}

/// The first instruction of a function of the library, called by `main`.
fn in_library() -> [u64; 2] {
    [
        LIBRARY + address(SQUASH, MIX),
        PROGRAM + returns_in(MILL, "main")[1],
    ]
}

#[test]
fn a_program_and_its_library_are_found_where_they_were_loaded() {
    let own = [PROGRAM + address(MILL, DESCEND), in_library()[1]];
    let plain = profile(
        &[(4, &in_library()), (2, &own), (4, &in_library())],
        &maps(),
    );
    for bytes in [gzip(&plain), plain] {
        for main in ["", MILL, SQUASH] {
            let found = read(&bytes, modules(main, &[]));
            found.assert_stacks(&[("main;_ZN6squash3mixEjj", 2.0), ("main;_Z7descendj", 0.5)]);
            assert_eq!(found.recording.count(), 10);
            assert_eq!(found.recording.findings, []);
        }
    }
}

#[test]
fn words_of_32_bits_are_read_in_either_order_and_need_no_maps() {
    let little: fn(u32) -> [u8; 4] = u32::to_le_bytes;
    for (image, order) in [
        ("testdata/i686/image", little),
        ("testdata/powerpc/image", u32::to_be_bytes),
    ] {
        let words = words(500_000, &[(3, &[address(image, "main")])]);
        let bytes = Vec::from_iter(words.into_iter().flat_map(|it| order(it as u32)));
        read(&bytes, modules(image, &[])).assert_stacks(&[("main", 1.5)]);
    }
}

#[test]
fn a_path_may_have_spaces_and_a_variable_and_its_file_may_be_gone() {
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    std::fs::copy(SQUASH, folder.path().join("lib c.so")).unwrap();
    let start = format!(
        "{}build={}\nnoise\n",
        mapped(PROGRAM, MILL),
        folder.path().display()
    );
    let short_form = format!("  {LIBRARY:x}-{:x}: $build/lib c.so\n", LIBRARY + 0x1000);
    for (lines, stack) in [
        (mapped(LIBRARY, "$build/lib c.so"), "main;_ZN6squash3mixEjj"),
        (short_form, "main;_ZN6squash3mixEjj"),
        (
            mapped(LIBRARY, "$build/lib c.so (deleted)"),
            "main;lib c.so",
        ),
        (mapped(LIBRARY, ""), "main;[anonymous]"),
    ] {
        let bytes = profile(&[(4, &in_library())], &(start.clone() + &lines));
        read(&bytes, modules("", &[])).assert_stacks(&[(stack, 1.0)]);
    }
}

#[test]
fn the_frames_of_the_signal_and_a_repeated_program_counter_are_dropped() {
    let [pc, caller] = in_library();
    let (handler, trampoline) = (caller, pc + 1);
    for stack in [
        &[pc, pc, caller][..],
        &[pc, trampoline, caller],
        &[pc, handler, trampoline, pc, caller],
    ] {
        let found = read(&profile(&[(4, stack)], &maps()), modules("", &[]));
        found.assert_stacks(&[("main;_ZN6squash3mixEjj", 1.0)]);
    }
    let after_call = PROGRAM + returns_in(MILL, DESCEND)[1];
    let recursive = profile(&[(4, &[after_call, after_call])], &maps());
    read(&recursive, modules("", &[])).assert_stacks(&[("_Z7descendj;_Z7descendj", 1.0)]);
}

#[test]
fn a_stack_at_the_limit_or_into_no_code_is_unfinished() {
    let [pc, caller] = in_library();
    let deep = [&[pc][..], &[caller; 253]].concat();
    let bytes = profile(&[(1, &deep), (1, &[pc, 0x10_0000, caller])], &maps());
    let found = read(&bytes, modules("", &[]));
    assert!(
        found
            .folded()
            .keys()
            .all(|it| it.starts_with("Unfinished;"))
    );
    assert!(found.message(FindingCode::ShortStacks).starts_with("100%"));
}

#[test]
fn an_image_whose_calls_are_elsewhere_is_another_build() {
    let main = PROGRAM + address(MILL, "main");
    let bytes = profile(&[(1, &[main, main + 1, main + 2, main + 3])], &maps());
    assert!(refusal(&bytes, modules(MILL, &[])).contains("do not follow a call instruction"));
}

#[test]
fn a_cut_or_damaged_file_is_refused_unless_it_is_salvaged() {
    let whole = profile(&[(4, &in_library()), (8, &in_library())], &maps());
    let mut damaged = whole.clone();
    damaged[83] = 1;
    let in_maps = whole.len() - mapped(LIBRARY, SQUASH).len() + 5;
    for (bytes, cause, samples) in [
        (&whole[..90], "is cut off at byte 90", 4),
        (&whole[..in_maps], "is cut off at byte", 12),
        (&damaged, "is damaged at byte 72", 4),
    ] {
        assert!(refusal(bytes, modules("", &[])).contains(cause), "{cause}");
        let found = try_read(bytes, modules("", &[]), true).unwrap().unwrap();
        assert_eq!(found.recording.count(), samples);
        assert!(found.message(FindingCode::Truncated).contains(cause));
    }
}

#[test]
fn a_rate_above_any_tick_is_doubted() {
    let words = words(250, &[(1, &in_library())]).into_iter();
    let bytes = Vec::from_iter(words.flat_map(u64::to_le_bytes).chain(maps().bytes()));
    let found = read(&bytes, modules("", &[]));
    assert!(found.message(FindingCode::BadRate).contains("4000 Hz"));
    assert_eq!(found.recording.findings[0].severity, Severity::Warning);
}

#[test]
fn counts_beyond_32_bits_stay_whole() {
    let bytes = profile(&[(20_000_000_000, &in_library())], &maps());
    let found = read(&bytes, modules("", &[]));
    assert_eq!(found.recording.count(), 20_000_000_000);
}
