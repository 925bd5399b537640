//! The addresses that a profile holds, each with its frames, and the functions of those frames.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::names::Names;
use super::table::Kind;
use super::{FunctionRef, Program};
use crate::base::ids::index;
use crate::demangle::Style;
use crate::image::dwarf::{Inlined, Line};
use crate::modules::{Address, ModuleId};

index! {
    /// An address among the [`Places`].
    PlaceId
}

index! {
    /// An entry of [`Places::routines`].
    RoutineId
}

/// What a frame is of: a function, inlined or not, or something that stands in for one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Routine {
    pub names: Names,
    pub nature: Nature,
    pub module: Option<ModuleId>,
    /// Of its own code; empty where it has none.
    pub addresses: Range<u64>,
    /// Where it begins in the source.
    pub start: Option<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Nature {
    Symbol(FunctionRef),
    /// All its copies in one module.
    Inlined,
    /// A word in a stack or a table, such as `<exception>`.
    Mark,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub routine: RoutineId,
    /// That of the address, or of the call of the next frame.
    pub line: Option<Line>,
}

pub(crate) struct Places {
    /// The symbols by address, then the inlined functions, then the marks.
    pub routines: Vec<Arc<Routine>>,
    /// Ascending.
    addresses: Vec<Address>,
    /// Where each address's frames start in `frames`, and where the last one's end.
    starts: Vec<u32>,
    frames: Vec<Frame>,
}

/// How addresses become frames.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FrameOptions {
    pub style: Style,
    /// Otherwise the function that holds inlined code has its lines.
    pub shows_inlined: bool,
}

/// An inlined function as one unit describes it: its raw name, and where it starts.
type Described<'a> = (ModuleId, &'a [u8], Option<Line>);

impl Routine {
    pub fn mark(name: &str) -> Self {
        Self {
            names: Names::plain(name),
            nature: Nature::Mark,
            module: None,
            addresses: 0..0,
            start: None,
        }
    }

    pub fn is_inlined(&self) -> bool {
        self.nature == Nature::Inlined
    }

    /// What the copies of an inlined function share. Each unit may reach a header by a path of its
    /// own, so only the file's name counts.
    pub fn identity(&self) -> impl Eq + Hash {
        let start = self.start.as_ref().map(|line| {
            (
                line.path.rsplit(|byte| b"/\\".contains(byte)).next(),
                line.number,
            )
        });
        (self.nature, self.module, &self.names.full, start)
    }
}

impl Places {
    pub fn new(program: &Program<'_>, mut addresses: Vec<Address>, reading: FrameOptions) -> Self {
        addresses.sort_unstable();
        addresses.dedup();
        let holders: Vec<_> = addresses.iter().map(|&at| program.symbol_at(at)).collect();
        let mut symbols = holders.clone();
        symbols.sort_unstable();
        symbols.dedup();

        // Until inlined functions are told apart, their frames hold the number of a copy.
        let (mut copies, mut known) = (Vec::new(), FxHashMap::default());
        let (mut starts, mut frames) = (vec![0], Vec::new());
        let by_module = addresses.par_chunk_by(|a, b| a.module == b.module);
        let found = Vec::from_par_iter(by_module.flat_map_iter(|module| {
            let offsets = Vec::from_iter(module.iter().map(|at| at.offset));
            program.frames(module[0].module, &offsets)
        }));
        for (mut found, holder) in found.into_iter().zip(holders) {
            if !reading.shows_inlined {
                found.line = found.innermost_line().cloned();
                found.inlined.clear();
            }
            let routine = RoutineId::at(symbols.partition_point(|&it| it < holder));
            frames.push(Frame {
                routine,
                line: found.line,
            });
            for Inlined { name, start, line } in found.inlined {
                let copy = *known
                    .entry((holder.module, name, start))
                    .or_insert_with_key(|copy| {
                        copies.push(copy.clone());
                        copies.len() - 1
                    });
                let routine = RoutineId::at(symbols.len() + copy);
                frames.push(Frame { routine, line });
            }
            starts.push(frames.len() as u32);
        }
        let (inlined, place_of_copy) = of_inlined(copies, reading.style);
        for frame in &mut frames {
            if let Some(copy) = frame.routine.index().checked_sub(symbols.len()) {
                frame.routine = RoutineId::at(symbols.len() + place_of_copy[copy]);
            }
        }
        let routines = of_symbols(program, &symbols, reading.style)
            .into_iter()
            .chain(inlined);
        Self {
            routines: routines.map(Arc::new).collect(),
            addresses,
            starts,
            frames,
        }
    }

    pub fn add_mark(&mut self, name: &str) -> RoutineId {
        self.routines.push(Routine::mark(name).into());
        RoutineId::at(self.routines.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    /// `address` is one of those that were given.
    pub fn id(&self, address: Address) -> PlaceId {
        PlaceId::at(self.addresses.partition_point(|&it| it < address))
    }

    pub fn address(&self, place: PlaceId) -> Address {
        self.addresses[place]
    }

    /// Outermost first. The first is that of the symbol, and is always there.
    pub fn frames(&self, place: PlaceId) -> &[Frame] {
        &self.frames[self.starts[place] as usize..self.starts[place.index() + 1] as usize]
    }

    /// The function whose own code holds the place.
    pub fn holder(&self, place: PlaceId) -> RoutineId {
        self.frames(place)[0].routine
    }

    pub fn innermost(&self, place: PlaceId) -> &Frame {
        &self.frames[self.starts[place.index() + 1] as usize - 1]
    }
}

fn of_symbols(program: &Program<'_>, symbols: &[FunctionRef], style: Style) -> Vec<Routine> {
    let mut routines = Vec::with_capacity(symbols.len());
    for symbols in symbols.chunk_by(|a, b| a.module == b.module) {
        let module = symbols[0].module;
        let functions = || symbols.iter().map(|&symbol| program.function(symbol));
        let names = program.names(module, functions(), style);
        let entries = functions()
            .filter(|it| it.kind == Kind::Function)
            .map(|it| it.address);
        let mut lines = program
            .opening_lines(module, &entries.collect::<Vec<_>>())
            .into_iter();
        let described = symbols.iter().zip(functions()).zip(names);
        routines.extend(described.map(|((&symbol, function), names)| {
            Routine {
                names,
                nature: Nature::Symbol(symbol),
                module: Some(module),
                addresses: match function.kind {
                    Kind::Unknown => 0..0,
                    _ => function.address..function.end,
                },
                start: (function.kind == Kind::Function)
                    .then(|| lines.next().flatten())
                    .flatten(),
            }
        }));
    }
    routines
}

/// Makes one routine of the copies of each inlined function. Gives each copy's place among them.
fn of_inlined(copies: Vec<Described<'_>>, style: Style) -> (Vec<Routine>, Vec<usize>) {
    let raw: Vec<_> = copies.iter().map(|&(_, name, _)| (name, name)).collect();
    let named = copies.into_iter().zip(Names::of_all(&raw, style));
    let all: Vec<_> = (named.map(|((module, _, start), names)| Routine {
        names,
        nature: Nature::Inlined,
        module: Some(module),
        addresses: 0..0,
        start,
    }))
    .collect();
    let (mut routines, mut known) = (Vec::new(), FxHashMap::default());
    let places = all.iter().map(|routine| {
        *known.entry(routine.identity()).or_insert_with(|| {
            routines.push(routine.clone());
            routines.len() - 1
        })
    });
    let places = places.collect();
    (routines, places)
}
