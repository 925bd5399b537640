//! The stacks of a recording, as far as the filters keep them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::observed::samples_per_weight;
use super::threads;
use crate::base::numbers::tidy;
use crate::base::state::{ByState, State};
use crate::modules::ModuleId;
use crate::program::Program;
use crate::program::places::{FrameOptions, PlaceId, Places, RoutineId};
use crate::recording::{Recording, Sample, StackEntry, StackId, UNFINISHED_STACK};
use crate::stacks::filter::Filter;
use crate::stacks::options::ViewOptions;
use crate::stacks::{Draft, Hit, Instance, NodeId, ROOT, Spot, Stacks};

const EXCEPTION: &str = "<exception>";
const GAP: &str = "<missing frames>";

pub(super) struct Measured<'a> {
    pub recording: &'a Recording,
    /// For each step of the recording's tree.
    steps: Vec<Resolved>,
    /// For each step, the one at which a sample that ends there counts. `None` if it is left out.
    ends: Vec<Option<StackId>>,
    /// For each thread.
    pub is_kept: Vec<bool>,
    seconds: Range<f64>,
    /// As [`samples_per_weight`].
    pub scale: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) enum Resolved {
    Code(PlaceId),
    Mark(RoutineId),
}

/// The innermost frame of a stack that is shown: its node, and its place unless it is a mark.
type Tip = (NodeId, Option<PlaceId>);

/// Gives each step of a recording's tree its place.
pub(super) fn resolve(
    program: &Program<'_>,
    recording: &Recording,
    reading: FrameOptions,
) -> (Vec<Resolved>, Places) {
    let steps = recording.stacks.nodes().iter().map(|&(_, step)| step);
    let addresses = steps.clone().filter_map(StackEntry::address);
    let mut places = Places::new(program, addresses.collect(), reading);
    let (exception, unfinished) = (
        places.add_mark(EXCEPTION),
        places.add_mark(UNFINISHED_STACK),
    );
    let gap = places.add_mark(GAP);
    let steps = steps.map(|step| match step {
        StackEntry::Code(address) => Resolved::Code(places.id(address)),
        StackEntry::Exception | StackEntry::Interrupt => Resolved::Mark(exception),
        StackEntry::Unfinished => Resolved::Mark(unfinished),
        StackEntry::Gap => Resolved::Mark(gap),
    });
    (steps.collect(), places)
}

impl<'a> Measured<'a> {
    pub fn new(
        recording: &'a Recording,
        steps: Vec<Resolved>,
        filter: &Filter,
        options: &ViewOptions,
    ) -> Self {
        let mut measured = Self {
            recording,
            steps,
            ends: Vec::new(),
            is_kept: threads::chosen(&recording.threads, &options.threads),
            seconds: (options.between.clone()).unwrap_or(f64::NEG_INFINITY..f64::INFINITY),
            scale: samples_per_weight(recording),
        };
        measured.ends = measured.find_ends(filter);
        measured
    }

