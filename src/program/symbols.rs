//! Which symbols are functions, and how far each one reaches.

mod rom;
#[cfg(test)]
mod tests;
mod unlisted;

use rustc_hash::FxHashMap;

use crate::image::dwarf::DebugInfo;
use crate::image::plt::{Import, Plt};
use crate::image::{Binding, Image, Symbol, SymbolKind, SymbolSection};
use crate::program::table::{Function, Kind, merge_aliases_by};
pub(crate) use unlisted::Gaps;

/// Functions and PLT stubs. Their addresses ascend strictly, and each has at least one byte.
pub(crate) fn functions(image: &Image) -> Vec<Function<'_>> {
    gather(image, |listed| {
        Gaps::between(image, listed).functions(image, listed)
    })
}

/// [`functions`], where the debug information is open already.
pub(super) fn functions_by<'a>(image: &'a Image, debug: &DebugInfo<'a>) -> Vec<Function<'a>> {
    gather(image, |listed| {
        Gaps::between(image, listed).functions_by(image, debug, listed)
    })
}

/// [`functions`] without those that only the debug information names, which takes time to open.
/// The gaps say where those would be.
pub(crate) fn listed_functions(image: &Image) -> (Vec<Function<'_>>, Gaps) {
    let mut gaps = Gaps::default();
    let functions = gather(image, |listed| {
        gaps = Gaps::between(image, listed);
        Vec::new()
    });
    (functions, gaps)
}

/// `unlisted` gives the functions that the symbol table lacks.
pub(crate) fn gather<'a>(
    image: &'a Image,
    unlisted: impl FnOnce(&[Function<'a>]) -> Vec<Function<'a>>,
) -> Vec<Function<'a>> {
    let mut found = Candidates::default();
    for (symbol, position) in image.all_symbols().zip(0..) {
        found.add(image, symbol, position);
    }
    let has_symbols = !found.rows.is_empty();
    found.add_stubs(image);

    let (mut rows, mut data) = (found.rows, found.data);
    merge_aliases_by(&mut rows, outranks);
    let unlisted = unlisted(&rows);
    if !has_symbols && unlisted.is_empty() {
        return Vec::new();
    }
    let more = [unlisted, rom::functions(image, &found.absolute)].concat();
    if !more.is_empty() {
        rows.extend(more);
        merge_aliases_by(&mut rows, outranks);
    }
    data.sort_unstable();
    drop_false_labels(&mut rows, &data);
    reach_to_next(image, &mut rows, &data);
    rows
}

/// A linker script's label is global, and would beat a static function by GNU's rule.
fn outranks(a: &Function<'_>, b: &Function<'_>) -> bool {
    match (a.kind == Kind::Label, b.kind == Kind::Label) {
        (false, true) => true,
        (true, false) => false,
        _ => a.outranks(b),
    }
}

#[derive(Default)]
struct Candidates<'a> {
    rows: Vec<Function<'a>>,
    /// The addresses of variables and tables that lie among the code.
    data: Vec<u64>,
    absolute: Vec<Symbol<'a>>,
    /// The names of indirect functions, by the addresses of their resolvers.
    resolvers: FxHashMap<u64, &'a [u8]>,
}

