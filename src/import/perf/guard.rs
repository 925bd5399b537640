//! Readies a record for `linux-perf-data`, which trusts two lengths and misreads one field.

use linux_perf_data::linux_perf_event_reader::constants::PERF_RECORD_MISC_MMAP_BUILD_ID;
use linux_perf_data::linux_perf_event_reader::{
    EventRecord, RawData, RawEventRecord, RecordType, SampleFormat,
};

use super::counters::{self, Readings};
use super::cursor::Cursor;
use super::event::Event;
use super::records::Record;

const BUILD_ID_LENGTH_AT: usize = 32;
const LONGEST_BUILD_ID: u8 = 20;

/// `None` if the record is damaged. A sample loses its counters.
pub(super) fn parse<'r>(record: &'r mut Record, event: &Event) -> Option<EventRecord<'r>> {
    let (kind, mut layout) = (RecordType(record.kind), event.layout);
    if kind == RecordType::SAMPLE {
        let format = &mut layout.sample_format;
        if format.contains(SampleFormat::READ) {
            let place = Readings::of(record, event)?.place;
            record.body.drain(place);
            format.remove(SampleFormat::READ);
        }
        if format.contains(SampleFormat::CALLCHAIN) {
            let mut chain = Cursor::new(record.body.get(counters::start(event)..)?, layout.endian);
            let length = chain.u64()?;
            chain.take(length.checked_mul(8)?)?;
        }
        // Nothing that follows the copy of the stack is needed.
        format.remove(SampleFormat::REGS_INTR | SampleFormat::AUX | SampleFormat::PHYS_ADDR);
    } else if kind == RecordType::MMAP2
        && record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0
        && *record.body.get(BUILD_ID_LENGTH_AT)? > LONGEST_BUILD_ID
    {
        return None;
    }
    let body = RawData::Single(&record.body);
    RawEventRecord::new(kind, record.misc, body, layout)
        .parse()
        .ok()
}
