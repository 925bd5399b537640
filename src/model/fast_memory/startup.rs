//! The code that may run before fast memory is filled: all that leads from reset to `main`.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::demangle::clone_origin;
use crate::image::arch::Flow;
use crate::image::code::Code;
use crate::image::dwarf::DebugInfo;
use crate::image::known_symbols::{behind_veneer, stem};
use crate::image::operation::{Control, Destination, Effect, Source};
use crate::image::vectors::RESET;
use crate::image::{Image, SymbolKind};
use crate::program::table::{FunctionId, FunctionTable, Kind};
use crate::program::{ModuleCode, names};

/// Where a program, NuttX, Zephyr, ThreadX, ESP-IDF or RT-Thread begins, once memory is set up.
const PROGRAM_STARTS: [&[u8]; 6] = [
    b"main",
    b"nx_start",
    b"z_cstart",
    b"_tx_initialize_kernel_enter",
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
    pub fn of(module: &ModuleCode<'_>) -> Self {
        let (table, image) = (&*module.table, module.table.image);
        let reset = image.vectors().get(RESET).copied().flatten();
        let reset = table.owner(reset.unwrap_or_else(|| image.arch().code_address(image.entry())));
        let mut calls = Calls::new(module);
        let is_start = |id: FunctionId| is_program_start(&table[id].name);

        let mut early = calls.reached(reset, is_start);
        // A kernel may have a `main` too, which is reached later or never.
        let mut nearest_first = early.iter().copied().chain(table.ids());
        let named = nearest_first.find(|&id| is_start(id));
        let mut start = calls.inlined_start.or(named.map(|id| &*table[id].name));
        early.retain(|&id| !is_start(id) || Some(id) == reset);
        if start.is_none() {
            // The reset handler's last call stands in for `main`. It stays too, since that is a guess.
            let last = reset.and_then(|it| calls.callees(it).pop());
            early = calls.reached(reset, |id| Some(id) == last);
            start = last.map(|id| &*table[id].name);
        }
        let copiers = image.all_symbols().filter(|it| is_copier(it.name()));
        early.extend(calls.reached(copiers.filter_map(|it| table.owner(it.address)), is_start));
        Self {
            functions: early.into_iter().map(|id| table[id].address).collect(),
            program_start: start.map(|it| names::spelled(without_veneer(it))),
            knows_calls: calls.code.is_some(),
        }
    }
}

/// Reads which functions each one may run.
struct Calls<'c, 'a> {
    debug: &'c DebugInfo<'a>,
    table: &'c FunctionTable<'c>,
    code: Option<Code<'c>>,
    /// The addresses of those that have a symbol with a size. The others are labels in assembly code.
    sized: FxHashSet<u64>,
    /// The name of the program's start, if a function that was read has it inlined.
    inlined_start: Option<&'a [u8]>,
}

impl<'c, 'a> Calls<'c, 'a> {
    fn new(module: &'c ModuleCode<'a>) -> Self {
        let table = &*module.table;
        Self {
            debug: &module.debug,
            table,
            code: Code::new(table.image),
            sized: sized_functions(table.image),
            inlined_start: None,
        }
    }

    /// `roots` and all that they lead to, nearest first. What `is_last` accepts is not looked into.
    fn reached(
        &mut self,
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

    /// In the order of the code, without those of a `main` that was inlined.
    fn callees(&mut self, id: FunctionId) -> Vec<FunctionId> {
        let function = &self.table[id];
        let Some(code) = self.code.filter(|_| function.kind == Kind::Function) else {
            return Vec::new();
        };
        let addresses = function.address..function.end;
        let indirect = targets_in_registers(code, addresses.clone());
        let mut branches = code.branches(addresses);
        branches.retain(|branch| {
            let frames = self.debug.frames(&[branch.site]).into_iter();
            let mut names = frames.flat_map(|it| it.inlined).map(|it| it.name);
            let start = names.find(|it| is_program_start(it));
            self.inlined_start = self.inlined_start.or(start);
            start.is_none()
        });
        let arch = self.table.image.arch();
        let targets = branches.into_iter().filter_map(|branch| match branch.flow {
            Flow::Call(Some(target)) | Flow::Jump(Some(target)) => Some(target),
            _ => Some(arch.code_address(*indirect.get(&branch.site)?)),
        });
        let callees = targets.filter_map(|it| self.table.owner(it));
        callees
            .filter(|&it| it != id && !is_ending(&self.table[it].name))
            .collect()
    }

    /// Assembly code may run on from one label into the next.
    fn label_after(&self, id: FunctionId) -> Option<FunctionId> {
        let function = &self.table[id];
        let next = self.table.owner(function.end)?;
        let is_label = |id| !self.sized.contains(&self.table[id].address);
        (!self.sized.is_empty() && is_label(id) && is_label(next)).then_some(next)
    }
}

/// By the address of each branch through a register: the constant that was last put there, as in
/// `ldr r0, =SystemInit` and `blx r0`.
fn targets_in_registers(code: Code<'_>, addresses: Range<u64>) -> FxHashMap<u64, u64> {
    let (mut constants, mut targets) = (FxHashMap::<_, i64>::default(), FxHashMap::default());
    let sites = code.starts(addresses).into_iter();
    for (site, operation) in sites.filter_map(|it| code.operations(it).into_iter().next()) {
        for effect in operation.effects {
            match effect {
                Effect::Set(register, Source::Constant(value)) => {
                    constants.extend([(register, value)])
                }
                Effect::Set(register, Source::Plus(from, offset)) => {
                    let sum = constants.get(&from).map(|it| it.wrapping_add(offset));
                    constants.extend(sum.map(|it| (register, it)));
                }
                _ => {}
            }
        }
        if let Control::Call(Destination::In(register), _)
        | Control::Jump(Destination::In(register)) = operation.control
        {
            let target = constants.get(&register);
            targets.extend(target.map(|it| (site, it.cast_unsigned())));
        }
    }
    targets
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

fn is_program_start(name: &[u8]) -> bool {
    PROGRAM_STARTS.contains(&clone_origin(without_veneer(name)))
}

/// Arm's run-time library has variants such as `__aeabi_memcpy4`.
fn is_copier(name: &[u8]) -> bool {
    let name = stem(name);
    let digit = name.last().filter(|it| it.is_ascii_digit());
    COPIERS.contains(&&name[..name.len() - usize::from(digit.is_some())])
}

fn is_ending(name: &[u8]) -> bool {
    let mut words = name.split(|byte| !byte.is_ascii_alphabetic());
    stem(name) == b"exit" || words.any(|word| ENDINGS.contains(&word))
}
