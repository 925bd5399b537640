//! The stacks of a recording, as far as the filters keep them.

use rustc_hash::FxHashMap;

use super::observed::samples_per_weight;
use super::tracks::thread_labels;
use crate::program::Program;
use crate::program::places::{FrameOptions, PlaceId, Places, RoutineId};
use crate::recording::{Recording, Sample, StackEntry, StackId};
use crate::stacks::filter::Filter;
use crate::stacks::options::ViewOptions;
use crate::stacks::{Draft, Hit, Instance, ROOT, Sharing, Spot, Stacks};

pub(crate) const EXCEPTION: &str = "<exception>";
pub(crate) const UNFINISHED: &str = "<unfinished stack>";

pub(super) struct Measured<'a> {
    recording: &'a Recording,
    /// For each step of the recording's tree.
    steps: Vec<Resolved>,
    /// For each thread.
    is_kept: Vec<bool>,
    seconds: std::ops::Range<f64>,
    scale: Option<f64>,
}

#[derive(Clone, Copy)]
enum Resolved {
    Code(PlaceId),
    Mark(RoutineId),
}

impl<'a> Measured<'a> {
    pub fn new(
        program: &Program<'_>,
        recording: &'a Recording,
        reading: FrameOptions,
        options: &ViewOptions,
    ) -> (Self, Places) {
        let steps = recording.stacks.nodes().iter().map(|&(_, step)| step);
        let addresses = steps.clone().filter_map(|step| match step {
            StackEntry::Code(address) => Some(address),
            _ => None,
        });
        let mut places = Places::new(program, addresses.collect(), reading);
        let (exception, unfinished) = (places.add_mark(EXCEPTION), places.add_mark(UNFINISHED));
        let steps = steps.map(|step| match step {
            StackEntry::Code(address) => Resolved::Code(places.id(address)),
            StackEntry::Exception | StackEntry::Interrupt => Resolved::Mark(exception),
            StackEntry::Unfinished => Resolved::Mark(unfinished),
        });
        let threads = recording
            .threads
            .iter()
            .zip(thread_labels(&recording.threads));
        let measured = Self {
            recording,
            steps: steps.collect(),
            is_kept: threads
                .map(|(thread, label)| options.keeps_thread(&thread.name, &label))
                .collect(),
            seconds: options
                .between
                .clone()
                .unwrap_or(f64::NEG_INFINITY..f64::INFINITY),
            scale: samples_per_weight(recording),
        };
        (measured, places)
    }

    /// Those of the chosen threads and seconds, each with what it weighs in samples.
    pub fn samples(&self) -> impl Iterator<Item = (&'a Sample, f64)> {
        let all = self.recording.samples.iter();
        all.filter(|sample| {
            self.is_kept[sample.thread as usize] && self.seconds.contains(&sample.time)
        })
        .map(|sample| {
            (
                sample,
                self.scale.map_or(sample.count.into(), |scale| {
                    crate::base::numbers::tidy(sample.weight * scale)
                }),
            )
        })
    }

    pub fn stacks(&self, filter: &Filter) -> Stacks {
        let own = self.kept_samples(filter);
        let mut is_needed: Vec<_> = own.iter().map(|&samples| samples > 0.0).collect();
        for at in (0..own.len()).rev() {
            if let Some(caller) = self.caller(at) {
                is_needed[caller] |= is_needed[at];
            }
        }

        let mut draft = Draft::new();
        let mut known = FxHashMap::default();
        // For each step, the innermost shown frame so far: its node, and its place.
        let mut tips = vec![(ROOT, None); own.len()];
        for at in (0..own.len()).filter(|&at| is_needed[at]) {
            let (caller, site) = self.caller(at).map_or((ROOT, None), |caller| tips[caller]);
            let (routine, place) = match self.steps[at] {
                Resolved::Code(place) => (filter.places.holder(place), Some(place)),
                Resolved::Mark(mark) => (mark, None),
            };
            if filter.hides(routine) {
                tips[at] = (caller, site);
                continue;
            }
            let add = || draft.add_below(caller, site, Instance::symbol(routine), None);
            let symbol = *known.entry((caller, site, routine)).or_insert_with(add);
            let node = place.map_or(symbol, |place| draft.descend(symbol, place, filter));
            tips[at] = (node, place);
            if own[at] > 0.0 {
                let spot = place.map(|place| Spot {
                    place,
                    size: 1,
                    sharing: Sharing::Nothing,
                });
                draft.hits.push(Hit {
                    node,
                    spot,
                    samples: own[at],
                    origin: at,
                });
            }
        }
        draft.finish()
    }

    /// For each step, the samples that end there.
    fn kept_samples(&self, filter: &Filter) -> Vec<f64> {
        let mut own = vec![0.0; self.steps.len()];
        self.samples()
            .for_each(|(sample, samples)| own[sample.stack] += samples);
        let mut is_within = vec![!filter.has_focus(); own.len()];
        for (at, &step) in self.steps.iter().enumerate() {
            let (is_focused, is_shown) = match step {
                Resolved::Code(place) => (
                    filter
                        .frames(place)
                        .any(|frame| filter.is_focused(frame.routine)),
                    filter.keeps_samples_at(place),
                ),
                Resolved::Mark(mark) => (filter.is_focused(mark), !filter.hides(mark)),
            };
            is_within[at] |= is_focused || self.caller(at).is_some_and(|caller| is_within[caller]);
            if !(is_within[at] && is_shown) {
                own[at] = 0.0;
            }
        }
        own
    }

    fn caller(&self, step: usize) -> Option<usize> {
        self.recording.stacks.nodes()[step].0.map(StackId::index)
    }
}
