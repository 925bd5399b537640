//! Follows a recording's records in their order, and gathers its samples.

use std::rc::Rc;
use std::time::Duration;

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::{
    CpuMode, EventRecord, Mmap2FileId, RawData, RecordType, SampleFormat, SampleRecord,
};

use super::cursor::Cursor;
use super::events::Events;
use super::files::{Files, Sighting};
use super::header::{self, Header};
use super::host::ThisMachine;
use super::records::Record;
use super::stacks::StackReader;
use super::tasks::Processes;
use super::{guard, unproven};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::base::wording::{percent, plural};
use crate::import::check_size;
use crate::import::fault::Fault;
use crate::modules::{ModuleId, Modules};
use crate::recording::{Measure, Recording, Sample};

const BUILD_ID: u32 = 67;
const SIMPLEPERF_EVENT_IDS: u32 = 32774;
const EXECUTABLE: u32 = 0x4;
/// simpleperf's mark on a mapping of code that was compiled at run time.
const JIT_CODE: u32 = 0x4000;
/// On a count of samples that a filter dropped on purpose.
const FILTERED: u16 = 1 << 15;
/// On the fork that perf makes up for a process that was running already.
const MADE_UP_FORK: u16 = 1 << 13;
const MATERIAL_LOSS: f64 = 0.05;

pub(super) struct Replay<'m> {
    recording: Recording,
    events: Events,
    tasks: Processes,
    stacks: StackReader<'m>,
    order: Endianness,
    is_simpleperf: bool,
    /// No image was named, so the recording says which is the main one.
    chooses_main: bool,
    first_time: Option<u64>,
    last_time: Option<u64>,
    /// Newer versions of perf report each loss in both ways.
    lost_records: u64,
    lost_samples: u64,
}

/// What both kinds of record for a mapping say.
struct Mapped<'r> {
    pid: i32,
    start: u64,
    length: u64,
    file_offset: u64,
    path: RawData<'r>,
    file_id: Option<Mmap2FileId>,
    protection: u32,
    mode: CpuMode,
}

impl<'m> Replay<'m> {
    pub fn new(mut header: Header, host: ThisMachine, modules: &'m mut Modules) -> Self {
        let events = Events::new(std::mem::take(&mut header.events));
        let mut files = Files::default();
        (files.host, files.machine) = (host, header.machine());
        files.build_ids = std::mem::take(&mut header.build_ids);
        files.embedded = std::mem::take(&mut header.embedded);
        Self {
            recording: Recording::default(),
            tasks: Processes::default(),
            chooses_main: modules.is_empty(),
            stacks: StackReader::new(&header, events.chosen(), files, modules),
            events,
            order: header.order,
            is_simpleperf: header.is_simpleperf,
            first_time: None,
            last_time: None,
            lost_records: 0,
            lost_samples: 0,
        }
    }

    pub fn play(&mut self, record: &mut Record) -> Result<(), Fault> {
        let (kind, misc, offset) = (RecordType(record.kind), record.misc, record.offset);
        let mut body = Cursor::new(&record.body, self.order);
        if record.kind == BUILD_ID {
            self.stacks
                .files
                .build_ids
                .extend(header::build_id(misc, body));
        } else if record.kind == SIMPLEPERF_EVENT_IDS {
            self.events.add_ids(body);
        } else if kind == RecordType::LOST_SAMPLES && misc & FILTERED == 0 {
            self.lost_samples = self.lost_samples.saturating_add(body.u64().unwrap_or(0));
        }
        let (index, raw) = self.events.open(record);
        let event = &mut self.events.list[index];
        if kind == RecordType::SAMPLE {
            event.samples += 1;
            if !event.is_chosen {
                // A thread that only waited is still one of the run's.
                if let Some((pid, tid)) = raw.common_data().ok().and_then(|it| it.pid.zip(it.tid)) {
                    self.tasks.sampled(pid, tid);
                }
                return self.tasks.check_size();
            }
        }
        let parsed = guard::parse(record, event.layout, event.read_format);
        match parsed.ok_or_else(|| Fault::damaged(offset, "a record's parts do not fit in it"))? {
            EventRecord::Sample(sample) => self.sample(&sample, index),
            EventRecord::Mmap(it) => self.map(Mapped {
                pid: it.pid,
                start: it.address,
                length: it.length,
                file_offset: it.page_offset,
                path: it.path,
                file_id: None,
                protection: if it.is_executable { EXECUTABLE } else { 0 },
                mode: it.cpu_mode,
            }),
            EventRecord::Mmap2(it) => self.map(Mapped {
                pid: it.pid,
                start: it.address,
                length: it.length,
                file_offset: it.page_offset,
                path: it.path,
                file_id: Some(it.file_id),
                protection: it.protection,
                mode: it.cpu_mode,
            }),
            EventRecord::Comm(it) => self.tasks.name(it.pid, it.tid, text(it.name), it.is_execve),
            EventRecord::Fork(_) if misc & MADE_UP_FORK != 0 => {}
            EventRecord::Fork(it) => self.tasks.fork(it.pid, it.tid, it.ppid, it.ptid),
            EventRecord::Lost(it) => self.lost_records = self.lost_records.saturating_add(it.count),
            _ => {}
        }
        self.tasks.check_size().and(check_size(&self.recording))
    }

