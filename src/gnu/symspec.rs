//! Symspecs: which rows and calls a report includes.

use std::ops::Range;
use std::sync::Arc;

use super::AnalysisOptions;
use super::table::ReportTable;
use crate::base::paths::{Parts, is_drive};
use crate::image::known_symbols::behind_veneer;
use crate::precise::profiler::is_profiler;
use crate::program::table::{self, Call, FunctionId, Kind};

/// What a [`Symspec`] selects for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Scope {
    /// Rows of the flat profile (`-p`, `-P`).
    Flat,
    /// Entries of the call graph (`-q`, `-Q`).
    Graph,
    /// Calls, given as `from/to` (`-k`).
    Calls,
    /// Functions whose time is passed up to their callers (`-n`, `-N`).
    Time,
    /// Annotated source (`-A`, `-J`).
    Source,
    /// Execution counts (`-C`, `-Z`).
    Counts,
}

/// `file:function`, `file:line` or one part alone, as GNU gprof reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Symspec {
    pub(crate) scope: Scope,
    pub(crate) includes: bool,
    pub(crate) text: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Selector<'s> {
    file: Option<&'s str>,
    line: Option<u32>,
    name: Option<&'s str>,
}

impl<'s> Selector<'s> {
    fn parse(text: &'s str) -> Self {
        let parts = text.rsplit_once(':');
        let (file, rest) = match parts.filter(|(_, rest)| !rest.starts_with(['\\', '/'])) {
            Some(parts) => parts,
            None if text.contains('.') => (text, ""),
            None => ("", text),
        };
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        Self {
            file: Some(file).filter(|file| !file.is_empty()),
            line: (!digits.is_empty())
                .then(|| digits.parse().unwrap_or(u32::MAX))
                .filter(|&line| line != 0),
            name: Some(rest).filter(|rest| !rest.is_empty() && digits.is_empty()),
        }
    }

    fn named(name: &'s str) -> Self {
        Self {
            name: Some(name),
            ..Self::default()
        }
    }

    /// The addresses of each run of neighbouring rows that match.
    fn runs(&self, table: &ReportTable<'_>) -> Vec<Range<u64>> {
        let locations = (self.file.is_some() || self.line.is_some()).then(|| table.locations());
        // Of several files that match, GNU takes only the one that was met last.
        let file = self.file.zip(locations).map(|(name, locations)| {
            let name = Parts::of(name.as_bytes());
            (0..locations.files.len())
                .rfind(|&file| Parts::of(locations.files.path(file)).ends_with(&name))
        });
        let matches = |id: FunctionId| {
            let location = || locations.and_then(|locations| locations.of[id]);
            self.name.is_none_or(|wanted| {
                table.is_meant(table.image.without_prefix(&table[id].name), wanted)
            }) && self
                .line
                .is_none_or(|line| location().is_some_and(|at| at.line.get() == line))
                && file.is_none_or(|file| location().is_some_and(|at| Some(at.file) == file))
        };
        let mut runs: Vec<Range<u64>> = Vec::new();
        let mut next_in_run = None;
        for id in table.ids().filter(|&id| matches(id)) {
            match runs.last_mut().filter(|_| next_in_run == Some(id.index())) {
                Some(run) => run.end = table[id].end,
                None => runs.push(table[id].address..table[id].end),
            }
            next_in_run = Some(id.index() + 1);
        }
        runs
    }
}

/// Whether a symspec reads `from/to`. The slashes of `C:/src/main.c` belong to its path.
pub(crate) fn names_call(text: &str) -> bool {
    (text.split_once('/')).is_some_and(|(from, _)| !is_drive(from.as_bytes()))
}

/// The two sides of `from/to`. A symspec of calls has two even if the first is a path with slashes.
fn sides(text: &str, scope: Scope) -> Option<(&str, &str)> {
    match names_call(text) {
        true => text.split_once('/'),
        false => text.rsplit_once('/').filter(|_| scope == Scope::Calls),
    }
}

