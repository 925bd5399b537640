//! PowerPC64's first ABI, in which a function's symbol names a descriptor and not the code.

use super::{Image, Symbol, SymbolKind, Symbols};

impl Image {
    /// Replaces each `f` in `.opd` with `.f` at the code that it describes, as binutils names it.
    pub(super) fn follow_descriptors<'a>(&'a self, table: impl Fn() -> Symbols<'a>) -> Symbols<'a> {
        if !self.arch.has_descriptors {
            return table();
        }
        let is_descriptor = |symbol: &Symbol<'_>| {
            symbol.kind == SymbolKind::Function
                && self.section_of(symbol).is_some_and(|s| s.name == ".opd")
        };
        let mut names: &[u8] = self.dotted_names.get_or_init(|| {
            let descriptors = table().filter(is_descriptor);
            descriptors
                .flat_map(|symbol| [b".", symbol.name(), b"\0"].concat())
                .collect()
        });
        Box::new(table().filter_map(move |symbol| {
            if !is_descriptor(&symbol) {
                return Some(symbol);
            }
            let strings = names;
            names = names.get(symbol.name().len() + 2..)?;
            let entry = self.bytes_at(symbol.address..u64::MAX).first_chunk()?;
            let address = u64::from_be_bytes(*entry);
            Some(Symbol {
                strings,
                address,
                place: self.place_of(address),
                ..symbol
            })
        }))
    }
}
