//! The record of a sample, and the stamp that it shares with the kernel's other records.

use super::attribute::{Attribute, WordPlaces, branch, field};
use super::cursor::Cursor;
use super::records::{Mode, Record, kind};

/// The bits of a read format.
const READ_TIMES: u64 = 0b11;
const READ_ID: u64 = 0b100;
const READ_GROUP: u64 = 0b1000;
const READ_LOST: u64 = 0b1_0000;
/// From where, to where, and flags.
const WORDS_IN_A_BRANCH: u64 = 3;

/// Who and when a record is about. A process or a thread that is not known is -1.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub pid: i32,
    pub tid: i32,
    pub moment: Option<u64>,
    pub cpu: Option<u32>,
}

/// It borrows its lists from the record, and reads none of them.
#[derive(Clone, Copy)]
pub(crate) struct SampleRecord<'r> {
    pub stamp: Stamp,
    pub mode: Mode,
    pub ip: u64,
    pub period: Option<u64>,
    /// Only if they come with the ids that say whose they are.
    pub counters: Option<Readings<'r>>,
    pub chain: Option<Cursor<'r>>,
    pub raw: Option<Cursor<'r>>,
    /// The latest branches that the processor remembers, the latest first.
    pub branches: Option<Cursor<'r>>,
    /// Those of the program. A thread of the kernel's own has none.
    pub registers: Option<Registers<'r>>,
    /// From the program's stack pointer up.
    pub stack: Option<&'r [u8]>,
}

/// The counters that each sample of `-e '{a,b}:S'` carries.
#[derive(Clone, Copy)]
pub(crate) struct Readings<'r> {
    entries: Cursor<'r>,
    entry_words: u64,
    /// The words between an entry's value and its id.
    gap: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Registers<'r> {
    present: u64,
    values: Cursor<'r>,
}

impl Record {
    /// The id of its event, which perf keeps in one place for all events.
    pub fn event_id(&self, any: &Attribute) -> Option<u64> {
        self.word(any, |places| places.id)?.u64()
    }

    pub fn moment(&self, attribute: &Attribute) -> Option<u64> {
        self.word(attribute, |places| places.time)?.u64()
    }

    pub fn stamp(&self, attribute: &Attribute) -> Stamp {
        let thread = self.word(attribute, |places| places.thread);
        let (pid, tid) = (thread.and_then(|mut it| it.i32().zip(it.i32()))).unwrap_or((-1, -1));
        let cpu = self.word(attribute, |places| places.cpu);
        Stamp {
            pid,
            tid,
            moment: self.moment(attribute),
            cpu: cpu.and_then(|mut it| it.u32()),
        }
    }

    /// The body from one of the words on that `attribute` gives it.
    fn word(
        &self,
        attribute: &Attribute,
        place: impl Fn(&WordPlaces) -> Option<u8>,
    ) -> Option<Cursor<'_>> {
        let body = self.body();
        body.after(match self.kind {
            kind::SAMPLE => 8 * u64::from(place(&attribute.in_sample)?),
            kind::FIRST_OF_THE_TOOLS.. => return None,
            _ => {
                let words = u64::from(place(&attribute.from_end)?) + 1;
                (body.rest.len() as u64).checked_sub(8 * words)?
            }
        })
    }
}

impl<'r> SampleRecord<'r> {
    /// `None` if its parts do not fit in the record. Those after the copy of the stack are not needed.
    pub fn read(record: &'r Record, attribute: &Attribute) -> Option<Self> {
        let word = |place: fn(&WordPlaces) -> _| record.word(attribute, place)?.u64();
        let mut rest = record.body();
        rest.take_words(attribute.in_sample.count.into())?;
        let mut sample = Self {
            stamp: record.stamp(attribute),
            mode: record.mode(),
            ip: word(|places| places.ip).unwrap_or(0),
            period: word(|places| places.period),
            counters: None,
            chain: None,
            raw: None,
            branches: None,
            registers: None,
            stack: None,
        };
        if attribute.carries(field::READ) {
            let readings = Readings::read(&mut rest, attribute.read_format)?;
            sample.counters = (attribute.read_format & READ_ID != 0).then_some(readings);
        }
        if attribute.carries(field::CALLCHAIN) {
            let length = rest.u64()?;
            sample.chain = Some(rest.take_words(length)?);
        }
        if attribute.carries(field::RAW) {
            sample.raw = Some(rest.counted()?);
        }
        if attribute.carries(field::BRANCH_STACK) {
            let has = |bit| u64::from(attribute.branches & bit != 0);
            let count = rest.u64()?;
            rest.take_words(has(branch::HW_INDEX))?;
            sample.branches = Some(rest.take_words(count.checked_mul(WORDS_IN_A_BRANCH)?)?);
            rest.take_words(has(branch::COUNTERS) * count)?;
        }
        if attribute.carries(field::REGS_USER) && rest.u64()? != 0 {
            let present = attribute.registers;
            let values = rest.take_words(present.count_ones().into())?;
            sample.registers = Some(Registers { present, values });
        }
        if attribute.carries(field::STACK_USER) {
            let room = rest.u64()?;
            let mut copy = rest.take(room)?;
            let filled = if room == 0 { 0 } else { rest.u64()? };
            sample.stack = copy.take(filled).map(|it| it.rest);
        }
        Some(sample)
    }

    /// Where each of the branches was taken.
    pub fn branch_sites(&self) -> impl Iterator<Item = u64> {
        let words = self.branches.into_iter().flat_map(Cursor::words);
        words.step_by(WORDS_IN_A_BRANCH as usize)
    }
}

impl<'r> Readings<'r> {
    fn read(rest: &mut Cursor<'r>, format: u64) -> Option<Self> {
        let words = |bits: u64| u64::from((format & bits).count_ones());
        // A group has its times once, in front. A single counter has them after its value.
        let (count, gap) = match format & READ_GROUP {
            0 => (1, words(READ_TIMES)),
            _ => (
                rest.u64()?,
                rest.take_words(words(READ_TIMES)).and(Some(0))?,
            ),
        };
        let entry_words = 1 + gap + words(READ_ID | READ_LOST);
        Some(Self {
            entries: rest.take_words(count.checked_mul(entry_words)?)?,
            entry_words,
            gap,
        })
    }

    /// Each counter's id and value.
    pub fn values(mut self) -> impl Iterator<Item = (u64, u64)> {
        std::iter::from_fn(move || {
            let mut entry = self.entries.take_words(self.entry_words)?;
            let value = entry.u64()?;
            entry.take_words(self.gap)?;
            Some((entry.u64()?, value))
        })
    }
}

impl Registers<'_> {
    /// By the kernel's number for it.
    pub fn get(&self, number: u8) -> Option<u64> {
        let bit = 1_u64.checked_shl(number.into())? & self.present;
        let before = (self.present & bit.checked_sub(1)?).count_ones();
        self.values.after(8 * u64::from(before))?.u64()
    }
}
