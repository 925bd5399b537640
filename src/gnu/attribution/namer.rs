//! The function, file and line that binutils gives for an address.

use std::ops::Range;

use super::symbol_names::SymbolNames;
use crate::base::ranges;
use crate::gnu::dwarf::{NamedScope, Stretch, Stretches};
use crate::gnu::locations::{SourceFiles, SourceLocation};
use crate::image::Image;
use crate::program::table::Function;

/// The image's stretches, and what names them.
pub(super) fn read(image: &Image) -> (Vec<(Range<u64>, Stretch)>, Namer<'_>) {
    let Stretches {
        list,
        scopes,
        files,
    } = Stretches::of_image(image);
    let namer = Namer {
        symbols: SymbolNames::new(image),
        scopes,
        renumbered: vec![None; files.len() as usize],
        all_files: files,
        files: SourceFiles::default(),
    };
    (list, namer)
}

/// Answers as binutils does, which is not always the same twice.
pub(super) struct Namer<'a> {
    symbols: SymbolNames<'a>,
    scopes: Vec<NamedScope<'a>>,
    all_files: SourceFiles,
    /// The files that answers have named so far, in that order.
    pub files: SourceFiles,
    renumbered: Vec<Option<u32>>,
}

impl<'a> Namer<'a> {
    pub fn locate_all(
        &mut self,
        stretches: &[(Range<u64>, Stretch)],
        functions: &[Function<'_>],
    ) -> Vec<Option<SourceLocation>> {
        let found = functions.iter().enumerate().filter_map(|(index, row)| {
            Some((index, row, *ranges::holding(stretches, row.address)?))
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|(_, row, _)| row.symbol_position);
        let mut locations = vec![None; functions.len()];
        for (index, row, stretch) in found {
            locations[index] = self
                .ask(row.address, &stretch)
                .map(|(_, location)| location);
        }
        locations
    }

    pub fn ask(&mut self, address: u64, stretch: &Stretch) -> Option<(&'a [u8], SourceLocation)> {
        let name = self.name(address, stretch.scope)?;
        let location = stretch.location?;
        let file = self.renumbered[location.file as usize]
            .get_or_insert_with(|| self.files.intern(self.all_files.path(location.file)));
        Some((
            name,
            SourceLocation {
                file: *file,
                ..location
            },
        ))
    }

    /// A scope with no linkage name goes by the enclosing symbol the first time that it is asked
    /// for, and by its own name from then on, unless it starts where that symbol does.
    fn name(&mut self, address: u64, scope: Option<u32>) -> Option<&'a [u8]> {
        let Some(scope) = scope.map(|scope| &mut self.scopes[scope as usize]) else {
            return Some(self.symbols.at(address)?.name());
        };
        if std::mem::replace(&mut scope.is_linkage_name, true) {
            return scope.name;
        }
        let Some(symbol) = self.symbols.at(address) else {
            return scope.name;
        };
        if symbol.address == scope.entry {
            scope.name = Some(symbol.name());
        }
        Some(symbol.name())
    }

    /// The next address in the stretch that could get another answer than `address` is about to.
    pub fn answer_stands_until(&self, address: u64, stretch: &Stretch) -> u64 {
        match stretch.scope {
            Some(scope) if self.scopes[scope as usize].is_linkage_name => u64::MAX,
            Some(_) => address.saturating_add(1),
            None => self.symbols.next_after(address).unwrap_or(u64::MAX),
        }
    }
}
