//! The one answer that every view and export reads: stacks, and the functions and calls that they
//! come to, after the user's filters. Times are in samples.
//!
//! A recording brings its stacks. Those of `gmon.out` profiles are [estimated](crate::estimate).

mod bounds;
pub(crate) mod diff;
pub(crate) mod fast_memory;
mod find;
pub(crate) mod load;
mod located;
mod measured;
mod naming;
mod observed;
pub(crate) mod paths;
mod prune;
pub(crate) mod sites;
pub(crate) mod stack_use;
mod states;
mod table;
pub(crate) mod tasks;
mod threads;
pub(crate) mod tracks;
pub(crate) mod tree;
mod uncertainty;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use crate::base::unit::Unit;
use crate::precise::Share;
use crate::stacks::bounds::Bounds;
use crate::stacks::options::ViewOptions;
pub use observed::Rate;
pub(crate) use observed::{Data, Observed, samples_per_weight};
pub(crate) use table::{CostTable, Edge, Row, RowId, Vertex, cycle_name, sum_of_calls};

use crate::base::error::Error;
use crate::base::numbers::{percent, tidy};
use crate::estimate::{self, Proof};
use crate::program::Program;
use crate::program::places::{Frame, PlaceId, Places};
use crate::program::table::Call;
use crate::recording::Paths;
use crate::stacks::filter::Treatment;
use crate::stacks::{NodeId, ROOT, Stacks, outermost};
use located::{Located, StackSource};
use measured::Measured;
use table::Tally;

/// It dereferences to its [`CostTable`], in which inlined functions have rows.
pub(crate) struct Samples<'a> {
    pub program: Rc<Program<'a>>,
    pub observed: &'a Observed,
    /// With the default states spelled out.
    pub options: ViewOptions,
    pub stacks: Stacks,
    /// The self samples of all rows. Without filters, those of the files.
    pub total_samples: f64,
    /// The refusal that `--force` overruled, which every output must mention.
    pub forced: Option<String>,
    table: CostTable,
    located: Rc<Located<'a>>,
    /// For each node, the fraction of its time that is not below another node of its function.
    pub outermost: Vec<f64>,
    /// `None` if the stacks were measured.
    proof: Option<Proof>,
    node_bounds: OnceCell<Vec<Bounds>>,
    outgoing: OnceCell<Vec<sites::Outgoing>>,
    fast_memory: OnceCell<Option<fast_memory::FastMemory>>,
    counts_samples: bool,
    /// Samples for each unit, and that unit.
    rate: Option<(f64, &'a Unit)>,
}

impl<'a> Samples<'a> {
    /// `admits` chooses among the counted calls between rows of the main image's table.
    pub fn new(
        program: Rc<Program<'a>>,
        observed: &'a Observed,
        options: &ViewOptions,
        admits: &dyn Fn(&Call) -> bool,
    ) -> Result<Self, Error> {
        let options = &ViewOptions {
            states: options.shown_states().to_vec(),
            ..options.clone()
        };
        let located = Located::new(&program, observed, options, admits)?;
        Ok(Self::of(program, observed, options, Rc::new(located), None))
    }

    /// The same for one of several `gmon.out` dumps. Its rows are its own, but not its routines.
    pub fn of_dump(&self, dump: usize) -> Self {
        let dump = match &self.located.source {
            StackSource::Counted(counts) if !counts.dumps().is_empty() => Some(dump),
            _ => None,
        };
        Self::of(
            self.program.clone(),
            self.observed,
            &self.options,
            self.located.clone(),
            dump,
        )
    }

    fn of(
        program: Rc<Program<'a>>,
        observed: &'a Observed,
        options: &ViewOptions,
        located: Rc<Located<'a>>,
        dump: Option<usize>,
    ) -> Self {
        let (stacks, proof) = match &located.source {
            StackSource::Counted(counts) => {
                let (stacks, proof) = estimate::filtered(counts, &located.filter, dump);
                (stacks, Some(proof))
            }
            StackSource::Measured(measured) => {
                (measured.stacks(&located.filter, &options.states), None)
            }
        };
        let mut samples = Self {
            program,
            observed,
            options: options.clone(),
            total_samples: tidy(stacks.nodes[ROOT].total),
            outermost: match proof {
                Some(_) => outermost::of_estimate(&stacks),
                None => outermost::of_measured(&stacks),
            },
            stacks,
            forced: None,
            table: CostTable::default(),
            located,
            proof,
            node_bounds: OnceCell::new(),
            outgoing: OnceCell::new(),
            fast_memory: OnceCell::new(),
            counts_samples: observed.counts_samples(&options.states),
            rate: observed.rate(),
        };
        let table = samples.tally().table(true);
        samples.table = table;
        samples
    }

