//! What a recording's file has beyond pprof's fields. This is stored data: add fields, and change
//! none. `docs/imports.md` describes it.

use prost::Message;

use super::{Thread, Wait, Work};
use crate::base::contents;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::state::State;

/// Rises only when an older reader would get wrong numbers.
pub(crate) const VERSION: u32 = 2;
/// The first version whose samples have states.
pub(crate) const WITH_STATES: u32 = 2;

/// How every recording starts, once unpacked: field 1000, with 16 bytes. pprof passes over it.
pub(crate) const MAGIC: &[u8] = b"\xc2\x3e\x10rgprof recording";

/// The names of the locations that have no mapping.
pub(crate) const EXCEPTION: &str = "<exception>";
pub(crate) const UNFINISHED: &str = "<unfinished>";
/// The address of the location [`EXCEPTION`] where it stands for an asynchronous interrupt.
pub(crate) const INTERRUPT_ADDRESS: u64 = 1;

/// The comment by which our export of a `gmon.out` is known when it is read back.
pub(crate) const ESTIMATED: &str = "Call paths and total times are estimates: a function's time is shared among its callers by call count.";

/// Our export of a recording has this comment in its place.
pub(crate) const MEASURED: &str = "Call paths and total times are measured, from stacks.";
/// Or this one, if its stacks have no user part.
pub(crate) const KERNEL_ONLY: &str =
    "The stacks have no user part, so the total of a program's function lacks what it calls.";
/// Or this one, if it has no stacks.
pub(crate) const NO_STACKS: &str = "The recording has no call stacks, so callers are unknown.";
/// And this one too, if the recording is from `--record`.
pub(crate) const OF_A_TARGET: &str =
    "Times are those that the target ran, whether it worked or waited.";
/// And this one, if filters may have left out some of the samples of the time that it covers.
pub(crate) const FILTERED: &str = "Only the samples that some filters kept are included.";
/// The origin of what `--record` makes.
pub(crate) const RECORDER: &str = "rgprof --record";

/// The label that holds a thread's name.
pub(crate) const THREAD: &str = "thread";
/// The label that holds a sample's place in [`Header::threads`], counted from one.
pub(crate) const THREAD_NUMBER: &str = "thread_number";
/// The label that holds nanoseconds since the start.
pub(crate) const TIME: &str = "time";
/// The label that holds a sample's state.
pub(crate) const STATE: &str = "state";
/// The label that holds the number of a sample's core, counted from one, if cores were sampled.
pub(crate) const CORE_NUMBER: &str = "core_number";
/// The label that holds a sample's place in [`Header::waits`], counted from one, if it has one.
pub(crate) const WAIT_NUMBER: &str = "wait_number";

/// Our fields of pprof's `Profile`.
#[derive(Message)]
pub(crate) struct Extension {
    #[prost(message, optional, tag = "1001")]
    pub header: Option<Header>,
}

#[derive(Message)]
pub(crate) struct Header {
    #[prost(uint32, tag = "1")]
    pub version: u32,
    #[prost(string, tag = "2")]
    pub origin: String,
    #[prost(message, repeated, tag = "3")]
    pub threads: Vec<StoredThread>,
    /// One for each of pprof's mappings, in their order.
    #[prost(message, repeated, tag = "4")]
    pub modules: Vec<StoredModule>,
    #[prost(message, repeated, tag = "5")]
    pub findings: Vec<StoredFinding>,
    /// How many samples follow, which shows a cut that gzip cannot.
    #[prost(uint64, tag = "6")]
    pub samples: u64,
    /// More parts may follow, each with a header, tables and samples of its own.
    #[prost(bool, tag = "7")]
    pub is_journal: bool,
    /// In a journal, the last one holds.
    #[prost(message, optional, tag = "8")]
    pub work: Option<StoredWork>,
    /// The start and the end of each gap, in seconds. Each part of a journal adds those that have ended.
    #[prost(double, repeated, tag = "9")]
    pub gaps: Vec<f64>,
    #[prost(message, repeated, tag = "10")]
    pub waits: Vec<StoredWait>,
    /// In a journal, the last one of each owner holds.
    #[prost(message, repeated, tag = "11")]
    pub stack_use: Vec<StoredStackUse>,
}

/// A thread is its place in [`Header::threads`], counted from zero.
#[derive(Message)]
pub(crate) struct StoredWait {
    #[prost(bool, tag = "1")]
    is_ready: bool,
    #[prost(string, optional, tag = "2")]
    object: Option<String>,
    #[prost(uint32, optional, tag = "3")]
    holder: Option<u32>,
    #[prost(uint32, optional, tag = "4")]
    behind: Option<u32>,
}

/// It is a thread's if it has one, and else a core's.
#[derive(Message)]
pub(crate) struct StoredStackUse {
    #[prost(uint32, optional, tag = "1")]
    pub thread: Option<u32>,
    #[prost(uint32, tag = "2")]
    pub core: u32,
    #[prost(uint64, optional, tag = "3")]
    pub size: Option<u64>,
    #[prost(uint64, optional, tag = "4")]
    pub marked: Option<u64>,
    #[prost(uint64, optional, tag = "5")]
    pub sampled: Option<u64>,
    /// Those of the deepest sample, innermost first.
    #[prost(uint64, repeated, tag = "6")]
    pub locations: Vec<u64>,
    /// The bytes of each.
    #[prost(uint64, repeated, tag = "7")]
    pub frames: Vec<u64>,
}

