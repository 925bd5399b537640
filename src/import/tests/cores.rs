//! The length of a perf.data, and the cores of one that is system-wide.

use super::builder::{Builder, CLOCK, FAULTS, KERNEL};
use super::{modules, read};
use crate::base::state::State;
use crate::recording::Recording;

const CHAIN: [u64; 2] = [KERNEL, 1];

fn recording(builder: &Builder) -> Recording {
    read(&builder.file(), modules("", &[])).recording
}

/// The number of cores, and those of a sample on processor 3 and one of `pid` on processor 1.
fn cores(builder: &mut Builder, pid: u32) -> (u16, Vec<u16>) {
    builder.on_cpu(3).sample(7, 1, &CHAIN);
    let found = recording(builder.on_cpu(1).sample(pid, 1, &CHAIN));
    let state = found.state_of(&found.samples[1]);
    assert_eq!(state == State::Idle, pid == 0);
    (
        found.cores,
        found.samples.iter().map(|it| it.core).collect(),
    )
}

#[test]
fn only_a_system_wide_recording_has_cores() {
    let (wide, narrow) = ((4, vec![3, 1]), (0, vec![0, 0]));
    let new = || Builder::new(&[CLOCK]);
    assert_eq!(cores(new().target(-1), 8), wide);
    assert_eq!(cores(new().target(7), 8), narrow);
    // An old perf does not say, but then the idle task shows it.
    assert_eq!(cores(&mut new(), 0), wide);
    assert_eq!(cores(&mut new(), 8), narrow);
    for (answer, expected) in [("true", wide), ("false", narrow)] {
        let (mut builder, facts) = (new(), format!("system_wide_collection\0{answer}\0"));
        builder.features.insert(129, facts.into());
        assert_eq!(cores(&mut builder, 8), expected);
    }
}

#[test]
fn a_recording_lasts_from_the_first_sample_of_any_event_to_the_last_exit() {
    let mut builder = Builder::new(&[CLOCK, FAULTS]);
    builder.at(0).of(1).sample(7, 1, &CHAIN);
    builder.at(250).of(0).sample(7, 1, &CHAIN);
    assert_eq!(recording(&builder).length, 0.25);
    let found = recording(builder.at(2000).exit(7));
    assert_eq!((found.samples[0].time, found.length), (0.25, 2.0));
    assert_eq!(recording(&Builder::new(&[CLOCK])).length, 0.0);
}
