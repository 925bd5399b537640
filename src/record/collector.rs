//! Gathers the samples into a recording, and checks on the target along the way.
//!
//! Gaps without samples give `lost-samples`, which is a warning from 20% of the time.

use rustc_hash::FxHashMap;

use super::Keeper;
use super::fault::Fault;
use super::image_check::ImageCheck;
use super::map::Map;
use super::remote::Client;
use super::reset::ResetCheck;
use super::work::{Counter, WorkMeter};
use crate::base::finding::{Finding, FindingCode};
use crate::base::target::Target;
use crate::base::unit::Unit;
use crate::image::Image;
use crate::modules::{Address, Modules};
use crate::recording::save::RecordingPart;
use crate::recording::{
    Measure, Recording, Sample, StackEntry, StackId, Thread, ThreadNumbers, Wait, WaitId, file,
};

/// A recording that is being made.
#[derive(Default)]
pub(super) struct Draft {
    pub recording: Recording,
    numbers: ThreadNumbers,
    waits: FxHashMap<Wait, WaitId>,
}

pub(super) struct Collector {
    pub map: Map,
    pub draft: Draft,
    /// What the way of sampling has to say.
    pub findings: Vec<Finding>,
    target: Target,
    check: ImageCheck,
    work: Option<WorkMeter>,
    reset: ResetCheck,
    /// The seconds at each program counter.
    own_times: FxHashMap<Address, f64>,
    samples: u64,
    /// The samples that the journal does not have yet.
    unsaved: Vec<Sample>,
    saved_findings: usize,
    has_wrong_image: bool,
}

impl Draft {
    /// Gives `sample` its stack and thread, and adds it.
    pub fn add(
        &mut self,
        entries: &[StackEntry],
        thread: Thread,
        sample: Sample,
    ) -> Option<Sample> {
        let sample = Sample {
            stack: self.stack(entries)?,
            thread: self.thread(thread),
            ..sample
        };
        self.recording.add(sample);
        Some(sample)
    }

    /// `entries` has the innermost first.
    pub fn stack(&mut self, entries: &[StackEntry]) -> Option<StackId> {
        self.recording.stacks.add(entries.iter().rev().copied())
    }

    pub fn thread(&mut self, thread: Thread) -> u32 {
        self.numbers.number(thread, &mut self.recording.threads)
    }

    pub fn wait(&mut self, wait: Wait) -> WaitId {
        let waits = &mut self.recording.waits;
        *self.waits.entry(wait).or_insert_with_key(|wait| {
            waits.push(wait.clone());
            WaitId::at(waits.len() - 1)
        })
    }
}

impl Collector {
    pub fn new(image: &Image, counter: Option<Counter>) -> Self {
        Self {
            map: Map::default(),
            draft: Draft {
                recording: Recording {
                    origin: file::RECORDER.to_owned(),
                    measure: Measure::TargetTime,
                    unit: Unit::Seconds,
                    ..Recording::default()
                },
                ..Draft::default()
            },
            findings: Vec::new(),
            target: image.target(),
            check: ImageCheck::default(),
            work: counter.map(WorkMeter::new),
            reset: ResetCheck::new(image),
            own_times: FxHashMap::default(),
            samples: 0,
            unsaved: Vec::new(),
            saved_findings: 0,
            has_wrong_image: false,
        }
    }

    pub fn attach(&mut self, client: &mut Client, modules: &Modules) -> Result<(), Fault> {
        self.map = Map::new(client, modules, self.target)?;
        Ok(())
    }

    pub fn samples(&self) -> u64 {
        self.samples
    }

    pub fn own_times(&self) -> &FxHashMap<Address, f64> {
        &self.own_times
    }

    /// The seconds that the target has run.
    pub fn time(&self) -> f64 {
        self.draft.recording.length
    }

