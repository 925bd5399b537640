//! Limits that keep a malformed name from costing much stack, time or memory.

/// Substitutions can double a name's text with every few bytes.
pub(super) const MAX_OUTPUT: usize = 1 << 20;
/// Several times that of the deepest real names, and safe on a 2 MiB stack in a debug build.
const MAX_DEPTH: u32 = 384;
const MAX_STEPS: usize = 1 << 19;

/// Counts the depth and the steps of one recursive walk.
#[derive(Default)]
pub(super) struct Budget {
    depth: u32,
    steps: usize,
}

impl Budget {
    /// Fails at either limit, and from then on.
    pub(super) fn descend(&mut self) -> Option<()> {
        if self.depth == MAX_DEPTH || self.steps >= MAX_STEPS {
            self.steps = MAX_STEPS;
            return None;
        }
        self.depth += 1;
        self.steps += 1;
        Some(())
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }
}
