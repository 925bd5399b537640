//! What changed between two profiles, which may come from different builds.

use std::collections::hash_map::Entry;
use std::f64::consts::TAU;

use rustc_hash::FxHashMap;

use super::names::{clashes, origin};
use super::{Model, RowId, percent};
use crate::Error;

/// How often chance alone may make anything in a comparison look slower.
const FALSE_ALARMS: f64 = 0.01;
const FEWEST_SIGMAS: f64 = 3.0;

/// One function, or the whole, in one profile.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Side {
    /// Self samples.
    pub samples: f64,
    /// The same in the models' unit. The two profiles' rates may differ.
    pub time: f64,
    pub calls: Option<u64>,
    /// It has samples or calls in this profile.
    pub is_present: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Change {
    pub name: String,
    /// The hottest row of this name in the newer model.
    pub row: Option<RowId>,
    pub base: Side,
    pub new: Side,
    /// The change in time that sampling alone could explain.
    pub noise: f64,
}

pub(crate) struct Diff {
    pub whole: Change,
    /// Every name in either profile, clones with their origin; the largest change in time first.
    pub functions: Vec<Change>,
    /// How many standard errors [`Change::noise`] is.
    pub sigmas: f64,
}

impl Change {
    /// Positive if it got slower.
    pub fn growth(&self) -> f64 {
        self.new.time - self.base.time
    }

    /// `None` if calls were counted in neither profile.
    pub fn more_calls(&self) -> Option<i128> {
        let count = |side: Side| i128::from(side.calls.unwrap_or(0));
        (self.new.calls.or(self.base.calls)).map(|_| count(self.new) - count(self.base))
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.growth().abs() > self.noise
    }
}

impl Side {
    fn add(&mut self, model: &Model<'_>, id: RowId) {
        let row = &model.rows[id];
        self.samples += row.self_samples;
        self.time = self.samples / model.rate();
        self.calls = (self.calls.into_iter().chain(row.calls)).reduce(u64::saturating_add);
        self.is_present = true;
    }
}

impl Diff {
    pub fn new(base: &Model<'_>, new: &Model<'_>) -> Result<Self, Error> {
        if base.unit() != new.unit() {
            let cause = format!(
                "one profile is in {}, the other in {}",
                base.unit(),
                new.unit()
            );
            let cure = "compare profiles of one kind, or give both a rate with --rate";
            return Err(Error::new("--diff", cause, cure));
        }
        let mut whole = Change::default();
        let mut functions: Vec<Change> = Vec::new();
        let mut full_names = Vec::new();
        let mut places = FxHashMap::default();
        for (model, is_new) in [(new, true), (base, false)] {
            for id in model.ids() {
                let full_name = origin(model.rows[id].full_name());
                let place = match places.entry(full_name) {
                    Entry::Occupied(place) => *place.get(),
                    Entry::Vacant(place) => {
                        let name = origin(model.rows[id].names.shown(new.options));
                        full_names.push(full_name);
                        functions.push(Change {
                            name: name.to_owned(),
                            row: is_new.then_some(id),
                            ..Change::default()
                        });
                        *place.insert(functions.len() - 1)
                    }
                };
                for change in [&mut whole, &mut functions[place]] {
                    match is_new {
                        true => change.new.add(model, id),
                        false => change.base.add(model, id),
                    }
                }
            }
        }
        for at in clashes(functions.iter().map(|change| change.name.as_str())) {
            functions[at].name = full_names[at].to_owned();
        }

        // Samples are counts of rare events, so their variance is their mean. If nothing changed,
        // both profiles estimate the same time, and each sample stands for one period of its own.
        let error = |change: &Change| {
            ((change.base.samples + change.new.samples) / (base.rate() * new.rate())).sqrt()
        };
        let could_stand_out =
            |change: &&Change| change.base.samples + change.new.samples > FEWEST_SIGMAS.powi(2);
        let sigmas = sigmas_for(functions.iter().filter(could_stand_out).count() + 1);
        for change in functions.iter_mut().chain([&mut whole]) {
            change.noise = sigmas * error(change);
        }
        let calls = |change: &Change| change.more_calls().map(i128::abs);
        functions.sort_by(|a, b| {
            (b.growth().abs().total_cmp(&a.growth().abs())).then(calls(b).cmp(&calls(a)))
        });
        Ok(Self {
            whole,
            functions,
            sigmas,
        })
    }

    /// A change's growth as a percentage of the base's total time.
    pub fn percent(&self, change: &Change) -> f64 {
        percent(change.growth(), self.whole.base.time)
    }

    /// The functions, then the whole, that grew beyond noise and by more than `limit` percent of
    /// the base's total time. The whole has an empty name.
    pub fn regressions(&self, limit: f64) -> impl Iterator<Item = &Change> {
        let allowed = self.whole.base.time * limit / 100.0;
        (self.functions.iter().chain([&self.whole]))
            .filter(move |change| change.is_beyond_noise() && change.growth() > allowed)
    }
}

/// The more comparisons, the further the luckiest one strays. They share [`FALSE_ALARMS`]
/// (Bonferroni), and a normal tail beyond `z` is at most its density there over `z`.
fn sigmas_for(comparisons: usize) -> f64 {
    let tail = |z: f64| libm::exp(-z * z / 2.0) / (z * TAU.sqrt());
    let mut candidates = (0..100).map(|tenths| FEWEST_SIGMAS + f64::from(tenths) / 10.0);
    let is_enough = |&z: &f64| tail(z) * comparisons as f64 <= FALSE_ALARMS;
    candidates.find(is_enough).unwrap_or(FEWEST_SIGMAS)
}