    /// The target has run for `seconds` more. Gives a sample that stands for them.
    pub fn advance(&mut self, seconds: f64) -> Sample {
        self.draft.recording.length += seconds;
        Sample {
            count: 1,
            weight: seconds,
            time: self.time() - seconds / 2.0,
            ..Sample::default()
        }
    }

    /// The target has run for `seconds` more, and no sample stands for them.
    pub fn skip(&mut self, seconds: f64) {
        let Recording { length, gaps, .. } = &mut self.draft.recording;
        let start = gaps.pop_if(|it| it.end == *length);
        gaps.push(start.map_or(*length, |it| it.start)..*length + seconds);
        *length += seconds;
    }

    /// As [`Draft::add`]. Gives the thread's place in the recording.
    pub fn add(&mut self, entries: &[StackEntry], thread: Thread, sample: Sample) -> Option<u32> {
        let sample = self.draft.add(entries, thread, sample)?;
        if let (Some(&StackEntry::Code(pc)), false) = (entries.first(), sample.is_waiting) {
            *self.own_times.entry(pc).or_default() += sample.weight;
        }
        self.note_added(sample);
        Some(sample.thread)
    }

    /// Adds a sample of a waiting task, which has its stack and thread already.
    pub fn add_waiting(&mut self, sample: Sample) {
        self.draft.recording.add(sample);
        self.note_added(sample);
    }

    fn note_added(&mut self, sample: Sample) {
        self.samples += 1;
        self.unsaved.push(sample);
    }

    /// Compares some of the code that `entries` pass through with the image, until enough has been.
    pub fn check_code(
        &mut self,
        entries: &[StackEntry],
        client: &mut Client,
        modules: &Modules,
    ) -> Result<(), Fault> {
        self.check.look_at(entries, client, &self.map, modules)
    }

    /// Reads the target's counters if that is due, or in any case if this look `is_last`.
    pub fn read_counters(&mut self, client: &mut Client, is_last: bool) -> Result<(), Fault> {
        let time = self.time();
        self.reset.look(client, time)?;
        if let Some(meter) = &mut self.work {
            meter.read(client, &self.map, time, is_last)?;
            self.draft.recording.work = Some(meter.work());
        }
        Ok(())
    }

    /// Hands `keep` what is new since the last call. Without `force`, it gets nothing of a
    /// recording that is refused.
    pub fn save_part(&mut self, modules: &Modules, force: bool, keep: &mut Keeper<'_>) {
        let is_news = !self.has_wrong_image && self.check.refuses(&self.map, modules);
        let refusal = is_news
            .then(|| self.check.finding(&self.map, modules))
            .flatten();
        self.has_wrong_image |= is_news;
        if self.has_wrong_image && !force {
            return;
        }
        let unsaved = self.findings.iter().skip(self.saved_findings).cloned();
        let findings: Vec<_> = unsaved.chain(refusal).collect();
        self.saved_findings = self.findings.len();
        let part = RecordingPart {
            recording: &self.draft.recording,
            samples: &self.unsaved,
            findings: &findings,
        };
        keep(&part, modules);
        self.unsaved.clear();
    }

    /// Whether a part has shown that the main image is another build.
    pub fn has_wrong_image(&self) -> bool {
        self.has_wrong_image
    }

    pub fn take_last_look(&mut self, client: &mut Client, modules: &Modules) -> Result<(), Fault> {
        self.read_counters(client, true)?;
        self.check.look_widely(None, client, &self.map, modules)
    }

    pub fn finish(mut self, modules: &Modules) -> Recording {
        let mut recording = self.draft.recording;
        let mismatch = self.check.finding(&self.map, modules);
        // With the wrong image, that is the cause of any short stacks.
        (self.findings).retain(|it| it.code != FindingCode::ShortStacks || mismatch.is_none());
        let others = [
            self.work.and_then(|it| it.finding()),
            recording.unnamed_time(modules),
            recording.time_without_samples(),
        ];
        let findings = mismatch.into_iter().chain(self.findings);
        recording.findings = findings.chain(others.into_iter().flatten()).collect();
        recording
    }
}
