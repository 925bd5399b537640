//! What a reader should know of totals and paths.

use super::Terminal;
use crate::recording::Paths;
use crate::recording::file::{KERNEL_ONLY, NO_STACKS};
use crate::view::notes;

impl Terminal<'_, '_> {
    /// `subject` is `Total is` or the like. `is_open` says that the view shows a range.
    pub(super) fn accuracy_notes(&self, subject: &str, is_open: bool) -> Vec<String> {
        let model = self.model;
        if model.is_measured() {
            return match model.paths() {
                Paths::KernelOnly => vec![KERNEL_ONLY.to_owned()],
                Paths::Absent => vec![NO_STACKS.to_owned()],
                Paths::Measured if !model.edges.is_empty() => {
                    vec![format!("{subject} measured, from stacks.")]
                }
                Paths::Measured | Paths::Estimated => Vec::new(),
            };
        }
        let open = is_open.then(|| {
            format!(
                "{subject} an estimate where a range is shown: a function's time is split among \
                 its callers by call count. The true value lies in the range; --record measures \
                 it."
            )
        });
        open.into_iter().chain(notes::callers(model)).collect()
    }
}
