//! All that a perf.data says apart from its records.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use prost::Message;
use rustc_hash::FxHashMap;

use super::attribute::Attribute;
use super::cursor::Cursor;
use super::embedded::{EmbeddedFile, EmbeddedFiles};
use super::records::kind;
use crate::base::target::ByteOrder;
use crate::image::arch::Family;
use crate::import::fault::Fault;
use crate::import::perf::events::{Event, MOST_IDS};
use crate::modules::MachineHint;

/// The numbers of the sections that follow the records.
mod feature {
    pub const BUILD_ID: u64 = 2;
    pub const HOSTNAME: u64 = 3;
    pub const ARCH: u64 = 6;
    pub const NRCPUS: u64 = 7;
    pub const EVENT_DESC: u64 = 12;
    pub const DIR_FORMAT: u64 = 24;
    pub const CPU_PMU_CAPS: u64 = 28;
    pub const CLOCK_DATA: u64 = 29;
    pub const PMU_CAPS: u64 = 31;
    /// It is the first of simpleperf's own.
    pub const SIMPLEPERF_FILE: u64 = 128;
    pub const SIMPLEPERF_META_INFO: u64 = 129;
    pub const SIMPLEPERF_FILE2: u64 = 132;
}

const PIPE_HEADER_SIZE: u64 = 16;
const MOST_EVENTS: usize = 4096;

pub(crate) struct Header {
    pub order: ByteOrder,
    pub events: Vec<Event>,
    /// The bytes of the records, as far as the file has them.
    pub records: Range<u64>,
    pub is_simpleperf: bool,
    /// What simpleperf says of its `-a` and its `--trace-offcpu`.
    pub is_system_wide: Option<bool>,
    pub traces_off_cpu: bool,
    /// How many processors were online, or 0 if that is unknown.
    pub processors: u32,
    /// How many branches the processor remembers, if the file says.
    pub branch_limit: Option<usize>,
    /// As `uname -m` gives it.
    pub machine: Option<String>,
    /// The name of the host that recorded.
    pub host: Option<String>,
    /// The date at which the samples' clock read zero.
    pub clock_start: Option<SystemTime>,
    /// By path.
    pub build_ids: FxHashMap<String, Vec<u8>>,
    pub embedded: EmbeddedFiles,
    /// What is wrong after the events, where `--salvage` can do without.
    pub flaw: Option<Fault>,
}

