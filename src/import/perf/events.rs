//! A file's events: which of them a record belongs to, and how many samples each has.

use linux_perf_data::linux_perf_event_reader::{AttrFlags, RawData, RawEventRecord, RecordType};
use rustc_hash::FxHashMap;

use super::counters::{Counters, Readings};
use super::cursor::Cursor;
use super::event::{Event, EventKind};
use super::records::{self, Record};
use crate::import::fault::Fault;
use crate::recording::EventSummary;

pub(super) const MOST_IDS: usize = 1 << 22;
/// simpleperf's record of the ids that it got late, as when a processor woke up.
pub(super) const LATE_IDS: u32 = 32774;

#[derive(Clone)]
pub(super) struct Events {
    /// Never empty.
    pub list: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
    /// The first of those that are shown.
    shown: usize,
    counters: Counters,
}

/// What a sample record holds for the events that are shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    /// How many of them it is a sample of.
    pub count: u32,
    /// What their counters gained, if the record has those. Otherwise its period counts.
    pub weight: Option<f64>,
}

impl Events {
    pub fn new(mut list: Vec<Event>) -> Self {
        let (mut by_id, mut uses) = (FxHashMap::default(), FxHashMap::default());
        for (index, event) in list.iter_mut().enumerate() {
            by_id.extend(event.ids.iter().map(|&id| (id, index)));
            // `--event` must be able to choose each of two events that have one name.
            let uses = uses.entry(event.name.clone()).or_insert(0);
            *uses += 1;
            if *uses > 1 {
                event.name += &format!("#{uses}");
            }
        }
        Self {
            list,
            by_id,
            shown: 0,
            counters: Counters::default(),
        }
    }

    /// For a record of [`LATE_IDS`].
    pub fn add_ids(&mut self, mut record: Cursor<'_>) {
        let _count = record.u64();
        while let Some((index, id)) = record.u64().zip(record.u64()) {
            if index < self.list.len() as u64 && self.by_id.len() < MOST_IDS {
                self.by_id.insert(id, index as usize);
            }
        }
    }

    /// Shows `first`, and with it those of `candidates` that are other parts of the same event.
    pub fn show(&mut self, first: usize, candidates: &[usize]) {
        let mut shown = vec![first];
        for &index in candidates.iter().filter(|&&it| it != first) {
            if (shown.iter()).all(|&it| self.list[it].complements(&self.list[index])) {
                shown.push(index);
            }
        }
        for index in shown {
            self.list[index].is_shown = true;
        }
        self.shown = first;
    }

    pub fn shown(&self) -> &Event {
        &self.list[self.shown]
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

    /// Counts a sample record of the event at `index`. One that has counters is a sample of each
    /// event whose counter has moved.
    pub fn count(&mut self, record: &Record, index: usize) -> Result<Share, Fault> {
        let event = &mut self.list[index];
        if !Readings::are_in(event) {
            event.samples += 1;
            let count = event.is_shown.into();
            return Ok(Share {
                count,
                weight: None,
            });
        }
        let readings =
            Readings::of(record, event).ok_or_else(|| records::overrun(record.offset))?;
        // Each thread that inherits a counter counts from zero, under the same id.
        let is_inherited = event.has(AttrFlags::INHERIT);
        let thread = is_inherited.then(|| self.open(record).1.common_data().ok()?.tid);
        let mut share = Share::default();
        for (id, value) in readings.values() {
            let Some(&member) = self.by_id.get(&id) else {
                continue;
            };
            let gain = self.counters.advance(id, thread.flatten(), value)?;
            let member = &mut self.list[member];
            member.samples += u64::from(gain > 0);
            if gain > 0 && member.is_shown {
                share.count += 1;
                *share.weight.get_or_insert(0.0) += member.weight(Some(gain));
            }
        }
        Ok(share)
    }

    /// Those that can have samples, with their indices.
    pub fn real(&self) -> impl Iterator<Item = (usize, &Event)> {
        let all = self.list.iter().enumerate();
        all.filter(|(_, it)| it.kind != EventKind::Dummy)
    }

    pub fn summaries(&self) -> Vec<EventSummary> {
        let summary = |(_, event): (_, &Event)| EventSummary {
            name: event.name.clone(),
            samples: event.samples,
            is_shown: event.is_shown,
        };
        self.real().map(summary).collect()
    }

    /// `cpu-clock:k + cpu-clock:u`, or `cpu-clock (112 of 304 samples; left out: page-faults)`.
    pub fn describe(&self) -> String {
        let relevant = self.list.iter().filter(|it| it.is_shown || it.samples > 0);
        let (shown, left): (Vec<_>, Vec<_>) = relevant.partition(|it| it.is_shown);
        let names = |events: &[&Event], between| {
            Vec::from_iter(events.iter().map(|it| &*it.name)).join(between)
        };
        let name = names(&shown, " + ");
        if left.is_empty() {
            return name;
        }
        let count = |events: &[&Event]| events.iter().map(|it| it.samples).sum::<u64>();
        let (used, all) = (count(&shown), count(&shown) + count(&left));
        let left = names(&left, ", ");
        format!("{name} ({used} of {all} samples; left out: {left})")
    }
}
