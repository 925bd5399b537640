//! Finds the states of a recording whose file has none, from its stacks alone.

use rustc_hash::FxHashMap;

use super::waiting::{SystemCall, place_in_image};
use super::{Classifier, Moment, names};
use crate::base::finding::FindingCode;
use crate::base::state::State;
use crate::modules::{Address, ModuleId, Modules, is_shared_library};
use crate::recording::{Recording, Sample, StackEntry, StackId, Thread, ThreadNumbers};
use crate::unwind::WORTH_A_NOTE;

/// A C library makes a system call within so many frames of the function that the program called.
const LIBRARY_FRAMES: usize = 3;

/// For what `--record` stored in version 1.
pub(crate) fn infer_all(recording: &mut Recording, modules: &Modules) {
    let mut classifier = Classifier::new(modules);
    if is_of_process(recording, &mut classifier, modules) {
        return find_waiting(recording, &mut classifier, modules);
    }
    find_cores(recording);
    reassign(
        recording,
        |_| true,
        |entries, thread, core| {
            let moment = Moment {
                core,
                task: Some(thread.clone()),
                ..Moment::default()
            };
            Some(classifier.owner(entries, moment, modules))
        },
    );
    // The recorder counted the stacks of interrupts as short if the code outside them was lost.
    if !has_short_stacks(recording) {
        (recording.findings).retain(|it| it.code != FindingCode::ShortStacks);
    }
}

fn has_short_stacks(recording: &Recording) -> bool {
    let mut is_short = Vec::new();
    for &(caller, entry) in recording.stacks.nodes() {
        let is_below_short =
            caller.is_some_and(|it| is_short[it]) && entry != StackEntry::Interrupt;
        is_short.push(is_below_short || entry == StackEntry::Unfinished);
    }
    let weights = recording
        .samples
        .iter()
        .map(|it| (is_short[it.stack], it.weight));
    let short: f64 = weights.clone().filter(|it| it.0).map(|it| it.1).sum();
    short >= WORTH_A_NOTE * weights.map(|it| it.1).sum::<f64>()
}

/// For bare addresses, whose stacks do not show interrupts or tasks.
pub(crate) fn find_sleep(recording: &mut Recording, modules: &Modules) {
    let mut classifier = Classifier::new(modules);
    reassign(
        recording,
        |_| true,
        |entries, _, core| {
            let frames = Vec::from_iter(entries.iter().filter_map(|it| it.address()));
            let is_idle = classifier.sleeps_at(*frames.first()?, modules)
                || is_in_zephyrs_idle(&frames, &mut classifier, modules);
            is_idle.then(|| Thread::of_idle_core(core))
        },
    );
}

/// Zephyr sleeps with interrupts masked, so the one that samples it falls some way past the `wfi`.
fn is_in_zephyrs_idle(frames: &[Address], classifier: &mut Classifier, modules: &Modules) -> bool {
    let mut is_named = |at, test: fn(&[u8]) -> bool| classifier.is_named(at, test, modules);
    matches!(*frames, [pc, ..] if is_named(pc, |it| it == b"arch_cpu_idle"))
        || matches!(*frames, [.., task, root]
            if is_named(task, |it| it == b"idle") && is_named(root, |it| it == b"z_thread_entry"))
}

/// For a whole system that perf or simpleperf recorded. A recording of some programs has only the
/// interrupts that happened to fall on those, and leaves them with their threads as both tools do.
pub(crate) fn find_kernel_interrupts(recording: &mut Recording, modules: &Modules) {
    if recording.cores == 0 {
        return;
    }
    let mut all = modules.iter();
    let Some((kernel, _)) = all.find(|(_, it)| it.is_kernel() && it.has_names()) else {
        return;
    };
    let mut classifier = Classifier::new(modules);
    reassign(
        recording,
        |pc| pc.module == kernel,
        |entries, _, _| {
            let in_kernel = entries
                .iter()
                .map_while(|it| it.address().filter(|at| at.module == kernel));
            let mut frames: Vec<_> = in_kernel.collect();
            let entry = (frames.iter())
                .rposition(|&at| classifier.is_named(at, names::is_in_linux_interrupt, modules))?;
            // Without stacks, only the first frames of interrupts would be found.
            entries.get(entry + 1)?;
            entries.insert(entry + 1, StackEntry::Interrupt);
            frames.truncate(entry + 1);
            Some(Thread::of_handler(
                classifier.handler_name(&frames, None, modules),
            ))
        },
    );
}

