//! Counts of calls that are wrong or too low.

use crate::support::edited::Edited;
use crate::support::{run, stdout};
use crate::{assert_finds, assert_lacks};

#[test]
fn an_inlined_call_of_mcount_warns() {
    let check = run("habits/lto", "--check image");
    let evidence = "sweep calls mcount at more than one place, so 30 of its 31 calls";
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
    let evidence = "6 of 18 arcs examined start where the code makes no such call";
    assert_finds(&case.run("--check"), "warning: wrong-calls", evidence);
}

#[test]
fn folded_functions_warn_and_an_alias_does_not() {
    let check = run("habits/twins", "--check image");
    let evidence = "left has the same code as right, so its time and its 100 calls";
    assert_finds(&check, "warning: wrong-calls", evidence);

    let mut alias = Edited::of("cycles");
    alias.rename("__hash_text", "digest");
    assert_finds(
        &alias.run("--check"),
        "note: wrong-calls",
        "unless that is an alias",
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
        &case.run("--check"),
        "warning: wrong-calls",
        "rounded down to 64 bytes",
    );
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