    fn map(&mut self, it: Mapped<'_>) {
        let StackReader {
            files,
            kernel,
            modules,
            ..
        } = &mut self.stacks;
        let path = text(it.path);
        let (build_id, inode) = match it.file_id {
            Some(Mmap2FileId::BuildId(id)) => (Some(id), None),
            Some(Mmap2FileId::InodeAndVersion(inode)) if inode.inode != 0 => (None, Some(inode)),
            _ => (None, None),
        };
        if it.mode == CpuMode::Kernel {
            return kernel.map(&path, it.start, it.file_offset, build_id);
        }
        let seen = Sighting {
            path,
            build_id,
            is_jit: it.protection & JIT_CODE != 0,
            address: it.start,
            inode: inode.zip(Some(
                it.file_offset..it.file_offset.saturating_add(it.length),
            )),
        };
        let is_executable = it.protection & EXECUTABLE != 0;
        // The frames of interpreted Java point into its dex files.
        let file = (is_executable || self.is_simpleperf).then(|| files.add(seen, modules));
        let end = it.start.saturating_add(it.length);
        let process = (self.tasks).map(it.pid, it.start, end, file.zip(Some(it.file_offset)));
        if process.program.is_none() && is_executable {
            process.program = file.filter(|&file| files.may_be_program(file));
        }
    }

    fn sample(&mut self, sample: &SampleRecord<'_>, event: usize) {
        let weight = self.events.list[event].weight(sample.period);
        let (pid, tid) = sample.pid.zip(sample.tid).unwrap_or((-1, -1));
        let (thread, process) = self.tasks.sampled(pid, tid);
        process.weight += weight;
        self.stacks.walk(sample, &Rc::clone(&process.space), weight);
        self.last_time = self.last_time.max(sample.timestamp);
        let since = |now: u64| now.saturating_sub(*self.first_time.get_or_insert(now));
        let time = sample.timestamp.map_or(0, since) as f64 / 1e9;
        if let Some(stack) = self
            .recording
            .stacks
            .add(self.stacks.steps.iter().rev().copied())
        {
            self.recording.add(Sample {
                stack,
                thread,
                count: 1,
                weight,
                time,
                ..Sample::default()
            });
        }
    }

    pub fn finish(mut self) -> Recording {
        let tool = if self.is_simpleperf {
            "simpleperf"
        } else {
            "perf"
        };
        self.recording.origin = format!("{tool}, {}", self.events.describe());
        self.recording.unit = self.events.chosen().unit();
        self.recording.measure = match &self.recording.unit {
            Unit::Seconds => Measure::CpuTime,
            event => Measure::Named(event.to_string()),
        };
        self.recording.threads = self.tasks.threads();
        let findings = [self.lost(), self.stacks.finding(), self.no_stacks()];
        self.recording
            .findings
            .extend(findings.into_iter().flatten());
        if let Some(main) = self.chooses_main.then(|| self.main_module()).flatten() {
            self.recording.make_main(main, self.stacks.modules);
            self.stacks.files.make_main(main);
        }
        let end = self.last_time.map(Duration::from_nanos);
        let mismatch = unproven::check(
            &self.stacks.files,
            &self.recording,
            self.stacks.modules,
            end,
        );
        self.recording.findings.extend(mismatch);
        self.recording
    }

    /// The program of the busiest process. Every Android app has the same one, so there it is the
    /// busiest library that is at hand.
    fn main_module(&mut self) -> Option<ModuleId> {
        let StackReader { files, modules, .. } = &mut self.stacks;
        let processes = self.tasks.processes.iter();
        let programs = processes.filter_map(|it| Some((it.program?, it.weight)));
        let (program, _) = programs.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let program = files.find(program, modules);
        if !self.is_simpleperf || modules[program].image.is_some() {
            return Some(program);
        }
        let mut busiest = self.recording.busiest_modules().into_iter();
        busiest
            .find(|&id| modules[id].image.is_some())
            .or(Some(program))
    }

    fn lost(&self) -> Option<Finding> {
        let lost = self.lost_records.max(self.lost_samples);
        let kept: u64 = self.events.list.iter().map(|it| it.samples).sum();
        let all = lost as f64 + kept as f64;
        let message = format!(
            "{} ({}) could not be written in time, so busy moments count for too little. Record \
             at a lower rate ({}), or with a larger buffer (-m)",
            plural(lost, "sample"),
            percent(lost as f64, all),
            if self.is_simpleperf { "-f" } else { "-F" },
        );
        let severity = Severity::warning_if(lost as f64 >= all * MATERIAL_LOSS);
        (lost > 0).then(|| severity.of(FindingCode::LostSamples, message))
    }

    fn no_stacks(&self) -> Option<Finding> {
        let format = self.events.chosen().layout.sample_format;
        let message = "the recording has no call stacks, so each total is the function's own \
                       time. Record with -g";
        (!format.intersects(SampleFormat::CALLCHAIN | SampleFormat::STACK_USER))
            .then(|| Severity::Note.of(FindingCode::NoArcs, message))
    }
}

fn text(bytes: RawData<'_>) -> String {
    String::from_utf8_lossy(&bytes.as_slice()).into_owned()
}
