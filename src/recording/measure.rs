//! What a profile measures. Profiles that measure different things are neither added nor compared.

use std::fmt;

use crate::base::finding::{Finding, FindingCode};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Measure {
    /// A `gmon.out`'s samples, which cover one image and nothing that it calls outside.
    Histogram,
    /// The time that a target ran under `--record`, whether it worked or waited.
    TargetTime,
    #[default]
    CpuTime,
    /// As its file calls it: `cycles`, `delay`, `inuse_space`.
    Named(String),
}

impl Measure {
    /// From the name of a pprof file's sample type.
    pub fn from_pprof(name: &str) -> Self {
        match name {
            "cpu" | "cpu-clock" | "task-clock" => Self::CpuTime,
            "cpu-cycles" => Self::Named("cycles".to_owned()),
            other => Self::Named(other.to_owned()),
        }
    }

    pub fn pprof_name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            _ => "cpu",
        }
    }

    /// The refusal to add or compare two profiles, each given by its name and its measure.
    pub fn clash([(a, of_a), (b, of_b)]: [(&str, &Self); 2]) -> Option<Finding> {
        (of_a != of_b).then(|| {
            let message = format!(
                "{a} measures {of_a} and {b} measures {of_b}, so they cannot be added or \
                 compared; pass profiles that measure the same thing"
            );
            Finding::refusal(FindingCode::UnlikeInputs, message)
        })
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Histogram => "the time in one image (a gmon.out)",
            Self::TargetTime => "the time that a target ran",
            Self::CpuTime => "CPU time",
            Self::Named(name) => name,
        })
    }
}
