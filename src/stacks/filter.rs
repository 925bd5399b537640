//! Which functions the user hides, and which are in focus.

use super::options::ViewOptions;
use crate::program::places::{Frame, PlaceId, Places, RoutineId};

pub(crate) struct Filter {
    pub places: Places,
    hidden: Vec<bool>,
    /// `None` without a focus.
    focused: Option<Vec<bool>>,
}

impl Filter {
    pub fn new(places: Places, options: &ViewOptions) -> Self {
        let routines = || places.routines.iter();
        Self {
            hidden: routines().map(|it| options.hides(it)).collect(),
            focused: (!options.focus.is_empty())
                .then(|| routines().map(|it| options.focuses_on(it)).collect()),
            places,
        }
    }

    pub fn hides(&self, routine: RoutineId) -> bool {
        self.hidden[routine]
    }

    pub fn hides_any(&self) -> bool {
        self.hidden.contains(&true)
    }

    pub fn has_focus(&self) -> bool {
        self.focused.is_some()
    }

    pub fn is_focused(&self, routine: RoutineId) -> bool {
        self.focused
            .as_ref()
            .is_some_and(|focused| focused[routine])
    }

    /// The frames that are shown, outermost first. Hiding a function also hides the code inlined
    /// into it.
    pub fn frames(&self, place: PlaceId) -> impl DoubleEndedIterator<Item = &Frame> {
        let is_shown = !self.hides(self.places.holder(place));
        (self.places.frames(place).iter())
            .filter(move |frame| is_shown && !self.hides(frame.routine))
    }

    pub fn keeps_samples_at(&self, place: PlaceId) -> bool {
        !self.hides(self.places.holder(place)) && !self.hides(self.places.innermost(place).routine)
    }
}
