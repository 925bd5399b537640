//! Symspecs: which rows and calls a report includes.

use std::ops::Range;

use super::graph::Call;
use super::table::{Function, FunctionId, Kind, Table};
use super::{AnalysisOptions, Attribution};

/// The profiler's own functions, which GNU leaves out unasked.
const ALWAYS_EXCLUDED: [&str; 6] = [
    "_gprof_mcount",
    "mcount",
    "_mcount",
    "__mcount",
    "__mcount_internal",
    "__mcleanup",
];

/// What a [`Symspec`] selects for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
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
pub struct Symspec {
    pub(crate) scope: Scope,
    pub(crate) includes: bool,
    pub(crate) text: String,
}

impl Symspec {
    /// Limits `scope` to what `text` and the other inclusions match.
    pub fn include(scope: Scope, text: impl Into<String>) -> Self {
        Self {
            scope,
            includes: true,
            text: text.into(),
        }
    }

    /// Takes what `text` matches out of `scope`.
    pub fn exclude(scope: Scope, text: impl Into<String>) -> Self {
        Self {
            scope,
            includes: false,
            text: text.into(),
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Pattern<'s> {
    file: Option<&'s str>,
    line: Option<u32>,
    name: Option<&'s str>,
}

impl<'s> Pattern<'s> {
    fn parse(text: &'s str) -> Self {
        let (file, rest) = match text.rsplit_once(':') {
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

    /// The addresses of each run of neighbouring rows that match.
    fn runs(&self, table: &Table<'_>) -> Vec<Range<u64>> {
        let locations = (self.file.is_some() || self.line.is_some()).then(|| table.locations());
        // Of several files with one name, only the one that was met last matches.
        let file = self.file.zip(locations).map(|(name, locations)| {
            (0..locations.files.len())
                .rfind(|&file| locations.files.base_name(file) == name.as_bytes())
        });
        let matches = |id: FunctionId| {
            let location = || locations.and_then(|locations| locations.of[id]);
            self.name.is_none_or(|wanted| {
                wanted.as_bytes() == table.image.without_prefix(&table[id].name)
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

/// The addresses that several symspecs match.
#[derive(Default)]
struct Matches {
    /// By start. Each has the callees that a `from/to` symspec pairs with it, as an index.
    runs: Vec<(Range<u64>, usize)>,
    callees: Vec<Vec<Range<u64>>>,
}

impl Matches {
    fn new<'s>(table: &Table<'_>, texts: impl DoubleEndedIterator<Item = &'s str>) -> Self {
        let mut matches = Self::default();
        for (index, text) in texts.rev().enumerate() {
            let (from, to) = text
                .split_once('/')
                .map_or((text, None), |(from, to)| (from, Some(to)));
            let runs = Pattern::parse(from).runs(table).into_iter();
            matches
                .runs
                .extend(runs.filter(|run| !run.is_empty()).map(|run| (run, index)));
            matches.callees.push(
                to.map(|to| Pattern::parse(to).runs(table))
                    .unwrap_or_default(),
            );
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

    fn holds_call(&self, table: &Table<'_>, call: &Call) -> bool {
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
pub(crate) struct Filter {
    included: Matches,
    excluded: Matches,
}

impl Filter {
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

    pub fn admits_all(&self) -> bool {
        self.included.runs.is_empty() && self.excluded.runs.is_empty()
    }
}

pub(crate) struct Selection {
    pub flat: Filter,
    pub graph: Filter,
    pub time: Filter,
    pub source: Filter,
    pub counts: Filter,
    calls: Filter,
}

impl Selection {
    pub fn new(table: &Table<'_>, options: &AnalysisOptions) -> Self {
        // Precise attribution loses no sample unasked.
        let is_gnu = options.attribution == Attribution::Gnu;
        let functions = table
            .functions
            .iter()
            .filter(|row| is_gnu && row.kind != Kind::Line);
        let is_named = |row: &Function<'_>, name: &str| {
            table.image.without_prefix(&row.name) == name.as_bytes()
        };
        let mut profiler: Vec<_> = functions
            .filter_map(|row| ALWAYS_EXCLUDED.into_iter().find(|name| is_named(row, name)))
            .collect();
        profiler.sort_unstable();
        profiler.dedup();
        let filter = |scope, also_excluded: &[&str]| {
            let texts = |includes| {
                let own = options
                    .symspecs
                    .iter()
                    .filter(move |s| s.scope == scope && s.includes == includes);
                own.map(|symspec| symspec.text.as_str())
            };
            Filter {
                included: Matches::new(table, texts(true)),
                excluded: Matches::new(table, texts(false).chain(also_excluded.iter().copied())),
            }
        };
        Self {
            flat: filter(Scope::Flat, &profiler),
            graph: filter(Scope::Graph, &profiler),
            time: filter(Scope::Time, &profiler),
            source: filter(Scope::Source, &[]),
            counts: filter(Scope::Counts, &[]),
            calls: filter(Scope::Calls, &[]),
        }
    }

    pub fn admits_all_calls(&self) -> bool {
        self.calls.admits_all()
    }

    pub fn admits_call(&self, table: &Table<'_>, call: &Call) -> bool {
        let Filter { included, excluded } = &self.calls;
        if included.runs.is_empty() {
            !excluded.holds_call(table, call)
        } else {
            included.holds_call(table, call)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dot_makes_a_file_and_a_digit_makes_a_line() {
        let parts = |text| {
            let Pattern { file, line, name } = Pattern::parse(text);
            (file, line, name)
        };
        assert_eq!(parts("main"), (None, None, Some("main")));
        assert_eq!(parts("main.c"), (Some("main.c"), None, None));
        assert_eq!(parts("main.c:run"), (Some("main.c"), None, Some("run")));
        assert_eq!(parts("main.c:12th"), (Some("main.c"), Some(12), None));
        assert_eq!(parts("odd:"), (Some("odd"), None, None));
        assert_eq!(parts(":f.part.0"), (None, None, Some("f.part.0")));
        assert_eq!(parts("134"), (None, Some(134), None));
        assert_eq!(parts(""), (None, None, None));
    }
}
