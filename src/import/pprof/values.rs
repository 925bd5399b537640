//! Which of a sample's values are its count and its weight.

use super::{TEXT_BYTE, Tables};
use crate::base::sanitize::sanitize;
use crate::base::unit::Unit;
use crate::import::budget::Budget;
use crate::import::fault::Fault;
use crate::recording::EventSummary;
use crate::recording::proto::ValueType;

pub(super) struct Columns {
    /// The type of the weight, as the file calls it.
    pub name: String,
    pub unit: Unit,
    weight: usize,
    /// How many of the weight's values make one [`Self::unit`].
    divisor: f64,
    count: Count,
    /// Each type of value that could be the weight, by its position.
    events: Vec<(usize, EventSummary)>,
}

enum Count {
    Column(usize),
    /// The weight of one sample, in the file's unit.
    Period(i64),
    /// The file gives only amounts.
    Unknown,
}

impl Columns {
    /// The type called `event`. Without that, time if there is any, else another tool's samples,
    /// else what pprof would show.
    pub fn choose(
        tables: &Tables,
        event: Option<&str>,
        budget: &mut Budget,
    ) -> Result<Self, Fault> {
        let profile = &tables.profile;
        let types = &profile.sample_type;
        (types.iter()).try_for_each(|it| budget.spend(tables.text(it.kind).len(), TEXT_BYTE))?;
        // A type's name becomes a unit, which stands in every view and in many messages.
        let name_of = |it: &ValueType| sanitize(tables.text(it.kind));
        let event = event.map(sanitize);
        let per_second = |it: &ValueType| match tables.text(it.unit) {
            "nanoseconds" | "nanosecond" | "ns" => Some(1e9),
            "microseconds" | "microsecond" | "us" => Some(1e6),
            "milliseconds" | "millisecond" | "ms" => Some(1e3),
            "seconds" | "second" | "s" => Some(1.0),
            _ => None,
        };
        let is_default = |it: &ValueType| it.kind == profile.default_sample_type;
        let counts = |it: &ValueType| matches!(tables.text(it.kind), "samples" | "sample");
        // Of equals, this takes the last.
        let best = (types.iter().enumerate()).max_by_key(|(_, it)| {
            (
                event == Some(name_of(it)),
                per_second(it).is_some(),
                counts(it) && !tables.is_ours,
                is_default(it),
            )
        });
        let Some((weight, chosen)) = best else {
            let cause = "is a pprof profile with no type of sample";
            return Err(Fault::Unusable(cause.into(), "record it again"));
        };
        let has_period = (profile.period_type).is_some_and(|it| it.unit == chosen.unit);
        let (name, names) = (name_of(chosen), types.iter().map(name_of));
        if let Some(event) = event.filter(|it| *it != name) {
            let cause = format!(
                "has no event {event}; it has {}",
                Vec::from_iter(names).join(", ")
            );
            return Err(Fault::Unusable(cause, "give --event one of those"));
        }
        // Counts of samples and of calls go with the weight, and are no events of their own.
        let events = (names.enumerate())
            .filter(|(at, it)| *at == weight || !["samples", "sample", "calls"].contains(&&**it));
        let events = events.map(|(at, name)| {
            let (name, is_shown) = (name.into_owned(), at == weight);
            (
                at,
                EventSummary {
                    name,
                    samples: 0,
                    is_shown,
                },
            )
        });
        let unit = match tables.text(chosen.unit) {
            _ if per_second(chosen).is_some() => Unit::Seconds,
            unit @ ("samples" | "bytes") => Unit::named(unit),
            _ if counts(chosen) => Unit::Samples,
            _ => Unit::named(&name),
        };
        Ok(Self {
            name: name.into_owned(),
            unit,
            weight,
            divisor: per_second(chosen).unwrap_or(1.0),
            count: match types.iter().position(counts) {
                Some(column) => Count::Column(column),
                None if has_period && profile.period > 0 => Count::Period(profile.period),
                None => Count::Unknown,
            },
            events: events.collect(),
        })
    }

    /// As `Recording::resolution`.
    pub fn resolution(&self) -> Option<f64> {
        matches!(self.count, Count::Unknown).then_some(self.divisor)
    }

    /// Gives a sample's count and weight, and counts it for each event of which it has some.
    pub fn read(&mut self, values: &[i64]) -> Option<(u64, f64)> {
        let shown = self.count_and_weight(values);
        let count = shown.map_or(1, |(count, _)| count.max(1));
        for (at, event) in (self.events.iter_mut()).take_while(|it| it.0 < values.len()) {
            if values.get(*at) != Some(&0) {
                event.samples = event.samples.saturating_add(count);
            }
        }
        shown
    }

    pub fn events(self) -> Vec<EventSummary> {
        self.events.into_iter().map(|(_, event)| event).collect()
    }

    fn count_and_weight(&self, values: &[i64]) -> Option<(u64, f64)> {
        let weight = *values.get(self.weight)?;
        let count = match self.count {
            Count::Column(column) => *values.get(column)?,
            _ if weight == 0 => 0,
            Count::Period(period) => (weight.saturating_add(period / 2) / period).max(1),
            Count::Unknown => 1,
        };
        let count = u64::try_from(count).unwrap_or(0);
        Some((count, weight as f64 / self.divisor))
    }
}
