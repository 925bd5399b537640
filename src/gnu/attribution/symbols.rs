//! Which symbols GNU gprof takes for functions.

use std::borrow::Cow;

use crate::gnu::AnalysisOptions;
use crate::gnu::link_map::ObjectOf;
use crate::image::{Binding, Image, Symbol, SymbolKind, SymbolSection};
use crate::precise::Attribution;
use crate::program::table::{Function, Kind};

/// In symbol-table order, with aliases and without ends.
pub(super) fn kept<'a>(image: &'a Image, options: &AnalysisOptions) -> Vec<Function<'a>> {
    let takes_all = image.has_listing();
    let link_map = options.link_map.as_ref().filter(|_| !takes_all);
    let symbols = match image.listing() {
        Some(listing) if options.attribution == Attribution::Corrected => {
            Box::new(listing.strong_symbols(image))
        }
        _ => image.symbols(),
    };
    let symbols = symbols.filter(|symbol| takes_all || is_kept(image, symbol, options));
    let rows = symbols.zip(0..).filter_map(|(symbol, symbol_position)| {
        let kind = if symbol.kind == SymbolKind::Function {
            Kind::Function
        } else {
            Kind::Label
        };
        let mut row = Function {
            is_static: symbol.binding == Binding::Local,
            symbol_position,
            ..Function::new(symbol.name(), symbol.address..symbol.address, kind)
        };
        match link_map.and_then(|map| map.find(&row.name)) {
            Some(ObjectOf {
                is_first: false, ..
            }) => return None,
            Some(mapping) => {
                (row.name, row.is_object_file) = (Cow::Owned(mapping.file.clone()), true)
            }
            None => {}
        }
        Some(row)
    });
    rows.collect()
}

fn is_kept(image: &Image, symbol: &Symbol<'_>, options: &AnalysisOptions) -> bool {
    let in_code = || {
        image
            .section_of(symbol)
            .is_some_and(|section| section.is_code)
    };
    match (symbol.kind, symbol.binding) {
        (SymbolKind::Marker | SymbolKind::Resolver, _) | (_, Binding::Other) => false,
        // A weak symbol counts as code in any section, unless it is marked as data.
        (kind, Binding::Weak) => {
            kind != SymbolKind::Object && symbol.place != SymbolSection::Undefined
        }
        (_, Binding::Global) => in_code(),
        (kind, Binding::Local) => {
            !options.no_static
                && (kind == SymbolKind::Function || !options.functions_only)
                && in_code()
                && is_plain_static_name(symbol.strings, image.prefixes_underscore())
        }
    }
}

/// `strings` is the string table from the name onwards.
fn is_plain_static_name(strings: &[u8], prefixes_underscore: bool) -> bool {
    let is_language_marker =
        strings.starts_with(b"__gnu_compiled") || strings.starts_with(b"___gnu_compiled");
    match strings.first() {
        None | Some(0) => false,
        Some(&first) if prefixes_underscore && first != b'_' => false,
        Some(_) => !is_language_marker && has_only_allowed_suffixes(strings),
    }
}

/// No `$`, and a `.` only in suffixes of the forms `.N`, `.clone.N` and `.constprop.N`.
///
/// After such a suffix GNU's check misses the name's end and runs on into the next name in the
/// string table, whose flaws then count against this one.
fn has_only_allowed_suffixes(mut strings: &[u8]) -> bool {
    // Every name is followed by all the others, so an unbounded run would be quadratic.
    const MOST_NAMES_RUN_INTO: usize = 1000;
    for _ in 0..MOST_NAMES_RUN_INTO {
        let Some(stop) = memchr::memchr3(0, b'.', b'$', strings).filter(|&stop| strings[stop] != 0)
        else {
            return true;
        };
        strings = &strings[stop..];
        while let Some(suffix) = strings.strip_prefix(b".") {
            let numbered = |word: &[u8]| {
                suffix
                    .strip_prefix(word)
                    .filter(|rest| rest.first().is_some_and(|&b| b != 0))
            };
            let number = numbered(b"clone.")
                .or_else(|| numbered(b"constprop."))
                .unwrap_or(suffix);
            let digits = number
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            strings = &number[digits..];
            if digits == 0 && strings.starts_with(b".") {
                return false;
            }
        }
        match strings.split_first() {
            None => return true,
            Some((0, next_name)) => strings = next_name,
            Some(_) => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_suffixes_are_allowed_and_others_are_not() {
        for kept in ["f", "f.1", "f.clone.2", "f.constprop.0.3"] {
            assert!(
                is_plain_static_name(format!("{kept}\0plain\0").as_bytes(), false),
                "{kept}"
            );
        }
        for dropped in [
            "",
            "$t",
            "f$1",
            ".L2",
            "f.isra.0",
            "f.cold",
            "f.1x",
            "f..1",
            "f.constprop.0.isra.0",
        ] {
            assert!(
                !is_plain_static_name(format!("{dropped}\0plain\0").as_bytes(), false),
                "{dropped}"
            );
        }
    }

    #[test]
    fn the_check_runs_on_only_after_a_suffix() {
        assert!(!is_plain_static_name(b"f.constprop.0\0g.isra.0\0", false));
        assert!(!is_plain_static_name(b"f.1\0g.2\0$d\0", false));
        assert!(is_plain_static_name(b"f\0g.isra.0\0", false));
        assert!(is_plain_static_name(b"f.1\0g\0h.isra.0\0", false));
    }
}
