//! The [`Tree`] of call paths as the frames of a flame graph or of folded stacks: named, and cut
//! to a depth that their readers can take.

use std::borrow::Cow;

use crate::model::tree::{Label, Limits, Start, Tree};
use crate::model::{Samples, Vertex};

const DEFAULT_MIN_PERCENT: f64 = 0.01;
const MOST_NODES: usize = 5000;
/// Folded stacks repeat each path from its root, so they grow with the square of the depth.
const MOST_ESTIMATED_LEVELS: usize = 128;
const MOST_MEASURED_LEVELS: usize = 1024;
const TOO_DEEP: &str = "<deeper calls>";

pub(super) struct FlameFrame<'m> {
    pub name: Cow<'m, str>,
    pub kind: FrameKind,
    /// 0 for a root.
    pub depth: usize,
    /// Its own, and those of the frames below it.
    pub samples: f64,
    pub self_samples: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameKind {
    Function,
    Inlined,
    /// Below it are its members, each with what it calls outside the cycle and with the members
    /// that can be reached only through it.
    Cycle,
    /// Many functions as one: those that are too small or too deep to be shown, or all of them.
    Aggregate,
}

impl FrameKind {
    fn of(label: Label, model: &Samples<'_>) -> Self {
        match label {
            Label::Vertex(Vertex::Function(id)) if model.rows[id].is_inlined() => Self::Inlined,
            Label::Vertex(Vertex::Function(_)) => Self::Function,
            Label::Vertex(Vertex::Cycle(_)) | Label::Repeat(_) => Self::Cycle,
            Label::Pruned(_) => Self::Aggregate,
        }
    }
}

/// Each frame is followed by those below it. Self samples add up to the whole. With `is_complete`,
/// only `--min-percent` folds any.
pub(super) fn frames<'m>(model: &'m Samples<'_>, is_complete: bool) -> Vec<FlameFrame<'m>> {
    let (min_percent, most_nodes, most_levels) = match (is_complete, model.is_measured()) {
        (true, _) => (0.0, usize::MAX, usize::MAX),
        (false, true) => (DEFAULT_MIN_PERCENT, MOST_NODES, MOST_MEASURED_LEVELS),
        (false, false) => (DEFAULT_MIN_PERCENT, MOST_NODES, MOST_ESTIMATED_LEVELS),
    };
    let limits = Limits {
        min_samples: model.min_samples(min_percent).max(f64::MIN_POSITIVE),
        most_nodes,
        ..Limits::default()
    };
    let tree = Tree::new(model, Start::Roots, limits);
    let mut frames = Vec::new();
    for node in tree.nodes.iter().filter(|node| node.depth < most_levels) {
        let (depth, samples, self_samples) = (node.depth, node.samples, node.self_samples);
        frames.push(FlameFrame {
            name: node.label.name(model),
            kind: FrameKind::of(node.label, model),
            depth,
            samples,
            self_samples,
        });
        if depth + 1 == most_levels {
            let samples = samples - self_samples;
            frames.push(FlameFrame {
                name: TOO_DEEP.into(),
                kind: FrameKind::Aggregate,
                depth: depth + 1,
                samples,
                self_samples: samples,
            });
        }
    }
    // What is left is no more than rounding.
    frames.retain(|frame| frame.samples > model.total_samples * 1e-12);
    frames
}
