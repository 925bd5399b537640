//! The time that threads spend on no core, in the files of perf and simpleperf.

use std::ops::Range;

use super::builder::{
    BPF_OUTPUT, Builder, CLOCK, CYCLES, DUMMY, FLAGS, FORMAT, KERNEL, RAW, SWITCH_RECORDS,
    SWITCHES, TRACEPOINT, USER, pair, words,
};
use super::{Read, modules, read, read_event, try_read};
use crate::base::unit::Unit;
use crate::recording::Sample;

const MILLISECOND: u64 = 1_000_000;
const WORK: [u64; 3] = [USER, 0x1_0000, 0x1_0001];
const SLEEP: [u64; 3] = [USER, 0x2_0000, 0x1_0001];
/// The made-up time of the first sum that `--off-cpu` writes.
const AT_THE_END: u64 = u64::MAX << 32;

fn process(events: &[(u32, u64)], names: &[&str]) -> Builder {
    let mut builder = Builder::new(events);
    builder.name(names).map(1, 0x1_0000, "/gone/app");
    builder.map(1, 0x2_0000, "/gone/sleep");
    builder
}

fn by_default(builder: &Builder) -> Read {
    read(&builder.file(), modules("", &[]))
}

/// The milliseconds of each stack: on a core, and waiting.
#[track_caller]
fn assert_times(mut found: Read, on_core: &[(&str, f64)], waiting: &[(&str, f64)]) {
    let all = std::mem::take(&mut found.recording.samples);
    assert!(all.is_sorted_by_key(|it| it.time));
    assert!(
        all.iter()
            .all(|it| (0.0..=found.recording.length).contains(&it.time))
    );
    for (is_waiting, expected) in [(false, on_core), (true, waiting)] {
        let chosen = all.iter().filter(|it| it.is_waiting == is_waiting);
        found.recording.samples = chosen.copied().collect();
        let folded = found.folded();
        let times = folded
            .iter()
            .map(|(stack, it)| (&**stack, (it * 1e6).round() / 1e3));
        assert_eq!(times.collect::<Vec<_>>(), expected);
    }
}

fn waits(found: &Read) -> impl Iterator<Item = &Sample> {
    found.recording.samples.iter().filter(|it| it.is_waiting)
}

/// The milliseconds of waiting that fall within these seconds.
fn waited(found: &Read, during: Range<f64>) -> f64 {
    let within = waits(found).filter(|it| during.contains(&it.time));
    (within.map(|it| it.weight).sum::<f64>() * 1e3).round()
}

/// It works, sleeps from 10 to 110 ms, works, and falls asleep for good.
fn sleeper(first: (u32, u64), second: (u32, u64), name: &str) -> Builder {
    let mut builder = process(&[first, second], &["first", name]);
    builder.set(0, FLAGS, SWITCH_RECORDS);
    builder.at(0).sample(1, MILLISECOND, &WORK);
    builder.at(10).of(1).sample(1, 1, &SLEEP);
    builder.at(11).of(0).switch_out(1).at(110).switch_in(1);
    builder.at(115).sample(1, MILLISECOND, &WORK);
    builder
        .at(120)
        .of(1)
        .sample(1, 1, &SLEEP)
        .of(0)
        .switch_out(1);
    builder
}

#[test]
fn a_wait_lasts_from_the_sample_of_a_switch_until_the_thread_is_back() {
    for (event, name) in [
        (TRACEPOINT, "sched:sched_switch"),
        (SWITCHES, "cs/period=1/"),
    ] {
        let found = by_default(&sleeper(CLOCK, event, name));
        assert_eq!(waits(&found).map(|it| it.count).sum::<u64>(), 1);
        let parts = [0.0..0.01, 0.01..0.035, 0.035..0.11, 0.11..1.0];
        assert_eq!(parts.map(|it| waited(&found, it)), [0.0, 25.0, 75.0, 0.0]);
        assert_times(found, &[("app;app", 2.0)], &[("app;sleep", 100.0)]);
    }
}

