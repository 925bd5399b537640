//! The tree of call paths as the frames of a flame graph.

use std::borrow::Cow;

use super::text;
use crate::view::tree::{Limits, Node, Start, Step, Tree};
use crate::view::{Model, Unit};

const DEFAULT_MIN_PERCENT: f64 = 0.01;
/// Bounds the frames of cycles' members, whatever `--min-percent` says.
const LEAST_PERCENT: f64 = 0.001;
const MOST_NODES: usize = 5000;
/// Folded stacks repeat each path from its root, so they grow with the square of the depth.
const MOST_LEVELS: usize = 128;
const TOO_DEEP: &str = "<deeper calls>";

pub(super) struct Frame<'m> {
    pub name: Cow<'m, str>,
    pub kind: Kind,
    /// 0 for a root.
    pub depth: usize,
    /// Its own, and those of the frames below it.
    pub samples: f64,
    pub self_samples: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    /// Below it are its members, with their self samples, and then what they call.
    Cycle,
    /// What is too small or too deep to be shown.
    Remainder,
}

/// Each frame is followed by those below it. Self samples add up to the model's total.
pub(super) fn frames<'m>(model: &'m Model<'_>) -> Vec<Frame<'m>> {
    let least = (model.total_samples * LEAST_PERCENT / 100.0).max(f64::MIN_POSITIVE);
    let limits = Limits {
        min_samples: model.min_samples(DEFAULT_MIN_PERCENT).max(least),
        most_nodes: MOST_NODES,
    };
    let tree = Tree::new(model, Start::Roots, limits);
    let mut frames = Vec::new();
    for node in tree.nodes.iter().filter(|node| node.depth < MOST_LEVELS) {
        let frame = |name, kind, self_samples| Frame {
            name,
            kind,
            depth: node.depth,
            samples: node.samples,
            self_samples,
        };
        match node.step {
            Step::Unit(Unit::Function(id)) => {
                let name = model.rows[id].name.as_str().into();
                frames.push(frame(name, Kind::Function, node.self_samples));
            }
            Step::Unit(Unit::Cycle(index)) => {
                frames.push(frame(text::cycle_name(index).into(), Kind::Cycle, 0.0));
                let count = model.cycles[index as usize].members.len();
                add_members(model, node, count, limits.min_samples, &mut frames);
            }
            Step::Remainder(count) => {
                let name = text::remainder_name(count).into();
                frames.push(frame(name, Kind::Remainder, node.samples));
            }
        }
        if node.depth + 1 == MOST_LEVELS {
            let deeper = node.samples - node.self_samples;
            frames.push(leaf(node, TOO_DEEP.into(), Kind::Remainder, deeper));
        }
    }
    // What is left is no more than rounding.
    frames.retain(|frame| frame.samples > model.total_samples * 1e-12);
    frames
}

fn add_members<'m>(
    model: &'m Model<'_>,
    cycle: &Node,
    mut unlisted: usize,
    min_samples: f64,
    frames: &mut Vec<Frame<'m>>,
) {
    let mut rest = cycle.self_samples;
    let members = cycle.members(model);
    for (id, samples) in members.take_while(|&(_, samples)| samples >= min_samples) {
        let name = model.rows[id].name.as_str().into();
        frames.push(leaf(cycle, name, Kind::Function, samples));
        (rest, unlisted) = (rest - samples, unlisted - 1);
    }
    let name = format!("<{unlisted} more in the cycle>").into();
    frames.push(leaf(cycle, name, Kind::Remainder, rest));
}

fn leaf<'m>(parent: &Node, name: Cow<'m, str>, kind: Kind, samples: f64) -> Frame<'m> {
    Frame {
        name,
        kind,
        depth: parent.depth + 1,
        samples,
        self_samples: samples,
    }
}
