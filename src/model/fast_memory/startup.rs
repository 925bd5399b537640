//! The code that may run before fast memory is filled: all that leads from reset to `main`.

use rustc_hash::FxHashSet;

use crate::image::arch::Flow;
use crate::image::code::Code;
use crate::image::known_symbols::{behind_veneer, stem};
use crate::image::operation::{Effect, Source};
use crate::image::vectors::RESET;
use crate::image::{Image, SymbolKind};
use crate::program::names;
use crate::program::table::{FunctionId, FunctionTable, Kind};

/// Where a program, NuttX, Zephyr, ThreadX, ESP-IDF or RT-Thread begins, once memory is set up.
const PROGRAM_STARTS: [&[u8]; 6] = [
    b"main",
    b"nx_start",
    b"z_cstart",
    b"tx_initialize_kernel_enter",
    b"app_main",
    b"rtthread_startup",
];

/// The code that fills the region may not be written yet, and a compiler makes such a call of its loop.
const COPIERS: [&[u8]; 4] = [b"memcpy", b"memmove", b"aeabi_memcpy", b"aeabi_memmove"];

/// Words in the names of what a start that goes well does not call. Much of a kernel is behind them.
const ENDINGS: [&[u8]; 4] = [b"assert", b"panic", b"abort", b"fatal"];

pub(super) struct Startup {
    /// Their addresses.
    pub functions: FxHashSet<u64>,
    /// The name of the function at which it ends.
    pub program_start: Option<String>,
    /// Otherwise `functions` has only the reset handler and those that copy.
    pub knows_calls: bool,
}

impl Startup {
    pub fn of(table: &FunctionTable<'_>) -> Self {
        let image = table.image;
        let reset = image.vectors().get(RESET).copied().flatten();
        let reset = table.owner(reset.unwrap_or_else(|| image.arch().code_address(image.entry())));
        let calls = Calls::new(table);
        let is_start = |id: FunctionId| PROGRAM_STARTS.contains(&plain(&table[id].name));

        let mut start = table.ids().find(|&id| is_start(id));
        let mut early = calls.reached(reset, is_start);
        if let Some(&reached) = early.iter().find(|&&id| is_start(id)) {
            start = Some(reached);
            early.retain(|&id| !is_start(id));
        } else if start.is_none() {
            // The reset handler's last call stands in for `main`. It stays too, since that is a guess.
            start = reset.and_then(|it| calls.callees(it).pop());
            early = calls.reached(reset, |id| Some(id) == start);
        }
        let copiers = image.all_symbols().filter(|it| is_copier(it.name()));
        early.extend(calls.reached(copiers.filter_map(|it| table.owner(it.address)), is_start));
        Self {
            functions: early.into_iter().map(|id| table[id].address).collect(),
            program_start: start.map(|id| names::spelled(without_veneer(&table[id].name))),
            knows_calls: calls.code.is_some(),
        }
    }
}

/// Reads which functions each one may run.
struct Calls<'c> {
    table: &'c FunctionTable<'c>,
    code: Option<Code<'c>>,
    /// The addresses of those that have a symbol with a size. The others are labels in assembly code.
    sized: FxHashSet<u64>,
}

impl<'c> Calls<'c> {
    fn new(table: &'c FunctionTable<'c>) -> Self {
        Self {
            table,
            code: Code::new(table.image),
            sized: sized_functions(table.image),
        }
    }

    /// `roots` and all that they lead to, nearest first. What `is_last` accepts is not looked into.
    fn reached(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
        is_last: impl Fn(FunctionId) -> bool,
    ) -> Vec<FunctionId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<_> = roots.into_iter().filter(|&id| seen.insert(id)).collect();
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            next += 1;
            if !is_last(id) {
                let following = self.callees(id).into_iter().chain(self.label_after(id));
                found.extend(following.filter(|&id| seen.insert(id)));
            }
        }
        found
    }

    /// In the order of the code. If it calls through a register, any function whose address it
    /// loads counts.
    fn callees(&self, id: FunctionId) -> Vec<FunctionId> {
        let function = &self.table[id];
        let Some(code) = self.code.filter(|_| function.kind == Kind::Function) else {
            return Vec::new();
        };
        let (mut targets, mut is_indirect) = (Vec::new(), false);
        for branch in code.branches(function.address..function.end) {
            match branch.flow {
                Flow::Call(Some(to)) | Flow::Jump(Some(to)) => targets.push((branch.site, to)),
                _ => is_indirect = true,
            }
        }
        if is_indirect {
            let sites = code.starts(function.address..function.end).into_iter();
            targets.extend(sites.filter_map(|at| Some((at, self.function_loaded(code, at)?))));
            targets.sort_unstable();
        }
        let callees = targets
            .into_iter()
            .filter_map(|(_, to)| self.table.owner(to));
        callees
            .filter(|&it| it != id && !is_ending(&self.table[it].name))
            .collect()
    }

    /// The start of the function whose address the instruction at `site` puts into a register.
    fn function_loaded(&self, code: Code<'_>, site: u64) -> Option<u64> {
        let (_, operation) = code.operations(site).into_iter().next()?;
        let &Effect::Set(_, Source::Constant(value)) = operation.effects.first()? else {
            return None;
        };
        let address = self.table.image.arch().code_address(value.cast_unsigned());
        let function = &self.table[self.table.owner(address)?];
        (function.kind == Kind::Function && function.address == address).then_some(address)
    }

    /// Assembly code may run on from one label into the next.
    fn label_after(&self, id: FunctionId) -> Option<FunctionId> {
        let function = &self.table[id];
        let next = self.table.owner(function.end)?;
        let is_label = |id| !self.sized.contains(&self.table[id].address);
        (!self.sized.is_empty() && is_label(id) && is_label(next)).then_some(next)
    }
}

fn sized_functions(image: &Image) -> FxHashSet<u64> {
    let symbols = image.all_symbols();
    let sized = symbols.filter(|it| it.kind == SymbolKind::Function && it.size > 0);
    sized.map(|it| it.address).collect()
}

/// A veneer stands for the function that it leads to.
fn without_veneer(name: &[u8]) -> &[u8] {
    behind_veneer(name).unwrap_or(name)
}

fn plain(name: &[u8]) -> &[u8] {
    stem(without_veneer(name))
}

/// Arm's run-time library has variants such as `__aeabi_memcpy4`.
fn is_copier(name: &[u8]) -> bool {
    let name = stem(name);
    let digit = name.last().filter(|it| it.is_ascii_digit());
    COPIERS.contains(&&name[..name.len() - usize::from(digit.is_some())])
}

fn is_ending(name: &[u8]) -> bool {
    let mut words = name.split(|byte| !byte.is_ascii_alphabetic());
    plain(name) == b"exit" || words.any(|word| ENDINGS.contains(&word))
}
