//! Lets one node stand for many frames: those of a recursion, or of a chain that only passes its time on.
//!
//! A frame belongs to a chain if it gives at least 95% of its time to one callee and its self time is
//! under 0.5% of the tree. The frames before and after a chain keep their own rows.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::branches::{Contribution, TreeBranch, Unfolding};
use crate::model::{RowId, Vertex};

/// A recursion through more functions than this is not looked for.
const LONGEST_TURN: usize = 64;
/// Bounds the work for one node.
const LONGEST_CHAIN: usize = 1000;
/// A frame passes its time on if one branch has this fraction of it.
const PASSED_ON: f64 = 0.95;

/// The frames that one node stands for. Its self time is theirs, and so are its children.
#[derive(Debug)]
pub(crate) enum Fold {
    /// Two or more, in the order of the tree.
    Chain(Vec<RowId>),
    /// Frames of these functions, which all stand above the node already.
    Recursion {
        functions: Vec<RowId>,
        /// How many the deepest stack has.
        frames: usize,
    },
}

impl Unfolding<'_, '_> {
    /// Unfolds a branch, and takes into it the frames that follow where the limits ask for that.
    /// The first and the last frame of a chain keep nodes of their own.
    pub fn unfold_below(&self, parent: &TreeBranch, branch: &mut TreeBranch) {
        let Some(noticeable) = self.limits.folds_below else {
            return self.unfold(branch);
        };
        self.unfold_once(branch);
        let passer = branch.passer(noticeable);
        let Some(first) = passer.filter(|_| parent.passes_on) else {
            branch.passes_on = passer.is_some();
            return;
        };
        let mut chain = vec![first];
        while chain.len() < LONGEST_CHAIN
            && let [next] = &mut branch.waiting[..]
            && let Some(function) = self.unfolded_passer(next, noticeable)
        {
            chain.push(function);
            branch.take_in_only_child();
        }
        if chain.len() > 1 {
            branch.stand_for(Fold::Chain(chain));
        }
    }

    fn unfolded_passer(&self, branch: &mut TreeBranch, noticeable: f64) -> Option<RowId> {
        // A cycle is unfolded at only one of its nodes.
        branch.function()?;
        self.unfold_once(branch);
        branch.passer(noticeable)
    }

    fn unfold_once(&self, branch: &mut TreeBranch) {
        if branch.parts.is_empty() {
            return;
        }
        if !self.fold_recursion(branch) {
            self.unfold(branch);
        }
        let above = &branch.above[branch.above.len().saturating_sub(LONGEST_TURN)..];
        let above: Rc<[_]> = above.iter().copied().chain(branch.function()).collect();
        (branch.waiting.iter_mut()).for_each(|it| it.above = above.clone());
    }

    /// Only measured stacks have recursion: an estimate times it as a cycle. It is folded if the
    /// frames that follow go round more than once.
    fn fold_recursion(&self, branch: &mut TreeBranch) -> bool {
        let function = branch.function().filter(|_| self.samples.is_measured());
        let Some(start) = branch.above.iter().position(|&it| Some(it) == function) else {
            return false;
        };
        let mut functions = Vec::new();
        for &id in &branch.above[start..] {
            if !functions.contains(&id) {
                functions.push(id);
            }
        }
        let (leaving, ending, frames) = self.pass_through(&branch.parts, &functions);
        if frames <= functions.len() {
            return false;
        }
        branch.parts.clear();
        branch.stand_for(Fold::Recursion { functions, frames });
        self.add_branches(branch, leaving, ending, BTreeMap::new());
        true
    }

    /// Follows `parts` for as long as they stay in `functions`. Gives those that leave them, the
    /// samples that end in them, and the most frames that any passes.
    fn pass_through(
        &self,
        parts: &[Contribution],
        functions: &[RowId],
    ) -> (Vec<Contribution>, f64, usize) {
        // A caller's node comes before its callees', so in that order each node is met once.
        let mut pending = BTreeMap::from_iter(parts.iter().map(|&it| (it.node, (it, 1))));
        let (mut leaving, mut ending, mut most) = (Vec::new(), 0.0, 0);
        while let Some((_, (part, frames))) = match self.goes_up {
            true => pending.pop_last(),
            false => pending.pop_first(),
        } {
            let (onward, own) = self.step(&[part]);
            (ending, most) = (ending + own, most.max(frames));
            for next in onward {
                if !(self.samples.row_at(next.node)).is_some_and(|it| functions.contains(&it)) {
                    leaving.push(next);
                    continue;
                }
                let unmet = (
                    Contribution {
                        fraction: 0.0,
                        ..next
                    },
                    0,
                );
                let (sum, deepest) = pending.entry(next.node).or_insert(unmet);
                sum.fraction += next.fraction;
                *deepest = (frames + 1).max(*deepest);
            }
        }
        (leaving, ending, most)
    }
}

impl TreeBranch {
    fn function(&self) -> Option<RowId> {
        match self.node.vertex()? {
            Vertex::Function(id) => Some(id),
            Vertex::Cycle(_) => None,
        }
    }

    /// Its function, if that only passes its time on to one branch. It must be unfolded.
    fn passer(&self, noticeable: f64) -> Option<RowId> {
        let node = &self.node;
        let has_one_way =
            matches!(&self.waiting[..], [only] if only.node.samples >= node.samples * PASSED_ON);
        let is_plain = node.fold.is_none() && !node.is_inferred && node.lines.len() < 2;
        self.function()
            .filter(|_| has_one_way && is_plain && node.self_samples < noticeable)
    }

    /// Its calls and lines were those of the first frame alone.
    fn stand_for(&mut self, fold: Fold) {
        self.node.fold = Some(Rc::new(fold));
        self.node.calls = None;
        self.node.lines = Box::default();
    }

    fn take_in_only_child(&mut self) {
        if let Some(child) = self.waiting.pop() {
            self.node.self_samples += child.node.self_samples;
            self.too_light = (
                self.too_light.0 + child.too_light.0,
                self.too_light.1 + child.too_light.1,
            );
            self.waiting = child.waiting;
        }
    }
}
