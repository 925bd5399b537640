//! A stack that has been unwound, with where its frames lie.

use std::ops::Range;

use crate::modules::{Address, Modules};
use crate::record::kernel::SavedRegisters;
use crate::recording::StackEntry;
use crate::unwind::{End, Stopped, Unwinder};

/// Saved registers that are further below a task's stack pointer are not on its stack.
const LARGEST_CONTEXT: u64 = 1024;

/// Both lists have the innermost first.
pub(super) struct Walk {
    pub entries: Vec<StackEntry>,
    /// The addresses of each entry's frame, if it has one.
    pub extents: Vec<Option<Range<u64>>>,
}

impl Walk {
    /// As [`Unwinder::unwind`].
    pub fn of(
        pc: u64,
        thread: &mut impl Stopped,
        unwinder: &mut Unwinder,
        modules: &Modules,
        locate: impl Fn(u64) -> Option<Address>,
    ) -> (Self, End) {
        let mut entries = Vec::new();
        let end = unwinder.unwind(pc, thread, modules, locate, &mut entries);
        let extents = unwinder.extents().to_vec();
        (Self { entries, extents }, end)
    }

    /// That of a thread whose registers are unknown.
    pub fn unknown() -> Self {
        Self {
            entries: vec![StackEntry::Unfinished],
            extents: vec![None],
        }
    }

    /// The code that the outermost exception fell on.
    pub fn interrupted(&self) -> Option<Self> {
        let start = 1 + self
            .entries
            .iter()
            .rposition(|&it| it == StackEntry::Exception)?;
        (start < self.entries.len()).then(|| Self {
            entries: self.entries[start..].to_vec(),
            extents: self.extents[start..].to_vec(),
        })
    }

    /// The frame of the outermost entry, which only a whole stack has.
    pub fn root(&self) -> Option<&Range<u64>> {
        self.extents.last()?.as_ref()
    }

    /// Adds a frame for the registers of a task that was switched out, if they are on its stack.
    pub fn add_saved_registers(&mut self, context: &SavedRegisters) {
        let sp = self.extents.first().cloned().flatten().map(|it| it.start);
        let saved = sp.map(|sp| context.address..sp);
        if let Some(saved) =
            saved.filter(|it| !it.is_empty() && it.end - it.start <= LARGEST_CONTEXT)
        {
            self.add_innermost(StackEntry::Exception, Some(saved));
        }
    }

    pub fn add_innermost(&mut self, step: StackEntry, extent: Option<Range<u64>>) {
        self.entries.insert(0, step);
        self.extents.insert(0, extent);
    }
}
