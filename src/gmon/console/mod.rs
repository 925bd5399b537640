//! Finds the profiles that were printed in a console log.

mod bare;
mod numbered;
mod row;
mod text;

use rustc_hash::FxHashMap;

use super::DumpForm;
use crate::Error;

/// Hours of output at the usual speeds of a serial line.
const LARGEST_LOG: usize = 128 << 20;

/// The cure for a damaged dump.
pub(super) const PRINT_AGAIN: &str =
    "print the dump again with other output off, and keep only whole dumps in the log";

/// The bytes of one profile, as a log had them.
pub(super) struct Dump {
    pub(super) bytes: Vec<u8>,
    pub(super) form: DumpForm,
    pub(super) first_line: usize,
    pub(super) last_line: usize,
    /// Further copies in the log.
    pub(super) repeats: usize,
    /// The log shows that more rows were to come.
    pub(super) is_cut: bool,
}

/// Why a dump cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flaw {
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
    TooLarge {
        line: usize,
    },
}

impl Flaw {
    fn into_error(self, name: &str) -> Error {
        let cause = match self {
            Self::Garbled { line } => format!("line {line}: a row of the dump is garbled or lost"),
            Self::Lost {
                line,
                expected,
                found,
            } => format!(
                "line {line}: a row is lost or garbled, \
                 for the dump goes on at byte {found:#x} instead of {expected:#x}"
            ),
            Self::Headless { line } => {
                format!("line {line}: a dump goes on here, but its first rows are lost or garbled")
            }
            Self::TooLarge { line } => format!(
                "line {line}: the dumps pass the limit of {} MiB",
                crate::input::STREAM_LIMIT >> 20
            ),
        };
        Error::new(name, cause, PRINT_AGAIN)
    }
}

/// What the caller knows of profiles. A log may hold dumps of other things too.
pub(super) trait Judge {
    /// Whether a profile can start with these bytes.
    fn starts_profile(&self, bytes: &[u8]) -> bool;

    /// Whether a profile surely starts with these bytes.
    fn has_magic(&self, bytes: &[u8]) -> bool;

    /// Whether these bytes are a profile with nothing lost or added.
    fn is_sound(&self, bytes: &[u8]) -> bool;
}

/// The bytes that [`Judge`] needs to recognise the start of any profile.
const HEAD_SIZE: usize = 24;

/// The distinct dumps of a log, in order, by the first of `judges` that finds any.
pub(super) fn dumps(
    name: &str,
    log: &[u8],
    judges: impl Iterator<Item = impl Judge>,
) -> Result<Vec<Dump>, Error> {
    if log.len() > LARGEST_LOG {
        let cause = format!(
            "is not a profile, and passes the limit of {} MiB for a console log",
            LARGEST_LOG >> 20
        );
        return Err(Error::new(
            name,
            cause,
            "if it is a log, cut it down to the dump",
        ));
    }
    let text = text::clean(log);
    for judge in judges {
        let dumps = find(&text, &judge).map_err(|flaw| flaw.into_error(name))?;
        if !dumps.is_empty() {
            return Ok(dumps);
        }
    }
    Ok(Vec::new())
}

fn find(text: &[u8], judge: &impl Judge) -> Result<Vec<Dump>, Flaw> {
    let numbered::Found {
        mut dumps,
        headless,
    } = numbered::find(text::lines(text), judge)?;
    let is_free = |line: &text::Line<'_>| {
        let next = dumps.partition_point(|dump| dump.last_line < line.number);
        dumps
            .get(next)
            .is_none_or(|dump| line.number < dump.first_line)
    };
    let bare = bare::find(text::lines(text).filter(is_free), judge)?;
    dumps.extend(bare);
    if let (Some(flaw), []) = (headless, dumps.as_slice()) {
        return Err(flaw);
    }
    dumps.sort_by_key(|dump| dump.first_line);

    // A look at the first rows, or an attempt that was broken off, often precedes the real dump.
    dumps.dedup_by(|later, earlier| {
        let is_preview = later.bytes.len() > earlier.bytes.len()
            && later.bytes.starts_with(&earlier.bytes)
            && !judge.is_sound(&earlier.bytes);
        if is_preview {
            std::mem::swap(later, earlier);
        }
        is_preview
    });
    Ok(without_repeats(dumps))
}

fn without_repeats(mut dumps: Vec<Dump>) -> Vec<Dump> {
    let mut first_copies = FxHashMap::default();
    let mut copies = vec![0; dumps.len()];
    for (place, dump) in dumps.iter().enumerate() {
        let first = *first_copies.entry(dump.bytes.as_slice()).or_insert(place);
        copies[first] += 1_usize;
    }
    let mut copies = copies.into_iter();
    dumps.retain_mut(|dump| {
        let copies = copies.next().unwrap_or(0);
        dump.repeats = copies.saturating_sub(1);
        copies > 0
    });
    dumps
}
