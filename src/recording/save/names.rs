//! The names and lines that let a recording be read without its images.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::ranges;
use crate::image::Image;
use crate::image::dwarf::{DebugInfo, Line};
use crate::modules::{Module, StatedFrame, code_checksum};
use crate::program::table::Kind;
use crate::program::{rows, symbols};
use crate::recording::file::{StoredModule, StoredSymbol};

/// What is known of some addresses of one module.
pub(crate) struct ModuleNames {
    pub stored: StoredModule,
    /// For each address, outermost first.
    pub frames: Vec<Vec<StatedFrame>>,
}

pub(crate) fn of(module: &Module, offsets: &[u64]) -> ModuleNames {
    match &module.image {
        Some(image) => names(in_image(image, offsets), checksum(module)),
        None => ModuleSymbols::of(module).names(module, offsets),
    }
}

/// A module's functions, which name addresses quickly, but without lines.
pub(crate) struct ModuleSymbols {
    list: Vec<(Range<u64>, Vec<u8>)>,
    /// Ascending and disjoint, each with its position in `list`.
    owners: Vec<(Range<u64>, usize)>,
    checksum: Option<u32>,
}

impl ModuleSymbols {
    pub fn of(module: &Module) -> Self {
        let in_image = |image: &Image| {
            let functions = symbols::functions(image).into_iter();
            Vec::from_iter(
                functions.map(|it| (it.address..it.end, image.without_prefix(&it.name).to_vec())),
            )
        };
        let list = (module.image.as_ref()).map_or_else(|| module.symbols.clone(), in_image);
        let claims = list
            .iter()
            .zip(0..)
            .map(|(it, index)| (it.0.clone(), index));
        Self {
            owners: ranges::flatten(claims.collect()),
            list,
            checksum: checksum(module),
        }
    }

    /// The addresses and the symbol of the function that holds `offset`.
    pub fn function_at(&self, offset: u64) -> Option<&(Range<u64>, Vec<u8>)> {
        ranges::holding(&self.owners, offset).map(|&index| &self.list[index])
    }

    pub fn names(&self, module: &Module, offsets: &[u64]) -> ModuleNames {
        let mut used = BTreeMap::new();
        let frames = offsets.iter().map(|offset| {
            let symbol = self.function_at(*offset);
            if let Some((range, name)) = symbol {
                (used.entry(range.start)).or_insert_with(|| (range.end, name.clone()));
            }
            match module.frames.get(offset) {
                Some(frames) => frames.clone(),
                None => symbol.iter().map(|(_, name)| frame(name, None)).collect(),
            }
        });
        let frames = frames.collect();
        names((used, frames), self.checksum)
    }
}

fn checksum(module: &Module) -> Option<u32> {
    (module.image.as_ref().filter(|it| it.build_id().is_none())).map(code_checksum)
}

fn names((symbols, frames): SymbolsAndFrames, checksum: Option<u32>) -> ModuleNames {
    let symbols =
        (symbols.into_iter()).map(|(start, (end, name))| StoredSymbol { start, end, name });
    let stored = StoredModule {
        checksum,
        symbols: symbols.collect(),
    };
    ModuleNames { stored, frames }
}

/// The end and the name of each function, by its start; and the frames of each address.
type SymbolsAndFrames = (BTreeMap<u64, (u64, Vec<u8>)>, Vec<Vec<StatedFrame>>);

fn in_image(image: &Image, offsets: &[u64]) -> SymbolsAndFrames {
    let mut used = BTreeMap::new();
    let Ok(table) = rows::table(image, symbols::functions(image)) else {
        return (used, vec![Vec::new(); offsets.len()]);
    };
    let sources = DebugInfo::new(image).frames(offsets);
    let frames = offsets.iter().zip(sources).map(|(&offset, source)| {
        let Some(function) = table.owner(offset).map(|id| &table[id]) else {
            return Vec::new();
        };
        let name = image.without_prefix(&function.name);
        if !matches!(function.kind, Kind::Section | Kind::Unknown) {
            (used.entry(function.address)).or_insert_with(|| (function.end, name.to_vec()));
        }
        let inlined = (source.inlined.iter()).map(|it| frame(it.name, it.line.as_ref()));
        let own = frame(name, source.line.as_ref());
        [own].into_iter().chain(inlined).collect()
    });
    let frames = frames.collect();
    (used, frames)
}

fn frame(name: &[u8], line: Option<&Line>) -> StatedFrame {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    StatedFrame {
        function: text(name),
        line: line.map(|line| (text(&line.path), line.number)),
    }
}
