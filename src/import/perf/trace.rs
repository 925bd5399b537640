//! A processor's trace of instructions, which a perf.data can hold in place of samples.

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::import::fault::Fault;

/// By the number that perf gives its kind.
#[derive(Clone, Copy)]
pub(super) struct Trace {
    pub kind: u32,
    pub is_simpleperf: bool,
}

impl Trace {
    /// For a file that has no samples.
    pub fn refusal(self) -> Fault {
        let cause = format!("holds {}, and no samples", self.name());
        Fault::Unusable(cause, self.cure())
    }

    /// For a file that has samples too.
    pub fn finding(self) -> Finding {
        let (name, cure) = (self.name(), self.cure());
        let message = format!("the file also holds {name}, which is not read; {cure}");
        Severity::Note.of(FindingCode::LostSamples, message)
    }

    fn name(self) -> &'static str {
        match self.kind {
            1 => "a trace of Intel PT",
            2 => "a trace of Intel BTS",
            3 => "an ETM trace",
            4 => "a trace of Arm SPE",
            _ => "a processor's trace",
        }
    }

    fn cure(self) -> &'static str {
        match self.is_simpleperf {
            true => {
                "`simpleperf inject -i FILE` converts it for a compiler; for a profile, record with \
                 -e cpu-clock"
            }
            false => {
                "convert it to samples with `perf inject --itrace=i1000ig --strip -i FILE -o NEW`"
            }
        }
    }
}