    /// The table in which each symbol has all the code that it holds.
    pub fn by_symbol(&self) -> Cow<'_, CostTable> {
        match self.rows.iter().any(Row::is_inlined) {
            true => Cow::Owned(self.tally().table(false)),
            false => Cow::Borrowed(&self.table),
        }
    }

    fn tally(&self) -> Tally<'_> {
        Tally {
            stacks: &self.stacks,
            outermost: &self.outermost,
            bounds: Box::new(|routine, total| self.bounds_of_total(routine, total)),
            places: self.places(),
            modules: self.program.modules,
            full_names: self.options.full_names,
            is_measured: self.is_measured(),
        }
    }

    /// Whether the stacks came whole from a recording or another tool's file.
    pub fn is_measured(&self) -> bool {
        self.proof.is_none()
    }

    fn measured(&self) -> Option<&Measured<'a>> {
        match &self.located.source {
            StackSource::Measured(measured) => Some(measured),
            StackSource::Counted(_) => None,
        }
    }

    /// How far the call paths can be trusted.
    pub fn paths(&self) -> Paths {
        self.observed
            .recording()
            .map_or(Paths::Estimated, |it| it.paths)
    }

    /// Whether it is a recording whose samples are only program counters.
    pub fn lacks_stacks(&self) -> bool {
        self.paths() == Paths::Absent
    }

    /// Whether what is shown was counted in samples, and so has their error.
    pub fn counts_samples(&self) -> bool {
        self.counts_samples
    }

    /// A `gmon.out`'s samples before any filter, shared out among the main image's functions.
    pub fn shares(&self) -> &[Share] {
        match &self.located.source {
            StackSource::Counted(counts) => counts.shares(),
            StackSource::Measured(_) => &[],
        }
    }

    /// Whether the filters treat some function so.
    pub fn treats_any_as(&self, treatment: Treatment) -> bool {
        self.located.filter.treats_any_as(treatment)
    }

    pub fn places(&self) -> &Places {
        &self.located.filter.places
    }

    /// Those that are shown, outermost first.
    pub fn frames(&self, place: PlaceId) -> impl DoubleEndedIterator<Item = &Frame> {
        self.located.filter.frames(place)
    }

    /// `None` for the root.
    pub fn vertex_of(&self, node: NodeId) -> Option<Vertex> {
        self.row_at(node)
            .map(Vertex::Function)
            .or(self.stacks.nodes[node].cycle.map(Vertex::Cycle))
    }

    /// `None` for the root and for a cycle.
    pub fn row_at(&self, node: NodeId) -> Option<RowId> {
        self.row_of(self.stacks.nodes[node].function?.routine)
    }

    /// Samples for each [`Self::unit`].
    pub fn rate(&self) -> f64 {
        self.known_rate().unwrap_or(1.0)
    }

    pub fn known_rate(&self) -> Option<f64> {
        self.rate.map(|(rate, _)| rate)
    }

    /// The unit of the costs. It is nearly always seconds, and samples where the rate is unknown.
    pub fn unit(&self) -> &'a Unit {
        self.rate.map_or(&Unit::Samples, |(_, unit)| unit)
    }

    /// What the costs are, in a word: `time`, or an event such as `cycles`.
    pub fn quantity(&self) -> &'a str {
        self.unit().quantity()
    }

    /// `samples` as a percentage of all that the filters keep.
    pub fn percent(&self, samples: f64) -> f64 {
        percent(samples, self.total_samples)
    }

    /// What `--min-percent` comes to, or else a view's own `default_percent`.
    pub fn min_samples(&self, default_percent: f64) -> f64 {
        self.total_samples * self.options.min_percent.unwrap_or(default_percent) / 100.0
    }
}

impl Deref for Samples<'_> {
    type Target = CostTable;

    fn deref(&self) -> &CostTable {
        &self.table
    }
}
