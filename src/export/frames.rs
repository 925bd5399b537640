//! The [`Tree`] of call paths as the frames of a flame graph or of folded stacks: named, and cut
//! to a depth that their readers can take.

use std::borrow::Cow;

use crate::model::tree::{Label, Limits, PathNode, Start, Tree, every_path};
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

impl<'m> FlameFrame<'m> {
    fn of(node: &PathNode, model: &'m Samples<'_>) -> Self {
        Self {
            name: node.label.name(model),
            kind: FrameKind::of(node.label, model),
            depth: node.depth,
            samples: node.samples,
            self_samples: node.self_samples,
        }
    }

    fn exceeds_rounding(&self, model: &Samples<'_>) -> bool {
        self.samples > model.total_samples * 1e-12
    }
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

/// Each frame is followed by those below it. Self samples add up to the whole.
pub(super) fn frames<'m>(model: &'m Samples<'_>) -> impl Iterator<Item = FlameFrame<'m>> {
    let limits = Limits {
        min_samples: min_samples(model, DEFAULT_MIN_PERCENT),
        most_nodes: MOST_NODES,
        ..Limits::default()
    };
    let most_levels = match model.is_measured() {
        true => MOST_MEASURED_LEVELS,
        false => MOST_ESTIMATED_LEVELS,
    };
    let nodes = Tree::new(model, Start::Roots, limits).nodes.into_iter();
    let shown = nodes.filter(move |node| node.depth < most_levels);
    let frames = shown.flat_map(move |node| {
        let samples = node.samples - node.self_samples;
        let deeper = (node.depth + 1 == most_levels).then(|| FlameFrame {
            name: TOO_DEEP.into(),
            kind: FrameKind::Aggregate,
            depth: most_levels,
            samples,
            self_samples: samples,
        });
        [FlameFrame::of(&node, model)].into_iter().chain(deeper)
    });
    frames.filter(|frame| frame.exceeds_rounding(model))
}

/// The same as [`frames`], but only `--min-percent` folds any. Each is made when it is asked for.
pub(super) fn all_frames<'m>(model: &'m Samples<'_>) -> impl Iterator<Item = FlameFrame<'m>> {
    let nodes = every_path(model, min_samples(model, 0.0));
    let frames = nodes.map(|node| FlameFrame::of(&node, model));
    frames.filter(|frame| frame.exceeds_rounding(model))
}

fn min_samples(model: &Samples<'_>, default_percent: f64) -> f64 {
    model.min_samples(default_percent).max(f64::MIN_POSITIVE)
}
