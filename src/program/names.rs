//! The spellings of a function's name.

use rayon::prelude::*;

use super::table::Function;
use crate::demangle::{Demangler, Style, clone_origin};

/// Fewer are spelt sooner than a thread starts.
const NAMES_PER_TASK: usize = 2048;

/// Like all names, these may hold control characters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Names {
    /// As the symbol table has it.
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

    /// Spells each raw and bare name.
    pub fn of_all(names: &[(&[u8], &[u8])], style: Style) -> Vec<Self> {
        let names = names.par_iter().with_min_len(NAMES_PER_TASK);
        let spell = |demangler: &mut _, &(raw, bare)| Self::new(demangler, raw, bare);
        names.map_init(|| Demangler::new(style), spell).collect()
    }

    /// For what stands in for a function.
    pub fn plain(name: &str) -> Self {
        Self {
            symbol: name.to_owned(),
            full: name.to_owned(),
            short: name.to_owned(),
        }
    }

    pub fn shown(&self, in_full: bool) -> &str {
        if in_full { &self.full } else { &self.short }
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
pub(crate) fn origin(name: &str) -> &str {
    let name = name.split(" [clone .").next().unwrap_or(name);
    name.get(..clone_origin(name.as_bytes()).len())
        .unwrap_or(name)
}

/// A symbol's name as a message gives it: demangled, without parameters, and not too long.
pub(crate) fn spelled(symbol: &[u8]) -> String {
    const LONGEST_NAME: usize = 80;
    let mut short = Vec::new();
    Demangler::new(Style::Auto).write_short(symbol, &mut short);
    let short = String::from_utf8_lossy(&short);
    match short.char_indices().nth(LONGEST_NAME) {
        Some((cut, _)) => format!("{}...", &short[..cut]),
        None => short.into_owned(),
    }
}

/// [`spelled`], for a function of a table.
pub(crate) fn name(function: &Function<'_>) -> String {
    spelled(&function.name)
}
