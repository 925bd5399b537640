//! A file's events: which of them a record belongs to, and how many samples each has.

pub(super) mod choice;
mod counters;
mod event;
mod names;

use rustc_hash::FxHashMap;

use super::format::attribute::flag;
use super::format::cursor::Cursor;
use super::format::records::Record;
use super::format::sample::SampleRecord;
use crate::import::fault::Fault;
use crate::recording::EventSummary;
use counters::Counters;
pub(super) use event::{Event, EventKind};

pub(crate) const MOST_IDS: usize = 1 << 22;

#[derive(Clone)]
pub(crate) struct Events {
    /// Never empty.
    pub list: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
    /// The first of those that are shown.
    shown: usize,
    counters: Counters,
}

/// What a sample record holds for the events that are shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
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

    /// For simpleperf's record of the ids that it got late.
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

    /// The index of a record's event.
    pub fn index_of(&self, record: &Record) -> usize {
        let id = match &self.list[..] {
            [first, _, ..] => record.event_id(&first.attribute),
            _ => None,
        };
        id.and_then(|id| self.by_id.get(&id)).map_or(0, |&it| it)
    }

    pub fn of(&self, record: &Record) -> &Event {
        &self.list[self.index_of(record)]
    }

    /// Reads the record of a sample, and gives the index of its event too.
    pub fn read<'r>(&self, record: &'r Record) -> Result<(usize, SampleRecord<'r>), Fault> {
        let index = self.index_of(record);
        let sample = SampleRecord::read(record, &self.list[index].attribute);
        Ok((index, sample.ok_or_else(|| record.overrun())?))
    }

    /// Counts a sample record of the event at `index`. One that has counters is a sample of each
    /// event whose counter has moved.
    pub fn count(&mut self, sample: &SampleRecord<'_>, index: usize) -> Result<Share, Fault> {
        let event = &mut self.list[index];
        let Some(readings) = sample.counters else {
            event.samples += 1;
            let count = event.is_shown.into();
            return Ok(Share {
                count,
                weight: None,
            });
        };
        // Each thread that inherits a counter counts from zero, under the same id.
        let thread = (event.attribute.has(flag::INHERIT)).then_some(sample.stamp.tid);
        let mut share = Share::default();
        for (id, value) in readings.values() {
            let Some(&member) = self.by_id.get(&id) else {
                continue;
            };
            let gain = self.counters.advance(id, thread, value)?;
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
