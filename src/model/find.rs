//! Finds a function by one of its names.

use super::{Row, RowId, Samples};
use crate::base::error::{Error, ErrorKind};
use crate::base::sanitize::sanitize;
use crate::program::names::{Names, origin};
use crate::stacks::filter::Treatment;

const MOST_SUGGESTIONS: usize = 3;
/// The Jaro-Winkler similarity from which a name is worth suggesting.
const LEAST_SIMILARITY: f64 = 0.8;
/// Comparing takes time by the product of two lengths.
const LONGEST_COMPARED: usize = 64;

impl Samples<'_> {
    /// The rows that `name` means, hottest first and at least one. An exact name wins over the
    /// origin of a clone, and that over the last part of a qualified name.
    pub fn find(&self, name: &str) -> Result<Vec<RowId>, Error> {
        let (tail, unmarked) = (format!("::{name}"), name.strip_suffix(" (inlined)"));
        let tests: [&dyn Fn(&Row) -> bool; 4] = [
            &|row| row.name == name || row.is_inlined() && unmarked == Some(&row.name),
            &|row| row.names().is(name),
            &|row| row.names().is_clone_of(name),
            &|row| origin(&row.names().short).ends_with(&tail),
        ];
        let mut found = tests
            .iter()
            .map(|test| Vec::from_iter(self.ids().filter(|&id| test(&self.rows[id]))));
        found
            .find(|rows| !rows.is_empty())
            .ok_or_else(|| self.miss(name))
    }

    fn miss(&self, name: &str) -> Error {
        let error = |cause, cure: &str| Error::new(ErrorKind::NoSuchFunction, name, cause, cure);
        let is_it = |names: &Names| names.is(name) || names.is_clone_of(name);
        let is_in = |module| {
            self.program
                .names(module, self.program.functions(module), self.options.style)
                .iter()
                .any(is_it)
        };
        if self
            .places()
            .routines
            .iter()
            .any(|routine| is_it(&routine.names))
        {
            let cause = "the filters remove all samples and calls of this function";
            return error(
                cause,
                match self.treats_any_as(Treatment::Runtime) {
                    true => "loosen the filters; --show-runtime keeps Android's interpreter",
                    false => {
                        "loosen --focus, --hide, --fold, -P, -Q, --within, --state, --thread or --between"
                    }
                },
            );
        }
        if self.program.modules.iter().any(|(module, _)| is_in(module)) {
            let cause = "this function has neither samples nor calls in the profile";
            return error(cause, "--top=0 lists the functions that have some");
        }
        let cure = match self.nearest_names(name).as_slice() {
            [] if self.options.no_inlines => "if it was inlined, leave out --no-inlines".to_owned(),
            [] => "--top=0 lists all functions that ran, including inlined ones that have samples"
                .to_owned(),
            names => format!("did you mean {}?", sanitize(&names.join(" or "))),
        };
        error("no function has this name", &cure)
    }

    fn nearest_names(&self, name: &str) -> Vec<&str> {
        let folded = |text: &str| -> String {
            let letters = text.chars().take(LONGEST_COMPARED);
            letters.map(|c| c.to_ascii_lowercase()).collect()
        };
        let wanted = folded(name);
        let scored = self.rows.iter().map(|row| {
            let short = row.names().short.as_str();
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
