//! Unwinds the copy of a stack, and opens each file that it passes through.

use std::cell::Cell;

use object::Architecture;
use rustc_hash::FxHashMap;

use super::copied::Copied;
use crate::base::target::ByteOrder;
use crate::import::perf::code::{Code, Content};
use crate::import::perf::tasks::Process;
use crate::recording::StackEntry;
use crate::unwind::{End, Unwinder};

pub(super) struct Unwinders {
    order: ByteOrder,
    by_machine: FxHashMap<Architecture, Unwinder>,
    entries: Vec<StackEntry>,
}

impl Unwinders {
    pub fn new(order: ByteOrder) -> Self {
        Self {
            order,
            by_machine: FxHashMap::default(),
            entries: Vec::new(),
        }
    }

    /// The entries have the innermost first, which is always code.
    pub fn unwind(
        &mut self,
        copied: &mut Copied<'_>,
        process: &Process,
        code: &mut Code<'_>,
    ) -> (End, &[StackEntry]) {
        let pc = copied.pc;
        let first = code.in_process(process, pc).map(|it| it.at);
        let image = first.and_then(|at| code.modules[at.module].image.as_ref());
        let machine = image.map_or(copied.numbering.machine(), |it| it.machine());
        let unwinder = self.by_machine.entry(machine);
        let unwinder = unwinder.or_insert_with(|| Unwinder::new(machine, self.order));
        let (unopened, outermost) = (Cell::new(None), Cell::new(pc));
        let end = loop {
            let locate = |running| {
                outermost.set(running);
                let placed = code.files.place(process.space.at(running)?, running);
                placed.map_err(|file| unopened.set(Some(file))).ok()
            };
            let end = unwinder.unwind(pc, copied, code.modules, locate, &mut self.entries);
            match unopened.take() {
                Some(file) => code.files.find(file, code.modules),
                None => break end,
            };
        };
        if !matches!(self.entries.first(), Some(StackEntry::Code(_))) {
            let at = first.unwrap_or_else(|| code.modules.nowhere());
            self.entries.insert(0, StackEntry::Code(at));
        }
        // The unwinder knows only files, so where it stops may be generated code that has a name.
        let is_return = self.entries.len() > 2;
        if let (End::NoImage, [.., StackEntry::Code(last), _]) = (end, &mut self.entries[..])
            && let Some(found) =
                code.in_process(process, outermost.get().wrapping_sub(is_return.into()))
            && found.content != Content::Native
        {
            *last = found.at;
            return (End::Generated, &self.entries);
        }
        (end, &self.entries)
    }
}
