//! The user parts of chains, which a newer kernel may write only when the thread leaves it again.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::import::fault::Fault;
use crate::import::perf::format::records::{Records, kind};

/// Of chains and distinct addresses together, which then take about a gigabyte.
const MOST_KEPT: usize = 30_000_000;

/// A wait needs its stack before that is written, so all are read ahead, when the first is needed.
pub(super) struct DeferredChains<'m> {
    unread: Option<&'m dyn Fn() -> Records<'m>>,
    /// Where each chain stands in `entries`. Equal chains are there once.
    by_cookie: FxHashMap<u64, Range<usize>>,
    entries: Vec<u64>,
}

impl<'m> DeferredChains<'m> {
    pub fn new(records: &'m dyn Fn() -> Records<'m>) -> Self {
        Self {
            unread: Some(records),
            by_cookie: FxHashMap::default(),
            entries: Vec::new(),
        }
    }

    /// `None` if it was lost, or the thread never left the kernel.
    pub fn get(&mut self, cookie: u64) -> Option<&[u64]> {
        if let Some(records) = self.unread.take() {
            self.read(records());
        }
        self.entries.get(self.by_cookie.get(&cookie)?.clone())
    }

    pub fn check_size(&self) -> Result<(), Fault> {
        match self.by_cookie.len() + self.entries.len() {
            ..=MOST_KEPT => Ok(()),
            _ => Err(Fault::too_large(format!(
                "{MOST_KEPT} deferred chains and their frames"
            ))),
        }
    }

    /// Stops at a fault, which the replay will meet too.
    fn read(&mut self, records: Records<'_>) {
        let mut known = FxHashMap::<Vec<u8>, Range<usize>>::default();
        for record in records.flatten() {
            let mut body = record.body();
            if record.kind == kind::CALLCHAIN_DEFERRED
                && let Some((cookie, length)) = body.u64().zip(body.u64())
                && let Some(chain) = body.take_words(length)
            {
                let place = known.entry(chain.rest.to_vec()).or_insert_with(|| {
                    let start = self.entries.len();
                    self.entries.extend(chain.words());
                    start..self.entries.len()
                });
                self.by_cookie.insert(cookie, place.clone());
                if self.check_size().is_err() {
                    return;
                }
            }
        }
    }
}
