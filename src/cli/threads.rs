//! The threads on which the library's parallel work runs.

use std::num::NonZero;
use std::path::Path;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More than this cost more to start, and in memory, than they save.
const MOST_THREADS: usize = 8;
/// Less input than this is done with in a few milliseconds.
const BYTES_WORTH_THREADS: u64 = 256 << 10;

/// Makes the calling thread one of a pool, which rayon then uses in place of its global one.
/// The other threads work until the pool is dropped.
pub(super) fn start(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Option<ThreadPool> {
    let files = inputs.into_iter().flat_map(|path| path.as_ref().metadata());
    let bytes = files.fold(0, |sum, file| file.len().saturating_add(sum));
    let threads = if bytes < BYTES_WORTH_THREADS {
        1
    } else {
        thread::available_parallelism().map_or(1, NonZero::get)
    };
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads.min(MOST_THREADS))
        .use_current_thread()
        // A thread that cannot be had takes no work, so the others do it all.
        .spawn_handler(|worker| {
            let _ = thread::Builder::new().spawn(|| worker.run());
            Ok(())
        });
    pool.build().ok()
}
