//! What was counted, and which of it is reported.

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::{
    HardwareEventId, PerfEventAttr, PerfEventType, RawData, RawEventRecord, RecordParseInfo,
    RecordType, SamplingPolicy, SoftwareCounterType,
};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::records::Record;
use crate::base::unit::Unit;

pub(super) const MOST_IDS: usize = 1 << 22;

#[derive(Clone)]
pub(super) struct Event {
    pub attribute: PerfEventAttr,
    pub name: String,
    /// By which records name it.
    pub ids: Vec<u64>,
    pub layout: RecordParseInfo,
    /// With the bits that `attribute` has no names for.
    pub read_format: u64,
    pub is_chosen: bool,
    pub samples: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EventKind {
    Time,
    Cycles,
    Other,
    /// It brings mappings and threads, and no samples.
    Dummy,
}

impl Event {
    /// The name serves until the file gives one.
    pub fn new(
        attribute: PerfEventAttr,
        read_format: u64,
        ids: Vec<u64>,
        order: Endianness,
    ) -> Self {
        let mut event = Self {
            attribute,
            name: String::new(),
            ids,
            layout: RecordParseInfo::new(&attribute, order),
            read_format,
            is_chosen: false,
            samples: 0,
        };
        event.name += match event.kind() {
            EventKind::Time => "cpu-clock",
            EventKind::Cycles => "cycles",
            EventKind::Other | EventKind::Dummy => "events",
        };
        event
    }

    /// `period` is the sample's own, if it has one.
    pub fn weight(&self, period: Option<u64>) -> f64 {
        let is_time = self.kind() == EventKind::Time;
        let count = match (period, self.attribute.sampling_policy) {
            (Some(period), _) => period as f64,
            (None, SamplingPolicy::Period(period)) => period.get() as f64,
            (None, SamplingPolicy::Frequency(rate @ 1..)) if is_time => 1e9 / rate as f64,
            (None, _) => 1.0,
        };
        if is_time { count / 1e9 } else { count }
    }

    pub fn unit(&self) -> Unit {
        match self.kind() {
            EventKind::Time => Unit::Seconds,
            EventKind::Cycles => Unit::named("cycles"),
            EventKind::Other | EventKind::Dummy => Unit::named(&self.name),
        }
    }

    fn kind(&self) -> EventKind {
        use HardwareEventId::{CpuCycles, RefCpuCycles};
        use SoftwareCounterType::{CpuClock, Dummy, TaskClock};
        match self.attribute.type_ {
            PerfEventType::Software(CpuClock | TaskClock) => EventKind::Time,
            PerfEventType::Software(Dummy) => EventKind::Dummy,
            PerfEventType::Hardware(CpuCycles | RefCpuCycles, _) => EventKind::Cycles,
            PerfEventType::DynamicPmu(..) => match self.plain_name().split(['/', ':']).next() {
                Some("cycles" | "cpu-cycles" | "cpu_cycles") => EventKind::Cycles,
                _ => EventKind::Other,
            },
            _ => EventKind::Other,
        }
    }

    /// Without the kind of core: `cpu_atom/cycles/` and `cpu_core/cycles/` count the same.
    fn plain_name(&self) -> &str {
        const CORES: [&str; 3] = ["cpu_", "armv", "apple_"];
        // What follows an event's own name is its terms, as in `cpu-clock/freq=99/`.
        let is_core = |name: &str| {
            name == "cpu" || name != "cpu_cycles" && CORES.iter().any(|it| name.starts_with(it))
        };
        let parts = self.name.split_once('/').filter(|it| is_core(it.0));
        parts.map_or(&self.name, |it| it.1)
    }
}

pub(super) struct Events {
    /// Never empty.
    pub list: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
    chosen: usize,
}

impl Events {
    /// Chooses the first that counts time or cycles, or else the first.
    pub fn new(mut list: Vec<Event>) -> Self {
        let first = |kinds: &[EventKind]| list.iter().position(|it| kinds.contains(&it.kind()));
        let chosen = first(&[EventKind::Time, EventKind::Cycles]).or(first(&[EventKind::Other]));
        let chosen = chosen.unwrap_or(0);
        let (name, plain_name) = (
            list[chosen].name.clone(),
            list[chosen].plain_name().to_owned(),
        );
        let mut by_id = FxHashMap::default();
        for (index, event) in list.iter_mut().enumerate() {
            let is_of_other_core = event.name != name && event.plain_name() == plain_name;
            event.is_chosen = index == chosen || is_of_other_core;
            by_id.extend(event.ids.iter().map(|&id| (id, index)));
        }
        Self {
            list,
            by_id,
            chosen,
        }
    }

    /// simpleperf's record of the ids that it got late, as when a processor woke up.
    pub fn add_ids(&mut self, mut record: Cursor<'_>) {
        let _count = record.u64();
        while let Some((index, id)) = record.u64().zip(record.u64()) {
            if index < self.list.len() as u64 && self.by_id.len() < MOST_IDS {
                self.by_id.insert(id, index as usize);
            }
        }
    }

    pub fn chosen(&self) -> &Event {
        &self.list[self.chosen]
    }

    /// The index of a record's event, and the record ready for parsing.
    pub fn open<'r>(&self, record: &'r Record) -> (usize, RawEventRecord<'r>) {
        let (kind, body) = (RecordType(record.kind), RawData::Single(&record.body));
        let of =
            |index: usize| RawEventRecord::new(kind, record.misc, body, self.list[index].layout);
        // perf keeps the id in one place for all events.
        let id = (self.list.len() > 1).then(|| of(0).id()).flatten();
        let index = id.and_then(|id| self.by_id.get(&id)).map_or(0, |&it| it);
        (index, of(index))
    }

    pub fn omits_any(&self) -> bool {
        self.list.iter().any(|it| it.samples > 0 && !it.is_chosen)
    }

    /// `cpu-clock`, or `cpu-clock (112 of 304 samples; left out: sched:sched_switch)`.
    pub fn describe(&self) -> String {
        let sampled = self.list.iter().filter(|it| it.samples > 0);
        let (used, left): (Vec<_>, Vec<_>) = sampled.partition(|it| it.is_chosen);
        let name = &self.chosen().name;
        if left.is_empty() {
            return name.clone();
        }
        let count = |events: &[&Event]| events.iter().map(|it| it.samples).sum::<u64>();
        let names: Vec<_> = left.iter().map(|it| &*it.name).collect();
        let (used, all) = (count(&used), count(&used) + count(&left));
        format!(
            "{name} ({used} of {all} samples; left out: {})",
            names.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(names: [&str; 2]) -> Vec<bool> {
        let bytes = [&0_u32.to_le_bytes()[..], &64_u32.to_le_bytes(), &[0; 56]].concat();
        let (cycles, _) = PerfEventAttr::parse::<_, byteorder::LittleEndian>(&bytes[..]).unwrap();
        let event = |name: &str| Event {
            name: name.to_owned(),
            ..Event::new(cycles, 0, Vec::new(), Endianness::LittleEndian)
        };
        let events = Events::new(names.map(event).into());
        events.list.iter().map(|it| it.is_chosen).collect()
    }

    #[test]
    fn only_one_event_on_two_kinds_of_core_counts_as_one() {
        assert_eq!(chosen(["cpu_core/cycles/", "cpu_atom/cycles/"]), [true; 2]);
        assert_eq!(
            chosen(["cycles/freq=99/", "faults/freq=99/"]),
            [true, false]
        );
    }
}
