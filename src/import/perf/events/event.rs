//! One event of a file: what it counts, and what its samples weigh.

use super::names::{self, NameParts};
use crate::base::unit::Unit;
use crate::import::perf::format::attribute::{Attribute, field, flag};

/// `kernel.perf_event_max_stack`, unless the event says otherwise.
const USUAL_DEPTH_LIMIT: usize = 127;
/// The room that `perf record --off-cpu` has for a stack.
const OFF_CPU_DEPTH_LIMIT: usize = 32;
const PRIVILEGES: u64 = flag::EXCLUDE_USER | flag::EXCLUDE_KERNEL | flag::EXCLUDE_HV;

#[derive(Clone)]
pub(crate) struct Event {
    pub attribute: Attribute,
    pub name: String,
    pub parts: NameParts,
    pub kind: EventKind,
    /// By which records name it.
    pub ids: Vec<u64>,
    pub is_shown: bool,
    pub samples: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventKind {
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
    pub fn new(attribute: Attribute, ids: Vec<u64>) -> Self {
        let name = names::default_name(attribute.code);
        let mut event = Self {
            attribute,
            name: String::new(),
            parts: NameParts::default(),
            kind: EventKind::Other,
            ids,
            is_shown: false,
            samples: 0,
        };
        event.set_bare_name(name);
        event
    }

    pub fn set_name(&mut self, name: String) {
        self.parts = NameParts::of(&name, self.attribute.code);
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
        let excluded = [flag::EXCLUDE_USER, flag::EXCLUDE_KERNEL];
        let modifier = match excluded.map(|it| self.attribute.has(it)) {
            [true, false] => ":k",
            [false, true] => ":u",
            _ => "",
        };
        self.set_name([name, modifier].concat());
    }

    pub fn is_time(&self) -> bool {
        matches!(self.kind, EventKind::Clock | EventKind::OffCpu)
    }

    /// Whether a clock or a processor counts it. The kernel's other events may add any amount at once.
    pub fn has_speed_limit(&self) -> bool {
        self.kind == EventKind::Clock || !names::is_kernels(self.attribute.code)
    }

    /// `period` is the sample's own, if it has one.
    pub fn weight(&self, period: Option<u64>) -> f64 {
        let is_time = self.is_time();
        let has_rate = self.attribute.has(flag::FREQ);
        let count = match (period, self.attribute.interval) {
            (Some(period), _) => period as f64,
            (None, period @ 1..) if !has_rate => period as f64,
            (None, rate @ 1..) if is_time => 1e9 / rate as f64,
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
        match self.attribute.max_stack {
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
        let reads_clock = |it: &Self| it.is_time() && it.attribute.carries(field::READ);
        let at_other_privileges = self.attribute.code == other.attribute.code
            && excluded & PRIVILEGES == PRIVILEGES
            && !(reads_clock(self) || reads_clock(other));
        self.parts.usual() == other.parts.usual() && (on_other_cores || at_other_privileges)
    }
}
