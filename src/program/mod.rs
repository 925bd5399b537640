//! The code of one run: its modules, and the functions and source lines at each address.

pub(crate) mod names;
pub(crate) mod places;
pub(crate) mod rows;
pub(crate) mod sites;
mod stated;
pub(crate) mod symbols;
pub(crate) mod table;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::base::error::Error;
use crate::demangle::Style;
use crate::image::dwarf::{DebugInfo, Frames, Line};
use crate::modules::{Address, ModuleId, Modules};
use names::Names;
use sites::Site;
use stated::Stated;
use table::{Function, FunctionId, FunctionTable};

/// Built once, however many profiles there are.
pub(crate) struct Program<'a> {
    pub modules: &'a Modules,
    /// Static functions count for their sections (`-a`).
    pub lacks_statics: bool,
    /// The modules whose debug information is left unread.
    pub unread: Vec<ModuleId>,
    parts: Vec<ModuleKind<'a>>,
}

/// What is known of one module.
enum ModuleKind<'a> {
    Image(Box<ModuleCode<'a>>),
    Stated(Stated<'a>),
}

/// An image's functions and source lines.
pub(crate) struct ModuleCode<'a> {
    pub table: Arc<FunctionTable<'a>>,
    pub debug: DebugInfo<'a>,
    sites: OnceLock<Vec<Site>>,
}

/// A function that has code of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionRef {
    pub module: ModuleId,
    pub function: FunctionId,
}

impl<'a> ModuleCode<'a> {
    fn new(table: Arc<FunctionTable<'a>>, debug: DebugInfo<'a>) -> Box<Self> {
        Box::new(Self {
            debug,
            table,
            sites: OnceLock::new(),
        })
    }

    /// The first call reads all the code.
    pub fn sites(&self) -> &[Site] {
        self.sites.get_or_init(|| sites::scan(&self.table))
    }
}

impl<'a> Program<'a> {
    pub fn new(
        modules: &'a Modules,
        no_static: bool,
        unread: Vec<ModuleId>,
    ) -> Result<Self, Error> {
        let mut program = Self {
            modules,
            lacks_statics: no_static,
            unread,
            parts: Vec::new(),
        };
        let ids = Vec::from_iter(modules.iter().map(|it| it.0));
        let parts = ids.par_iter().with_max_len(1).map(|&id| program.read(id));
        // In the order of the modules, so that of several errors it is always the first.
        program.parts = Vec::from_par_iter(parts)
            .into_iter()
            .collect::<Result<_, _>>()?;
        Ok(program)
    }

    fn read(&self, id: ModuleId) -> Result<ModuleKind<'a>, Error> {
        let (module, no_static) = (&self.modules[id], self.lacks_statics);
        let stated = || Ok(ModuleKind::Stated(Stated::new(module)));
        let Some(image) = &module.image else {
            return stated();
        };
        let debug = match self.unread.contains(&id) {
            true => DebugInfo::unread(image),
            false => DebugInfo::new(image),
        };
        let mut functions = symbols::functions_by(image, &debug);
        functions.retain(|function| !(no_static && function.is_static));
        if functions.is_empty() && !(id == ModuleId::MAIN && no_static) {
            return stated();
        }
        let table = rows::table(image, functions)?;
        Ok(ModuleKind::Image(ModuleCode::new(table.into(), debug)))
    }

    /// The same tables of functions, with debug information that is read afresh. Two threads that
    /// fill one cache in parallel could wait for each other.
    pub fn for_another_thread(&self) -> Self {
        let parts = self.parts.iter().zip(self.modules.iter());
        let parts = parts.map(|(part, (_, module))| match part {
            ModuleKind::Image(code) => {
                let debug = DebugInfo::new(code.table.image);
                ModuleKind::Image(ModuleCode::new(code.table.clone(), debug))
            }
            ModuleKind::Stated(_) => ModuleKind::Stated(Stated::new(module)),
        });
        Self {
            unread: Vec::new(),
            parts: parts.collect(),
            ..*self
        }
    }

    /// `None` if the module's image is missing, or has no symbols.
    pub fn code(&self, module: ModuleId) -> Option<&ModuleCode<'a>> {
        match self.parts.get(module.index())? {
            ModuleKind::Image(code) => Some(code),
            ModuleKind::Stated(_) => None,
        }
    }

    /// Every address has one, if only `<unknown>`.
    pub fn symbol_at(&self, Address { module, offset }: Address) -> FunctionRef {
        let function = match self.part(module) {
            ModuleKind::Image(code) => code.table.owner(offset),
            ModuleKind::Stated(stated) => stated.owner(offset),
        };
        let last = FunctionId::at(self.functions(module).len() - 1);
        FunctionRef {
            module,
            function: function.unwrap_or(last),
        }
    }

    pub fn function(&self, symbol: FunctionRef) -> &Function<'a> {
        &self.functions(symbol.module)[symbol.function.index()]
    }

    /// The last stands for all the code that no other holds.
    pub fn functions(&self, module: ModuleId) -> &[Function<'a>] {
        match self.part(module) {
            ModuleKind::Image(code) => &code.table.functions,
            ModuleKind::Stated(stated) => &stated.functions,
        }
    }

    /// Spells some of a module's functions.
    pub fn names<'f>(
        &self,
        module: ModuleId,
        functions: impl IntoIterator<Item = &'f Function<'f>>,
        style: Style,
    ) -> Vec<Names> {
        let image = self.code(module).map(|code| code.table.image);
        let raw = functions.into_iter().map(|function| &*function.name);
        let raw = raw.map(|name| (name, image.map_or(name, |image| image.without_prefix(name))));
        Names::of_all(&raw.collect::<Vec<_>>(), style)
    }

    pub fn frames(&self, module: ModuleId, offsets: &[u64]) -> Vec<Frames<'a>> {
        match self.part(module) {
            ModuleKind::Image(code) => code.debug.frames(offsets),
            ModuleKind::Stated(stated) => offsets.iter().map(|&at| stated.frames(at)).collect(),
        }
    }

    fn opening_lines(&self, module: ModuleId, entries: &[u64]) -> Vec<Option<Line>> {
        match self.part(module) {
            ModuleKind::Image(code) => code.debug.opening_lines(entries),
            ModuleKind::Stated(_) => vec![None; entries.len()],
        }
    }

    fn part(&self, module: ModuleId) -> &ModuleKind<'a> {
        &self.parts[module]
    }
}
