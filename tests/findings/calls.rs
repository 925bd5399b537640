//! Counts of calls that are wrong or too low.

use crate::support::edited::Edited;
use crate::support::{run, stdout};
use crate::{assert_finds, assert_lacks};

#[test]
fn an_inlined_call_of_mcount_warns() {
    let check = run("habits/lto", "--check --gnu image");
    let evidence = "into sweep together with their calls of mcount, so 30 of its 31 counted calls";
    assert_finds(&check, "warning: wrong-calls", evidence);
}

#[test]
fn a_compiler_that_passes_no_caller_is_blamed() {
    let check = run("habits/no-caller", "--check image");
    assert_finds(
        &check,
        "warning: wrong-calls",
        "grind ran, is called by batch",
    );
    assert_lacks(&check, "no-arcs");
}

#[test]
fn arcs_from_where_nothing_is_called_warn() {
    let mut case = Edited::of("firmware");
    let stale = case.address("fir_filter").next_multiple_of(8) + 32;
    for arc in &mut case.profile.arcs[..6] {
        arc.from = stale;
    }
    let evidence = "6 of 18 call arcs checked start where the code makes no such call";
    assert_finds(&case.run("--check"), "warning: wrong-calls", evidence);
}

#[test]
fn folded_functions_warn_and_an_alias_does_not() {
    let check = run("habits/twins", "--check image");
    let evidence = "left shares its code with right, so its time and its 100 calls";
    assert_finds(&check, "warning: wrong-calls", evidence);

    let mut alias = Edited::of("cycles");
    alias.rename("__hash_text", "digest");
    assert_finds(
        &alias.run("--check"),
        "note: wrong-calls",
        "unless one is an alias",
    );
    assert_lacks(&run("cycles", "--check image"), "wrong-calls");
}

#[test]
fn the_code_tells_callers_that_were_rounded_far() {
    let mut case = Edited::of("firmware");
    let crc = case.address("crc32");
    let is_to_crc = |to: u64| (crc..crc + 16).contains(&to);
    // So few arcs prove no rounding by their number.
    case.profile.arcs.retain(|arc| is_to_crc(arc.to));
    let exact = case.run("-bq --precise").out;
    for arc in &mut case.profile.arcs {
        arc.from &= !63;
    }
    assert_eq!(case.run("-bq --precise").out, exact);

    let mut case = Edited::of("firmware");
    for arc in &mut case.profile.arcs {
        arc.from &= !63;
    }
    assert_finds(
        &case.run("--check --gnu"),
        "warning: wrong-calls",
        "rounds caller addresses down to 64 bytes",
    );
    assert_eq!(case.run("-b").out, stdout("firmware", "-b --gnu image"));
    let precise = case.run("-b --precise");
    assert_eq!(
        (precise.out, &*precise.err),
        (stdout("firmware", "-b --precise image"), "")
    );
}

#[test]
fn threads_warn_only_if_they_call_often_enough_to_race() {
    let racing = run("habits/threads", "--check image gmon.out");
    assert_finds(&racing, "warning: lost-calls", "threads such as worker");
    let calm = run("habits/threads", "--check image calm.out");
    assert_finds(&calm, "note: lost-calls", "may be too low");
}

#[test]
fn many_calls_from_main_do_not_race() {
    let mut case = Edited::of("habits/threads");
    case.profile.arcs[0].from = case.address("main") + 32;
    assert_finds(&case.run("--check"), "note: lost-calls", "may be too low");
}

#[test]
fn one_busy_arc_that_its_caller_cannot_have_made_warns() {
    let mut case = Edited::of("firmware");
    let arc_to = |case: &Edited, name| {
        let entry = case.address(name);
        (case
            .profile
            .arcs
            .iter()
            .position(|it| (entry..entry + 16).contains(&it.to)))
        .unwrap()
    };
    let (victim, neighbour) = (arc_to(&case, "fir_filter"), arc_to(&case, "crc32"));
    case.profile.arcs[victim].from = case.profile.arcs[neighbour].from;
    let check = case.run("--check");
    assert_finds(&check, "warning: wrong-calls", "to fir_filter starts at");
    assert!(!check.out.contains("Clang") && case.run("-b").status == 0);
}

#[test]
fn a_program_from_gcc_without_arcs_hears_nothing_of_clang() {
    let mut case = Edited::of("cycles");
    case.drop_arcs();
    let check = case.run("--check").out;
    assert!(
        check.contains("no calls were recorded") && !check.contains("Clang"),
        "{check}"
    );
}

#[test]
fn thumb_code_that_reads_as_an_arm_call_hides_no_false_arc() {
    let mut case = Edited::of("android");
    let stale = case.address("box_blur").next_multiple_of(16) + 32;
    // Two Thumb instructions, or ARM's `blmi`.
    let code = [0x00, 0xbf, 0x47, 0x4b].repeat(6);
    case.code(stale - 8)[..code.len()].copy_from_slice(&code);
    (case.profile.arcs.iter_mut()).for_each(|arc| arc.from = stale);
    let evidence = "start where the code makes no such call";
    assert_finds(&case.run("--check"), "warning: wrong-calls", evidence);
}
