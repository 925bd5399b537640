//! The spellings of a function's name, and finding a function by one of them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Model, RowId, ViewOptions};
use crate::analysis::table::{FunctionId, Table};
use crate::demangle::{Demangler, Style, clone_origin};
use crate::{Error, Image, parallel};

const NAMES_PER_TASK: usize = 2048;
const MOST_SUGGESTIONS: usize = 3;
/// The Jaro-Winkler similarity from which a name is worth suggesting.
const LEAST_SIMILARITY: f64 = 0.8;
/// Comparing takes time by the product of two lengths.
const LONGEST_COMPARED: usize = 64;

#[derive(Debug, Clone, Default)]
pub(super) struct Names {
    pub symbol: String,
    pub full: String,
    pub short: String,
}

impl Names {
    /// `bare` is `raw` without the prefix that some targets give their symbols.
    pub fn new(demangler: &mut Demangler, raw: &[u8], bare: &[u8]) -> Self {
        let (mut full, mut short) = (Vec::new(), Vec::new());
        demangler.write_full(bare, &mut full);
        demangler.write_short(bare, &mut short);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            symbol: text(raw),
            full: text(&full),
            short: text(&short),
        }
    }

    pub fn of_symbol(demangler: &mut Demangler, image: &Image, raw: &[u8]) -> Self {
        Self::new(demangler, raw, image.without_prefix(raw))
    }

    pub fn of_all(table: &Table<'_>, functions: &[FunctionId], style: Style) -> Vec<Self> {
        let tasks: Vec<_> = functions.chunks(NAMES_PER_TASK).collect();
        let done = parallel::map(true, &tasks, |(): &mut (), task| {
            let mut demangler = Demangler::new(style);
            let spell = |&id| Self::of_symbol(&mut demangler, table.image, &table[id].name);
            task.iter().map(spell).collect::<Vec<_>>()
        });
        done.into_iter().flatten().collect()
    }

    pub fn shown(&self, options: &ViewOptions) -> &str {
        if options.full_names {
            &self.full
        } else {
            &self.short
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.symbol == name || self.full == name || self.short == name
    }

    pub fn is_clone_of(&self, name: &str) -> bool {
        let spellings = [&self.symbol, &self.full, &self.short];
        spellings.iter().any(|spelling| origin(spelling) == name)
    }
}

/// A name in any spelling, without the suffixes of a compiler's clone.
pub(super) fn origin(name: &str) -> &str {
    let name = name.split(" [clone .").next().unwrap_or(name);
    name.get(..clone_origin(name.as_bytes()).len())
        .unwrap_or(name)
}

/// The positions of the names that occur more than once, ascending.
pub(super) fn clashes<'n>(names: impl ExactSizeIterator<Item = &'n str>) -> Vec<usize> {
    let mut clashing = vec![false; names.len()];
    let mut first_seen = FxHashMap::with_capacity_and_hasher(names.len(), Default::default());
    for (position, name) in names.enumerate() {
        match first_seen.entry(name) {
            Entry::Occupied(first) => (clashing[*first.get()], clashing[position]) = (true, true),
            Entry::Vacant(slot) => drop(slot.insert(position)),
        }
    }
    (0..clashing.len()).filter(|&at| clashing[at]).collect()
}

/// What follows the last slash of either kind, since the image may come from Windows.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Model<'_> {
    /// Gives each row the shortest name that no other has: the short one, the full one, that
    /// with its file, or that with its address.
    pub(super) fn tell_names_apart(&mut self) {
        let clashing = |model: &Self| clashes(model.rows.iter().map(|row| row.name.as_str()));
        let overloads = clashing(self);
        if overloads.is_empty() {
            return;
        }
        for at in overloads {
            self.rows[at].name = self.rows[at].full_name().to_owned();
        }
        for at in clashing(self) {
            if let Some((path, _)) = self.location(RowId::at(at)) {
                self.rows[at].name = format!("{} ({})", self.rows[at].name, base_name(path));
            }
        }
        for at in clashing(self) {
            let row = &mut self.rows[at];
            row.name = format!("{} ({:#x})", row.full_name(), row.address);
        }
    }

    /// The rows that `name` means, hottest first and at least one. An exact name wins over the
    /// origin of a clone, and that over the last part of a qualified name.
    pub fn find(&self, name: &str) -> Result<Vec<RowId>, Error> {
        let tail = format!("::{name}");
        let tests: [&dyn Fn(RowId) -> bool; 4] = [
            &|id| self.rows[id].name == name,
            &|id| self.rows[id].names.is(name),
            &|id| self.rows[id].names.is_clone_of(name),
            &|id| origin(self.rows[id].short_name()).ends_with(&tail),
        ];
        let mut found = tests
            .iter()
            .map(|test| self.ids().filter(|&id| test(id)).collect::<Vec<_>>());
        found
            .find(|rows| !rows.is_empty())
            .ok_or_else(|| self.miss(name))
    }

    fn miss(&self, name: &str) -> Error {
        let table = &self.analysis.table;
        let all: Vec<_> = table.ids().collect();
        let all = Names::of_all(table, &all, self.options.style);
        if all.iter().any(|it| it.is(name) || it.is_clone_of(name)) {
            return if self.is_filtered() {
                let cause = "this function has no samples or calls that the filters keep";
                Error::new(name, cause, "loosen --focus, --hide, -P or -Q")
            } else {
                let cause = "this function has neither samples nor calls in the profile";
                Error::new(name, cause, "--top=0 lists those that have")
            };
        }
        let cure = match self.nearest_names(name).as_slice() {
            [] => "if it was inlined, --by line names it; --top=0 lists the others".to_owned(),
            names => format!(
                "did you mean {}?",
                super::terminal::inert(&names.join(" or "))
            ),
        };
        Error::new(name, "no function has this name", cure)
    }

    fn nearest_names(&self, name: &str) -> Vec<&str> {
        let folded = |text: &str| -> String {
            let letters = text.chars().take(LONGEST_COMPARED);
            letters.map(|c| c.to_ascii_lowercase()).collect()
        };
        let wanted = folded(name);
        let scored = self.rows.iter().map(|row| {
            let short = row.short_name();
            let (whole, last) = (folded(short), short.rsplit("::").next().unwrap_or(short));
            let similarity = strsim::jaro_winkler(&wanted, &whole)
                .max(strsim::jaro_winkler(&wanted, &folded(last)));
            let floor = f64::from(whole.contains(&wanted)) * LEAST_SIMILARITY;
            (similarity.max(floor), short)
        });
        let mut near: Vec<_> = scored.filter(|it| it.0 >= LEAST_SIMILARITY).collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        near.dedup();
        near.iter().take(MOST_SUGGESTIONS).map(|it| it.1).collect()
    }
}
