//! Chooses the event to show: the first that has samples, among those that `--event` names.

use super::Events;
use crate::import::ImportOptions;
use crate::import::fault::Fault;
use crate::import::perf::format::records::{Records, kind};

/// `records` is called only if there is a choice to make.
pub(crate) fn choose<'s>(
    events: &mut Events,
    options: ImportOptions<'_>,
    records: impl FnOnce() -> Records<'s>,
) -> Result<(), Fault> {
    let candidates = candidates(events, options.event);
    let mut first = candidates.first().copied();
    if candidates.len() > 1 || options.event.is_some() {
        let mut counted = events.clone();
        if let Err(fault) = count_until(first, &mut counted, records()) {
            // The replay meets the same fault, and gives the warning.
            fault.salvaged(options.salvage)?;
        }
        let sampled = candidates.iter().find(|&&it| counted.list[it].samples > 0);
        if let (None, Some(wanted)) = (sampled, options.event) {
            return Err(refusal(wanted, first.is_some(), &counted));
        }
        first = sampled.copied().or(first);
    }
    events.show(first.unwrap_or(0), &candidates);
    Ok(())
}

/// An event's full name means it alone, even where that is another's bare name.
fn candidates(events: &Events, wanted: Option<&str>) -> Vec<usize> {
    if let Some((index, _)) = events.real().find(|(_, it)| Some(&*it.name) == wanted) {
        return vec![index];
    }
    let real = events.real();
    real.filter(|(_, it)| wanted.is_none_or(|name| it.parts.answers_to(name)))
        .map(|(index, _)| index)
        .collect()
}

/// Counts samples until the event `favourite` has one, which in most files is at once.
fn count_until(
    favourite: Option<usize>,
    events: &mut Events,
    mut records: Records<'_>,
) -> Result<(), Fault> {
    while favourite.is_none_or(|it| events.list[it].samples == 0)
        && let Some(record) = records.next().transpose()?
    {
        if record.kind == kind::LATE_IDS {
            events.add_ids(record.body());
        } else if record.kind == kind::SAMPLE {
            let (index, sample) = events.read(&record)?;
            events.count(&sample, index)?;
        }
    }
    Ok(())
}

fn refusal(wanted: &str, is_known: bool, counted: &Events) -> Fault {
    let lacks = if is_known { "samples of" } else { "event" };
    let events = counted.summaries();
    let list = Vec::from_iter(events.iter().map(ToString::to_string)).join(", ");
    let list = if list.is_empty() { "none" } else { &list };
    let cure = match events.iter().any(|it| it.samples > 0) {
        true => "give --event an event that has samples",
        false => "record for longer, or at a higher rate",
    };
    Fault::Unusable(format!("has no {lacks} {wanted}; it has {list}"), cure)
}
