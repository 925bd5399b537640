//! Independent work on more than one core.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// More threads than this cost more to start, and in memory, than they save.
const MOST_THREADS: usize = 8;

/// Runs both, at the same time if `worthwhile` and a thread can be had.
pub(crate) fn join<A, B: Send>(
    worthwhile: bool,
    here: impl FnOnce() -> A,
    aside: impl Fn() -> B + Sync,
) -> (A, B) {
    thread::scope(|scope| {
        let thread = worthwhile.then(|| thread::Builder::new().spawn_scoped(scope, &aside));
        let first = here();
        match thread {
            Some(Ok(thread)) => (first, finish(thread)),
            _ => (first, aside()),
        }
    })
}

/// Maps `items` in order. Each thread reuses one `Scratch`.
pub(crate) fn map<Item: Sync, Scratch: Default, Output: Send>(
    worthwhile: bool,
    items: &[Item],
    work: impl Fn(&mut Scratch, &Item) -> Output + Sync,
) -> Vec<Output> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut scratch = Scratch::default();
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return done;
            };
            done.push((index, work(&mut scratch, item)));
        }
    };
    let threads = if worthwhile { cores() } else { 1 }.min(items.len());
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, worker).ok())
            .collect();
        let mut done = worker();
        done.extend(helpers.into_iter().flat_map(finish));
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, output)| output).collect()
}

fn cores() -> usize {
    thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(MOST_THREADS)
}

fn finish<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