fn order_of(start: &[u8]) -> Option<ByteOrder> {
    match start.first_chunk()? {
        b"PERFILE2" => Some(ByteOrder::Little),
        b"2ELIFREP" => Some(ByteOrder::Big),
        _ => None,
    }
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, Fault> {
        let length = bytes.len() as u64;
        let order = order_of(bytes).ok_or(Fault::cut(length))?;
        let file = Cursor::new(bytes, order);
        let mut header = Self {
            order,
            events: Vec::new(),
            records: 0..length,
            is_simpleperf: false,
            is_system_wide: None,
            traces_off_cpu: false,
            processors: 0,
            branch_limit: None,
            machine: None,
            host: None,
            clock_start: None,
            build_ids: FxHashMap::default(),
            embedded: FxHashMap::default(),
            flaw: None,
        };
        match file.after(8).and_then(|mut it| it.u64()) {
            Some(PIPE_HEADER_SIZE) => header.read_pipe(file)?,
            _ => header.read_file(file)?,
        }
        match header.events.is_empty() {
            true => Err(Fault::damaged(header.records.start, "it names no event")),
            false => Ok(header),
        }
    }

    fn read_file(&mut self, file: Cursor<'_>) -> Result<(), Fault> {
        let length = file.rest.len() as u64;
        let cut = || Fault::cut(length);
        let mut fields = file.after(16).ok_or_else(cut)?;
        let mut words = [0; 11];
        for word in &mut words {
            *word = fields.u64().ok_or_else(cut)?;
        }
        let [
            entry_size,
            events_at,
            events_size,
            start,
            size,
            _,
            _,
            features @ ..,
        ] = words;
        let section = |at: u64, size: u64| file.after(at)?.take(size);

        // Each entry is an attribute, then the place of its ids.
        let attribute_size = entry_size.checked_sub(16);
        let attribute_size = attribute_size.ok_or(Fault::damaged(16, "an impossible size"))?;
        let mut entries = section(events_at, events_size).ok_or_else(cut)?;
        while let Some(attribute) = entries.take(attribute_size) {
            let place = entries.u64().zip(entries.u64());
            let ids = place.and_then(|(at, size)| section(at, size));
            self.add_event(attribute, ids.ok_or_else(cut)?, events_at)?;
        }

        let has = |bit: &u64| features[*bit as usize / 64] >> (bit % 64) & 1 == 1;
        let features: Vec<_> = (0..256).filter(has).collect();
        if features.contains(&feature::DIR_FORMAT) {
            let cause = "is part of a folder that `perf record --threads` wrote";
            return Err(Fault::Unusable(cause.into(), "record without --threads"));
        }
        self.is_simpleperf = features.iter().any(|&it| it >= feature::SIMPLEPERF_FILE);
        let end = start.saturating_add(size);
        self.records = start.min(length)..end.min(length);
        if size == 0 && length > start && self.has_no_features(file, start, features.len()) {
            self.records.end = length;
            let cause = format!(
                "ends at byte {length} without its index, which happens when perf is killed"
            );
            self.flaw = Some(Fault::Broken(cause));
            return Ok(());
        }
        let mut table = file.after(end);
        for feature in features {
            let place = table.as_mut().and_then(|it| it.u64().zip(it.u64()));
            match place.and_then(|(at, size)| Some((at, section(at, size)?))) {
                Some((at, contents)) => self.add_feature(feature, contents, at),
                None => self.flaw = Some(cut()),
            }
        }
        if end > length {
            self.flaw = Some(cut());
        }
        Ok(())
    }

    /// perf fills in the size of the records when it ends. Until then, they stand where the table
    /// of features seems to be.
    fn has_no_features(&self, file: Cursor<'_>, table: u64, count: usize) -> bool {
        let first = file.after(table).and_then(|mut it| it.u64());
        count == 0 || first.is_none_or(|at| at > file.rest.len() as u64)
    }

    fn read_pipe(&mut self, file: Cursor<'_>) -> Result<(), Fault> {
        let cut = || Fault::cut(file.rest.len() as u64);
        self.records.start = PIPE_HEADER_SIZE;
        loop {
            let at = self.records.start;
            let mut record = file.after(at).ok_or_else(cut)?;
            let Some(kind @ (kind::ATTRIBUTE | kind::FEATURE)) = record.u32() else {
                return Ok(());
            };
            let (_, size) = record.u16().zip(record.u16()).ok_or_else(cut)?;
            let damaged = || Fault::damaged(at, "a record has an impossible size");
            let body_size = size.checked_sub(8).ok_or_else(damaged)?;
            let mut body = record.take(body_size.into()).ok_or_else(cut)?;
            if kind == kind::FEATURE {
                let feature = body.u64().ok_or_else(damaged)?;
                self.add_feature(feature, body, at);
            } else {
                let size = body.after(4).and_then(|mut it| it.u32());
                let attribute = size.and_then(|size| body.take(size.into()));
                self.add_event(attribute.ok_or_else(damaged)?, body, at)?;
            }
            self.records.start += u64::from(size);
        }
    }

    fn add_event(&mut self, bytes: Cursor<'_>, ids: Cursor<'_>, at: u64) -> Result<(), Fault> {
        let known_ids: usize = self.events.iter().map(|it| it.ids.len()).sum();
        if self.events.len() == MOST_EVENTS || known_ids + ids.rest.len() / 8 > MOST_IDS {
            return Err(Fault::damaged(at, "it has impossibly many events"));
        }
        let attribute = Attribute::read(bytes);
        let attribute =
            attribute.ok_or_else(|| Fault::damaged(at, "an event description is invalid"))?;
        (self.events).push(Event::new(attribute, ids.words().collect()));
        Ok(())
    }

    fn add_feature(&mut self, feature: u64, mut contents: Cursor<'_>, at: u64) {
        let read = match feature {
            feature::ARCH => contents.counted().map(|it| self.machine = Some(it.text())),
            feature::HOSTNAME => contents.counted().map(|it| self.host = Some(it.text())),
            feature::NRCPUS => self.count_processors(contents),
            feature::CPU_PMU_CAPS => self.add_capabilities(&mut contents),
            feature::PMU_CAPS => self.add_each_units_capabilities(contents),
            feature::CLOCK_DATA => self.set_clock(contents),
            feature::BUILD_ID => self.add_build_ids(contents),
            feature::EVENT_DESC => self.name_events(contents),
            feature::SIMPLEPERF_META_INFO => self.add_simpleperf_facts(contents),
            feature::SIMPLEPERF_FILE | feature::SIMPLEPERF_FILE2 => self.embed(feature, contents),
            _ => Some(()),
        };
        if read.is_none() {
            self.flaw = Some(Fault::damaged(
                at,
                format!("in the section of feature {feature}"),
            ));
        }
    }

    /// The number of those that are online follows the number of all.
    fn count_processors(&mut self, section: Cursor<'_>) -> Option<()> {
        self.processors = section.after(4)?.u32()?;
        Some(())
    }

    /// Names and values take turns.
    fn add_capabilities(&mut self, list: &mut Cursor<'_>) -> Option<()> {
        for _ in 0..list.u32().unwrap_or(0) {
            let (name, value) = (list.counted()?.text(), list.counted()?.text());
            if name == "branches" {
                self.branch_limit = self.branch_limit.max(value.parse().ok());
            }
        }
        Some(())
    }

    /// A processor with two kinds of core has a list for each, which ends in that kind's name.
    fn add_each_units_capabilities(&mut self, mut units: Cursor<'_>) -> Option<()> {
        for _ in 0..units.u32().unwrap_or(0) {
            self.add_capabilities(&mut units)?;
            units.counted()?;
        }
        Some(())
    }

    /// After a version and the clock's id come a date, and what the clock read then.
    fn set_clock(&mut self, section: Cursor<'_>) -> Option<()> {
        let mut times = section.after(8)?;
        let start = times.u64()?.saturating_sub(times.u64()?);
        self.clock_start = SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(start));
        Some(())
    }

    /// Of the kernel that recorded.
    pub fn machine(&self) -> MachineHint {
        let name = self.machine.as_deref().unwrap_or_default();
        let (family, is_64) = match name.as_bytes() {
            b"x86_64" | b"x86" | [b'i', _, b'8', b'6'] => (Some(Family::X86), None),
            [b'a', b'r', b'm', b'v', b'4'..=b'7', ..] => (Some(Family::Arm), Some(false)),
            _ if name.starts_with("aarch64") || name.starts_with("arm") => {
                (Some(Family::Arm), None)
            }
            _ if name.starts_with("riscv") => (Some(Family::Riscv), None),
            _ if name.starts_with("ppc") => (Some(Family::PowerPc), None),
            _ => (None, None),
        };
        MachineHint { family, is_64 }
    }

    fn add_build_ids(&mut self, mut records: Cursor<'_>) -> Option<()> {
        while !records.rest.is_empty() {
            let (_, misc, size) = (records.u32()?, records.u16()?, records.u16()?);
            let (path, id) = build_id(misc, records.take(size.checked_sub(8)?.into())?)?;
            self.build_ids.insert(path, id);
        }
        Some(())
    }

    fn name_events(&mut self, mut list: Cursor<'_>) -> Option<()> {
        let (count, attribute_size) = (list.u32()?, list.u32()?);
        for event in self.events.iter_mut().take(count as usize) {
            list.take(attribute_size.into())?;
            let ids = list.u32()?;
            event.set_name(list.counted()?.text());
            list.take(u64::from(ids) * 8)?;
        }
        Some(())
    }

    /// Keys and values take turns.
    fn add_simpleperf_facts(&mut self, section: Cursor<'_>) -> Option<()> {
        let mut texts = section.rest.split(|&byte| byte == 0);
        while let Some((key, value)) = texts.next().zip(texts.next()) {
            match key {
                b"system_wide_collection" => self.is_system_wide = Some(value == b"true"),
                b"trace_offcpu" => self.traces_off_cpu = value == b"true",
                b"event_type_info" => self.name_simpleperf_events(value)?,
                _ => {}
            }
        }
        Some(())
    }

    /// Each event has a line with its name, type and config: `cpu-clock,1,0`.
    fn name_simpleperf_events(&mut self, lines: &[u8]) -> Option<()> {
        let lines = String::from_utf8_lossy(lines);
        for (event, line) in self.events.iter_mut().zip(lines.lines()) {
            event.set_bare_name(line.split(',').next()?);
        }
        Some(())
    }

    fn embed(&mut self, form: u64, mut files: Cursor<'_>) -> Option<()> {
        while !files.rest.is_empty() {
            let bytes = files.counted()?;
            let mut file = match form {
                feature::SIMPLEPERF_FILE2 => EmbeddedFile::decode(bytes.rest).ok()?,
                _ => EmbeddedFile::read_older(bytes)?,
            };
            file.symbols.sort_by_key(|it| it.address);
            let path = String::from_utf8_lossy(&file.path).into_owned();
            self.embedded.insert(path, file);
        }
        Some(())
    }
}

/// The path and the id in a record of a build id.
pub(crate) fn build_id(misc: u16, body: Cursor<'_>) -> Option<(String, Vec<u8>)> {
    const HAS_LENGTH: u16 = 1 << 15;
    let mut body = body.after(4)?;
    let (id, length) = body.take(24)?.rest.split_at(20);
    let id = match misc & HAS_LENGTH {
        0 => id,
        _ => id.get(..length[0].into())?,
    };
    Some((body.text(), id.to_vec()))
}