impl<'a> Candidates<'a> {
    fn add(&mut self, image: &'a Image, mut symbol: Symbol<'a>, symbol_position: u32) {
        // An `nm` that does not know ARM prints the Thumb bit.
        if image.has_listing() {
            symbol.address = image.arch().code_address(symbol.address);
        }
        if symbol.place == SymbolSection::Absolute && symbol.kind != SymbolKind::Marker {
            return self.absolute.push(symbol);
        }
        let section = image.section_of(&symbol);
        let Some(section) =
            section.filter(|s| s.is_loaded && s.addresses.contains(&symbol.address))
        else {
            return;
        };
        let mut is_static = symbol.binding == Binding::Local;
        let kind = match symbol.kind {
            _ if is_assembler_mark(&symbol) => return,
            // Code that is copied to RAM can sit in a section that is marked as data.
            SymbolKind::Function if section.is_code || symbol.size != 0 => Kind::Function,
            _ if !section.is_code => return,
            SymbolKind::Label => Kind::Label,
            // The name is that of what the resolver returns, so any other name is a better one.
            SymbolKind::Resolver => {
                let name = self
                    .resolvers
                    .entry(symbol.address)
                    .or_insert(symbol.name());
                *name = std::cmp::min_by_key(*name, symbol.name(), |name| name.len());
                is_static = true;
                Kind::Label
            }
            SymbolKind::Object => return self.data.push(symbol.address),
            _ => return,
        };
        let end = symbol.address.saturating_add(symbol.size);
        let addresses = symbol.address..end.min(section.addresses.end);
        let imported = (kind == Kind::Label).then(|| powerpc_stub_target(symbol.name()));
        self.rows.push(match imported.flatten() {
            Some(name) => Function::new(stub_name(name), addresses, Kind::Stub),
            None => Function {
                is_static,
                symbol_position,
                ..Function::new(symbol.name(), addresses, kind)
            },
        });
    }

    fn add_stubs(&mut self, image: &'a Image) {
        for (addresses, import) in Plt::of(image).stubs {
            let name = match import {
                Import::Named { name, .. } => Some(name),
                Import::Resolved(resolver) => self.resolvers.get(&resolver).copied(),
            };
            let stub = name.map(|name| Function::new(stub_name(name), addresses, Kind::Stub));
            self.rows.extend(stub);
        }
    }
}

/// Mapping symbols (`$t`), local labels (`.L2`) and notes (`.annobin_f`) name no function.
fn is_assembler_mark(symbol: &Symbol<'_>) -> bool {
    match symbol.strings {
        [] | [0, ..] => true,
        _ if symbol.binding != Binding::Local || symbol.size != 0 => false,
        [b'$', ..] | [b'.', b'L', ..] => true,
        [b'.', ..] => symbol.kind == SymbolKind::Label,
        _ => false,
    }
}

/// GNU ld labels PowerPC's stubs as `00008000.got2.plt_pic32.puts@@GLIBC_2.0`.
fn powerpc_stub_target(label: &[u8]) -> Option<&[u8]> {
    label.first().filter(|first| first.is_ascii_digit())?;
    let rest = &label[memchr::memmem::find(label, b".plt_")? + 1..];
    let name = &rest[memchr::memchr(b'.', rest)? + 1..];
    name.split(|&byte| byte == b'@').next()
}

fn stub_name(name: &[u8]) -> Vec<u8> {
    [name, b"@plt"].concat()
}

/// A label inside a function, or on a variable, is no function.
fn drop_false_labels(rows: &mut Vec<Function<'_>>, data: &[u64]) {
    let mut covered_until = 0;
    rows.retain_mut(|row| {
        if row.kind == Kind::Label {
            let is_data = row.end == row.address && data.binary_search(&row.address).is_ok();
            if is_data || row.address < covered_until {
                return false;
            }
            row.kind = Kind::Function;
        }
        covered_until = covered_until.max(row.end);
        true
    });
}

/// A symbol with no size reaches to the next one, or to the end of what it lies in.
fn reach_to_next(image: &Image, rows: &mut [Function<'_>], data: &[u64]) {
    let mut covered_until = 0;
    for index in 0..rows.len() {
        let address = rows[index].address;
        if rows[index].end == address {
            let section = match image.place_of(address) {
                SymbolSection::Section(number) => image.sections().get(number as usize),
                _ => None,
            };
            let stops = [
                rows.get(index + 1).map(|next| next.address),
                data.get(data.partition_point(|&at| at <= address)).copied(),
                section.map(|section| section.addresses.end),
                Some(covered_until).filter(|&end| end > address),
            ];
            rows[index].end = stops.into_iter().flatten().min().unwrap_or(address + 1);
        }
        covered_until = covered_until.max(rows[index].end);
    }
}
