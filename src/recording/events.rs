//! The events of a file, of which a recording holds one.

use std::fmt;

use crate::base::wording::plural;

/// One of the events that a file was recorded on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct EventSummary {
    /// What `--event` knows it by.
    pub name: String,
    pub samples: u64,
    pub is_shown: bool,
}

impl fmt::Display for EventSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, plural(self.samples, "sample"))
    }
}

/// Says which events are shown, and names the others. `None` if there are no others.
pub(crate) fn other_events(events: &[EventSummary]) -> Option<String> {
    let (shown, others): (Vec<_>, Vec<_>) = events.iter().partition(|it| it.is_shown);
    let shown = Vec::from_iter(shown.iter().map(|it| it.name.as_str())).join(" with ");
    let cure = match others.iter().any(|it| it.samples > 0) {
        true => "; choose another with --event",
        false => "",
    };
    let others = Vec::from_iter(others.iter().map(ToString::to_string)).join(", ");
    (!others.is_empty() && !shown.is_empty())
        .then(|| format!("showing {shown}, and not {others}{cure}"))
}
