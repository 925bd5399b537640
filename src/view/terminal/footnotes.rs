//! What a reader should know of totals and paths.

use super::Page;
use crate::model::RowId;
use crate::recording::Paths;
use crate::recording::file::{KERNEL_ONLY, NO_STACKS};

/// Less of the time than this is not worth a word.
const LEAST_PERCENT: f64 = 2.0;

impl Page<'_, '_> {
    /// `subject` is `Total is` or the like. `is_open` says that the view shows a range.
    pub(super) fn accuracy_notes(&self, subject: &str, is_open: bool) -> Vec<String> {
        let model = self.model;
        if model.is_measured() {
            return match model.paths() {
                Paths::KernelOnly => vec![KERNEL_ONLY.to_owned()],
                Paths::Measured if model.lacks_stacks() => {
                    vec![NO_STACKS.to_owned()]
                }
                Paths::Measured if !model.edges.is_empty() => {
                    vec![format!("{subject} measured, from stacks.")]
                }
                Paths::Measured | Paths::Estimated => Vec::new(),
            };
        }
        let open = is_open.then(|| {
            format!(
                "{subject} an estimate where a range is shown: a function's time is shared among \
                 its callers by calls. The truth lies in the range; --record measures it."
            )
        });
        let uncalled = model.uncalled();
        let samples = uncalled
            .iter()
            .map(|&id| model.rows[id].total_samples)
            .sum();
        let uncalled = self.having(&uncalled, samples).map(|these_have| {
            format!(
                "{these_have} no recorded caller, as is usual for code built without -pg, so that \
                 time is in no caller's total or range."
            )
        });
        let (inferred, samples) = model.inferred();
        let inferred = self.having(&inferred, samples).map(|these_have| {
            format!(
                "{these_have} an inferred caller, as code that was not built with -pg does if only \
                 one function calls it. A call through a pointer would not be seen."
            )
        });
        [open, uncalled, inferred].into_iter().flatten().collect()
    }

    /// `f and 2 more (12.5%) have`, if those are worth a word.
    fn having(&self, rows: &[RowId], samples: f64) -> Option<String> {
        let (&first, others) = rows.split_first()?;
        let (name, share) = (&self.model.rows[first].name, self.share(samples));
        (self.model.percent(samples) >= LEAST_PERCENT).then(|| match others.len() {
            0 => format!("{name} ({share}) has"),
            more => format!("{name} and {more} more ({share}) have"),
        })
    }
}
