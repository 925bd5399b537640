//! What `fork` does to glibc's profiles. A child inherits the counts so far, and no timer.

use rustc_hash::FxHashMap;

use super::Case;
use super::wording::first_of;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::shell;
use crate::base::wording::plural;
use crate::gmon::{Producer, Source};
use crate::image::known_symbols::Feature;

pub(super) const RESTART: &str =
    "in each child, call _mcleanup() and then monstartup(&__executable_start, &etext)";
/// A child with fewer calls may be too short for a sample.
pub(super) const CALLS_OF_A_BUSY_CHILD: u64 = 100_000;
/// No machine makes more counted calls in a second.
const MOST_CALLS_A_SECOND: f64 = 1e9;

/// So many calls must have taken longer than the samples say.
pub(super) fn outrun_the_timer(calls: u64, samples: u64, rate: u32) -> bool {
    calls as f64 / MOST_CALLS_A_SECOND * f64::from(rate) >= samples as f64 * 2.0 + 1.0
}

/// `GMON_OUT_PREFIX` ends a file's name with the process id.
pub(super) fn without_pid(name: &str) -> Option<&str> {
    let (prefix, pid) = name.rsplit_once('.')?;
    pid.parse::<u32>().is_ok().then_some(prefix)
}

pub(super) fn forks_without_timer(case: &Case<'_>) -> bool {
    case.has(Feature::Fork) && !case.has(Feature::Restart) && !case.has(Feature::SetsTimer)
}

pub(super) fn forked(case: &Case<'_>) -> Option<Finding> {
    if case.producer != Producer::Glibc {
        return None;
    }
    let (is_shown, message) = match (timerless(case), repeated(case)) {
        (Some(evidence), _) | (_, Some(evidence)) => (true, format!("{evidence}; {RESTART}")),
        _ => (false, merely_forks(case)?),
    };
    Some(Severity::warning_if(is_shown).of(FindingCode::Forked, message))
}

/// With no sample in any file, that is `no-samples`.
fn timerless(case: &Case<'_>) -> Option<String> {
    let may_fork = forks_without_timer(case);
    let is_starved = |source: &&Source| {
        outrun_the_timer(source.calls, source.samples, source.rate)
            || may_fork && source.samples == 0 && source.calls >= CALLS_OF_A_BUSY_CHILD
    };
    let sources = &case.profile.sources;
    let (source, subject) = first_of(sources.iter().filter(is_starved))?;
    (case.samples > 0 && (may_fork || sources.len() > 1)).then(|| {
        format!(
            "{subject} has {} and {}, so its time is missing: a forked child does not inherit the \
             profiling timer",
            plural(source.calls, "call"),
            plural(source.samples, "sample"),
        )
    })
}

/// Children that do not `exec` share their parent's past. Of those that may, equal calls prove it.
fn repeated(case: &Case<'_>) -> Option<String> {
    if !forks_without_timer(case) {
        return None;
    }
    // Runs of one command resemble each other, as a parent and its child do not.
    let sources = &case.profile.sources;
    let is_like_first = |it: &Source| {
        let first = &sources[0];
        it.arc_digest == first.arc_digest
            && it.samples.abs_diff(first.samples) <= it.samples.min(first.samples).max(1)
    };
    if sources.iter().all(is_like_first) {
        return None;
    }
    let mut seen = FxHashMap::default();
    let (first, second) = sources.iter().find_map(|source| {
        let family = without_pid(&source.name).filter(|_| source.calls > 0)?;
        let proof = case.has(Feature::Exec).then_some(source.arc_digest);
        let earlier: &Source = seen.insert((family, proof), source)?;
        (earlier.name != source.name).then_some((earlier, source))
    })?;
    Some(format!(
        "{} and {} come from a program that forks. A child inherits its parent's counts, so the \
         sum includes them twice. It does not inherit the profiling timer, so its own time is \
         missing",
        first.name, second.name,
    ))
}

fn merely_forks(case: &Case<'_>) -> Option<String> {
    if !case.has(Feature::Fork) {
        return None;
    }
    let sources = &case.profile.sources;
    let restart = (!case.has(Feature::Restart)).then_some(RESTART);
    let (state, cure) = match (
        sources.first().and_then(|s| without_pid(&s.name)),
        &sources[..],
    ) {
        (Some(prefix), [_]) => (
            "this is the profile of one process",
            format!(
                "to include the others, pass them all as {}",
                shell::with_any_ending(prefix)
            ),
        ),
        (Some(_), _) => (
            "a child inherits its parent's counts, so a sum of their profiles includes those twice",
            restart?.to_owned(),
        ),
        (None, _) => (
            "the last process to exit overwrites the profiles of the others",
            "set GMON_OUT_PREFIX=gmon.out to get one file per process".to_owned()
                + &restart.map_or(String::new(), |restart| format!(", and {restart}")),
        ),
    };
    Some(format!("the program can fork, and {state}; {cure}"))
}
