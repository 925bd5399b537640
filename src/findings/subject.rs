//! What findings are about: a profile, its image, and what the user wants of them.

use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::gmon::Profile;
use crate::gnu::Analysis;
use crate::image::Image;
use crate::modules::Modules;
use crate::precise::Share;
use crate::program::table::FunctionTable;

/// What the user asked to see, which decides how much some findings matter.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Asked {
    /// Call paths or totals, in a view or an export.
    pub paths: bool,
    /// A call graph or call paths, by name.
    pub calls: bool,
    /// One of gprof's reports, or `--check`, which speaks for them.
    pub gnu_report: bool,
    /// `-s` without a report, so it does not matter which function gets what.
    pub only_sum: bool,
    /// `--gnu`: the report keeps GNU's mistakes.
    pub as_gnu: bool,
    /// Source lines or inlined functions.
    pub lines: bool,
    /// `--hide-profiler`.
    pub hide_profiler: bool,
    /// `--check`: the findings are the answer, so one that refuses is no error.
    pub check: bool,
    /// Notes will not be shown, so no code is scanned for their sake.
    pub warnings_only: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub image: &'s Image,
    pub profile: &'s Profile,
    /// The image's precise table, with a row for each function, and the profile's shares of it.
    /// `None` if no function has a name.
    pub precise: Option<(&'s FunctionTable<'s>, &'s [Share])>,
    /// From `--rate` or `--run-time`.
    pub rate: Option<f64>,
    /// What gprof's reports show, if they were asked for.
    pub gnu: Option<&'s Analysis<'s>>,
    /// The images of `--module`, which name addresses that `image` does not.
    pub modules: &'s Modules,
    pub asked: Asked,
}

impl Subject<'_> {
    /// A report follows gprof's rules, and not precise attribution.
    pub(super) fn follows_gnu(&self) -> bool {
        self.asked.gnu_report
            && !self.asked.only_sum
            && self.gnu.is_some_and(|gnu| !gnu.is_precise())
    }

    /// A mistake of GNU's rules that matters. It is corrected, unless the user asked for `--gnu`.
    pub(super) fn gnu_mistake(&self, code: FindingCode, mistake: &str, by: Response) -> Finding {
        if self.asked.as_gnu {
            let message = format!("{mistake}; run without --gnu, and rgprof corrects this");
            return Severity::Warning.of(code, message);
        }
        let message =
            format!("{mistake}; rgprof corrected this, and --gnu gives GNU gprof's numbers");
        Finding {
            response: by,
            ..Severity::Note.of(code, message)
        }
    }

    pub(super) fn is_in_a_module(&self, address: u64) -> bool {
        self.modules.beside_main(address).is_some()
    }
}
