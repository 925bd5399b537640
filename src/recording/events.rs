//! The events of a file, of which a recording holds one.

use crate::base::wording::plural;

/// One of the events that a file was recorded on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct EventSummary {
    /// What `--event` knows it by.
    pub name: String,
    pub samples: u64,
    pub is_shown: bool,
}

/// Says which event is shown, and names the others. `None` if there are no others.
pub(crate) fn other_events(events: &[EventSummary]) -> Option<String> {
    let shown = events.iter().find(|it| it.is_shown)?;
    let others = events.iter().filter(|it| !it.is_shown);
    let others = others.map(|it| format!("{} ({})", it.name, plural(it.samples, "sample")));
    let others = others.collect::<Vec<_>>().join(", ");
    (!others.is_empty()).then(|| {
        format!(
            "the event shown is {}; --event chooses another: {others}",
            shown.name
        )
    })
}
