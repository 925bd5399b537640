//! Finds the profiles that were printed in a console log.
//!
//! The size of the dumps is limited, because one `*` row can stand for any number of bytes. A log's
//! dumps are cumulative if most of them include the previous one, counter by counter.

mod bare;
mod encoding;
mod mend;
mod misplaced;
mod numbered;
pub(crate) mod profiles;
mod row;
#[cfg(test)]
mod tests;
pub(crate) mod text;

use std::mem;

use rustc_hash::FxHashMap;

use crate::base::error::{Error, ErrorKind};
use crate::gmon::DumpForm;

/// Hours of output at the usual speeds of a serial line.
pub(crate) const LARGEST_LOG: usize = 128 << 20;

/// The cure for a damaged dump.
pub(crate) const PRINT_AGAIN: &str = "print the dump again with other console output turned off, \
     or pass --salvage to use the other dumps in the log, if any";

/// The bytes of one profile, as a log had them.
pub(crate) struct Dump {
    pub bytes: Vec<u8>,
    pub form: DumpForm,
    pub first_line: usize,
    pub last_line: usize,
    /// Further copies in the log.
    pub repeats: usize,
    /// The log shows that more rows were to come.
    pub is_cut: bool,
    /// Its rows show their bytes as text too.
    pub has_text: bool,
    /// The digits in its first row.
    width: usize,
    /// Its rows differ in width.
    is_ragged: bool,
}

/// The numbers of the first and the last line of a dump.
type LineRange = (usize, usize);

impl Dump {
    fn lines(&self) -> LineRange {
        (self.first_line, self.last_line)
    }
}

/// Why a dump cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flaw {
    Garbled {
        line: usize,
    },
    /// The row on `line` starts at byte `found` of the file, where `expected` was due.
    Lost {
        line: usize,
        expected: u64,
        found: u64,
    },
    /// Rows whose dump has no start.
    Headless {
        line: usize,
    },
    /// A `*` among rows without offsets.
    Folded {
        line: usize,
    },
    TooLarge {
        line: usize,
    },
}

impl Flaw {
    pub fn line(self) -> usize {
        let (Self::Garbled { line }
        | Self::Lost { line, .. }
        | Self::Headless { line }
        | Self::Folded { line }
        | Self::TooLarge { line }) = self;
        line
    }

    pub fn into_error(self, name: &str) -> Error {
        let cause = match self {
            Self::Garbled { line } => format!("line {line}: a row of the dump is garbled or lost"),
            Self::Lost {
                line,
                expected,
                found,
            } => format!(
                "line {line}: a row is lost or garbled: the dump continues at byte {found:#x} \
                 instead of {expected:#x}"
            ),
            Self::Headless { line } => {
                format!(
                    "line {line}: a dump continues here, but its first rows are lost or garbled"
                )
            }
            Self::Folded { line } => {
                let cause = format!(
                    "line {line}: the dump has `*` for repeated rows but no offsets, a form that \
                     rgprof does not read"
                );
                return Error::new(ErrorKind::Profile, name, cause, "print it again with od -v");
            }
            Self::TooLarge { line } => format!(
                "line {line}: the dumps exceed the limit of {} MiB",
                crate::base::input::STREAM_LIMIT >> 20
            ),
        };
        Error::new(ErrorKind::Profile, name, cause, PRINT_AGAIN)
    }
}

/// What the caller knows of profiles. A log may hold dumps of other things too.
pub(crate) trait Judge {
    /// Whether a profile can start with these bytes.
    fn starts_profile(&self, bytes: &[u8]) -> bool;

    /// Whether a profile surely starts with these bytes.
    fn has_magic(&self, bytes: &[u8]) -> bool;

    /// Whether these bytes are a profile with nothing lost or added.
    fn is_sound(&self, bytes: &[u8]) -> bool;

    /// Whether the last count dwarfs all others, as when text has got into its highest byte.
    fn ends_in_an_outlier(&self, bytes: &[u8]) -> bool;

    /// Whether a profiler's write can end after these bytes.
    fn ends_a_part(&self, bytes: &[u8]) -> bool;
}

/// The bytes that [`Judge`] needs to recognise the start of any profile.
const HEAD_SIZE: usize = 24;

/// A dump, or what keeps one from being read.
pub(crate) type Found = Result<Dump, Flaw>;

/// The distinct dumps of a log, in order, by the first of `judges` that finds a whole one.
pub(crate) fn dumps(log: &[u8], judges: impl Iterator<Item = impl Judge>) -> Vec<Found> {
    let text = mend::rejoin_full_rows(&text::clean(log));
    let mut found = Vec::new();
    for judge in judges {
        found = find(&text, &judge);
        if found.iter().any(Result::is_ok) {
            break;
        }
    }
    found
}

fn find(text: &[u8], judge: &impl Judge) -> Vec<Result<Dump, Flaw>> {
    let (mut found, mut ranges) = numbered::find(text::lines(text), judge);
    let bare = bare::find(lines_outside(text, &mut ranges), judge);
    ranges.extend(bare.iter().flatten().map(Dump::lines));
    found.extend(bare);
    let dumps = Vec::from_iter(found.iter().flatten());
    let remnants = bare::remnants::find(lines_outside(text, &mut ranges), &dumps);
    found.extend(remnants.into_iter().map(Err));
    // Where a dump has a flaw, its rows are left over too, and the flaw says more.
    let is_remnant = |it: &Result<Dump, Flaw>| matches!(it, Err(Flaw::Headless { .. }));
    found.sort_by_key(|it| {
        let line = it.as_ref().map_or_else(|it| it.line(), |it| it.first_line);
        (line, is_remnant(it))
    });
    found.dedup_by(|later, earlier| match (&*later, &*earlier) {
        (Err(Flaw::Headless { .. }), Err(_)) => true,
        (Err(_), Err(Flaw::Headless { .. })) => {
            mem::swap(later, earlier);
            true
        }
        // A look at the first rows, or an attempt that was broken off, often precedes the dump.
        (Ok(whole), Ok(start))
            if whole.bytes.len() > start.bytes.len()
                && whole.bytes.starts_with(&start.bytes)
                && !judge.is_sound(&start.bytes) =>
        {
            mem::swap(later, earlier);
            true
        }
        _ => false,
    });
    without_repeats(found)
}

fn lines_outside<'t>(
    text: &'t [u8],
    ranges: &mut [LineRange],
) -> impl Iterator<Item = text::LogLine<'t>> + Clone {
    ranges.sort_unstable();
    let ranges = &*ranges;
    text::lines(text).filter(move |line| {
        let next = ranges.partition_point(|&(_, last)| last < line.number);
        ranges
            .get(next)
            .is_none_or(|&(first, _)| line.number < first)
    })
}

fn without_repeats(mut found: Vec<Result<Dump, Flaw>>) -> Vec<Result<Dump, Flaw>> {
    let mut first_copies = FxHashMap::default();
    let mut copies = vec![0; found.len()];
    for (place, dump) in found.iter().enumerate() {
        let first = match dump {
            Ok(dump) => *first_copies.entry(dump.bytes.as_slice()).or_insert(place),
            Err(_) => place,
        };
        copies[first] += 1_usize;
    }
    let mut copies = copies.into_iter();
    found.retain_mut(|dump| {
        let copies = copies.next().unwrap_or(0);
        if let Ok(dump) = dump {
            dump.repeats = copies.saturating_sub(1);
        }
        copies > 0
    });
    found
}
