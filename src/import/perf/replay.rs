//! Follows a recording's records in their order, and hands each to the part that it concerns.

use std::time::Duration;

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::constants::PERF_RECORD_MISC_SWITCH_OUT;
use linux_perf_data::linux_perf_event_reader::{EventRecord, RecordType, SampleFormat};

use super::cores::{Cores, THREAD_MAP};
use super::cursor::{self, Cursor};
use super::event::EventKind;
use super::events::{Events, LATE_IDS};
use super::files::Files;
use super::header::{self, Header};
use super::host::ThisMachine;
use super::losses::Losses;
use super::records::{self, Record};
use super::samples::{Samples, Stamp};
use super::stacks::StackReader;
use super::waits::{Source, Waits};
use super::{guard, mappings, off_cpu, unproven};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::import::check_size;
use crate::import::fault::Fault;
use crate::modules::{ModuleId, Modules};
use crate::recording::{Measure, Recording};

const BUILD_ID: u32 = 67;
/// On a count of samples that a filter dropped on purpose.
const FILTERED: u16 = 1 << 15;
/// On the fork that perf makes up for a process that was running already.
const MADE_UP_FORK: u16 = 1 << 13;

pub(super) struct Replay<'m> {
    events: Events,
    samples: Samples<'m>,
    losses: Losses,
    order: Endianness,
    is_simpleperf: bool,
    /// No image was named, so the recording says which is the main one.
    chooses_main: bool,
    /// The event shown was opened on fewer processors than were online.
    misses_processors: bool,
}

impl<'m> Replay<'m> {
    pub fn new(
        mut header: Header,
        events: Events,
        host: ThisMachine,
        modules: &'m mut Modules,
    ) -> Self {
        let mut files = Files::default();
        (files.host, files.machine) = (host, header.machine());
        files.build_ids = std::mem::take(&mut header.build_ids);
        files.embedded = std::mem::take(&mut header.embedded);
        let chooses_main = modules.is_empty();
        let stacks = StackReader::new(&header, &events, files, modules);
        let (cores, waits) = (
            Cores::new(header.is_system_wide),
            Waits::new(&header, &events),
        );
        Self {
            samples: Samples::new(stacks, cores, waits),
            losses: Losses::default(),
            order: header.order,
            is_simpleperf: header.is_simpleperf,
            chooses_main,
            misses_processors: events.shown().ids.len() < header.processors as usize,
            events,
        }
    }

    pub fn play(&mut self, record: &mut Record) -> Result<(), Fault> {
        let (misc, mut body) = (record.misc, Cursor::new(&record.body, self.order));
        match RecordType(record.kind) {
            RecordType::SAMPLE => self.sample(record)?,
            RecordType::SWITCH | RecordType::SWITCH_CPU_WIDE => {
                let stamp = Stamp::of(record, &self.events)?;
                let is_leaving = misc & PERF_RECORD_MISC_SWITCH_OUT != 0;
                self.samples.switch(stamp, is_leaving);
            }
            RecordType::LOST_SAMPLES if misc & FILTERED == 0 => {
                self.losses.samples = self.losses.samples.saturating_add(body.u64().unwrap_or(0));
            }
            RecordType(BUILD_ID) => {
                let known = &mut self.samples.stacks.files.build_ids;
                known.extend(header::build_id(misc, body));
            }
            RecordType(LATE_IDS) => self.events.add_ids(body),
            RecordType(THREAD_MAP) => self.read_threads(body),
            _ => self.other(record)?,
        }
        let Samples {
            tasks,
            waits,
            recording,
            ..
        } = &self.samples;
        tasks.check_size(waits.unended()).and(check_size(recording))
    }

