//! The one answer that every view and export reads: stacks, and the functions and calls that they
//! come to, after the user's filters. Times are in samples.
//!
//! A recording brings its stacks. Those of `gmon.out` profiles are [estimated](crate::estimate).

pub(crate) mod diff;
mod find;
pub(crate) mod load;
mod measured;
mod naming;
mod observed;
pub(crate) mod paths;
mod prune;
pub(crate) mod sites;
mod table;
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
pub(crate) use measured::UNFINISHED;
pub use observed::Rate;
pub(crate) use observed::{Data, Observed, samples_per_weight};
pub(crate) use table::{CostTable, Edge, Row, RowId, Vertex, cycle_name, sum_of_calls};

use crate::base::error::{Error, ErrorKind};
use crate::base::numbers::{percent, ratio, tidy};
use crate::base::state::{ByState, State};
use crate::estimate::counts::Counts;
use crate::estimate::{self, Proof};
use crate::modules::ModuleId;
use crate::program::Program;
use crate::program::places::{Frame, FrameOptions, PlaceId, Places, RoutineId};
use crate::program::table::Call;
use crate::recording::Paths;
use crate::stacks::filter::{Filter, Treatment};
use crate::stacks::{NodeId, ROOT, Stacks, bounds, outermost};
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
    counts_samples: bool,
    /// Samples for each unit, and that unit.
    rate: Option<(f64, &'a Unit)>,
}

/// What was observed, at its places in the program.
struct Located<'a> {
    filter: Filter,
    source: StackSource<'a>,
}

