//! Code that runs where the sampler cannot see it.
//!
//! Samples just after interrupts are unmasked are a warning from 25% and a note from 5%. The other
//! cases are notes.

use super::FEWEST_TELLING;
use super::stuck::ONE_INSTRUCTION;
use super::totals::{Totals, total};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural};
use crate::gmon::Producer;
use crate::image::known_symbols::stem;
use crate::precise::Share;
use crate::precise::profiler::is_profiler;
use crate::program::names::name;
use crate::program::table::FunctionId;

const CODE: FindingCode = FindingCode::Unsampled;
/// Of the samples, at the end of one masked stretch.
const SOME_MASKED: f64 = 0.05;
const MUCH_MASKED: f64 = 0.25;
/// A function with no larger a share of the samples has next to none.
const NEXT_TO_NONE: f64 = 0.01;
/// Fewer calls than this may have missed the samples by chance.
const MANY_CALLS: u64 = 100;
/// These end at a tick.
const SLEEPS: [&str; 13] = [
    "sleep",
    "usleep",
    "nanosleep",
    "clock_nanosleep",
    "thrd_sleep",
    "nxsig_sleep",
    "nxsig_usleep",
    "nxsched_usleep",
    "vTaskDelay",
    "vTaskDelayUntil",
    "xTaskDelayUntil",
    "osDelay",
    "tx_thread_sleep",
];
/// `read` and `write` are left out, since nearly every program calls them.
const WAITS: [&str; 19] = [
    "ioctl",
    "poll",
    "ppoll",
    "select",
    "pselect",
    "epoll_wait",
    "pause",
    "accept",
    "connect",
    "recv",
    "recvfrom",
    "recvmsg",
    "fsync",
    "fdatasync",
    "system",
    "sem_wait",
    "sem_timedwait",
    "pthread_cond_wait",
    "pthread_cond_timedwait",
];

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    use Producer::{AndroidNdk, BareMetal, EspIdf, Glibc, NuttX};
    let case = totals.case;
    let note = |message: Option<String>| Some(Severity::Note.of(CODE, message?));
    match case.producer {
        _ if case.samples == 0 => None,
        _ if case.profile.sources.iter().any(|s| s.samples_entries) => note(Some(
            "this sampler does not read the PC. It charges the function that was entered last, \
             even after that function has returned, so a function's time includes its caller's \
             time up to the next call"
                .into(),
        )),
        NuttX | BareMetal | EspIdf if case.asked.warnings_only => masked(totals),
        NuttX | BareMetal | EspIdf => masked(totals)
            .or_else(|| note(woken_by_the_tick(totals).or_else(|| once_a_tick(totals)))),
        Glibc | AndroidNdk if !case.asked.warnings_only => {
            note(waiter(totals).map(|(id, wait)| {
                format!(
                    "{} ran and calls {wait}, but only CPU time is sampled, so the time it waits \
                     is not in the profile; measure the waits with strace -T",
                    name(&totals.functions[id]),
                )
            }))
        }
        _ => None,
    }
}

/// A function that ran, has next to no samples, and calls one that waits.
pub(super) fn waiter(totals: &Totals<'_>) -> Option<(FunctionId, &'static str)> {
    first_to_call(totals, &[&SLEEPS[..], &WAITS].concat(), 1)
}

fn woken_by_the_tick(totals: &Totals<'_>) -> Option<String> {
    let (id, sleep) = first_to_call(totals, &SLEEPS, MANY_CALLS)?;
    Some(format!(
        "{} calls {sleep}, so the tick wakes it just after each sample, and its work before the \
         next tick is never sampled; use --record, which samples independently of the tick",
        name(&totals.functions[id]),
    ))
}

/// Of the seldom sampled functions that took or made `fewest` calls from one place.
fn first_to_call(
    totals: &Totals<'_>,
    waits: &[&'static str],
    fewest: u64,
) -> Option<(FunctionId, &'static str)> {
    let mut is_busy = vec![false; totals.functions.len()];
    let ends = totals.callers().iter().zip(&totals.callees);
    for (arc, (&caller, &callee)) in totals.case.profile.arcs.iter().zip(ends) {
        if arc.count >= fewest {
            (is_busy[caller], is_busy[callee]) = (true, true);
        }
    }
    let as_wait = |name: &[u8]| waits.iter().copied().find(|wait| wait.as_bytes() == name);
    let is_suspect = |&id: &FunctionId| {
        is_busy[id]
            && totals.samples[id] <= NEXT_TO_NONE * totals.case.samples as f64
            && as_wait(stem(&totals.functions[id].name)).is_none()
    };
    let mut suspects = totals.ids().filter(is_suspect);
    suspects.find_map(|id| Some((id, totals.names_called_by(id).find_map(as_wait)?)))
}

/// What the sampler's own interrupt runs cannot be interrupted by it.
fn once_a_tick(totals: &Totals<'_>) -> Option<String> {
    let (functions, samples) = (totals.functions, totals.case.samples);
    let is_in_step = |&id: &FunctionId| {
        totals.samples[id] == 0.0 && totals.calls[id].abs_diff(samples) <= samples / 100
    };
    let size = |&id: &FunctionId| functions[id].end - functions[id].address;
    let largest = totals.ids().filter(is_in_step).max_by_key(size)?;
    (samples >= MANY_CALLS).then(|| {
        format!(
            "{} has {}, one for each sample, but no samples of its own. It runs in step with the \
             tick, so its time is not in the profile; use --record, which samples independently \
             of the tick",
            name(&functions[largest]),
            plural(totals.calls[largest], "call"),
        )
    })
}

/// A tick that falls due while interrupts are masked is taken as soon as they are unmasked.
fn masked(totals: &Totals<'_>) -> Option<Finding> {
    let (image, all) = (totals.case.image, totals.case.samples as f64);
    let follows_unmasking = |share: &Share| {
        let (function, start) = (&totals.functions[share.function], share.addresses.start);
        // One more instruction may run before the interrupt is taken.
        let mut ends = start.saturating_sub(4)..share.addresses.end;
        // An idle loop sleeps with them masked, and its time is then in the right place.
        let is_idle = image.waits_shortly_before(start, function.address);
        // `mcount` masks them only around its own work.
        let is_blameless = is_profiler(&function.name) || is_idle;
        share.bin.end - share.bin.start <= 4 * ONE_INSTRUCTION
            && !is_blameless
            && ends.any(|end| image.unmasks_before(end))
    };
    let hot = totals
        .bins()
        .filter(|bin| total(bin) >= FEWEST_TELLING.max(SOME_MASKED * all));
    let bin = (hot.filter(|bin| bin.iter().any(follows_unmasking)))
        .max_by(|a, b| total(a).total_cmp(&total(b)))?;
    let share = bin.first()?;
    let message = format!(
        "{} of the samples are at {:#x} in {}, just after interrupts are unmasked, so that time \
         belongs to the code that ran while they were masked; use --record, which samples \
         through a debug probe",
        percent(total(bin), all),
        share.addresses.start,
        name(&totals.functions[share.function]),
    );
    Some(Severity::warning_if(total(bin) >= MUCH_MASKED * all).of(CODE, message))
}
