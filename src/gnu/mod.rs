//! All that exists to match GNU gprof: its attribution, symspecs, propagation and reports.

pub(crate) mod attribution;
mod dwarf;
mod graph;
pub(crate) mod link_map;
mod link_order;
mod locations;
mod options;
mod precise;
mod propagate;
pub mod report;
pub(crate) mod static_calls;
pub(crate) mod symspec;
mod table;
#[cfg(test)]
mod tests;
mod time_order;

use std::borrow::Cow;

use crate::base::error::Error;
use crate::base::unit::Unit;
use crate::gmon::Profile;
use crate::image::Image;
use crate::precise::{Attribution, Placement};
use crate::program::table::{Call, Function, FunctionId};
use graph::Graph;
pub use options::AnalysisOptions;
use propagate::{Costs, Weights};
use symspec::Selection;
pub(crate) use symspec::{Scope, Symspec};
use table::ReportTable;

/// What gprof's reports read.
pub struct Analysis<'a> {
    pub(crate) image: &'a Image,
    pub(crate) profile: &'a Profile,
    pub(crate) options: &'a AnalysisOptions,
    pub(crate) table: ReportTable<'a>,
    pub(crate) selection: Selection,
    graph: Graph,
    costs: Costs,
    /// The samples of the flat profile: those of the file, less those that were excluded.
    total_samples: f64,
}

impl<'a> Analysis<'a> {
    /// Attributes `profile` to the functions of `image` exactly as GNU gprof does, mistakes included.
    pub fn new(
        image: &'a Image,
        profile: &'a Profile,
        options: &'a AnalysisOptions,
    ) -> Result<Self, Error> {
        let attributed = attribution::attribute(image, profile, options)?;
        Ok(Self::of(attributed, profile, options))
    }

    /// The analysis by GNU's rules, with what they misplace put right.
    pub(crate) fn corrected(
        placement: Placement<'a>,
        profile: &'a Profile,
        options: &'a AnalysisOptions,
    ) -> Result<Self, Error> {
        let placement = placement.completed(profile)?;
        let attributed = attribution::corrected::attribute(&placement, profile, options)?;
        Ok(Self::of(attributed, profile, options))
    }

    /// The precise analysis. `whole` is among all of the image's functions.
    pub(crate) fn precise(
        whole: &Placement<'a>,
        profile: &'a Profile,
        options: &'a AnalysisOptions,
    ) -> Result<Self, Error> {
        let other_rows = precise::other_rows(whole.functions.image, profile, options)?;
        let attributed = precise::attribute(other_rows.as_ref().unwrap_or(whole), profile, options);
        Ok(Self::of(attributed, profile, options))
    }

    fn of(attributed: Attributed<'a>, profile: &'a Profile, options: &'a AnalysisOptions) -> Self {
        let Attributed {
            table,
            selection,
            samples,
            calls,
            weights,
        } = attributed;
        let graph = Graph::new(table.len(), calls);
        let costs = Costs::new(&table, &graph, &samples.by_function, &selection, weights);
        let total_samples = samples.total;
        Self {
            image: table.image,
            profile,
            options,
            table,
            selection,
            graph,
            costs,
            total_samples,
        }
    }

    /// The profile without the arcs that `-k` and its kin exclude.
    pub(crate) fn selected_profile(&self) -> Cow<'a, Profile> {
        if self.selection.calls.admits_all() {
            return Cow::Borrowed(self.profile);
        }
        let mut calls = attribution::call_of_each(&self.table, &self.profile.arcs);
        let mut profile = self.profile.clone();
        let is_admitted = |call| self.selection.calls.admits_call(&self.table, &call);
        profile
            .arcs
            .retain(|_| calls.next().flatten().is_none_or(is_admitted));
        Cow::Owned(profile)
    }

    /// The rows that `-z` lists. A data section or `<unknown>` is no unused function, so it needs
    /// samples or calls.
    fn listed_rows(&self) -> impl Iterator<Item = FunctionId> {
        self.table.ids().filter(|&id| {
            !self.is_precise()
                || precise::is_code(&self.table, id)
                || self.costs.functions[id].is_used()
                || self.graph.has_calls(id)
        })
    }

    /// Whether the flat profile leaves out a function of the precise table, or would once corrected.
    pub(crate) fn leaves_out(&self, function: &Function<'_>) -> bool {
        let name = self.image.without_prefix(&function.name);
        let symspecs = self.options.symspecs.iter();
        let asked = symspecs.filter(|it| it.scope == Scope::Flat && !it.includes);
        let unasked = attribution::ALWAYS_EXCLUDED.iter().copied();
        let mut excluded =
            (asked.map(|it| it.text.as_str())).chain(unasked.filter(|_| !self.is_precise()));
        !self.selection.flat.admits(function.address)
            || excluded.any(|wanted| symspec::belongs_to(name, wanted))
    }

    pub(crate) fn is_precise(&self) -> bool {
        self.options.attribution == Attribution::Precise
    }

    /// Samples per [`Self::unit`]. Where the rate is unknown, samples are the unit.
    fn rate(&self) -> f64 {
        self.known_rate().unwrap_or(1.0)
    }

    pub(crate) fn unit(&self) -> &Unit {
        match self.known_rate() {
            None => &Unit::Samples,
            Some(_) if self.profile.has_histogram => &self.profile.unit,
            Some(_) => &Unit::Seconds,
        }
    }

    pub(crate) fn known_rate(&self) -> Option<f64> {
        self.options.rate.or(self.profile.hertz())
    }
}

/// All in which the kinds of [`Attribution`] differ.
struct Attributed<'a> {
    table: ReportTable<'a>,
    selection: Selection,
    samples: SelfSamples,
    calls: Vec<Call>,
    weights: Weights,
}

/// Self samples, as either policy hands them on.
struct SelfSamples {
    by_function: Vec<f64>,
    total: f64,
}

const _: () = {
    const fn may_be_shared_between_threads<T: Sync>() {}
    may_be_shared_between_threads::<Analysis<'_>>();
};
