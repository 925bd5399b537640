//! Call paths: the stacks, unfolded from the root or from one function, with the nodes of each
//! function merged.
//!
//! The number of nodes is limited, because the number of paths can grow exponentially.

mod branches;
mod folds;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::prune::pruned_name;
use super::sites::Through;
use super::{CostTable, RowId, Samples, Vertex, cycle_name};
use crate::image::dwarf::Line;
use crate::stacks::bounds::Bounds;
use branches::{TreeBranch, Unfolding};
pub(crate) use folds::Fold;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// Down from all that has no known caller. The roots add up to the whole.
    Roots,
    /// Down from a function, or from its cycle.
    Below(RowId),
    /// Up from a function.
    Above(RowId),
}

/// Which branches are pruned, and what is worked out for the others.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Limits {
    pub min_samples: f64,
    /// The heaviest nodes are kept. The leaves that stand for pruned branches do not count: there
    /// is at most one below each node, and one among the roots.
    pub most_nodes: usize,
    /// Only a cycle's heaviest node shows what is in it and below it.
    pub unfolds_cycles_once: bool,
    /// Finding them takes many passes over the stacks.
    pub needs_bounds: bool,
    /// Asks for [`Fold`]s. A frame of a chain has fewer samples of its own than this.
    pub folds_below: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    Vertex(Vertex),
    /// A cycle that is unfolded at another node. It is a leaf.
    Repeat(u32),
    /// So many small branches, folded together. It is a leaf, and the last of its siblings.
    Pruned(usize),
}

/// The part of a caller's samples that goes through one of its lines.
#[derive(Debug, Clone)]
pub(crate) struct CallingLine {
    pub line: Option<Line>,
    /// Its calls are those on all paths together.
    pub through: Through,
}

#[derive(Debug, Clone)]
pub(crate) struct PathNode {
    pub label: Label,
    /// An index into [`Tree::nodes`]; `None` for a root.
    pub parent: Option<usize>,
    /// 0 for a root.
    pub depth: usize,
    /// Those of this path: `self_samples` and the samples of its children.
    pub samples: f64,
    /// Downwards: spent in the function itself. Upwards: with no known caller. All, in a leaf
    /// that stands for more.
    pub self_samples: f64,
    /// The bounds of `samples`. `None` for pruned branches, and unless [`Limits::needs_bounds`].
    pub bounds: Option<Bounds>,
    /// Between the parent and this node, on all paths together. For a root: all its calls.
    pub calls: Option<u64>,
    /// That call was not recorded, but the code has no other.
    pub is_inferred: bool,
    /// Upwards: where this function calls its parent, in order of line.
    pub lines: Box<[CallingLine]>,
    /// Set if it stands for several frames, of which `label` is the first.
    pub fold: Option<Rc<Fold>>,
}

pub(crate) struct Tree {
    /// Each node is followed by its descendants. Siblings go heaviest first.
    pub nodes: Vec<PathNode>,
}

impl Tree {
    /// Adds the heaviest missing branch until a limit is met, so the work does not depend on how
    /// many paths there are.
    pub fn new(samples: &Samples<'_>, start: Start, limits: Limits) -> Self {
        let unfolding = Unfolding {
            samples,
            goes_up: matches!(start, Start::Above(_)),
            limits,
        };
        let mut grown = vec![unfolding.start(start)];
        // Floats that are not negative order as their bits do.
        let bid = |grown: &[TreeBranch], at: usize| {
            Some((
                grown[at].waiting.last()?.node.samples.to_bits(),
                Reverse(at),
            ))
        };
        let mut bids = BinaryHeap::from_iter(bid(&grown, 0));
        let mut cycles = FxHashSet::default();
        while grown.len() <= limits.most_nodes
            && let Some((_, Reverse(parent))) = bids.pop()
            && let Some(mut branch) = grown[parent].waiting.pop()
        {
            match branch.node.label {
                Label::Vertex(Vertex::Cycle(cycle))
                    if limits.unfolds_cycles_once
                        && !unfolding.goes_up
                        && !cycles.insert(cycle) =>
                {
                    (branch.node.label, branch.node.self_samples) =
                        (Label::Repeat(cycle), branch.node.samples);
                }
                _ => unfolding.unfold_below(&grown[parent], &mut branch),
            }
            let child = grown.len();
            grown[parent].children.push_back(child);
            grown.push(branch);
            bids.extend([parent, child].into_iter().filter_map(|at| bid(&grown, at)));
        }
        let mut grown: Vec<_> = grown.into_iter().map(Some).collect();
        let top = grown[0].take();
        let nodes = top.map(|top| depth_first(top, |it| grown[it.children.pop_front()?].take()));
        Self {
            nodes: nodes.into_iter().flatten().collect(),
        }
    }
}

/// The nodes of the tree from the roots that has no limit but `min_samples`, in the order of
/// [`Tree::nodes`]. Only the path to the latest is held in memory.
pub(crate) fn every_path(
    samples: &Samples<'_>,
    min_samples: f64,
) -> impl Iterator<Item = PathNode> {
    let limits = Limits {
        min_samples,
        ..Limits::default()
    };
    let unfolding = Unfolding {
        samples,
        goes_up: false,
        limits,
    };
    let top = unfolding.start(Start::Roots);
    depth_first(top, move |parent| {
        let mut branch = parent.waiting.pop()?;
        unfolding.unfold(&mut branch);
        Some(branch)
    })
}

/// The nodes below `top`. `next_child` takes a branch's children in turn, and what that leaves of
/// the branch is pruned.
fn depth_first(
    top: TreeBranch,
    mut next_child: impl FnMut(&mut TreeBranch) -> Option<TreeBranch>,
) -> impl Iterator<Item = PathNode> {
    // Each branch has its position among the nodes.
    let (mut path, mut positions) = (vec![(top, None)], 0..);
    iter::from_fn(move || {
        loop {
            let depth = path.len().checked_sub(1)?;
            let (branch, parent) = path.last_mut()?;
            let parent = *parent;
            let node = match next_child(branch) {
                Some(child) => {
                    let node = child.node.clone();
                    path.push((child, positions.next()));
                    Some(node)
                }
                None => path.pop()?.0.pruned().inspect(|_| positions.start += 1),
            };
            if let Some(node) = node {
                return Some(PathNode {
                    parent,
                    depth,
                    ..node
                });
            }
        }
    })
}

impl Label {
    /// The name of the function, of the cycle or of the pruned branches, without any mark.
    pub fn name(self, table: &CostTable) -> Cow<'_, str> {
        match self {
            Self::Vertex(Vertex::Function(id)) => table.rows[id].name.as_str().into(),
            Self::Vertex(Vertex::Cycle(index)) | Self::Repeat(index) => cycle_name(index).into(),
            Self::Pruned(count) => pruned_name(count).into(),
        }
    }
}

impl PathNode {
    fn new(label: Label, samples: f64) -> Self {
        Self {
            label,
            parent: None,
            depth: 0,
            samples,
            self_samples: 0.0,
            bounds: None,
            calls: None,
            is_inferred: false,
            lines: Box::default(),
            fold: None,
        }
    }

    pub fn vertex(&self) -> Option<Vertex> {
        match self.label {
            Label::Vertex(vertex) => Some(vertex),
            Label::Repeat(cycle) => Some(Vertex::Cycle(cycle)),
            Label::Pruned(_) => None,
        }
    }
}