#[test]
fn an_event_that_is_not_time_comes_without_waiting() {
    let name = "sched:sched_switch";
    let switches = read_event(&sleeper(CLOCK, TRACEPOINT, name).file(), name).unwrap();
    switches.assert_stacks(&[("app;sleep", 2.0)]);
    let cycles = by_default(&sleeper(CYCLES, TRACEPOINT, name));
    cycles.assert_stacks(&[("app;app", 2e6)]);
    assert_eq!(waits(&switches).chain(waits(&cycles)).count(), 0);
}

#[test]
fn switches_alone_give_each_thread_its_waits_without_a_stack() {
    let mut builder = process(&[CLOCK], &[]);
    builder
        .set(0, FLAGS, SWITCH_RECORDS)
        .at(0)
        .sample(1, MILLISECOND, &WORK);
    builder
        .at(1)
        .switch_out(1)
        .at(2)
        .switch_out(2)
        .switch_out(0);
    builder.at(5).switch_in(2).at(21).switch_in(1).switch_in(0);
    // This thread has ended, and a later one gets its number.
    builder.at(22).switch_out(2).at(90).fork(1, 2).switch_in(2);
    let found = by_default(&builder);
    let id = |it: &Sample| found.recording.threads[it.thread as usize].id;
    let firsts = waits(&found).filter(|it| it.count == 1);
    assert_eq!(firsts.map(id).collect::<Vec<_>>(), [Some(1), Some(2)]);
    assert_times(found, &[("app;app", 1.0)], &[("Unfinished", 23.0)]);
}

#[test]
fn only_simpleperf_ends_a_wait_at_the_next_sample_if_no_switches_were_recorded() {
    let mut builder = process(&[CLOCK, TRACEPOINT], &["cpu-clock", "sched:sched_switch"]);
    builder
        .at(0)
        .of(1)
        .sample(1, 1, &SLEEP)
        .at(30)
        .sample(1, 1, &SLEEP);
    builder.at(50).of(0).sample(1, MILLISECOND, &WORK);
    assert_times(by_default(&builder), &[("app;app", 1.0)], &[]);

    let facts = "event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,300\0trace_offcpu\0true\0";
    builder.features = [(129, facts.into())].into();
    assert_times(
        by_default(&builder),
        &[("app;app", 1.0)],
        &[("app;sleep", 50.0)],
    );
}

#[test]
fn a_recording_of_some_cores_cannot_tell_waiting_from_running_elsewhere() {
    // The builder opens each event on two processors.
    for (online, expected) in [(2, 100.0), (4, 0.0)] {
        let mut builder = sleeper(CLOCK, SWITCHES, "cs");
        let records = std::mem::take(&mut builder.records);
        builder.target(-1).records.extend(records);
        builder.features.insert(7, words(&[pair(8, online)]));
        assert_eq!(waited(&by_default(&builder), 0.0..1.0), expected);
    }
}

#[test]
fn a_long_wait_has_a_bounded_number_of_pieces_and_a_short_one_lies_at_its_middle() {
    let mut builder = process(&[CLOCK], &[]);
    builder
        .set(0, FLAGS, SWITCH_RECORDS)
        .at(0)
        .switch_out(1)
        .at(3_600_000)
        .switch_in(1);
    builder
        .at(3_601_000)
        .switch_out(1)
        .at(3_602_000)
        .switch_in(1);
    let found = by_default(&builder);
    assert_eq!(waits(&found).count(), 513);
    assert_eq!(waited(&found, 900.0..1800.0), 900_000.0);
    let last = waits(&found).last().unwrap();
    assert_eq!((last.count, last.weight, last.time), (1, 1.0, 3601.5));
}

#[test]
fn the_sums_of_off_cpu_are_spread_over_the_recording_and_do_not_lengthen_it() {
    let mut builder = process(&[CLOCK, BPF_OUTPUT], &["cpu-clock", "offcpu-time"]);
    builder
        .at(0)
        .sample(1, MILLISECOND, &WORK)
        .at(200)
        .sample(1, MILLISECOND, &WORK);
    builder.time = AT_THE_END - 1;
    builder.of(1).sample(1, 160 * MILLISECOND, &SLEEP);
    builder.sample_at(1, 20 * MILLISECOND, [USER, 0], &[USER]);
    let found = by_default(&builder);
    assert_eq!(
        (found.recording.length, waited(&found, 0.1..0.2)),
        (0.2, 90.0)
    );
    let expected = [("Unfinished", 20.0), ("app;sleep", 160.0)];
    assert_times(found, &[("app;app", 2.0)], &expected);
    assert_times(
        read_event(&builder.file(), "offcpu-time").unwrap(),
        &[],
        &expected,
    );
}