    /// Those of the chosen seconds, before any other filter.
    pub fn in_span(&self) -> impl Iterator<Item = &'a Sample> {
        let all = self.recording.samples.iter();
        all.filter(|sample| self.seconds.contains(&sample.time))
    }

    /// Those that the filters keep and that are in one of `states`, each with what it weighs in samples.
    pub fn samples(&self, states: &[State]) -> impl Iterator<Item = (&'a Sample, f64)> {
        let kept = self.in_span().filter(|sample| {
            self.is_kept[sample.thread as usize]
                && self.ends[sample.stack].is_some()
                && states.contains(&self.recording.state_of(sample))
        });
        kept.map(|sample| (sample, self.weigh(sample)))
    }

    pub fn weigh(&self, sample: &Sample) -> f64 {
        (self.scale).map_or(sample.count as f64, |scale| tidy(sample.weight * scale))
    }

    /// What the filters keep of each state.
    pub fn by_state(&self) -> ByState {
        let mut sums = ByState::default();
        for (sample, samples) in self.samples(&State::ALL) {
            sums.add(self.recording.state_of(sample), samples);
        }
        sums
    }

    /// Those of a stack, outermost first.
    pub fn steps_to(&self, stack: StackId) -> Vec<Resolved> {
        let ids = std::iter::successors(Some(stack), |&it| self.caller(it));
        let mut steps: Vec<_> = ids.map(|it| self.steps[it]).collect();
        steps.reverse();
        steps
    }

    /// Whether the innermost frame of a stack is hidden.
    pub fn is_hidden(&self, stack: StackId, filter: &Filter) -> bool {
        match self.steps[stack] {
            Resolved::Code(place) => !filter.keeps_samples_at(place),
            Resolved::Mark(mark) => filter.hides(mark),
        }
    }

    pub fn stacks(&self, filter: &Filter, states: &[State]) -> Stacks {
        let mut own = vec![0.0; self.steps.len()];
        (self.samples(states)).for_each(|(sample, samples)| own[sample.stack] += samples);
        let sampled = self.ids().zip(own).filter(|&(_, samples)| samples > 0.0);
        let sampled: Vec<_> = sampled
            .filter_map(|(id, samples)| Some((id, self.ends[id]?, samples)))
            .collect();

        let mut is_needed = vec![false; self.steps.len()];
        sampled
            .iter()
            .for_each(|&(_, end, _)| is_needed[end] = true);
        for id in self.ids().rev() {
            if let Some(caller) = self.caller(id) {
                is_needed[caller] |= is_needed[id];
            }
        }

        let (mut draft, mut known) = (Draft::new(), FxHashMap::default());
        let mut node_below = |draft: &mut Draft, (caller, site): Tip, routine| {
            let add = || draft.add_below(caller, site, Instance::symbol(routine), None);
            *known.entry((caller, site, routine)).or_insert_with(add)
        };
        let mut tips: Vec<Tip> = vec![(ROOT, None); self.steps.len()];
        for id in self.ids().filter(|&id| is_needed[id]) {
            let above = self.caller(id).map_or((ROOT, None), |caller| tips[caller]);
            let (routine, place) = self.frame(id, filter);
            tips[id] = above;
            if filter.shows(routine) {
                let symbol = node_below(&mut draft, above, routine);
                tips[id] = (
                    place.map_or(symbol, |it| draft.descend(symbol, it, filter)),
                    place,
                );
            }
        }
        for (id, end, samples) in sampled {
            let (routine, _) = self.frame(end, filter);
            let (node, place) = match tips[end] {
                // A folded function that no code calls keeps its samples, so that the total stays.
                above @ (_, None) if !filter.shows(routine) => {
                    (node_below(&mut draft, above, routine), None)
                }
                tip => tip,
            };
            draft.hits.push(Hit {
                node,
                spot: place.map(Spot::at),
                samples,
                origin: id.index(),
            });
        }
        draft.finish()
    }

    fn find_ends(&self, filter: &Filter) -> Vec<Option<StackId>> {
        // For each step: whether its stack is in focus, and its innermost step within the modules.
        let mut ways: Vec<(bool, Option<StackId>)> = Vec::with_capacity(self.steps.len());
        for id in self.ids() {
            let (is_focused, end) = self
                .caller(id)
                .map_or((!filter.has_focus(), None), |it| ways[it]);
            let (has_focus, module): (_, Option<ModuleId>) = match self.steps[id] {
                Resolved::Code(place) => (
                    !is_focused && filter.has_focus_at(place),
                    Some(filter.places.address(place).module),
                ),
                Resolved::Mark(mark) => (filter.is_focused(mark), None),
            };
            ways.push((
                is_focused || has_focus,
                filter.is_within(module).then_some(id).or(end),
            ));
        }
        let ends = self.ids().zip(ways).map(|(id, (is_focused, end))| {
            end.filter(|&end| {
                is_focused
                    && !self.is_hidden(id, filter)
                    && (end == id || !self.is_hidden(end, filter))
            })
        });
        ends.collect()
    }

    /// The symbol or the mark at a step, and its place.
    fn frame(&self, step: StackId, filter: &Filter) -> (RoutineId, Option<PlaceId>) {
        match self.steps[step] {
            Resolved::Code(place) => (filter.places.holder(place), Some(place)),
            Resolved::Mark(mark) => (mark, None),
        }
    }

    /// An interrupt has none, since it is no part of the code that it fell on.
    fn caller(&self, step: StackId) -> Option<StackId> {
        let (caller, entry) = self.recording.stacks.nodes()[step.index()];
        caller.filter(|_| entry != StackEntry::Interrupt)
    }

    fn ids(&self) -> impl DoubleEndedIterator<Item = StackId> + use<> {
        (0..self.steps.len()).map(StackId::at)
    }
}
