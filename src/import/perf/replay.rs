//! Follows a recording's records in their order, and hands each to the part that it concerns.

use std::time::Duration;

use super::code::{Code, unproven};
use super::cores::Cores;
use super::events::{EventKind, Events};
use super::format::attribute::field;
use super::format::cursor::Cursor;
use super::format::header::{self, Header};
use super::format::records::{Record, kind};
use super::losses::Losses;
use super::off_cpu;
use super::samples::SampleBuilder;
use super::stacks::StackReader;
use super::trace::Trace;
use super::waits::{Source, Waits};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::import::check_size;
use crate::import::fault::Fault;
use crate::modules::ModuleId;
use crate::recording::{Measure, Paths, Recording};

/// On a count of samples that a filter dropped on purpose.
const FILTERED: u16 = 1 << 15;
/// On the fork that perf makes up for a process that was running already.
const MADE_UP_FORK: u16 = 1 << 13;
/// On the name that a process takes as it starts another program.
const EXEC: u16 = 1 << 13;
/// On the switch by which a thread leaves its core.
const SWITCH_OUT: u16 = 1 << 13;

pub(super) struct Replay<'m> {
    events: Events,
    samples: SampleBuilder<'m>,
    losses: Losses,
    trace: Option<Trace>,
    is_simpleperf: bool,
    /// No image was named, so the recording says which is the main one.
    chooses_main: bool,
    /// The event shown was opened on fewer processors than were online.
    misses_processors: bool,
}

impl<'m> Replay<'m> {
    pub fn new(header: &Header, events: Events, stacks: StackReader<'m>) -> Self {
        let (cores, waits) = (
            Cores::new(header.is_system_wide),
            Waits::new(header, &events),
        );
        Self {
            chooses_main: stacks.code.modules.is_empty(),
            samples: SampleBuilder::new(stacks, cores, waits),
            losses: Losses::default(),
            trace: None,
            is_simpleperf: header.is_simpleperf,
            misses_processors: events.shown().ids.len() < header.processors as usize,
            events,
        }
    }

    pub fn play(&mut self, record: &Record) -> Result<(), Fault> {
        match record.kind {
            kind::SAMPLE => self.sample(record)?,
            _ => self.other(record).ok_or_else(|| record.overrun())?,
        }
        let SampleBuilder {
            tasks,
            waits,
            stacks,
            recording,
            ..
        } = &self.samples;
        stacks.check_size()?;
        tasks.check_size(waits.unended())?;
        check_size(recording)
    }

    fn sample(&mut self, record: &Record) -> Result<(), Fault> {
        let (index, sample) = self.events.read(record)?;
        let share = self.events.count(&sample, index)?;
        let (event, samples) = (&self.events.list[index], &mut self.samples);
        self.losses.kept += 1;
        if event.kind == EventKind::OffCpu {
            if samples.waits.source == Some(Source::OffCpu) {
                let wait = off_cpu::unpack(sample).ok_or_else(|| record.overrun())?;
                samples.off_cpu(&wait, event);
            }
            return Ok(());
        }
        match share.count {
            0 => samples.note(sample.stamp),
            _ => samples.on_core(&sample, event, share),
        }
        if samples.begins_waits(index) {
            samples.leaving(&sample, event);
        }
        Ok(())
    }

