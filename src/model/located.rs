//! What was observed, at its places in the program, with the filters that apply to it.

use std::cell::OnceCell;

use super::measured::{self, Measured};
use super::tracks::Track;
use super::{Data, Observed};
use crate::base::error::{Error, ErrorKind};
use crate::base::state::State;
use crate::estimate::counts::Counts;
use crate::modules::ModuleId;
use crate::program::Program;
use crate::program::places::{FrameOptions, RoutineId};
use crate::program::table::Call;
use crate::stacks::filter::Filter;
use crate::stacks::options::ViewOptions;

pub(super) struct Located<'a> {
    pub filter: Filter,
    pub source: StackSource<'a>,
    pub tracks: OnceCell<Vec<Track>>,
}

pub(super) enum StackSource<'a> {
    Counted(Counts<'a>),
    Measured(Measured<'a>),
}

impl<'a> Located<'a> {
    pub fn new(
        program: &Program<'a>,
        observed: &'a Observed,
        options: &ViewOptions,
        admits: &dyn Fn(&Call) -> bool,
    ) -> Result<Self, Error> {
        let reading = FrameOptions {
            style: options.style,
            shows_inlined: !options.no_inlines,
        };
        let (filter, source) = match &observed.data {
            Data::Measured(recording) => {
                let (steps, places) = measured::resolve(program, recording, reading);
                let filter = Filter::new(places, options, program.modules)?;
                let source =
                    StackSource::Measured(Measured::new(recording, steps, &filter, options));
                (filter, source)
            }
            Data::Counted(dumps) => {
                let no_image = || {
                    Error::new(
                        ErrorKind::Image,
                        "gmon.out",
                        "has no image",
                        "pass the image first, then the profile",
                    )
                };
                let main = program.code(ModuleId::MAIN).ok_or_else(no_image)?;
                let is_given = observed.given_hertz().is_some();
                let (counts, places) = Counts::new(program, main, dumps, admits, reading, is_given);
                let filter = Filter::new(places, options, program.modules)?;
                refuse_what_needs_stacks(options, &filter)?;
                let source = StackSource::Counted(counts);
                (filter, source)
            }
        };
        Ok(Self {
            filter,
            source,
            tracks: OnceCell::new(),
        })
    }
}

/// Refuses the filters that a `gmon.out` cannot answer.
fn refuse_what_needs_stacks(options: &ViewOptions, filter: &Filter) -> Result<(), Error> {
    let routines = &filter.places.routines;
    let mut ids = (0..routines.len()).map(RoutineId::at);
    let (flags, cause, cure) = if !options.threads.is_empty() || options.between.is_some() {
        (
            "--thread and --between",
            "a gmon.out has no threads and no timestamps",
            "pass only the profiles that you want, or make a recording with --record",
        )
    } else if !options.states.contains(&State::Running) {
        (
            "--state",
            "a gmon.out does not record thread states, so all its samples count as running",
            "make a recording with --record or perf",
        )
    } else if routines.iter().any(|it| !filter.is_within(it.module)) {
        (
            "--within",
            "a gmon.out has no stacks to follow from one module into another",
            "use --fold on the other modules' functions, or make a recording with --record or perf",
        )
    } else if ids.any(|id| filter.is_focused(id) && !filter.shows(id)) {
        (
            "--focus with --fold",
            "with a gmon.out, --focus cannot select a function that --fold removes",
            "use --callers NAME to see which callers its time goes to",
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Usage, flags, cause, cure))
}
