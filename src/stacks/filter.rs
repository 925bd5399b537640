//! Which functions the user hides or folds, and which are in focus.

use super::options::ViewOptions;
use super::runtime::is_interpreter;
use crate::base::error::{Error, ErrorKind};
use crate::base::sanitize::sanitize;
use crate::modules::{ModuleId, Modules};
use crate::program::places::{Frame, PlaceId, Places, Routine, RoutineId};

const MOST_MODULES_NAMED: usize = 12;

pub(crate) struct Filter {
    pub places: Places,
    /// For each routine.
    treatments: Vec<Treatment>,
    /// `None` without a focus.
    focused: Option<Vec<bool>>,
    /// Those of `--within`.
    modules: Vec<ModuleId>,
}

/// All but the first take a function off the stacks, and give its calls to its callers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    Shown,
    /// Its own samples are left out.
    Hidden,
    /// Its own samples go to its callers.
    Folded,
    /// It is folded unasked, as a part of Android's interpreter.
    Runtime,
}

impl Filter {
    pub fn new(places: Places, options: &ViewOptions, modules: &Modules) -> Result<Self, Error> {
        let routines = || places.routines.iter();
        let treatment = |routine: &Routine| match routine {
            _ if options.hides(routine) => Treatment::Hidden,
            _ if options.folds(routine) => Treatment::Folded,
            _ if !options.show_runtime && is_interpreter(routine, modules) => Treatment::Runtime,
            _ => Treatment::Shown,
        };
        let within = options.within.iter().map(|name| named(name, modules));
        Ok(Self {
            treatments: routines().map(|it| treatment(it)).collect(),
            focused: (options.has_focus())
                .then(|| routines().map(|it| options.focuses_on(it)).collect()),
            modules: within.collect::<Result<Vec<_>, _>>()?.concat(),
            places,
        })
    }

    pub fn treatment(&self, routine: RoutineId) -> Treatment {
        self.treatments[routine]
    }

    pub fn treats_any_as(&self, treatment: Treatment) -> bool {
        self.treatments.contains(&treatment)
    }

    pub fn folds_any(&self) -> bool {
        self.treats_any_as(Treatment::Folded) || self.treats_any_as(Treatment::Runtime)
    }

    pub fn shows(&self, routine: RoutineId) -> bool {
        self.treatments[routine] == Treatment::Shown
    }

    pub fn hides(&self, routine: RoutineId) -> bool {
        self.treatments[routine] == Treatment::Hidden
    }

    pub fn has_focus(&self) -> bool {
        self.focused.is_some()
    }

    pub fn is_focused(&self, routine: RoutineId) -> bool {
        self.focused
            .as_ref()
            .is_some_and(|focused| focused[routine])
    }

    /// Whether a frame at `place` is in focus, be it shown or folded.
    pub fn has_focus_at(&self, place: PlaceId) -> bool {
        let mut frames = self.places.frames(place).iter();
        !self.hides(self.places.holder(place)) && frames.any(|it| self.is_focused(it.routine))
    }

    /// Whether a sample may end in this module, which is `None` for a mark.
    pub fn is_within(&self, module: Option<ModuleId>) -> bool {
        self.modules.is_empty() || module.is_some_and(|it| self.modules.contains(&it))
    }

    /// The frames that are shown, outermost first. Hiding or folding a function does the same to the
    /// code inlined into it.
    pub fn frames(&self, place: PlaceId) -> impl DoubleEndedIterator<Item = &Frame> {
        let is_shown = self.shows(self.places.holder(place));
        (self.places.frames(place).iter())
            .filter(move |frame| is_shown && self.shows(frame.routine))
    }

    pub fn keeps_samples_at(&self, place: PlaceId) -> bool {
        !self.hides(self.places.holder(place)) && !self.hides(self.places.innermost(place).routine)
    }
}

/// The modules that `name` means, which are at least one.
fn named(name: &str, modules: &Modules) -> Result<Vec<ModuleId>, Error> {
    let found: Vec<_> = modules.called(name).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let known: Vec<_> = modules.iter().map(|(_, it)| it.name()).collect();
    let cure = match known.len() {
        ..=MOST_MODULES_NAMED => format!("name one of {}", known.join(", ")),
        _ => "--by module lists them".to_owned(),
    };
    let (flag, cause) = (format!("--within {name}"), "the profile has no such module");
    Err(Error::new(ErrorKind::Usage, flag, cause, sanitize(&cure)))
}
