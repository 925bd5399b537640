use std::fs;
use std::path::Path;

use super::{modules, read, refusal, try_read};
use crate::base::finding::FindingCode;
use crate::base::unit::Unit;
use crate::modules::{Address, Modules};
use crate::recording::journal::Journal;
use crate::recording::save::{RecordingPart, RecordingWriter, names};
use crate::recording::store::Store;
use crate::recording::{Measure, Recording, RecordingSum, Sample, StackEntry, Thread, file, save};

const PARTS: usize = 4;
const SAMPLES_IN_A_PART: usize = 8;

fn image() -> Modules {
    modules("testdata/recorded/image", &[])
}

/// Each part has a second of samples, and then a gap that goes on into the next part. Every gap
/// but the last has two seconds.
fn record(mut keep: impl FnMut(&RecordingPart<'_>)) -> Recording {
    let mut recording = Recording {
        origin: file::RECORDER.to_owned(),
        measure: Measure::TargetTime,
        unit: Unit::Seconds,
        threads: vec![Thread::of_core(0)],
        ..Recording::default()
    };
    let code = StackEntry::Code(Address::default());
    let stack = recording.stacks.add([code]).unwrap();
    let weight = 1.0 / SAMPLES_IN_A_PART as f64;
    for part in 0..PARTS {
        let start = 3.0 * part as f64;
        (recording.gaps.last_mut().into_iter()).for_each(|gap| gap.end = start);
        for index in 0..SAMPLES_IN_A_PART {
            recording.add(Sample {
                stack,
                count: 1,
                weight,
                time: start + (index as f64 + 0.5) * weight,
                ..Sample::default()
            });
        }
        recording.gaps.push(start + 1.0..start + 2.0);
        recording.length = start + 2.0;
        keep(&RecordingPart {
            recording: &recording,
            samples: &recording.samples[part * SAMPLES_IN_A_PART..],
            findings: &[],
        });
    }
    recording
}

/// The bytes, and where each part ends.
fn journal() -> (Vec<u8>, Vec<usize>) {
    let (mut bytes, mut ends, modules) = (Vec::new(), Vec::new(), image());
    let mut writer = RecordingWriter::new(true);
    record(|part| {
        let names = |id, offsets: &[u64]| names::of(&modules[id], offsets);
        writer.write(part, &modules, names, &mut bytes).unwrap();
        ends.push(bytes.len());
    });
    (bytes, ends)
}

fn samples_before(at: usize, ends: &[usize]) -> usize {
    ends.partition_point(|&end| end <= at) * SAMPLES_IN_A_PART
}

fn sampled_time(recording: &Recording) -> f64 {
    recording.length - recording.gaps_within(0.0..recording.length)
}

#[test]
fn a_journal_has_the_gaps_of_the_finished_file() {
    let mut finished = Vec::new();
    save(&record(|_| {}), &image(), &mut finished).unwrap();
    for bytes in [journal().0, finished] {
        let recording = read(&bytes, image()).recording;
        assert_eq!(recording.gaps, [1.0..3.0, 4.0..6.0, 7.0..9.0]);
        assert_eq!(sampled_time(&recording), 4.0);
        let mut sum = RecordingSum::new(recording.clone());
        sum.append(recording).unwrap();
        assert_eq!(sampled_time(&sum.finish()), 8.0);
    }
    let found = read(&journal().0, image());
    let message = found.message(FindingCode::LostSamples);
    assert!(message.starts_with("6.00 s of the 10.00 s"), "{message}");
}

#[test]
fn a_journal_that_is_cut_anywhere_gives_its_whole_parts() {
    let (bytes, ends) = journal();
    for end in ends[0]..=bytes.len() {
        for zeros in [0, 512] {
            let cut = [&bytes[..end], &vec![0; zeros]].concat();
            let found = read(&cut, Modules::default());
            assert!(
                found
                    .message(FindingCode::Truncated)
                    .contains("last second")
            );
            // The zeros may be just what the part lacked.
            let kept = cut.iter().zip(&bytes).take_while(|(a, b)| a == b).count();
            let expected = samples_before(kept, &ends);
            assert_eq!(found.recording.samples.len(), expected, "{end} {zeros}");
        }
    }
}

#[test]
fn damage_before_the_last_part_of_a_journal_needs_salvage() {
    let (bytes, ends) = journal();
    for (at, bits) in (ends[0]..ends[PARTS - 2]).flat_map(|at| [(at, 0x04), (at, 0xff)]) {
        let mut damaged = bytes.clone();
        damaged[at] ^= bits;
        // Some bits, such as those of gzip's date, mean nothing.
        if let Ok(found) = try_read(&damaged, Modules::default(), false) {
            let all = PARTS * SAMPLES_IN_A_PART;
            assert_eq!(found.unwrap().recording.samples.len(), all, "{at}");
            continue;
        }
        assert!(refusal(&damaged, Modules::default()).contains("--salvage"));
        let found = try_read(&damaged, Modules::default(), true)
            .unwrap()
            .unwrap();
        assert!(found.message(FindingCode::Truncated).contains("damaged"));
        assert_eq!(found.recording.samples.len(), samples_before(at, &ends));
    }
}

#[test]
fn a_journal_that_is_discarded_gives_the_earlier_recording_its_name_back() {
    let discard = |path: &Path| {
        let (path, pinned, modules) = (path.to_owned(), Vec::new(), image());
        let mut journal = Journal::new(Store { path, pinned }, &modules);
        record(|part| journal.add(part, &modules));
        journal.discard().unwrap();
    };
    let folder = tempfile::tempdir().unwrap();
    let files = || folder.path().read_dir().unwrap().count();
    let path = folder.path().join("rgprof.pb.gz");
    discard(&path);
    assert_eq!(files(), 0);
    let earlier = fs::read("testdata/recorded/rgprof.pb.gz").unwrap();
    fs::write(&path, &earlier).unwrap();
    discard(&path);
    assert!(files() == 1 && fs::read(&path).unwrap() == earlier);
}
