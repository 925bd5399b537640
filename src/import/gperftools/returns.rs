//! Which of the addresses after a program counter are its callers'.
//!
//! A repeated program counter is dropped unless it follows a call. pprof drops any caller that all
//! stacks share, but a real one is kept here.

use super::maps::Maps;
use super::words::Words;
use crate::image::code::Before;
use crate::import::builds::before;
use crate::modules::{Address, ModuleId, Modules};

/// The profiler's two handlers of its signal, and the code that returns from the signal.
const MOST_SIGNAL_FRAMES: usize = 3;

/// How many frames after each program counter are of the profiler's own signal. Old releases of the
/// library leave those in. They end with an address that every stack has at the same depth, and that
/// follows no call.
pub(super) fn signal_frames(words: &Words<'_>, maps: &mut Maps, modules: &mut Modules) -> usize {
    let mut is_return_from_signal = |depth: usize| {
        let mut addresses = words.records().map(|it| it.stack.get(depth).copied());
        let first = addresses.next()??;
        addresses.all(|it| it == Some(first)).then_some(())?;
        // The C library or the kernel has that code.
        let at = maps
            .locate(first, modules)
            .filter(|it| it.module != ModuleId::MAIN)?;
        Some(modules[at.module].path == "[vdso]" || before(at, modules) == Before::NoCall)
    };
    let mut depths = 1..=MOST_SIGNAL_FRAMES;
    (depths.find(|&it| is_return_from_signal(it) == Some(true))).unwrap_or(0)
}

/// A byte of the call that returns to `running`, which is not 0. `None` if that is in no code.
pub(super) fn call(running: u64, maps: &mut Maps, modules: &mut Modules) -> Option<Address> {
    let mut at = maps.locate(running - 1, modules)?;
    // A return to Thumb code has its lowest bit set.
    if let Some(image) = &modules[at.module].image {
        at.offset = image
            .arch()
            .code_address(at.offset.wrapping_add(1))
            .wrapping_sub(1);
    }
    Some(at)
}

/// Whether a stack could return to `at`, as it can to a program counter in a recursive function.
pub(super) fn follows_call(at: Address, modules: &Modules) -> bool {
    matches!(before(at, modules), Before::Call(_) | Before::IndirectCall)
}
