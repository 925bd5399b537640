//! Judges the call chains that the kernel made: which of them lack callers, and why.
//!
//! Flawed chains are a warning from 20% of the stacks and a note from 2%.

use std::collections::BTreeMap;

use super::chain::Chain;
use super::follow::Course;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::percent;
use crate::import::perf::format::records::Mode;
use crate::recording::Paths;

/// A library without frame pointers loses a few callers in any healthy profile.
const MATERIAL_SHARE: f64 = 0.2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flaw {
    /// It is a program's, and has no user part.
    KernelOnly,
    /// It skips a caller that could not be restored.
    Gap,
    TooDeep(Limit),
    /// It has no caller at all.
    Lone,
}

/// The most frames that a chain can have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Limit {
    Kernel(usize),
    /// The processor remembers no more calls.
    Branches(usize),
}

pub(super) struct Flaws {
    is_simpleperf: bool,
    /// Whether any stack has a user part, be it from a chain or from a copy.
    pub has_user_parts: bool,
    weights: BTreeMap<Flaw, f64>,
    /// The weight of all chains.
    all: f64,
}

/// A chain's flaw, and whether it stops before its root. `has_program` is false for a thread of the
/// kernel's own.
pub(super) fn judge(chain: &Chain, course: &Course, has_program: bool) -> (Option<Flaw>, bool) {
    let is_in_user = chain.mode == Mode::User;
    match (course.user_steps, chain.limit) {
        _ if !chain.is_recorded => (None, false),
        (1, _) => (Some(Flaw::Lone), true),
        // Otherwise it reached the limit only by running on where no code is.
        (_, Some(limit @ (Limit::Kernel(most) | Limit::Branches(most))))
            if course.entries > most / 2 =>
        {
            (Some(Flaw::TooDeep(limit)), true)
        }
        // A thread that is ending has no user stack left, so its chain is whole.
        (0, _) if has_program || is_in_user => {
            (Some(Flaw::KernelOnly), chain.omits_user || is_in_user)
        }
        _ => (course.has_gap.then_some(Flaw::Gap), false),
    }
}

impl Flaws {
    pub fn new(is_simpleperf: bool) -> Self {
        Self {
            is_simpleperf,
            has_user_parts: false,
            weights: BTreeMap::new(),
            all: 0.0,
        }
    }

    /// Takes every chain, flawed or not.
    pub fn count(&mut self, flaw: Option<Flaw>, weight: f64) {
        self.all += weight;
        if let Some(flaw) = flaw.filter(|_| weight > 0.0) {
            *self.weights.entry(flaw).or_default() += weight;
        }
    }

    pub fn paths(&self) -> Paths {
        match self.weights.contains_key(&Flaw::KernelOnly) && !self.has_user_parts {
            true => Paths::KernelOnly,
            false => Paths::Measured,
        }
    }

    /// `short-stacks`.
    pub fn finding(&self) -> Option<Finding> {
        let (dwarf, plain) = match self.is_simpleperf {
            true => ("-g", "-g"),
            false => ("--call-graph dwarf", "-g, and without --kernel-callchains"),
        };
        if self.paths() == Paths::KernelOnly {
            let message = format!(
                "the stacks have no user-space frames, so the totals of the program's functions \
                 do not include their callees. Record with {plain}"
            );
            return Some(Severity::Warning.of(FindingCode::ShortStacks, message));
        }
        let causes =
            (self.weights.iter()).filter_map(|(it, &weight)| Some((it.cause(dwarf)?, weight)));
        let (cause, weight) = causes.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (weight > self.all * MATERIAL_SHARE / 10.0).then(|| {
            let message = format!("{} of the stacks {cause}", percent(weight, self.all));
            Severity::warning_if(weight >= self.all * MATERIAL_SHARE)
                .of(FindingCode::ShortStacks, message)
        })
    }
}

impl Flaw {
    /// With its cure. `dwarf` is the recorder's flag for copies of stacks.
    fn cause(self, dwarf: &str) -> Option<String> {
        Some(match self {
            Self::KernelOnly => return None,
            Self::Gap => format!(
                "skip the caller of a function that keeps no frame pointer, and rgprof could not \
                 find that caller from the code. Record with {dwarf}"
            ),
            Self::TooDeep(Limit::Kernel(most)) => format!(
                "end at the kernel's limit of {most} frames. Raise it with `sysctl \
                 kernel.perf_event_max_stack=1024`"
            ),
            Self::TooDeep(Limit::Branches(most)) => {
                format!("end at the {most} calls that the processor remembers. Record with {dwarf}")
            }
            Self::Lone => format!(
                "have no caller, as happens in code without frame pointers. Record with {dwarf}, \
                 or build with -fno-omit-frame-pointer"
            ),
        })
    }
}