/// Gives the samples on a core whose program counter `may_move` to the thread that `owner` names for
/// their stack, thread and core, if it names one. It may change the stack, which has the innermost first.
fn reassign(
    recording: &mut Recording,
    mut may_move: impl FnMut(Address) -> bool,
    mut owner: impl FnMut(&mut Vec<StackEntry>, &Thread, u16) -> Option<Thread>,
) {
    let Recording {
        samples,
        stacks,
        threads,
        ..
    } = recording;
    let (mut numbers, mut moved) = (ThreadNumbers::of(threads), FxHashMap::default());
    for sample in samples.iter_mut().filter(|it| !it.is_waiting) {
        if !stacks.nodes()[sample.stack.index()]
            .1
            .address()
            .is_some_and(&mut may_move)
        {
            continue;
        }
        let Sample {
            stack,
            thread,
            core,
            ..
        } = *sample;
        let place = *moved.entry((stack, thread, core)).or_insert_with(|| {
            let mut entries: Vec<_> = stacks.entries(stack).collect();
            let owner = owner(&mut entries, &threads[thread as usize], core)?;
            Some((
                stacks.add(entries.into_iter().rev())?,
                numbers.number(owner, threads),
            ))
        });
        (sample.stack, sample.thread) = place.unwrap_or((stack, thread));
    }
}

/// Version 1 does not say what its target was, but a process has a C library or shared libraries.
fn is_of_process(recording: &Recording, classifier: &mut Classifier, modules: &Modules) -> bool {
    let is_of_board = |it: &Thread| it.state == State::Idle || it.core().is_some();
    let mut addresses = recording
        .stacks
        .nodes()
        .iter()
        .filter_map(|it| it.1.address());
    !recording.threads.iter().any(is_of_board)
        && addresses.any(|at| {
            is_shared_library(&modules[at.module].path)
                || classifier.is_named(at, names::starts_a_process, modules)
        })
}

/// Each halt gave a sample for every core, in order, and these have one time.
fn find_cores(recording: &mut Recording) {
    for halt in recording.samples.chunk_by_mut(|a, b| a.time == b.time) {
        for (sample, position) in halt.iter_mut().zip(0..u16::MAX) {
            sample.core = recording.threads[sample.thread as usize]
                .core()
                .unwrap_or(position);
            recording.cores = recording.cores.max(sample.core.saturating_add(1));
        }
    }
}

/// The result of a system call was not stored, so the name of its function must say if it blocks.
fn find_waiting(recording: &mut Recording, classifier: &mut Classifier, modules: &Modules) {
    let (stacks, mut known) = (&recording.stacks, FxHashMap::<StackId, bool>::default());
    for sample in &mut recording.samples {
        sample.is_waiting = *known.entry(sample.stack).or_insert_with(|| {
            let frames = stacks.entries(sample.stack).map_while(StackEntry::address);
            let frames: Vec<_> = frames.take(LIBRARY_FRAMES).collect();
            let Some(&pc) = frames.first() else {
                return false;
            };
            let mut in_library = frames.iter().filter(|at| at.module == pc.module);
            // Without the code, only a library's function is taken for a system call.
            let place = place_in_image(pc, modules);
            place.map_or(pc.module != ModuleId::MAIN, |it| {
                it != SystemCall::Elsewhere
            }) && in_library.any(|&at| classifier.is_named(at, names::may_block, modules))
        });
    }
}
