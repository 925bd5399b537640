//! The counters of `-e '{a,b}:S'`, a group that only its leader samples.

use rustc_hash::FxHashMap;

use super::MOST_IDS;
use crate::import::fault::Fault;

/// The latest value of each counter, by its id and, if it is inherited, its thread.
#[derive(Clone, Default)]
pub(super) struct Counters(FxHashMap<(u64, Option<i32>), u64>);

impl Counters {
    /// Takes a counter's new value, and says what it has gained.
    pub fn advance(&mut self, id: u64, thread: Option<i32>, value: u64) -> Result<u64, Fault> {
        let last = self.0.insert((id, thread), value).unwrap_or(0);
        if self.0.len() > MOST_IDS {
            return Err(Fault::too_large(format!("{MOST_IDS} counters")));
        }
        // An inherited counter starts again when a new thread gets an old one's number.
        let after_fall = if thread.is_some() { value } else { 0 };
        Ok(value.checked_sub(last).unwrap_or(after_fall))
    }
}
