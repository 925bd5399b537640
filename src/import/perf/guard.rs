//! Readies a record for `linux-perf-data`, which trusts two lengths and misreads one field.

use linux_perf_data::linux_perf_event_reader::constants::PERF_RECORD_MISC_MMAP_BUILD_ID;
use linux_perf_data::linux_perf_event_reader::{
    EventRecord, RawData, RawEventRecord, RecordParseInfo, RecordType, SampleFormat,
};

use super::cursor::Cursor;
use super::records::Record;

/// The fields of a sample that come first, each of one word.
const LEADING: SampleFormat = SampleFormat::IDENTIFIER
    .union(SampleFormat::IP)
    .union(SampleFormat::TID)
    .union(SampleFormat::TIME)
    .union(SampleFormat::ADDR)
    .union(SampleFormat::ID)
    .union(SampleFormat::STREAM_ID)
    .union(SampleFormat::CPU)
    .union(SampleFormat::PERIOD);
const BUILD_ID_LENGTH_AT: usize = 32;
const LONGEST_BUILD_ID: u8 = 20;

/// `None` if the record is damaged. `read_format` is the event's, with all its bits.
pub(super) fn parse(
    record: &mut Record,
    mut layout: RecordParseInfo,
    read_format: u64,
) -> Option<EventRecord<'_>> {
    let kind = RecordType(record.kind);
    if kind == RecordType::SAMPLE {
        let format = &mut layout.sample_format;
        let leading = format.intersection(LEADING).bits().count_ones() as usize * 8;
        if format.contains(SampleFormat::READ) {
            let counters = Cursor::new(record.body.get(leading..)?, layout.endian);
            let size = counters_size(counters, read_format)?;
            record.body.drain(leading..leading + size);
            format.remove(SampleFormat::READ);
        }
        if format.contains(SampleFormat::CALLCHAIN) {
            let mut chain = Cursor::new(record.body.get(leading..)?, layout.endian);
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

/// Of the counters' values that a sample of `-e '{a,b}:S'` carries.
fn counters_size(mut counters: Cursor<'_>, format: u64) -> Option<usize> {
    const TIMES: u64 = 0b11;
    const ID_AND_LOST: u64 = 0b1_0100;
    const GROUP: u64 = 0b1000;
    let words = |bits: u64| u64::from((format & bits).count_ones());
    let whole = counters;
    let count = if format & GROUP == 0 {
        1
    } else {
        counters.u64()?
    };
    let values = count.checked_mul(1 + words(ID_AND_LOST))?;
    let size = values.checked_add(words(TIMES | GROUP))?.checked_mul(8)?;
    whole.after(size).map(|_| size as usize)
}
