//! One event of a file: what it counts, and what its samples weigh.

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::{
    AttrFlags, PerfEventAttr, RecordParseInfo, SampleFormat, SamplingPolicy,
};

use super::names::{self, Code, NameParts};
use crate::base::unit::Unit;

/// `kernel.perf_event_max_stack`, unless the event says otherwise.
const USUAL_DEPTH_LIMIT: usize = 127;
/// The room that `perf record --off-cpu` has for a stack.
const OFF_CPU_DEPTH_LIMIT: usize = 32;
const PRIVILEGES: AttrFlags = AttrFlags::EXCLUDE_USER
    .union(AttrFlags::EXCLUDE_KERNEL)
    .union(AttrFlags::EXCLUDE_HV);

#[derive(Clone)]
pub(super) struct Event {
    pub attribute: PerfEventAttr,
    pub code: Code,
    pub name: String,
    pub parts: NameParts,
    pub kind: EventKind,
    /// By which records name it.
    pub ids: Vec<u64>,
    pub layout: RecordParseInfo,
    /// With the bits that `attribute` has no names for.
    pub read_format: u64,
    pub is_shown: bool,
    pub samples: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    /// It counts nanoseconds on a core.
    Clock,
    /// It counts nanoseconds of waiting.
    OffCpu,
    /// It is sampled as a thread leaves its core.
    Switch,
    /// It brings mappings and threads, and no samples.
    Dummy,
    Other,
}

impl Event {
    /// It has a name by its code until the file gives one.
    pub fn new(
        attribute: PerfEventAttr,
        code: Code,
        read_format: u64,
        ids: Vec<u64>,
        order: Endianness,
    ) -> Self {
        let mut event = Self {
            attribute,
            code,
            name: String::new(),
            parts: NameParts::default(),
            kind: EventKind::Other,
            ids,
            layout: RecordParseInfo::new(&attribute, order),
            read_format,
            is_shown: false,
            samples: 0,
        };
        event.set_bare_name(names::default_name(code));
        event
    }

    pub fn set_name(&mut self, name: String) {
        self.parts = NameParts::of(&name, self.code);
        self.name = name;
        self.kind = match self.parts.usual() {
            "cpu-clock" | "task-clock" => EventKind::Clock,
            "bpf-output" if self.parts.bare == "offcpu-time" => EventKind::OffCpu,
            "context-switches" | "sched:sched_switch" => EventKind::Switch,
            "dummy" => EventKind::Dummy,
            _ => EventKind::Other,
        };
    }

    /// Adds the modifier that tells the halves of a split event apart.
    pub fn set_bare_name(&mut self, name: &str) {
        let excluded = [AttrFlags::EXCLUDE_USER, AttrFlags::EXCLUDE_KERNEL];
        let modifier = match excluded.map(|it| self.has(it)) {
            [true, false] => ":k",
            [false, true] => ":u",
            _ => "",
        };
        self.set_name([name, modifier].concat());
    }

    pub fn has(&self, flag: AttrFlags) -> bool {
        self.attribute.flags.contains(flag)
    }

    /// Whether its samples have any of these fields.
    pub fn carries(&self, fields: SampleFormat) -> bool {
        self.layout.sample_format.intersects(fields)
    }

    pub fn is_time(&self) -> bool {
        matches!(self.kind, EventKind::Clock | EventKind::OffCpu)
    }

    /// `period` is the sample's own, if it has one.
    pub fn weight(&self, period: Option<u64>) -> f64 {
        let is_time = self.is_time();
        let count = match (period, self.attribute.sampling_policy) {
            (Some(period), _) => period as f64,
            (None, SamplingPolicy::Period(period)) => period.get() as f64,
            (None, SamplingPolicy::Frequency(rate @ 1..)) if is_time => 1e9 / rate as f64,
            (None, _) => 1.0,
        };
        if is_time { count / 1e9 } else { count }
    }

    pub fn unit(&self) -> Unit {
        match self.is_time() {
            true => Unit::Seconds,
            false => Unit::Event(self.parts.usual().to_owned()),
        }
    }

    /// The most frames that a chain of its samples can have.
    pub fn depth_limit(&self) -> usize {
        match self.attribute.sample_max_stack {
            _ if self.kind == EventKind::OffCpu => OFF_CPU_DEPTH_LIMIT,
            0 => USUAL_DEPTH_LIMIT,
            limit => limit.into(),
        }
    }

    /// Whether the two count one thing and never the same occurrence of it, so that they add up.
    pub fn complements(&self, other: &Self) -> bool {
        let cores = [&self.parts.core, &other.parts.core];
        let on_other_cores = cores[0] != cores[1] && cores.iter().all(|it| !it.is_empty());
        let excluded = self.attribute.flags | other.attribute.flags;
        // A clock is sampled only at its own privilege, but its counter runs on at any.
        let reads_clock = |it: &Self| it.is_time() && it.carries(SampleFormat::READ);
        let at_other_privileges = self.code == other.code
            && excluded.contains(PRIVILEGES)
            && !(reads_clock(self) || reads_clock(other));
        self.parts.usual() == other.parts.usual() && (on_other_cores || at_other_privileges)
    }
}
