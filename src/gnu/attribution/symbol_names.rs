//! The symbol by which binutils names an address when DWARF gives no linkage name.

use std::cmp::Reverse;

use crate::image::arch::Family;
use crate::image::{Binding, Image, Symbol, SymbolKind};

/// The symbols of `.text` that could be functions, by address. Clones are among them.
pub(super) struct SymbolNames<'a>(Vec<Symbol<'a>>);

impl<'a> SymbolNames<'a> {
    pub fn new(image: &'a Image) -> Self {
        if image.is_coff() {
            return Self(Vec::new());
        }
        let text = image.text();
        // Binutils has a test of its own for each of these machines.
        let family = image.arch().family();
        let is_arm = matches!(family, Family::Arm | Family::Aarch64);
        let is_riscv = family == Family::Riscv;
        let could_be_function = |symbol: &Symbol<'_>| match symbol.kind {
            SymbolKind::Function => true,
            SymbolKind::Resolver => !is_arm,
            SymbolKind::Label if symbol.binding != Binding::Local => true,
            SymbolKind::Label => {
                let is_annotation = symbol.is_hidden && symbol.size == 0;
                let is_mapping = (is_arm || is_riscv) && symbol.mapping().is_some();
                !(is_annotation || is_mapping || is_riscv && symbol.strings.starts_with(b".L"))
            }
            _ => false,
        };
        let in_text = |symbol: &Symbol<'_>| {
            let section = image.section_of(symbol);
            section
                .is_some_and(|section| section.is_code && text.contains(&section.addresses.start))
        };
        let mut symbols: Vec<_> = image
            .symbols()
            .filter(could_be_function)
            .filter(in_text)
            .collect();
        symbols.sort_by_key(|symbol| symbol.address);
        Self(symbols)
    }

    /// The nearest at or before `address`. Of aliases that reach it: a typed one, then the
    /// shortest. If none does, the longest.
    pub fn at(&self, address: u64) -> Option<&Symbol<'a>> {
        let before = &self.0[..self.0.partition_point(|symbol| symbol.address <= address)];
        let start = before.last()?.address;
        let aliases = before[before.partition_point(|symbol| symbol.address < start)..].iter();
        let size = |symbol: &Symbol<'_>| symbol.size.max(1);
        let reaching = aliases
            .clone()
            .filter(|symbol| size(symbol) > address - start);
        reaching
            .min_by_key(|symbol| {
                (
                    symbol.kind != SymbolKind::Function,
                    symbol.kind == SymbolKind::Label,
                    size(symbol),
                )
            })
            .or_else(|| aliases.min_by_key(|symbol| Reverse(size(symbol))))
    }

    /// The address of the first symbol after `address`.
    pub fn next_after(&self, address: u64) -> Option<u64> {
        let next = self
            .0
            .get(self.0.partition_point(|symbol| symbol.address <= address))?;
        Some(next.address)
    }
}