/// Whether `name` is `function`, a piece of it such as `f.part.0`, its PLT stub or its veneer.
pub(super) fn belongs_to(name: &[u8], function: &str) -> bool {
    let is_piece = |name: &[u8]| {
        matches!(
            name.strip_prefix(function.as_bytes()),
            Some([] | [b'.' | b'@', ..])
        )
    };
    is_piece(name) || behind_veneer(name).is_some_and(is_piece)
}

/// The addresses that several symspecs match.
#[derive(Default)]
struct Matches {
    /// By start. Each has the callees that a `from/to` symspec pairs with it, as an index.
    runs: Vec<(Range<u64>, usize)>,
    callees: Vec<Vec<Range<u64>>>,
}

impl Matches {
    /// `texts` are symspecs, and `names` functions, whatever characters they hold.
    fn new(table: &ReportTable<'_>, scope: Scope, texts: &[&str], names: &[&str]) -> Self {
        let parsed = texts.iter().map(|text| match sides(text, scope) {
            Some((from, to)) => (Selector::parse(from), Some(Selector::parse(to))),
            None => (Selector::parse(text), None),
        });
        let named = names.iter().map(|name| (Selector::named(name), None));
        let mut matches = Self::default();
        for (index, (from, to)) in parsed.chain(named).rev().enumerate() {
            let runs = from.runs(table).into_iter();
            matches
                .runs
                .extend(runs.filter(|run| !run.is_empty()).map(|run| (run, index)));
            matches
                .callees
                .push(to.map(|to| to.runs(table)).unwrap_or_default());
        }
        // Of runs that start together GNU keeps only that of the symspec given last.
        matches.runs.sort_by_key(|(run, _)| run.start);
        matches.runs.dedup_by_key(|(run, _)| run.start);
        matches
    }

    /// GNU tries only the nearest run, so one inside another hides the rest of the outer one.
    fn holds(&self, address: u64) -> bool {
        let before = &self.runs[..self.runs.partition_point(|(run, _)| run.start <= address)];
        before.last().is_some_and(|(run, _)| address < run.end)
    }

    fn holds_call(&self, table: &ReportTable<'_>, call: &Call) -> bool {
        let (caller, callee) = (&table[call.caller], &table[call.callee]);
        let holds_callee = |run: &Range<u64>| run.start <= callee.address && callee.end <= run.end;
        let from_caller = self
            .runs
            .iter()
            .filter(|(run, _)| run.contains(&caller.address));
        from_caller
            .flat_map(|&(_, index)| &self.callees[index])
            .any(holds_callee)
    }
}

/// The inclusions and exclusions of one scope. Inclusions win, if they match anything.
#[derive(Default)]
pub(crate) struct ScopeFilter {
    included: Matches,
    excluded: Matches,
}

impl ScopeFilter {
    fn new(
        table: &ReportTable<'_>,
        symspecs: &[Symspec],
        scope: Scope,
        also_excluded: &[&str],
    ) -> Self {
        let texts = |includes| {
            let own = symspecs
                .iter()
                .filter(|it| it.scope == scope && it.includes == includes);
            own.map(|it| it.text.as_str()).collect::<Vec<_>>()
        };
        Self {
            included: Matches::new(table, scope, &texts(true), &[]),
            excluded: Matches::new(table, scope, &texts(false), also_excluded),
        }
    }

    pub fn admits(&self, address: u64) -> bool {
        if self.included.runs.is_empty() {
            !self.excluded.holds(address)
        } else {
            self.included.holds(address)
        }
    }

    /// Whether a row that its callers would bring in is kept out all the same.
    pub fn bars(&self, address: u64) -> bool {
        self.excluded.holds(address) && !self.included.holds(address)
    }

