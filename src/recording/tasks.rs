//! What a kernel tells of its tasks besides their stacks: why they wait, and how full their stacks are.
//! A thread is a position in [`Recording::threads`](super::Recording::threads).

use std::num::NonZeroU32;
use std::ops::Index;

use super::StackId;
use crate::base::numbers::ratio;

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

    /// Adds what another recording found. Stacks of different sizes cannot be merged, so the
    /// fuller one is kept.
    pub fn add(&mut self, other: Self) {
        if self.size.zip(other.size).is_some_and(|(a, b)| a != b) {
            if (other.share(), other.most()) > (self.share(), self.most()) {
                *self = other;
            }
            return;
        }
        self.size = self.size.or(other.size);
        self.marked = self.marked.max(other.marked);
        if other.sampled() > self.sampled() {
            self.deepest = other.deepest;
        }
    }

    fn share(&self) -> Option<f64> {
        Some(ratio(self.most()? as f64, self.size? as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(marked: u64, size: Option<u64>) -> StackUse {
        StackUse {
            size,
            marked: Some(marked),
            deepest: None,
        }
    }

    #[test]
    fn a_sum_keeps_the_fuller_stack_in_either_order() {
        let full = used(1000, Some(1024));
        for other in [used(1200, Some(4096)), used(10, Some(1024)), used(10, None)] {
            for (mut sum, next) in [(full.clone(), other.clone()), (other, full.clone())] {
                sum.add(next);
                assert_eq!(sum, full);
            }
        }
    }
}
