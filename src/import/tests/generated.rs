//! The names of generated code, from `perf-PID.map` and from simpleperf's symbols.

use std::fs;

use super::builder::{Builder, CYCLES, FORMAT, REGISTER_MASK, USER, USER_REGISTERS, USER_STACK};
use super::simpleperf::{DEX, ELF, embed};
use super::{Read, modules, read};
use crate::base::finding::FindingCode;

/// No process has this number, so no runtime has left a list for it.
const PID: u32 = 5_000_001;
const SYMBOL_MAP: u32 = 4;

fn with_list(builder: &Builder, list: &str) -> Read {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(format!("perf-{PID}.map")), list).unwrap();
    read(
        &builder.file(),
        modules("", &[folder.path().to_str().unwrap()]),
    )
}

fn innermost_places(found: &Read) -> usize {
    found
        .recording
        .own_weights()
        .values()
        .map(|it| it.len())
        .sum()
}

#[test]
fn a_list_names_the_code_in_anonymous_memory() {
    let mut builder = Builder::new(&[CYCLES]);
    builder
        .map(PID, 0x1000, "//anon")
        .fork(PID, PID + 1)
        .map(PID + 2, 0x1000, "//anon");
    // The caller's return address is the first byte past it.
    for (pid, pc, weight) in [
        (PID, 0x1100, 1),
        (PID + 1, 0x1200, 2),
        (PID, 0x1300, 4),
        (PID + 2, 0x1100, 8),
    ] {
        builder.sample(pid, weight, &[USER, pc, 0x1010]);
    }
    let list = "1000 10 outer one\r\n0x1100  0x20\tgone\n1100 20 JS:*hot a.js:1\nnonsense\n\
                1200 8 JS:*hot a.js:1\n1300 ffffffffffffffff endless\n13";
    let found = with_list(&builder, list);
    found.assert_stacks(&[
        ("outer one;JS:*hot a.js:1", 3.0),
        ("outer one;[anonymous]", 4.0),
        ("[anonymous];[anonymous]", 8.0),
    ]);
    assert_eq!(innermost_places(&found), 3);
    assert!(
        found
            .message(FindingCode::TimeElsewhere)
            .starts_with("50% of the samples are in JIT-compiled")
    );
}

#[test]
fn unwinding_stops_in_generated_code_which_still_has_its_name() {
    let mut builder = Builder::new(&[CYCLES]);
    builder.state(6, "x86_64").map(PID, 0x1000, "//anon");
    (builder.set(0, FORMAT, USER_REGISTERS | USER_STACK)).set(0, REGISTER_MASK, 0b11 << 7);
    // The stack pointer and the program counter, then a copy of one word.
    builder.last_words = vec![2, 0x7000, 0x1100, 8, 0, 8];
    let found = with_list(
        builder.sample_at(PID, 1, [USER, 0x1100], &[]),
        "1100 8 hot\n",
    );
    found.assert_stacks(&[("Unfinished;hot", 1.0)]);
    assert!(
        found
            .message(FindingCode::ShortStacks)
            .contains("JIT-compiled code")
    );
}

#[test]
fn simpleperf_stores_such_a_list_for_code_that_has_no_mapping() {
    let mut builder = Builder::new(&[CYCLES]);
    embed(
        &mut builder,
        true,
        &format!("perf-{PID}.map"),
        SYMBOL_MAP,
        (0x7000, "traced"),
    );
    let bytes = builder.sample(PID, 1, &[USER, 0x7004, 0x7008]).file();
    read(&bytes, modules("", &[])).assert_stacks(&[("traced;traced", 1.0)]);
}

/// `a.B.run` is interpreted at 0x1020, compiled ahead at 0x2000, and just in time at 0x3000 and 0x4000.
fn app() -> Builder {
    let mut builder = Builder::new(&[CYCLES]);
    for (path, kind, address, start, protection) in [
        ("/data/base.vdex", DEX, 0x20, 0x1000, 1),
        ("/data/base.odex", ELF, 0x400, 0x2000, 5),
        ("/data/cache:1-2", ELF, 0x3000, 0x3000, 0x4004),
        ("/data/cache:2-3", ELF, 0x4000, 0x4000, 0x4004),
    ] {
        embed(&mut builder, true, path, kind, (address, "a.B.run"));
        builder.map_as(1, [start, 0x100, 0], path, protection);
    }
    embed(
        &mut builder,
        true,
        "/system/libart.so",
        ELF,
        (0x400, "bridge"),
    );
    builder.map_as(1, [0x5000, 0x100, 0], "/system/libart.so", 5);
    builder
}

#[test]
fn a_java_method_is_in_one_place_however_it_ran() {
    let mut builder = app();
    for pc in [0x1024, 0x2008, 0x3004, 0x400c] {
        builder.sample(1, 1, &[USER, pc, 0x5000]);
    }
    let found = read(&builder.file(), modules("", &[]));
    found.assert_stacks(&[("bridge;a.B.run", 4.0)]);
    assert_eq!(innermost_places(&found), 1);
    assert_eq!(
        found.modules[found.recording.busiest_modules()[0]].name(),
        "base.vdex"
    );
}

#[test]
fn another_apps_method_of_the_same_name_stays_apart() {
    let mut builder = app();
    builder.map_as(2, [0x3000, 0x100, 0], "/data/cache:1-2", 0x4004);
    builder
        .sample(1, 1, &[USER, 0x3000])
        .sample(2, 2, &[USER, 0x3000]);
    let found = read(&builder.file(), modules("", &[]));
    let busiest = found.recording.busiest_modules().into_iter();
    assert!(
        busiest
            .map(|it| found.modules[it].name())
            .eq(["[jit]", "base.vdex"])
    );
}

#[test]
fn a_method_that_the_interpreter_hands_to_its_compiled_code_does_not_call_itself() {
    let mut builder = app();
    builder.sample(1, 1, &[USER, 0x3000, 0x5000, 0x1020, 0x5000]);
    builder.sample(1, 2, &[USER, 0x3000, 0x3000, 0x5000]);
    read(&builder.file(), modules("", &[])).assert_stacks(&[
        ("bridge;bridge;a.B.run", 1.0),
        ("bridge;a.B.run;a.B.run", 2.0),
    ]);
}