    pub fn admits_call(&self, table: &ReportTable<'_>, call: &Call) -> bool {
        if self.included.runs.is_empty() {
            !self.excluded.holds_call(table, call)
        } else {
            self.included.holds_call(table, call)
        }
    }

    pub fn admits_all(&self) -> bool {
        self.included.runs.is_empty() && self.excluded.runs.is_empty()
    }
}

pub(crate) struct Selection {
    pub flat: ScopeFilter,
    pub graph: ScopeFilter,
    pub time: ScopeFilter,
    pub source: ScopeFilter,
    pub counts: ScopeFilter,
    pub calls: ScopeFilter,
}

impl Selection {
    /// The functions named `unasked` are left out as if by `-P`, `-Q` and `-N`.
    pub fn new(table: &ReportTable<'_>, options: &AnalysisOptions, unasked: &[&str]) -> Self {
        let untimed = names(table, |name| {
            unasked.iter().any(|it| table.is_meant(name, it))
        });
        let mut hidden = Vec::new();
        if options.hide_profiler {
            hidden = names(table, is_profiler);
        }
        hidden.extend(&untimed);
        let filter = |scope, also| ScopeFilter::new(table, &options.symspecs, scope, also);
        Self {
            flat: filter(Scope::Flat, &hidden),
            graph: filter(Scope::Graph, &hidden),
            time: filter(Scope::Time, &untimed),
            source: filter(Scope::Source, &[]),
            counts: filter(Scope::Counts, &[]),
            calls: filter(Scope::Calls, &[]),
        }
    }
}

/// The names of the table's functions that pass `test`, each once.
fn names<'t>(table: &'t ReportTable<'_>, test: impl Fn(&[u8]) -> bool) -> Vec<&'t str> {
    let functions = table.functions.iter().filter(|row| row.kind != Kind::Line);
    let mut names: Vec<_> = functions
        .map(|row| table.image.without_prefix(&row.name))
        .filter(|name| test(name))
        .filter_map(|name| str::from_utf8(name).ok())
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Whether `-k FROM/TO` and its kin admit a call between two of `functions`.
pub(crate) fn call_filter<'a>(
    functions: &Arc<table::FunctionTable<'a>>,
    symspecs: &[Symspec],
) -> impl Fn(&Call) -> bool + use<'a> {
    let table = ReportTable::precise(functions.clone());
    let filter = ScopeFilter::new(&table, symspecs, Scope::Calls, &[]);
    move |call| filter.admits_call(&table, call)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_has_clones_and_stubs_but_no_namesakes() {
        for name in ["f", "f.part.0", "f._omp_fn.1", "f@plt", "__f_veneer"] {
            assert!(belongs_to(name.as_bytes(), "f"), "{name}");
        }
        for name in ["ff", "f_1", "g.f", "__ff_veneer"] {
            assert!(!belongs_to(name.as_bytes(), "f"), "{name}");
        }
    }

    #[test]
    fn a_dot_makes_a_file_and_a_digit_makes_a_line() {
        let parts = |text| {
            let Selector { file, line, name } = Selector::parse(text);
            (file, line, name)
        };
        assert_eq!(parts("main"), (None, None, Some("main")));
        assert_eq!(parts("main.c"), (Some("main.c"), None, None));
        assert_eq!(parts("main.c:run"), (Some("main.c"), None, Some("run")));
        assert_eq!(parts("main.c:12th"), (Some("main.c"), Some(12), None));
        assert_eq!(parts("odd:"), (Some("odd"), None, None));
        assert_eq!(parts(":f.part.0"), (None, None, Some("f.part.0")));
        assert_eq!(parts(r"C:\a\main.c"), (Some(r"C:\a\main.c"), None, None));
        assert_eq!(parts("C:/main.c:12"), (Some("C:/main.c"), Some(12), None));
        assert_eq!(parts("134"), (None, Some(134), None));
        assert_eq!(parts(""), (None, None, None));
    }
}
