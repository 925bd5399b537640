//! A sample's chain of addresses, gathered from wherever the recording keeps its parts.

use std::hash::{Hash, Hasher};

use super::StackReader;
use super::flaws::Limit;
use crate::import::perf::events::Event;
use crate::import::perf::format::attribute::{branch, field, flag};
use crate::import::perf::format::cursor::Cursor;
use crate::import::perf::format::records::Mode;
use crate::import::perf::format::sample::SampleRecord;
use crate::import::perf::tasks::Process;

/// An entry from this one up is no address, and says whose the next ones are.
const FIRST_CONTEXT: u64 = -4095_i64 as u64;
const CONTEXT_KERNEL: u64 = -128_i64 as u64;
const CONTEXT_USER: u64 = -512_i64 as u64;
/// The user part comes in a later record, which has the cookie that follows this.
const CONTEXT_USER_DEFERRED: u64 = -640_i64 as u64;
/// How many calls Intel's processors have remembered since Skylake.
const USUAL_BRANCH_LIMIT: usize = 32;

/// All that decides a stack, but for the contents of a copy.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Chain {
    /// The [`Process::version`] in which its addresses hold.
    version: u64,
    pub mode: Mode,
    pub ip: u64,
    /// Innermost first, with marks of context.
    pub entries: Vec<u64>,
    /// The program's link register.
    pub link: Option<u64>,
    /// The program counter and the stack pointer of a copy that stands for the user part.
    pub copy: Option<(u64, u64)>,
    /// A chain was asked for.
    pub is_recorded: bool,
    /// The kernel found the user part by frame pointers.
    pub has_frame_pointers: bool,
    /// The user part never came, or was left out with no copy to unwind in its place.
    pub omits_user: bool,
    /// The limit on its length, if it has reached that.
    pub limit: Option<Limit>,
}

/// The other fields seldom tell two chains apart.
impl Hash for Chain {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.version, self.ip, self.copy, self.link, &self.entries).hash(state);
    }
}

impl Chain {
    pub fn has_user_part(&self) -> bool {
        let mut contexts = self.entries.iter().scan(self.mode, |mode, &entry| {
            *mode = mode_of(entry).unwrap_or(*mode);
            Some((*mode, entry))
        });
        contexts.any(|(mode, entry)| mode == Mode::User && entry < FIRST_CONTEXT)
    }

    /// Where the program's own counter stands among the entries.
    fn user_start(&self) -> Option<usize> {
        let start = self.entries.iter().position(|&it| it == CONTEXT_USER)? + 1;
        (start < self.entries.len()).then_some(start)
    }
}

/// `None` for an address.
pub(super) fn mode_of(entry: u64) -> Option<Mode> {
    match entry {
        CONTEXT_KERNEL => Some(Mode::Kernel),
        CONTEXT_USER => Some(Mode::User),
        FIRST_CONTEXT.. => Some(Mode::Other),
        _ => None,
    }
}

impl StackReader<'_> {
    /// Makes [`Self::chain`] that of the sample.
    pub(super) fn gather(&mut self, sample: &SampleRecord<'_>, event: &Event, process: &Process) {
        let mut entries = std::mem::take(&mut self.chain.entries);
        entries.clear();
        entries.extend(sample.chain.into_iter().flat_map(Cursor::words));
        let link = self.numbering.and_then(|it| it.link());
        // At the limit, a chain is longer still by its marks of context.
        let is_cut = !self.is_simpleperf && entries.len() > event.depth_limit();
        let has_user_part = !event.attribute.has(flag::EXCLUDE_CALLCHAIN_USER);
        let is_unwound = event.attribute.carries(field::STACK_USER) && self.numbering.is_some();
        self.chain = Chain {
            version: process.version,
            mode: sample.mode,
            ip: sample.ip,
            entries,
            link: link.and_then(|number| sample.registers?.get(number)),
            copy: None,
            is_recorded: sample.chain.is_some(),
            has_frame_pointers: has_user_part,
            omits_user: !has_user_part && !is_unwound,
            limit: is_cut.then(|| Limit::Kernel(event.depth_limit())),
        };
        self.add_deferred_part();
        if event.attribute.branches & branch::CALL_STACK != 0 {
            self.use_branches(sample);
        }
        // `memcmp` takes very long over two empty lists, which point at no memory.
        self.chain.entries.push(FIRST_CONTEXT);
    }

    fn add_deferred_part(&mut self) {
        let chain = &mut self.chain;
        let [ref kernel @ .., CONTEXT_USER_DEFERRED, cookie] = chain.entries[..] else {
            return;
        };
        chain.entries.truncate(kernel.len());
        match self.deferred.get(cookie) {
            Some(user) => chain.entries.extend([CONTEXT_USER].iter().chain(user)),
            None => chain.omits_user = true,
        }
    }

    /// With `--call-graph lbr`, the processor remembers the calls that have not returned.
    fn use_branches(&mut self, sample: &SampleRecord<'_>) {
        let chain = &mut self.chain;
        let mut calls = sample.branch_sites().take_while(|&it| it != 0).peekable();
        match chain.user_start() {
            _ if calls.peek().is_none() => return,
            Some(start) => chain.entries.truncate(start + 1),
            None if chain.mode == Mode::User => chain.entries = vec![CONTEXT_USER, chain.ip],
            None => return,
        }
        let before = chain.entries.len();
        // Like a return address, each then lies just past a byte of its call.
        (chain.entries).extend(calls.map(|it| it.wrapping_add(1)));
        let limit = self.branch_limit.unwrap_or(USUAL_BRANCH_LIMIT);
        chain.limit = (chain.entries.len() - before >= limit).then_some(Limit::Branches(limit));
        (chain.is_recorded, chain.has_frame_pointers) = (true, false);
    }
}