enum StackSource<'a> {
    Counted(Counts<'a>),
    Measured(Measured<'a>),
}

impl<'a> Samples<'a> {
    /// `admits` chooses among the counted calls between rows of the main image's table.
    pub fn new(
        program: Rc<Program<'a>>,
        observed: &'a Observed,
        options: &ViewOptions,
        admits: &dyn Fn(&Call) -> bool,
    ) -> Result<Self, Error> {
        let reading = FrameOptions {
            style: options.style,
            shows_inlined: !options.no_inlines,
        };
        let options = &ViewOptions {
            states: options.shown_states().to_vec(),
            ..options.clone()
        };
        let located = match &observed.data {
            Data::Measured(recording) => {
                let (steps, places) = measured::resolve(&program, recording, reading);
                let filter = Filter::new(places, options, program.modules)?;
                let source =
                    StackSource::Measured(Measured::new(recording, steps, &filter, options));
                Located { filter, source }
            }
            Data::Counted(dumps) => {
                let no_image = || {
                    Error::new(
                        ErrorKind::Image,
                        "gmon.out",
                        "has no image",
                        "name that first",
                    )
                };
                let main = program.code(ModuleId::MAIN).ok_or_else(no_image)?;
                let is_given = observed.given_hertz().is_some();
                let (counts, places) =
                    Counts::new(&program, main, dumps, admits, reading, is_given);
                let filter = Filter::new(places, options, program.modules)?;
                refuse_what_needs_stacks(options, &filter)?;
                let source = StackSource::Counted(counts);
                Located { filter, source }
            }
        };
        Ok(Self::of(program, observed, options, Rc::new(located), None))
    }

    /// The same without its idle time. `None` if it has none.
    pub fn without_idle(&self) -> Option<Self> {
        let mut options = self.options.clone();
        options.states.retain(|&it| it != State::Idle);
        let has_idle =
            options.states != self.options.states && self.by_state().of(State::Idle) > 0.0;
        has_idle.then(|| {
            Self::of(
                self.program.clone(),
                self.observed,
                &options,
                self.located.clone(),
                None,
            )
        })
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
        }
    }

    fn bounds_of_total(&self, routine: RoutineId, total: f64) -> Bounds {
        let module = self.places().routines[routine].module;
        let is_in_program = module.is_some_and(|id| !self.program.modules[id].is_kernel());
        match (&self.proof, self.paths()) {
            (Some(proof), _) => proof.totals[routine],
            // Any sample may be of something that the function called.
            (None, Paths::KernelOnly) if is_in_program => Bounds {
                least: total,
                most: self.total_samples,
            },
            (None, _) => Bounds::exactly(total),
        }
    }

    /// Whether the stacks came whole from a recording or another tool's file.
    pub fn is_measured(&self) -> bool {
        self.proof.is_none()
    }

    /// How far the call paths can be trusted.
    pub fn paths(&self) -> Paths {
        self.observed
            .recording()
            .map_or(Paths::Estimated, |it| it.paths)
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

    /// The samples of each state that the filters other than `--state` keep.
    pub fn by_state(&self) -> ByState {
        match &self.located.source {
            StackSource::Measured(measured) => measured.by_state(),
            StackSource::Counted(_) => ByState::only(State::Running, self.total_samples),
        }
    }

    pub fn is_empty_in_every_state(&self) -> bool {
        self.rows.is_empty() && self.by_state().total() == 0.0
    }

    /// What a share of the filters is of: the samples on a core, and the waiting ones if they are shown.
    pub fn unfiltered_samples(&self) -> f64 {
        let StackSource::Measured(measured) = &self.located.source else {
            return self.observed.samples() as f64;
        };
        let shows_waiting = self.options.states.contains(&State::Waiting);
        let samples =
            (measured.recording.samples.iter()).filter(|it| shows_waiting || !it.is_waiting);
        tidy(samples.fold(0.0, |sum, it| sum + measured.weigh(it)))
    }

    /// The samples of folded functions that an estimate shared among several call sites.
    pub fn shared_by_folding(&self) -> f64 {
        self.proof.as_ref().map_or(0.0, |it| it.shared_by_folding)
    }

    pub fn places(&self) -> &Places {
        &self.located.filter.places
    }

    /// Those that are not hidden, outermost first.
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

    /// Of the time on the paths to a node; for a cycle's member, of all its time on the stack.
    pub fn bounds_at(&self, node: NodeId) -> Bounds {
        match self.row_at(node).map(|id| &self.rows[id]) {
            _ if self.is_measured() => Bounds::exactly(self.stacks.nodes[node].total),
            Some(member) if member.cycle.is_some() => member.bounds,
            // The nodes' own samples are estimates then, and prove nothing.
            row if self.shared_by_folding() > 0.0 => match row {
                Some(row) => row
                    .bounds
                    .of_fraction(ratio(self.stacks.nodes[node].total, row.total_samples)),
                None => self.whole_bounds().of_fraction(0.0),
            },
            _ => self
                .node_bounds
                .get_or_init(|| bounds::of_nodes(&self.stacks))[node],
        }
    }

    /// Of what the filters keep.
    pub fn whole_bounds(&self) -> Bounds {
        (self.proof.as_ref()).map_or(Bounds::exactly(self.total_samples), |it| it.whole)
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

    /// Whether a row's total is all that the profile allows.
    pub fn is_certain(&self, row: &Row) -> bool {
        row.bounds.confirm(row.total_samples, self.total_samples)
    }
}

/// Refuses the filters that a `gmon.out` cannot answer.
fn refuse_what_needs_stacks(options: &ViewOptions, filter: &Filter) -> Result<(), Error> {
    let routines = &filter.places.routines;
    let mut ids = (0..routines.len()).map(RoutineId::at);
    let (flags, cause, cure) = if !options.threads.is_empty() || options.between.is_some() {
        (
            "--thread and --between",
            "a gmon.out has neither threads nor time",
            "name only the profiles that you want, or make a recording with --record",
        )
    } else if !options.states.contains(&State::Running) {
        (
            "--state",
            "a gmon.out has no states, so all of it is running",
            "make a recording with --record or perf",
        )
    } else if routines.iter().any(|it| !filter.is_within(it.module)) {
        (
            "--within",
            "a gmon.out has no stacks to follow from one module into another",
            "name the other modules' functions with --fold, or make a recording",
        )
    } else if ids.any(|id| filter.is_focused(id) && !filter.shows(id)) {
        (
            "--focus with --fold",
            "a gmon.out cannot focus on a function that is folded",
            "--callers NAME shows who pays for it",
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Usage, flags, cause, cure))
}

impl Deref for Samples<'_> {
    type Target = CostTable;

    fn deref(&self) -> &CostTable {
        &self.table
    }
}
