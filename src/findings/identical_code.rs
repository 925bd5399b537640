//! Functions of equal code that the linker or the compiler made one, so that one name gets all.

use rustc_hash::FxHashMap;

use super::calls::{CODE, MATERIAL};
use super::totals::Totals;
use crate::base::finding::{Finding, Severity};
use crate::base::wording::plural;
use crate::demangle::clone_origin;
use crate::image::dwarf::defines_both;
use crate::image::known_symbols::stem;
use crate::image::{Binding, SymbolKind};
use crate::program::names::{name, spelled};
use crate::program::table::FunctionId;

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    // A function without calls was not compiled with -pg, and libraries abound in aliases.
    let matters = |&id: &FunctionId| {
        totals.calls[id] > 0
            && (totals.calls[id] as f64 >= MATERIAL * case.calls as f64
                || totals.samples[id] >= (MATERIAL * case.samples as f64).max(1.0))
    };
    let hot = totals.ids().filter(matters);
    let hot: FxHashMap<_, _> = hot.map(|id| (functions[id].address, id)).collect();
    if hot.is_empty() {
        return None;
    }
    let plain = |name| spelled(clone_origin(stem_unless_mangled(name)));
    let twins = case.image.all_symbols().filter_map(|symbol| {
        let id = *hot.get(&symbol.address)?;
        let is_whole = symbol.kind == SymbolKind::Function && symbol.size != 0;
        // A constructor has two symbols that are spelled alike, and a weak name is a default.
        let is_default = symbol.binding == Binding::Weak && !symbol.strings.starts_with(b"_Z");
        let is_other = || {
            let (own, other) = (&*functions[id].name, symbol.name());
            plain(own) != plain(other)
        };
        (is_whole && !is_default && is_other()).then(|| (id, symbol.name()))
    });
    let (id, twin) = twins.max_by(|a, b| totals.samples[a.0].total_cmp(&totals.samples[b.0]))?;
    // An alias has no definition of its own in the debug information. A folded function keeps its.
    let names = [&functions[id].name, twin].map(clone_origin);
    let is_folded = defines_both(case.image, names);
    let message = format!(
        "{0} shares its code with {1}, so its time and its {2} may belong to either function; \
         {3}do not link with --icf{4}",
        name(&functions[id]),
        spelled(twin),
        plural(totals.calls[id], "call"),
        if is_folded {
            ""
        } else {
            "unless one is an alias of the other, "
        },
        match case.image.has_code_from_clang() {
            true => "",
            false => ", and compile with -fno-ipa-icf",
        },
    );
    Some(Severity::warning_if(is_folded).of(CODE, message))
}

fn stem_unless_mangled(name: &[u8]) -> &[u8] {
    match name {
        [b'_', b'Z' | b'R', ..] => name,
        _ => stem(name),
    }
}
