//! What findings are about: a profile, its image, and what the user wants of them.

use crate::gmon::Profile;
use crate::precise::Share;
use crate::program::modules::Modules;
use crate::program::table::Table;
use crate::{Analysis, Image};

/// What the user asked to see, which decides how much some findings matter.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Asked {
    /// Call paths or totals, in a view or an export.
    pub paths: bool,
    /// A call graph or call paths, by name.
    pub calls: bool,
    /// One of gprof's reports, or `--check`, which speaks for them.
    pub gnu_report: bool,
    /// Source lines or inlined functions.
    pub lines: bool,
    /// `--hide-profiler`.
    pub hide_profiler: bool,
    /// Notes will not be shown, so no code is scanned for their sake.
    pub warnings_only: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub image: &'s Image,
    pub profile: &'s Profile,
    /// The image's precise table, with a row for each function, and the profile's shares of it.
    /// They are made here if the caller has none.
    pub precise: Option<(&'s Table<'s>, &'s [Share])>,
    /// From `--rate` or `--run-time`.
    pub rate: Option<f64>,
    /// What gprof's reports show, if they were asked for.
    pub gnu: Option<&'s Analysis<'s>>,
    /// The images of `--module`, which name addresses that `image` does not.
    pub modules: Option<&'s Modules>,
    pub asked: Asked,
}

impl<'s> Subject<'s> {
    pub fn new(image: &'s Image, profile: &'s Profile, asked: Asked) -> Self {
        Self {
            image,
            profile,
            precise: None,
            rate: None,
            gnu: None,
            modules: None,
            asked,
        }
    }

    /// The subject of gprof's reports.
    pub fn of(analysis: &'s Analysis<'s>, asked: Asked) -> Self {
        let options = analysis.options;
        let has_each_function = analysis.is_precise()
            && !options.by_line
            && !options.no_static
            && options.link_map.is_none();
        Self {
            precise: has_each_function.then(|| (&*analysis.table, &analysis.shares[..])),
            rate: options.rate,
            gnu: Some(analysis),
            ..Self::new(analysis.image, analysis.profile, asked)
        }
    }

    /// A report follows gprof's rules, and not precise attribution.
    pub(super) fn follows_gnu(&self) -> bool {
        self.asked.gnu_report && self.gnu.is_some_and(|gnu| !gnu.is_precise())
    }

    pub(super) fn is_in_a_module(&self, address: u64) -> bool {
        (self.modules).is_some_and(|all| all.beside_main(address).is_some())
    }
}
