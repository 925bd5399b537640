//! What a kernel tells of its tasks besides their stacks: why they wait, and how full their stacks are.
//! A thread is a position in [`Recording::threads`](super::Recording::threads).

use std::num::NonZeroU32;
use std::ops::Index;

use super::StackId;

/// An entry of [`Recording::waits`](super::Recording::waits). It counts from one, so that an
/// `Option` of it takes only four bytes of each sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WaitId(NonZeroU32);

/// Why a task was on no core.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Wait {
    /// It lacked only a core. Otherwise it was blocked.
    pub is_ready: bool,
    /// What it was blocked on, if that was no time or signal.
    pub object: Option<String>,
    /// The thread that held the object.
    pub holder: Option<u32>,
    /// The thread that had the core. For a blocked task it is given only in a priority inversion:
    /// that thread was less urgent than this one, and the holder was ready.
    pub behind: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum StackOwner {
    Thread(u32),
    /// The stack on which this core runs its handlers, and without a kernel all else too.
    Core(u16),
}

/// In bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct StackUse {
    pub size: Option<u64>,
    /// How far down the stack has lost the paint with which its kernel filled it.
    pub marked: Option<u64>,
    pub deepest: Option<DeepestSample>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct DeepestSample {
    pub bytes: u64,
    /// Only the part that lay on this stack.
    pub stack: StackId,
    /// The bytes of each of its entries, innermost first.
    pub frames: Vec<u64>,
}

impl WaitId {
    pub fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Index<WaitId> for Vec<Wait> {
    type Output = Wait;

    fn index(&self, id: WaitId) -> &Wait {
        &self[id.index()]
    }
}

impl Wait {
    /// The same, where each thread has the number that `renumbered` gives.
    pub fn with_threads(self, renumbered: impl Fn(u32) -> Option<u32>) -> Self {
        Self {
            holder: self.holder.and_then(&renumbered),
            behind: self.behind.and_then(&renumbered),
            ..self
        }
    }
}

impl StackUse {
    pub fn sampled(&self) -> Option<u64> {
        self.deepest.as_ref().map(|it| it.bytes)
    }

    /// The most that is known to have been used.
    pub fn most(&self) -> Option<u64> {
        self.sampled().max(self.marked)
    }

    /// Adds what was found later. A stack of another size is another stack, and replaces this one.
    pub fn add(&mut self, later: Self) {
        if later.size.is_some() && later.size != self.size {
            *self = later;
            return;
        }
        self.marked = self.marked.max(later.marked);
        if later.sampled() > self.sampled() {
            self.deepest = later.deepest;
        }
    }
}
