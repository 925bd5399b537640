//! The functions of a module without an image, as far as a recording states them.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::table::{Function, FunctionId, Kind};
use crate::base::names::base_name;
use crate::base::ranges;
use crate::image::dwarf::{Frames, Inlined, Line};
use crate::modules::{Module, StatedFrame};

/// The latest start wins, so a function inside another takes its addresses from that one.
type Claim = Reverse<(u64, FunctionId)>;

pub(super) struct Stated<'a> {
    module: &'a Module,
    /// The last has the module's own name, and all that the others lack.
    pub functions: Vec<Function<'a>>,
    extents: Vec<(Range<u64>, Claim)>,
}

impl<'a> Stated<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (mut functions, mut claims) = (Vec::new(), Vec::new());
        let mut claim =
            |range: Range<u64>, id| claims.push((range.clone(), Reverse((range.start, id))));
        for (range, name) in &module.symbols {
            claim(range.clone(), FunctionId::at(functions.len()));
            functions.push(Function::new(
                name.as_slice(),
                range.clone(),
                Kind::Function,
            ));
        }
        let mut by_name = FxHashMap::default();
        for (&address, frames) in &module.frames {
            let Some(name) = frames.first().map(|it| it.function.as_bytes()) else {
                continue;
            };
            let id = *by_name.entry(name).or_insert_with(|| {
                functions.push(Function::new(name, address..address, Kind::Function));
                FunctionId::at(functions.len() - 1)
            });
            claim(address..address.saturating_add(1), id);
        }
        let name = match base_name(&module.path) {
            "" => "<unknown>",
            name => name,
        };
        functions.push(Function::new(name.as_bytes(), 0..u64::MAX, Kind::Unknown));
        Self {
            module,
            functions,
            extents: ranges::flatten(claims),
        }
    }

    pub fn owner(&self, address: u64) -> Option<FunctionId> {
        ranges::holding(&self.extents, address).map(|&Reverse((_, id))| id)
    }

    pub fn frames(&self, address: u64) -> Frames<'a> {
        let stated = self.module.frames.get(&address);
        let Some((holder, inlined)) = stated.and_then(|frames| frames.split_first()) else {
            return Frames::default();
        };
        let line = |frame: &StatedFrame| {
            let (path, number) = frame.line.as_ref()?;
            Some(Line {
                path: path.as_bytes().into(),
                number: *number,
            })
        };
        let inlined = inlined.iter().map(|frame| Inlined {
            name: frame.function.as_bytes(),
            start: None,
            line: line(frame),
        });
        Frames {
            line: line(holder),
            inlined: inlined.collect(),
        }
    }
}
