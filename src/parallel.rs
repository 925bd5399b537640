//! Independent work on more than one core.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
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

/// Maps `items` and hands each output to `take`, in order. Only a few outputs exist at a time.
pub(crate) fn stream<Item: Sync, Output: Send, E>(
    worthwhile: bool,
    items: &[Item],
    work: impl Fn(&Item) -> Output + Sync,
    mut take: impl FnMut(Output) -> Result<(), E>,
) -> Result<(), E> {
    /// How far a thread may run ahead of `take`.
    const BACKLOG: usize = 8;
    let threads = if worthwhile { cores() } else { 1 };
    let work = &work;
    thread::scope(|scope| {
        // Items are dealt out in turn. This thread keeps the first turn, and any that found no thread.
        let start = |turn| {
            let (sender, receiver) = mpsc::sync_channel(BACKLOG);
            let mut outputs = items.iter().skip(turn).step_by(threads).map(work);
            let send_all = move || outputs.try_for_each(|output| sender.send(output)).is_ok();
            thread::Builder::new()
                .spawn_scoped(scope, send_all)
                .ok()
                .map(|_| receiver)
        };
        let turns: Vec<_> = [None].into_iter().chain((1..threads).map(start)).collect();
        items
            .iter()
            .zip(turns.iter().cycle())
            .try_for_each(|(item, turn)| {
                let received = turn.as_ref().and_then(|receiver| receiver.recv().ok());
                take(received.unwrap_or_else(|| work(item)))
            })
    })
}

fn cores() -> usize {
    thread::available_parallelism()
        .map_or(1, NonZero::get)
        .min(MOST_THREADS)
}

fn finish<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