/// Its fields are written even where they are zero, so that a later part replaces them all.
#[derive(Message)]
pub(crate) struct StoredWork {
    #[prost(string, required, tag = "1")]
    symbol: String,
    #[prost(uint64, required, tag = "2")]
    count: u64,
    #[prost(double, required, tag = "3")]
    seconds: f64,
}

#[derive(Message)]
pub(crate) struct StoredThread {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(uint64, optional, tag = "2")]
    id: Option<u64>,
    #[prost(string, optional, tag = "3")]
    process_name: Option<String>,
    #[prost(uint64, tag = "4")]
    process_id: u64,
    #[prost(bool, tag = "5")]
    is_idle: bool,
    #[prost(bool, tag = "6")]
    is_handler: bool,
}

#[derive(Message)]
pub(crate) struct StoredModule {
    /// Of the code of an image without a build id.
    #[prost(fixed32, optional, tag = "1")]
    pub checksum: Option<u32>,
    /// The functions that the stacks pass through.
    #[prost(message, repeated, tag = "2")]
    pub symbols: Vec<StoredSymbol>,
}

#[derive(Message)]
pub(crate) struct StoredSymbol {
    #[prost(uint64, tag = "1")]
    pub start: u64,
    #[prost(uint64, tag = "2")]
    pub end: u64,
    #[prost(bytes = "vec", tag = "3")]
    pub name: Vec<u8>,
}

#[derive(Message)]
pub(crate) struct StoredFinding {
    #[prost(string, tag = "1")]
    code: String,
    #[prost(bool, tag = "2")]
    is_warning: bool,
    #[prost(string, tag = "3")]
    message: String,
    #[prost(bool, tag = "4")]
    refuses: bool,
}

/// A finding as one of pprof's comments.
pub(crate) fn comment_of(finding: &Finding) -> String {
    format!("{}: {}", finding.code, finding.message)
}

/// The code and the message of a comment that [`comment_of`] made.
pub(crate) fn finding_in(comment: &str) -> Option<(FindingCode, &str)> {
    let (code, message) = comment.split_once(": ")?;
    Some((code.parse().ok()?, message))
}

/// Whether these are the first bytes of a file that [`super::save`] wrote, and of no pprof export.
pub(crate) fn is_recording(bytes: &[u8]) -> bool {
    contents::start(bytes).starts_with(MAGIC)
}

impl From<&Thread> for StoredThread {
    fn from(thread: &Thread) -> Self {
        let (process_name, process_id) = thread.process.clone().unzip();
        Self {
            name: thread.name.clone(),
            id: thread.id,
            process_name,
            process_id: process_id.unwrap_or(0),
            is_idle: thread.state == State::Idle,
            is_handler: thread.state == State::Interrupt,
        }
    }
}

impl From<StoredThread> for Thread {
    fn from(stored: StoredThread) -> Self {
        Self {
            name: stored.name,
            id: stored.id,
            process: stored.process_name.map(|name| (name, stored.process_id)),
            state: match (stored.is_idle, stored.is_handler) {
                (true, _) => State::Idle,
                (_, true) => State::Interrupt,
                _ => State::Running,
            },
        }
    }
}

impl From<&Wait> for StoredWait {
    fn from(wait: &Wait) -> Self {
        Self {
            is_ready: wait.is_ready,
            object: wait.object.clone(),
            holder: wait.holder,
            behind: wait.behind,
        }
    }
}

impl From<StoredWait> for Wait {
    fn from(stored: StoredWait) -> Self {
        Self {
            is_ready: stored.is_ready,
            object: stored.object,
            holder: stored.holder,
            behind: stored.behind,
        }
    }
}

impl From<&Work> for StoredWork {
    fn from(work: &Work) -> Self {
        Self {
            symbol: work.symbol.clone(),
            count: work.count,
            seconds: work.seconds,
        }
    }
}

impl From<StoredWork> for Work {
    fn from(stored: StoredWork) -> Self {
        Self {
            symbol: stored.symbol,
            count: stored.count,
            seconds: stored.seconds,
        }
    }
}

impl From<&Finding> for StoredFinding {
    fn from(finding: &Finding) -> Self {
        Self {
            code: finding.code.to_string(),
            is_warning: finding.severity == Severity::Warning,
            message: finding.message.clone(),
            refuses: finding.refuses(),
        }
    }
}

impl From<StoredFinding> for Finding {
    fn from(stored: StoredFinding) -> Self {
        let code = stored.code.parse().unwrap_or(FindingCode::Recorded);
        match stored.is_warning {
            true => Self::refusal_if(stored.refuses, code, stored.message),
            false => Severity::Note.of(code, stored.message),
        }
    }
}
