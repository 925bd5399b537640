//! Linkers move the debug information of discarded code to address zero, where firmware may have
//! a real function. The symbols tell the two apart.

use crate::image::{Image, Symbol, SymbolKind};

#[derive(Default)]
pub(super) struct AtZero<'a> {
    /// The names of the code at zero.
    symbols: Vec<Symbol<'a>>,
    /// Ascending: where a symbol of that section starts or ends.
    edges: Vec<u64>,
}

impl<'a> AtZero<'a> {
    pub fn of(image: &'a Image) -> Self {
        let place = image.place_of(0);
        let mut sections = image.sections().iter();
        let Some(section) = sections.find(|it| it.is_code && it.addresses.contains(&0)) else {
            return Self::default();
        };
        let mut found = Self::default();
        found.edges.push(section.addresses.end);
        let mut is_data = false;
        for symbol in image.symbols().filter(|symbol| symbol.place == place) {
            let end = symbol.address.saturating_add(symbol.size);
            found.edges.extend([symbol.address, end]);
            match symbol.kind {
                _ if symbol.address != 0 => {}
                SymbolKind::Function => found.symbols.push(symbol),
                SymbolKind::Object => is_data = true,
                _ if symbol.mapping() == Some(b'd') => is_data = true,
                SymbolKind::Label if image.has_listing() => found.symbols.push(symbol),
                _ => {}
            }
        }
        found.symbols.retain(|it| !is_data || it.size != 0);
        found.edges.sort_unstable();
        found
    }

    pub fn has_function(&self) -> bool {
        !self.symbols.is_empty()
    }

    /// Whether a function that claims the addresses from zero to `end` is really there. Its symbol
    /// may be mangled where its name is not, or have a clone's suffix.
    pub fn is(&self, end: u64, name: impl Fn() -> Option<&'a [u8]>) -> bool {
        let mut fitting = (self.symbols.iter()).filter(|it| it.size == 0 || it.size == end);
        fitting.any(|symbol| {
            let stem = name().and_then(|name| name.split(|&byte| byte == b'<').next());
            stem.is_some_and(|stem| match symbol.name() {
                mangled @ [b'_', b'Z' | b'R', ..] => memchr::memmem::find(mangled, stem).is_some(),
                plain => matches!(plain.strip_prefix(stem), Some([] | [b'.', ..])),
            })
        })
    }

    /// Whether the first piece that the linker put at zero could end at `end`.
    pub fn could_be_section(&self, end: u64) -> bool {
        self.edges.binary_search(&end).is_ok() && self.symbols.iter().all(|it| it.size <= end)
    }
}