    fn sample(&mut self, record: &mut Record) -> Result<(), Fault> {
        let index = self.events.open(record).0;
        let share = self.events.count(record, index)?;
        let (event, samples) = (&self.events.list[index], &mut self.samples);
        self.losses.kept += 1;
        let is_off_cpu = event.kind == EventKind::OffCpu;
        if is_off_cpu && samples.waits.source != Some(Source::OffCpu) {
            return Ok(());
        } else if !is_off_cpu && share.count == 0 && !samples.begins_waits(index) {
            samples.note(Stamp::of(record, &self.events)?);
            return Ok(());
        }
        let offset = record.offset;
        let Some(EventRecord::Sample(sample)) = guard::parse(record, event) else {
            return Err(records::overrun(offset));
        };
        if is_off_cpu {
            let wait = off_cpu::unpack(&sample, self.order);
            samples.off_cpu(&wait.ok_or_else(|| records::overrun(offset))?, event);
            return Ok(());
        }
        if share.count > 0 {
            samples.on_core(&sample, event, share);
        }
        if samples.begins_waits(index) {
            samples.leaving(&sample, event);
        }
        Ok(())
    }

    fn read_threads(&mut self, record: Cursor<'_>) {
        let Samples { cores, waits, .. } = &mut self.samples;
        cores.read_threads(record);
        // Under `-C`, a thread that has left may be running on a core that is not recorded.
        if cores.is_system_wide == Some(true) && self.misses_processors && waits.follows_switches()
        {
            waits.source = None;
        }
    }

    /// For the records of mappings, threads and losses.
    fn other(&mut self, record: &mut Record) -> Result<(), Fault> {
        let (misc, offset) = (record.misc, record.offset);
        let event = &self.events.list[self.events.open(record).0];
        let Samples {
            tasks,
            stacks,
            waits,
            clock,
            ..
        } = &mut self.samples;
        match guard::parse(record, event).ok_or_else(|| records::overrun(offset))? {
            EventRecord::Mmap(it) => mappings::enter(mappings::upgraded(it), stacks, tasks),
            EventRecord::Mmap2(it) => mappings::enter(it, stacks, tasks),
            EventRecord::Comm(it) => {
                tasks.name(it.pid, it.tid, cursor::text(it.name), it.is_execve)
            }
            EventRecord::Fork(_) if misc & MADE_UP_FORK != 0 => {}
            EventRecord::Fork(it) => {
                // The last switch of an earlier thread with this number began no wait.
                waits.end(it.tid);
                tasks.fork(it.pid, it.tid, it.ppid, it.ptid);
            }
            EventRecord::Exit(it) => clock.extend(it.timestamp),
            EventRecord::Lost(it) => {
                self.losses.records = self.losses.records.saturating_add(it.count);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(mut self) -> Recording {
        self.samples.finish();
        let main = self.chooses_main.then(|| self.main_module()).flatten();
        let (origin, no_stacks) = (self.origin(), self.no_stacks());
        let Samples {
            mut recording,
            mut stacks,
            last_moment,
            ..
        } = self.samples;
        recording.origin = origin;
        recording.events = self.events.summaries();
        recording.unit = self.events.shown().unit();
        recording.measure = match &recording.unit {
            Unit::Seconds => Measure::CpuTime,
            event => Measure::Named(event.to_string()),
        };
        let findings = [
            self.losses.finding(self.is_simpleperf),
            stacks.finding(),
            no_stacks,
        ];
        recording.findings.extend(findings.into_iter().flatten());
        if let Some(main) = main {
            recording.make_main(main, stacks.modules);
            stacks.files.make_main(main);
        }
        let end = last_moment.map(Duration::from_nanos);
        let mismatch = unproven::check(&stacks.files, &recording, stacks.modules, end);
        recording.findings.extend(mismatch);
        recording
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
        let StackReader { files, modules, .. } = &mut self.samples.stacks;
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
        let has_stacks = event.carries(SampleFormat::CALLCHAIN | SampleFormat::STACK_USER)
            || event.kind == EventKind::OffCpu;
        let what = if event.is_time() { "time" } else { "count" };
        let message = format!(
            "the recording has no call stacks, so each total is the function's own {what}. Record \
             with -g"
        );
        (!has_stacks).then(|| Severity::Note.of(FindingCode::NoArcs, message))
    }
}
