//! The counters that each sample of `-e '{a,b}:S'` carries, for a group that only its leader samples.

use std::ops::Range;

use linux_perf_data::linux_perf_event_reader::SampleFormat;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::event::Event;
use super::events::MOST_IDS;
use super::records::Record;
use crate::import::fault::Fault;

/// The fields of a sample that come before its counters, each of one word.
const LEADING: SampleFormat = SampleFormat::IDENTIFIER
    .union(SampleFormat::IP)
    .union(SampleFormat::TID)
    .union(SampleFormat::TIME)
    .union(SampleFormat::ADDR)
    .union(SampleFormat::ID)
    .union(SampleFormat::STREAM_ID)
    .union(SampleFormat::CPU)
    .union(SampleFormat::PERIOD);
/// The bits of a read format.
const TIMES: u64 = 0b11;
const ID: u64 = 0b100;
const GROUP: u64 = 0b1000;
const LOST: u64 = 0b1_0000;

/// Where the counters stand in a sample of `event`, or would stand.
pub(super) fn start(event: &Event) -> usize {
    let leading = event.layout.sample_format.intersection(LEADING);
    leading.bits().count_ones() as usize * 8
}

/// The counters in one sample.
pub(super) struct Readings<'r> {
    /// Their bytes in the record's body.
    pub place: Range<usize>,
    entries: Cursor<'r>,
    entry_size: u64,
    /// The bytes between an entry's value and its id.
    gap: u64,
}

impl<'r> Readings<'r> {
    /// Whether the event's samples have counters, with the ids that say whose they are.
    pub fn are_in(event: &Event) -> bool {
        event.carries(SampleFormat::READ) && event.read_format & ID != 0
    }

    /// `None` if they do not fit in the record.
    pub fn of(record: &'r Record, event: &Event) -> Option<Self> {
        let size = |bits: u64| 8 * u64::from((event.read_format & bits).count_ones());
        let start = start(event);
        let mut rest = Cursor::new(record.body.get(start..)?, event.layout.endian);
        // A group has its times once, in front. A single counter has them after its value.
        let (count, gap) = match event.read_format & GROUP {
            0 => (1, size(TIMES)),
            _ => (rest.u64()?, rest.take(size(TIMES)).and(Some(0))?),
        };
        let entry_size = 8 + gap + size(ID | LOST);
        let entries = rest.take(count.checked_mul(entry_size)?)?;
        Some(Self {
            place: start..record.body.len() - rest.rest.len(),
            entries,
            entry_size,
            gap,
        })
    }

    /// Each counter's id and value.
    pub fn values(mut self) -> impl Iterator<Item = (u64, u64)> {
        std::iter::from_fn(move || {
            let mut entry = self.entries.take(self.entry_size)?;
            let value = entry.u64()?;
            Some((entry.after(self.gap)?.u64()?, value))
        })
    }
}

/// The latest value of each counter, by its id and, if it is inherited, its thread.
#[derive(Clone, Default)]
pub(super) struct Counters(FxHashMap<(u64, Option<i32>), u64>);

impl Counters {
    /// Takes a counter's new value, and says what it has gained.
    pub fn advance(&mut self, id: u64, thread: Option<i32>, value: u64) -> Result<u64, Fault> {
        let last = self.0.insert((id, thread), value).unwrap_or(0);
        if self.0.len() > MOST_IDS {
            return Err(Fault::too_large(format!("{MOST_IDS} counters")));
        }
        // An inherited counter starts again when a new thread gets an old one's number.
        let after_fall = if thread.is_some() { value } else { 0 };
        Ok(value.checked_sub(last).unwrap_or(after_fall))
    }
}
