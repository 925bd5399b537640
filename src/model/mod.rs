//! The one answer that every view and export reads: stacks, and the functions and calls that they
//! come to, after the user's filters. Times are in samples.
//!
//! A recording brings its stacks. Those of `gmon.out` profiles are [estimated](crate::estimate).

pub(crate) mod diff;
mod find;
mod measured;
mod naming;
mod observed;
pub(crate) mod paths;
mod prune;
mod table;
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
use crate::base::numbers::{percent, tidy};
use crate::estimate;
use crate::estimate::counts::Counts;
use crate::image::dwarf::Line;
use crate::modules::ModuleId;
use crate::program::Program;
use crate::program::places::{Frame, FrameOptions, PlaceId, Places};
use crate::program::table::Call;
use crate::recording::Paths;
use crate::stacks::filter::Filter;
use crate::stacks::{self, NodeId, ROOT, Stacks, bounds, outermost};
use measured::Measured;
use table::Tally;

/// It dereferences to its [`CostTable`], in which inlined functions have rows.
pub(crate) struct Samples<'a> {
    pub program: Rc<Program<'a>>,
    pub observed: &'a Observed,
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
    /// For each routine, unless the stacks were measured.
    bounds: Option<Vec<Bounds>>,
    node_bounds: OnceCell<Vec<Bounds>>,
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
        let (source, places) = match &observed.data {
            Data::Measured(recording) => {
                let (measured, places) = Measured::new(&program, recording, reading, options);
                (StackSource::Measured(measured), places)
            }
            Data::Counted(_) if !options.threads.is_empty() || options.between.is_some() => {
                let cause = "a gmon.out has neither threads nor time";
                let cure =
                    "name only the profiles that you want, or make a recording with --record";
                return Err(Error::new(
                    ErrorKind::Usage,
                    "--thread and --between",
                    cause,
                    cure,
                ));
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
                (StackSource::Counted(counts), places)
            }
        };
        let filter = Filter::new(places, options);
        Ok(Self::of(
            program,
            observed,
            options,
            Rc::new(Located { filter, source }),
            None,
        ))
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
        let (stacks, bounds) = match &located.source {
            StackSource::Counted(counts) => {
                let (stacks, bounds) = estimate::filtered(counts, &located.filter, dump);
                (stacks, Some(bounds))
            }
            StackSource::Measured(measured) => (measured.stacks(&located.filter), None),
        };
        let mut samples = Self {
            program,
            observed,
            options: options.clone(),
            total_samples: tidy(stacks.nodes[ROOT].total),
            outermost: match bounds {
                Some(_) => outermost::of_estimate(&stacks),
                None => outermost::of_measured(&stacks),
            },
            stacks,
            forced: None,
            table: CostTable::default(),
            located,
            bounds,
            node_bounds: OnceCell::new(),
            rate: observed.rate(),
        };
        samples.table = samples.tally().table(true);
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
            bounds: self.bounds.as_deref(),
            places: self.places(),
            modules: self.program.modules,
            full_names: self.options.full_names,
        }
    }

    /// Whether the stacks came whole from a recording or another tool's file.
    pub fn is_measured(&self) -> bool {
        self.bounds.is_none()
    }

    /// Whether the stacks were measured, and not read back from an estimate.
    pub fn has_true_paths(&self) -> bool {
        self.observed
            .recording()
            .is_some_and(|it| it.paths == Paths::Measured)
    }

    /// Whether the input counts its samples. Some pprof files give only amounts.
    pub fn counts_samples(&self) -> bool {
        self.observed
            .recording()
            .is_none_or(|it| it.resolution.is_none())
    }

    /// A `gmon.out`'s samples before any filter, shared out among the main image's functions.
    pub fn shares(&self) -> &[Share] {
        match &self.located.source {
            StackSource::Counted(counts) => counts.shares(),
            StackSource::Measured(_) => &[],
        }
    }

    pub fn hides_any(&self) -> bool {
        self.located.filter.hides_any()
    }

    pub fn places(&self) -> &Places {
        &self.located.filter.places
    }

    /// Those that are not hidden, outermost first.
    pub fn frames(&self, place: PlaceId) -> impl DoubleEndedIterator<Item = &Frame> {
        self.located.filter.frames(place)
    }

    /// Where in its caller the costliest of the calls along an edge of `table` are made.
    pub fn line_of(&self, edge: &Edge, table: &CostTable) -> Option<&Line> {
        let is_caller = |frame: &&Frame| table.row_of(frame.routine) == edge.caller;
        self.frames(edge.site?).rfind(is_caller)?.line.as_ref()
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
            _ => self
                .node_bounds
                .get_or_init(|| bounds::of_nodes(&self.stacks))[node],
        }
    }

    /// Of what the filters keep.
    pub fn whole_bounds(&self) -> Bounds {
        self.stacks.nodes.iter().map(stacks::Node::own_bounds).sum()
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

impl Deref for Samples<'_> {
    type Target = CostTable;

    fn deref(&self) -> &CostTable {
        &self.table
    }
}
