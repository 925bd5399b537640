//! The stacks that earlier samples had. Most samples repeat one of them.

use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::copied::{Copied, Reading};
use super::flaws::Flaw;
use crate::recording::{StackEntry, StackId};
use crate::unwind::End;

/// When about this much is remembered, all is forgotten.
const MOST_BYTES: usize = 4 << 20;
/// The ways by which a thread is remembered to have come to one place, at one depth of its stack.
const MOST_WAYS: usize = 16;

#[derive(Default)]
pub(super) struct KnownStacks {
    by_chain: FxHashMap<Chain, Vec<(Vec<Reading>, Known)>>,
    bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub stack: StackId,
    pub ending: Ending,
}

/// What the findings need to know of a stack.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Followed {
        has_user_part: bool,
        flaw: Option<Flaw>,
    },
    /// With the outermost entry that is code.
    Unwound(End, StackEntry),
}

impl KnownStacks {
    /// A copy unwinds as an earlier one did if it has the same values wherever that was read.
    pub fn get(&self, chain: &Chain, copied: Option<&Copied<'_>>) -> Option<Known> {
        let mut ways = self.by_chain.get(chain)?.iter();
        let (_, known) = ways.find(|it| copied.is_none_or(|copied| copied.agrees_with(&it.0)))?;
        Some(*known)
    }

    pub fn add(&mut self, chain: &Chain, readings: Vec<Reading>, known: Known) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.bytes += 2 * size_of::<(Chain, Known)>();
        self.bytes += size_of_val(&*chain.entries) + size_of_val(&*readings);
        let ways = (self.by_chain.entry(chain.clone())).or_insert_with(|| Vec::with_capacity(1));
        ways.truncate(MOST_WAYS - 1);
        ways.insert(0, (readings, known));
    }
}