#[test]
fn a_direct_sample_of_off_cpu_is_of_the_thread_in_its_raw_data_in_either_order() {
    for task in [pair(1, 5), pair(5, 1)] {
        let mut builder = process(&[CLOCK, BPF_OUTPUT], &["cpu-clock", "offcpu-time"]);
        builder
            .set(1, FORMAT, RAW)
            .spawn(1, 5)
            .at(100)
            .sample(1, MILLISECOND, &WORK);
        builder.raw = [&[task, 600 * MILLISECOND, 3], &SLEEP[..], &[0, 0]].concat();
        builder.at(600).of(1).sample(0, 1, &[KERNEL, 1]);
        builder.raw = [&[pair(1, 1), 0, 3], &SLEEP[..], &[0, 0]].concat();
        builder.time = AT_THE_END - 1;
        let found = by_default(builder.sample(0, 0, &[USER, 0]));
        let ids = found.recording.threads.iter().map(|it| it.id);
        assert_eq!(ids.collect::<Vec<_>>(), [Some(1), Some(5)]);
        assert!(waits(&found).all(|it| it.thread == 1));
        // The wait began before the first sample, and so did the recording.
        assert_eq!(found.recording.on_core().next().unwrap().time, 0.1);
        assert_eq!(waited(&found, 0.0..0.3), 300.0);
        assert_times(found, &[("app;app", 1.0)], &[("app;sleep", 600.0)]);
    }
}

#[test]
fn off_cpu_is_shown_by_itself_beside_a_dummy_and_left_out_beside_cycles() {
    for (first, unit, count) in [
        (DUMMY, Unit::Seconds, 1),
        (CYCLES, Unit::named("cycles"), 0),
    ] {
        let mut builder = process(&[first, BPF_OUTPUT], &["first", "offcpu-time"]);
        if first == CYCLES {
            builder.sample(1, 1, &WORK);
        }
        builder.time = AT_THE_END - 1;
        let found = by_default(builder.of(1).sample(1, MILLISECOND, &SLEEP));
        assert_eq!(
            (waits(&found).count(), &found.recording.unit),
            (count, &unit)
        );
    }
}

#[test]
fn a_wait_that_two_sources_tell_of_counts_once() {
    let records = sleeper(CLOCK, SWITCHES, "cs").records;
    let mut builder = process(
        &[CLOCK, SWITCHES, BPF_OUTPUT],
        &["cpu-clock", "cs", "offcpu-time"],
    );
    builder.set(0, FLAGS, SWITCH_RECORDS).records = records;
    builder.time = AT_THE_END - 1;
    builder.of(2).sample(1, 99 * MILLISECOND, &SLEEP);
    assert_times(
        by_default(&builder),
        &[("app;app", 2.0)],
        &[("app;sleep", 99.0)],
    );
}

#[test]
fn damage_to_any_byte_leaves_an_error_or_sound_waits() {
    let mut switches = sleeper(CLOCK, SWITCHES, "cs");
    let mut direct = process(&[DUMMY, BPF_OUTPUT], &["dummy", "offcpu-time"]);
    direct.set(1, FORMAT, RAW).raw = [&[pair(1, 1), MILLISECOND, 3], &SLEEP[..]].concat();
    for whole in [
        switches.exit(1).file(),
        direct.at(9).of(1).sample(0, 1, &WORK).file(),
    ] {
        for at in 0..whole.len() {
            let mut bytes = whole.clone();
            bytes[at] ^= 0xff;
            if let Ok(Some(found)) = try_read(&bytes, modules("", &[]), true) {
                let (threads, length) = (found.recording.threads.len(), found.recording.length);
                assert!(
                    waits(&found).all(|it| (it.thread as usize) < threads
                        && it.weight.is_finite()
                        && (0.0..=length).contains(&it.time)),
                    "{at}"
                );
            }
        }
    }
}
