//! Judges the call chains that the kernel made: which of them stop early, and why.

use linux_perf_data::linux_perf_event_reader::{CpuMode, SampleRecord};

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::percent;
use crate::recording::Paths;

/// A library without frame pointers loses a few callers in any healthy profile.
const MATERIAL_SHARE: f64 = 0.2;

/// What following one chain has shown.
pub(super) struct Chain {
    /// How many frames it gave, and how many of those are not the kernel's.
    pub steps: usize,
    pub user_steps: usize,
    pub depth_limit: usize,
    /// Its thread runs a program, and is not the kernel's own.
    pub has_program: bool,
    /// The kernel was told to leave out its user part.
    pub omits_user: bool,
}

#[derive(Default)]
pub(super) struct Chains {
    is_simpleperf: bool,
    /// Whether any stack has a user part, be it from a chain or from a copy.
    pub has_user_parts: bool,
    /// The weights of a program's chains that have no user part, of those that have no caller, of
    /// those at the limit, and of all.
    kernel_only: f64,
    lone: f64,
    too_deep: f64,
    all: f64,
    /// The limit that a chain has reached.
    depth_limit: usize,
}

impl Chains {
    pub fn new(is_simpleperf: bool) -> Self {
        Self {
            is_simpleperf,
            ..Self::default()
        }
    }

    /// Counts a chain, and says whether it stops before its root.
    pub fn judge(&mut self, sample: &SampleRecord<'_>, chain: &Chain, weight: f64) -> bool {
        let entries = sample.callchain.as_ref().map_or(0, |it| it.len());
        // At the limit, a chain is longer still by its marks of context.
        let was_cut = !self.is_simpleperf && entries > chain.depth_limit;
        let is_in_user = sample.cpu_mode == CpuMode::User;
        self.all += weight;
        match chain.user_steps {
            1 => self.lone += weight,
            _ if was_cut && chain.steps > chain.depth_limit / 2 => {
                self.too_deep += weight;
                if weight > 0.0 {
                    self.depth_limit = chain.depth_limit;
                }
            }
            0 if chain.has_program || is_in_user => {
                self.kernel_only += weight;
                // A thread that is ending has no user stack left, so its chain is whole.
                return chain.omits_user || is_in_user;
            }
            _ => return false,
        }
        true
    }

    pub fn paths(&self) -> Paths {
        match self.kernel_only > 0.0 && !self.has_user_parts {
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
                "the stacks have no user part, so the total of a program's function lacks all \
                 that it calls. Record with {plain}"
            );
            return Some(Severity::Warning.of(FindingCode::ShortStacks, message));
        }
        let (weight, cause) = match self.lone >= self.too_deep {
            true => (
                self.lone,
                format!(
                    "have no caller, as happens in code without frame pointers. Record with \
                     {dwarf}, or build with -fno-omit-frame-pointer"
                ),
            ),
            false => (
                self.too_deep,
                format!(
                    "end at the kernel's limit of {} frames. Raise it with `sysctl \
                     kernel.perf_event_max_stack=1024`",
                    self.depth_limit
                ),
            ),
        };
        (weight > self.all * MATERIAL_SHARE / 10.0).then(|| {
            let message = format!("{} of the stacks {cause}", percent(weight, self.all));
            Severity::warning_if(weight >= self.all * MATERIAL_SHARE)
                .of(FindingCode::ShortStacks, message)
        })
    }
}
