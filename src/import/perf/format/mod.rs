//! The bytes of a perf.data, after `perf_event_open(2)` and perf's description of its files.
//!
//! `linux-perf-data` reads this format too. `docs/performance.md` says why it does not serve.

pub(super) mod ahead;
pub(super) mod attribute;
mod compressed;
pub(super) mod cursor;
pub(super) mod embedded;
pub(super) mod header;
mod pieces;
pub(super) mod queue;
pub(super) mod records;
pub(super) mod sample;