    /// For any record but a sample. `None` if it is damaged.
    fn other(&mut self, record: &Record) -> Option<()> {
        let (event, samples) = (self.events.of(record), &mut self.samples);
        let (misc, mut body) = (record.misc, record.body());
        match record.kind {
            kind::MMAP | kind::MMAP2 => samples.stacks.code.map(record, &mut samples.tasks)?,
            kind::COMM => {
                let (pid, tid) = (body.i32()?, body.i32()?);
                samples.tasks.name(pid, tid, body.text(), misc & EXEC != 0);
            }
            kind::FORK if misc & MADE_UP_FORK == 0 => {
                let (pid, parent_pid) = (body.i32()?, body.i32()?);
                let (tid, parent_tid) = (body.i32()?, body.i32()?);
                // The last switch of an earlier thread with this number began no wait.
                samples.waits.end(tid);
                samples.tasks.fork(pid, tid, parent_pid, parent_tid);
            }
            kind::EXIT => samples.clock.extend(body.after(16)?.u64()?),
            kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                samples.switch(record.stamp(&event.attribute), misc & SWITCH_OUT != 0);
            }
            // A sample that has its counter's value weighs all that was counted since the last.
            kind::THROTTLE | kind::UNTHROTTLE
                if event.is_shown && !event.attribute.carries(field::READ) =>
            {
                let (moment, _event, counter) = (body.u64()?, body.u64()?, body.u64()?);
                match record.kind {
                    kind::THROTTLE => {
                        samples.throttle(record.stamp(&event.attribute), counter, moment)
                    }
                    _ => samples.unthrottle(counter, moment),
                }
            }
            kind::LOST => {
                self.losses.records = self.losses.records.saturating_add(body.after(8)?.u64()?);
            }
            kind::LOST_SAMPLES if misc & FILTERED == 0 => {
                self.losses.samples = self.losses.samples.saturating_add(body.u64()?);
            }
            kind::BUILD_ID => {
                let known = &mut samples.stacks.code.files.build_ids;
                known.extend(header::build_id(misc, body));
            }
            kind::AUXTRACE_INFO => {
                let (kind, is_simpleperf) = (body.u32()?, self.is_simpleperf);
                self.trace = Some(Trace {
                    kind,
                    is_simpleperf,
                });
            }
            kind::LATE_IDS => self.events.add_ids(body),
            kind::THREAD_MAP => self.read_threads(body),
            _ => {}
        }
        Some(())
    }

    fn read_threads(&mut self, record: Cursor<'_>) {
        let SampleBuilder { cores, waits, .. } = &mut self.samples;
        cores.read_threads(record);
        // Under `-C`, a thread that has left may be running on a core that is not recorded.
        if cores.is_system_wide == Some(true) && self.misses_processors && waits.follows_switches()
        {
            waits.source = None;
        }
    }

    pub fn finish(mut self) -> Result<Recording, Fault> {
        let recording = &mut self.samples.recording;
        recording.events = self.events.summaries();
        recording.unit = self.events.shown().unit();
        recording.measure = match &recording.unit {
            Unit::Seconds => Measure::CpuTime,
            event => Measure::Named(event.to_string()),
        };
        let rate_flag = if self.is_simpleperf { "-f" } else { "-F" };
        self.samples.finish(rate_flag);
        let main = self.chooses_main.then(|| self.main_module()).flatten();
        let (origin, no_stacks) = (self.origin(), self.no_stacks());
        let SampleBuilder {
            mut recording,
            stacks,
            last_moment,
            ..
        } = self.samples;
        if let Some(trace) = self.trace.filter(|_| recording.samples.is_empty()) {
            return Err(trace.refusal());
        }
        recording.origin = origin;
        if no_stacks.is_some() {
            recording.paths = Paths::Absent;
        }
        let findings = [
            self.losses.finding(rate_flag),
            self.trace.map(Trace::finding),
            stacks.finding(),
            stacks.code.finding(),
            no_stacks,
        ];
        recording.findings.extend(findings.into_iter().flatten());
        let Code {
            modules, mut files, ..
        } = stacks.code;
        if let Some(main) = main {
            recording.make_main(main, modules);
            files.make_main(main);
        }
        let end = last_moment.map(Duration::from_nanos);
        let mismatch = unproven::check(&files, &recording, modules, end);
        recording.findings.extend(mismatch);
        Ok(recording)
    }

    fn origin(&self) -> String {
        let tool = if self.is_simpleperf {
            "simpleperf"
        } else {
            "perf"
        };
        format!("{tool}, {}", self.events.describe())
    }

    /// The program of the busiest process. Every Android app has the same one, so there it is the
    /// busiest library that is at hand.
    fn main_module(&mut self) -> Option<ModuleId> {
        let Code { files, modules, .. } = &mut self.samples.stacks.code;
        let processes = self.samples.tasks.processes.iter();
        let programs = processes.filter_map(|it| Some((it.program?, it.weight)));
        let (program, _) = programs.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let program = files.find(program, modules);
        if !self.is_simpleperf || modules[program].image.is_some() {
            return Some(program);
        }
        let mut busiest = self.samples.recording.busiest_modules().into_iter();
        busiest
            .find(|&id| modules[id].image.is_some())
            .or(Some(program))
    }

    fn no_stacks(&self) -> Option<Finding> {
        let event = self.events.shown();
        let has_stacks = event
            .attribute
            .carries(field::CALLCHAIN | field::STACK_USER)
            || event.kind == EventKind::OffCpu;
        let what = if event.is_time() { "time" } else { "count" };
        let message = format!(
            "the recording has no call stacks, so each function's total equals its self {what}. \
             Record with -g"
        );
        (!has_stacks).then(|| Severity::Note.of(FindingCode::NoArcs, message))
    }
}
