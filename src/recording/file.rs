//! What a recording's file has beyond pprof's fields. This is stored data: add fields, and change
//! none. `docs/imports.md` describes it.

use prost::Message;

use super::Thread;
use crate::base::contents;
use crate::base::finding::{Finding, FindingCode, Severity};

/// Rises only when an older reader would get wrong numbers.
pub(crate) const VERSION: u32 = 1;

/// How every recording starts, once unpacked: field 1000, with 16 bytes. pprof passes over it.
pub(crate) const MAGIC: &[u8] = b"\xc2\x3e\x10rgprof recording";

/// The names of the two locations that have no mapping.
pub(crate) const EXCEPTION: &str = "<exception>";
pub(crate) const UNFINISHED: &str = "<unfinished>";

/// The comment by which our export of a `gmon.out` is known when it is read back.
pub(crate) const ESTIMATED: &str = "Call paths and total times are estimates: a function's time is shared among its callers by call count.";

/// Our export of a recording has this comment in its place.
pub(crate) const MEASURED: &str = "Call paths and total times are measured, from stacks.";
/// And this one too, if the recording is from `--record`.
pub(crate) const OF_A_TARGET: &str =
    "Times are those that the target ran, whether it worked or waited.";
/// The origin of what `--record` makes.
pub(crate) const RECORDER: &str = "rgprof --record";

/// The label that holds a thread's name.
pub(crate) const THREAD: &str = "thread";
/// The label that holds a sample's place in [`Header::threads`], counted from one.
pub(crate) const THREAD_NUMBER: &str = "thread_number";
/// The label that holds nanoseconds since the start.
pub(crate) const TIME: &str = "time";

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
            is_idle: thread.is_idle,
        }
    }
}

impl From<StoredThread> for Thread {
    fn from(stored: StoredThread) -> Self {
        Self {
            name: stored.name,
            id: stored.id,
            process: stored.process_name.map(|name| (name, stored.process_id)),
            is_idle: stored.is_idle,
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
