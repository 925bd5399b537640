//! The names and lines that let a recording be read without its images.

use std::collections::BTreeMap;

use crate::Image;
use crate::image::dwarf::{DebugInfo, Line};
use crate::program::modules::{Module, StatedFrame, code_checksum};
use crate::program::table::Kind;
use crate::program::{rows, symbols};
use crate::ranges;
use crate::recording::file::{StoredModule, StoredSymbol};

/// What is known of some addresses of one module.
pub(crate) struct Names {
    pub stored: StoredModule,
    /// For each address, outermost first.
    pub frames: Vec<Vec<StatedFrame>>,
}

pub(crate) fn of(module: &Module, offsets: &[u64]) -> Names {
    let (symbols, frames) = match &module.image {
        Some(image) => in_image(image, offsets),
        None => as_stated(module, offsets),
    };
    let symbols = (symbols.into_iter()).map(|(start, (end, name))| StoredSymbol {
        start,
        end,
        name: name.to_vec(),
    });
    let unidentified = module.image.as_ref().filter(|it| it.build_id().is_none());
    let stored = StoredModule {
        checksum: unidentified.map(code_checksum),
        symbols: symbols.collect(),
    };
    Names { stored, frames }
}

/// The end and the name of each function, by its start; and the frames of each address.
type Found = (BTreeMap<u64, (u64, Vec<u8>)>, Vec<Vec<StatedFrame>>);

fn in_image(image: &Image, offsets: &[u64]) -> Found {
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

fn as_stated(module: &Module, offsets: &[u64]) -> Found {
    let claims = module.symbols.iter().zip(0_usize..);
    let owners = ranges::flatten(claims.map(|(it, index)| (it.0.clone(), index)).collect());
    let mut used = BTreeMap::new();
    let frames = offsets.iter().map(|offset| {
        let symbol = ranges::holding(&owners, *offset).map(|&index| &module.symbols[index]);
        if let Some((range, name)) = symbol {
            (used.entry(range.start)).or_insert_with(|| (range.end, name.clone()));
        }
        match module.frames.get(offset) {
            Some(frames) => frames.clone(),
            None => symbol.iter().map(|(_, name)| frame(name, None)).collect(),
        }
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
