//! What a profile's samples stand for.

use std::fmt;

/// The unit of a profile's costs. It is displayed in the plural.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Time.
    #[default]
    Seconds,
    /// The samples themselves, since their rate is unknown.
    Samples,
    /// Memory, as in a heap profile.
    Bytes,
    /// An event, as its file calls it, such as `cycles`.
    Event(String),
}

impl Unit {
    /// The unit that a file calls `name`.
    pub(crate) fn named(name: &str) -> Self {
        let known = [Self::Seconds, Self::Samples, Self::Bytes]
            .into_iter()
            .find(|it| it.name() == name);
        known.unwrap_or_else(|| Self::Event(name.to_owned()))
    }

    /// Samples at an unknown rate are still of time.
    pub(crate) fn is_time(&self) -> bool {
        matches!(self, Self::Seconds | Self::Samples)
    }

    /// What is measured in it, in a word.
    pub(crate) fn quantity(&self) -> &str {
        if self.is_time() { "time" } else { self.name() }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Seconds => "seconds",
            Self::Samples => "samples",
            Self::Bytes => "bytes",
            Self::Event(name) => name,
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
