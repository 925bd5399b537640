//! Chains whose user part is kept elsewhere: in a later record, or among the processor's branches.

use super::builder::{
    BRANCH_FORMAT, BRANCHES, Builder, CLOCK, FLAGS, FORMAT, KERNEL, SWITCH_RECORDS, SWITCHES, USER,
    pair, words,
};
use super::perf::{BASE, MIX, PACK, in_mix, one_process};
use super::{SQUASH, address, modules, read};
use crate::base::finding::FindingCode;
use crate::recording::Paths;

const DEFERRED: u64 = -640_i64 as u64;
const IN_KERNEL: u64 = 0xffff_ffff_8100_0000;
const CHECK: &str = "_ZN6squash5checkEj";
/// The bits of a branch format.
const CALL_STACK: u64 = 1 << 11;
const HAS_INDEX: u64 = 1 << 17;

fn defer(builder: &mut Builder, cookie: u64, chain: &[u64]) {
    builder.other(
        22,
        2,
        &[&words(&[cookie, chain.len() as u64]), &words(chain)],
    );
}

#[test]
fn each_sample_gets_the_user_part_that_has_its_cookie() {
    let ([_, mix, pack], check) = (in_mix(BASE), BASE + address(SQUASH, CHECK) + 9);
    let mut builder = one_process();
    builder
        .sample(1, 1, &[KERNEL, IN_KERNEL, DEFERRED, 7])
        .sample(1, 2, &[KERNEL, IN_KERNEL, DEFERRED, 7])
        .sample_at(1, 4, [USER, mix], &[DEFERRED, 8]);
    defer(&mut builder, 8, &[mix, check]);
    defer(&mut builder, 7, &[mix, pack]);
    for bytes in [builder.file(), builder.pipe()] {
        let found = read(&bytes, modules("", &[]));
        found.assert_stacks(&[
            (&format!("{PACK};{MIX};[kernel]"), 3.0),
            (&format!("{CHECK};{MIX}"), 4.0),
        ]);
        assert_eq!(found.recording.findings, []);
    }
}

#[test]
fn a_wait_gets_the_user_part_that_is_written_after_it_has_ended() {
    let mut builder = Builder::new(&[CLOCK, SWITCHES]);
    builder.set(0, FLAGS, SWITCH_RECORDS).map(1, BASE, SQUASH);
    builder.at(0).sample(1, 250_000_000, &in_mix(BASE));
    (builder
        .of(1)
        .sample(1, 1, &[KERNEL, IN_KERNEL, DEFERRED, 7]))
    .switch_out(1);
    builder.at(500).time += 1;
    defer(builder.switch_in(1), 7, &in_mix(BASE)[1..]);
    let stacks = read(&builder.file(), modules("", &[])).folded();
    assert!((stacks[&format!("{PACK};{MIX};[kernel]")] - 0.5).abs() < 1e-6);
}

#[test]
fn a_user_part_that_never_comes_is_missing_and_makes_no_frame() {
    let chain = [KERNEL, IN_KERNEL, DEFERRED, 77];
    let found = read(&one_process().sample(1, 1, &chain).file(), modules("", &[]));
    found.assert_stacks(&[("Unfinished;[kernel]", 1.0)]);
    assert_eq!(found.recording.paths, Paths::KernelOnly);
}

/// The chain itself goes on to `check`, and the processor remembers `depth` calls from `pack`.
fn with_branches(format: u64, depth: usize, start: &[u64]) -> Builder {
    let [_, mix, pack] = in_mix(BASE);
    let mut builder = one_process();
    builder
        .set(0, FORMAT, BRANCHES)
        .set(0, BRANCH_FORMAT, format);
    let index = vec![0; usize::from(format & HAS_INDEX != 0)];
    builder.last_words = [vec![depth as u64], index, [pack, mix, 0].repeat(depth)].concat();
    let chain = [start, &[USER, mix, BASE + address(SQUASH, CHECK) + 9]].concat();
    builder.sample(1, 1, &chain);
    builder
}

#[test]
fn the_calls_that_the_processor_remembers_replace_the_user_part() {
    let stacks = |builder: Builder| read(&builder.file(), modules("", &[]));
    for format in [CALL_STACK, CALL_STACK | HAS_INDEX] {
        stacks(with_branches(format, 1, &[])).assert_stacks(&[(&format!("{PACK};{MIX}"), 1.0)]);
    }
    stacks(with_branches(CALL_STACK, 1, &[KERNEL, IN_KERNEL]))
        .assert_stacks(&[(&format!("{PACK};{MIX};[kernel]"), 1.0)]);
    for (format, depth) in [(0, 3), (CALL_STACK, 0)] {
        stacks(with_branches(format, depth, &[]))
            .assert_stacks(&[(&format!("{CHECK};{MIX}"), 1.0)]);
    }
}

#[test]
fn a_stack_that_fills_the_processors_memory_is_unfinished() {
    let mut builder = with_branches(CALL_STACK, 2, &[]);
    let capability = [&1_u32.to_le_bytes()[..], &8_u32.to_le_bytes(), b"branches"].concat();
    let section = [capability, words(&[pair(4, b'2'.into())])].concat();
    builder.features.insert(28, section);
    let found = read(&builder.file(), modules("", &[]));
    found.assert_stacks(&[(&format!("Unfinished;{PACK};{PACK};{MIX}"), 1.0)]);
    assert!(
        found
            .message(FindingCode::ShortStacks)
            .contains("the 2 calls")
    );
}
