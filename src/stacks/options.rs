//! What shapes every view and export.

use std::ops::Range;

use regex::Regex;

use crate::base::error::{Error, ErrorKind};
use crate::base::state::State;
use crate::demangle::Style;
use crate::precise::profiler::is_profiler;
use crate::program::names::Names;
use crate::program::places::Routine;

/// Filters and spellings. The defaults keep all the time that was spent on a core.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ViewOptions {
    /// Keep only the call paths through these functions; all, if there are none.
    pub focus: Vec<Pattern>,
    /// Leave out these functions' samples, and give the calls that they made to their callers.
    pub hide: Vec<Pattern>,
    /// Also hide the profiler's own functions.
    pub hide_profiler: bool,
    /// Give these functions' own samples, and the calls that they made, to their callers.
    pub fold: Vec<Pattern>,
    /// Keep the frames of Android's interpreter, which are otherwise folded.
    pub show_runtime: bool,
    /// Keep only the samples that pass through these modules, each at its innermost frame there.
    pub within: Vec<String>,
    /// Keep only the samples in these states; all but the waiting ones, if there are none.
    pub states: Vec<State>,
    /// Give inlined code to the function that holds it.
    pub no_inlines: bool,
    /// Keep only these threads or tasks of a recording; all, if there are none.
    pub threads: Vec<Pattern>,
    /// Keep only these seconds of a recording.
    pub between: Option<Range<f64>>,
    /// Fold away what takes less of the time. `None` leaves that to each view.
    pub min_percent: Option<f64>,
    /// Spell names with their parameters and template arguments.
    pub full_names: bool,
    /// Which names to demangle.
    pub style: Style,
    /// The bytes of fast memory to choose functions for.
    pub budget: Option<u64>,
    /// Nothing is shown but a screenful of the functions with the most self time.
    pub(crate) is_short_table: bool,
}

/// Chooses functions or threads by name.
#[derive(Debug, Clone)]
pub struct Pattern(Test);

#[derive(Debug, Clone)]
enum Test {
    Regex(Regex),
    Name(String),
}

impl Pattern {
    /// Searched for in the short name, or with [`ViewOptions::full_names`] in the full one.
    /// Parameters would make `std::` match nearly all of a C++ program.
    ///
    /// # Errors
    ///
    /// If `regex` is no regular expression.
    pub fn regex(regex: &str) -> Result<Self, Error> {
        let cure = "escape each special character that is meant literally with a backslash";
        (Regex::new(regex).map(Self::from))
            .map_err(|cause| Error::new(ErrorKind::Usage, regex, cause, cure))
    }

    /// A raw, full or short name, which also stands for its clones.
    pub fn name(name: impl Into<String>) -> Self {
        Self(Test::Name(name.into()))
    }

    pub(crate) fn from(regex: Regex) -> Self {
        Self(Test::Regex(regex))
    }

    /// As the user typed it.
    pub(crate) fn text(&self) -> &str {
        match &self.0 {
            Test::Regex(regex) => regex.as_str(),
            Test::Name(name) => name,
        }
    }

    pub(crate) fn matches(&self, names: &Names, in_full: bool) -> bool {
        match &self.0 {
            Test::Regex(regex) => {
                regex.as_str() == names.symbol || regex.is_match(names.shown(in_full))
            }
            Test::Name(name) => names.is(name) || names.is_clone_of(name),
        }
    }
}

/// An option that may leave out samples. It is displayed as its flag.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "kebab-case", prefix = "--")]
pub(crate) enum Filter {
    Focus,
    Hide,
    HideProfiler,
    Within,
    State,
    Thread,
    Between,
}

impl ViewOptions {
    pub(super) fn hides(&self, routine: &Routine) -> bool {
        self.any(&self.hide, &routine.names)
            || self.hide_profiler && is_profiler(routine.names.symbol.as_bytes())
    }

    pub(super) fn folds(&self, routine: &Routine) -> bool {
        self.any(&self.fold, &routine.names)
    }

    pub(crate) fn shown_states(&self) -> &[State] {
        match &self.states[..] {
            [] => &State::ON_CORE,
            chosen => chosen,
        }
    }

    pub(super) fn focuses_on(&self, routine: &Routine) -> bool {
        self.any(&self.focus, &routine.names) && !self.hides(routine)
    }

    pub(crate) fn has_focus(&self) -> bool {
        !self.focus.is_empty()
    }

    pub(crate) fn filters(&self) -> Vec<Filter> {
        let filters = [
            (Filter::Focus, self.has_focus()),
            (Filter::Hide, !self.hide.is_empty()),
            (Filter::HideProfiler, self.hide_profiler),
            (Filter::Within, !self.within.is_empty()),
            (
                Filter::State,
                State::ON_CORE
                    .iter()
                    .any(|it| !self.shown_states().contains(it)),
            ),
            (Filter::Thread, !self.threads.is_empty()),
            (Filter::Between, self.between.is_some()),
        ];
        let given = filters.into_iter().filter(|(_, is_given)| *is_given);
        given.map(|(filter, _)| filter).collect()
    }

    pub(crate) fn has_filters(&self) -> bool {
        !self.filters().is_empty()
    }

    fn any(&self, patterns: &[Pattern], names: &Names) -> bool {
        patterns
            .iter()
            .any(|pattern| pattern.matches(names, self.full_names))
    }
}
