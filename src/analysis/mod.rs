//! Symbols and a profile, joined: who has which samples, who calls whom, and what each costs.

mod cycles;
pub(crate) mod findings;
pub(crate) mod gnu;
pub(crate) mod graph;
mod landmarks;
pub(crate) mod link_map;
pub(crate) mod link_order;
mod options;
pub(crate) mod precise;
pub(crate) mod producer;
pub(crate) mod propagate;
pub(crate) mod shift;
pub(crate) mod static_calls;
pub(crate) mod symspec;
pub(crate) mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::gmon::Profile;
use crate::{Error, Image};
use graph::Graph;
pub use options::{AnalysisOptions, Attribution};
use precise::Share;
use propagate::Costs;
use symspec::Selection;
pub use symspec::{Scope, Symspec};
use table::{FunctionId, Table};

/// What every report, view and export reads.
pub struct Analysis<'a> {
    pub(crate) image: &'a Image,
    pub(crate) profile: &'a Profile,
    pub(crate) options: &'a AnalysisOptions,
    pub(crate) table: Table<'a>,
    pub(crate) selection: Selection,
    pub(crate) graph: Graph,
    pub(crate) costs: Costs,
    /// The samples of the flat profile: those of the file, less those that were excluded.
    pub(crate) total_samples: f64,
    /// Where in each function its samples lie, by address. Precise attribution only.
    pub(crate) shares: Vec<Share>,
}

impl<'a> Analysis<'a> {
    /// Attributes `profile` to the functions of `image`.
    pub fn new(
        image: &'a Image,
        profile: &'a Profile,
        options: &'a AnalysisOptions,
    ) -> Result<Self, Error> {
        let table = match options.attribution {
            Attribution::Gnu => gnu::table(image, profile, options)?,
            Attribution::Precise => precise::table(image, options)?,
        };
        let selection = Selection::new(&table, options);

        let (samples, shares, mut calls) = match options.attribution {
            Attribution::Gnu => {
                let samples = gnu::samples(&table, profile, &selection.flat);
                (samples, Vec::new(), gnu::calls(&table, profile))
            }
            Attribution::Precise => {
                let shares = precise::shares(&table, profile);
                let samples = precise::samples(&table, &shares, &selection.flat);
                (samples, shares, precise::calls(&table, profile))
            }
        };
        if !selection.admits_all_calls() {
            calls.retain(|call| selection.admits_call(&table, call));
        }
        if options.static_calls && profile.has_arcs {
            static_calls::add(&table, profile, options.attribution, &mut calls);
        }
        let graph = Graph::new(table.len(), calls);
        let costs = Costs::new(
            &table,
            &graph,
            &samples.by_function,
            &selection,
            options.attribution,
        );
        let total_samples = samples.total;
        Ok(Self {
            image,
            profile,
            options,
            table,
            selection,
            graph,
            costs,
            total_samples,
            shares,
        })
    }

    /// The profile without the arcs that `-k` and its kin exclude.
    pub(crate) fn selected_profile(&self) -> Cow<'a, Profile> {
        if self.selection.admits_all_calls() {
            return Cow::Borrowed(self.profile);
        }
        let mut calls = gnu::call_of_each(&self.table, &self.profile.arcs);
        let mut profile = self.profile.clone();
        let is_admitted = |call| self.selection.admits_call(&self.table, &call);
        profile
            .arcs
            .retain(|_| calls.next().flatten().is_none_or(is_admitted));
        Cow::Owned(profile)
    }

    /// Whether a stage lasts longer than a thread takes to start.
    pub(crate) fn is_large(&self) -> bool {
        self.table.len() >= 2000
    }

    /// The rows that `-z` lists. A data section or `<unknown>` is no unused function, so it needs
    /// samples or calls.
    pub(crate) fn listed_rows(&self) -> impl Iterator<Item = FunctionId> {
        self.table.ids().filter(|&id| {
            precise::is_code(&self.table, id)
                || self.costs.functions[id].is_used()
                || self.graph.has_calls(id)
        })
    }

    pub(crate) fn is_precise(&self) -> bool {
        self.options.attribution == Attribution::Precise
    }

    /// Samples per [`Self::unit`]. Where the rate is unknown, samples are the unit.
    pub(crate) fn rate(&self) -> f64 {
        self.known_rate().unwrap_or(1.0)
    }

    pub(crate) fn unit(&self) -> &str {
        match self.known_rate() {
            None => "samples",
            Some(_) if self.profile.has_histogram => &self.profile.unit,
            Some(_) => "seconds",
        }
    }

    pub(crate) fn known_rate(&self) -> Option<f64> {
        let stated = (self.profile.rate != 0).then(|| self.profile.rate.into());
        self.options.rate.or(stated)
    }
}

/// Self samples, as either policy hands them on.
pub(crate) struct Samples {
    by_function: Vec<f64>,
    total: f64,
}
