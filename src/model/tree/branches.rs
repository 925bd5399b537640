//! One step of unfolding: the branches below or above a path, each for one function or cycle.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{CallingLine, Label, Limits, PathNode, Start};
use crate::base::numbers::{ROUNDING, ratio, tidy};
use crate::image::dwarf::Line;
use crate::model::sites::Through;
use crate::model::{RowId, Samples, Vertex, sum_of_calls};
use crate::stacks::bounds::Bounds;
use crate::stacks::{NodeId, ROOT};

/// What one node of the stacks gives to one path of the tree.
#[derive(Clone, Copy)]
pub(super) struct Contribution {
    pub node: NodeId,
    /// Of the node's total.
    pub fraction: f64,
    /// Upwards: of the time that comes this way.
    pub bounds: Bounds,
}

pub(super) struct TreeBranch {
    pub node: PathNode,
    /// Unfolding takes them.
    pub parts: Vec<Contribution>,
    /// The branches that could be added below it, lightest first, and those that were.
    pub waiting: Vec<TreeBranch>,
    pub children: VecDeque<usize>,
    /// The number and samples of the branches that are too light to wait.
    pub too_light: (usize, f64),
    /// For folding: the functions that lead to it, and whether a chain begins with it.
    pub above: Rc<[RowId]>,
    pub passes_on: bool,
}

/// For each caller, the lines that make its calls.
type LinesByCaller<'s> = BTreeMap<Vertex, BTreeMap<Option<&'s Line>, CallingLine>>;

pub(super) struct Unfolding<'s, 'a> {
    pub samples: &'s Samples<'a>,
    pub goes_up: bool,
    pub limits: Limits,
}

impl TreeBranch {
    fn new(node: PathNode, parts: Vec<Contribution>) -> Self {
        Self {
            node,
            parts,
            waiting: Vec::new(),
            children: VecDeque::new(),
            too_light: (0, 0.0),
            above: Rc::default(),
            passes_on: false,
        }
    }

    /// The leaf that stands for the branches which were not added below it, if there are any.
    pub fn pruned(&self) -> Option<PathNode> {
        let count = self.too_light.0 + self.waiting.len();
        let waiting = self.waiting.iter();
        let samples = waiting.fold(self.too_light.1, |sum, it| sum + it.node.samples);
        (count > 0).then(|| PathNode {
            self_samples: samples,
            ..PathNode::new(Label::Pruned(count), samples)
        })
    }
}

impl Unfolding<'_, '_> {
    /// The branch that the roots of the tree hang on.
    pub fn start(&self, start: Start) -> TreeBranch {
        let samples = self.samples;
        let mut top = TreeBranch::new(
            PathNode::new(Label::Pruned(0), 0.0),
            vec![self.part(ROOT, 1.0)],
        );
        let vertex = match start {
            Start::Roots => {
                self.unfold(&mut top);
                return top;
            }
            Start::Below(row) => samples.rows[row]
                .cycle
                .map_or(Vertex::Function(row), Vertex::Cycle),
            Start::Above(row) => Vertex::Function(row),
        };
        let nodes = samples
            .stacks
            .ids()
            .filter(|&id| samples.vertex_of(id) == Some(vertex));
        let parts = nodes
            .filter(|&id| samples.outermost[id] > 0.0)
            .map(|id| self.part(id, samples.outermost[id]));
        let mut first = self.branch(vertex, parts.collect(), None);
        let entering = samples.edges.iter().filter(|edge| {
            self.is_in(edge.callee, vertex)
                && !edge.caller.is_some_and(|caller| self.is_in(caller, vertex))
        });
        first.node.calls = entering.fold(None, |calls, edge| sum_of_calls(calls, edge.calls));
        top.waiting.push(first);
        top
    }

    pub fn unfold(&self, branch: &mut TreeBranch) {
        let parts = std::mem::take(&mut branch.parts);
        let (onward, ending) = self.step(&parts);
        let lines = match self.goes_up {
            true => self.calling_lines(&parts),
            false => BTreeMap::new(),
        };
        self.add_branches(branch, onward, ending, lines);
    }

    /// What lies one frame further in the tree's direction, and the samples that go no further.
    pub fn step(&self, parts: &[Contribution]) -> (Vec<Contribution>, f64) {
        match self.goes_up {
            true => self.callers(parts),
            false => self.callees(parts),
        }
    }

    pub fn add_branches(
        &self,
        branch: &mut TreeBranch,
        onward: Vec<Contribution>,
        ending: f64,
        mut lines: LinesByCaller<'_>,
    ) {
        branch.node.self_samples = ending;
        let vertex_of = |part: &Contribution| self.samples.vertex_of(part.node);
        let mut onward: Vec<_> = onward
            .into_iter()
            .filter_map(|part| Some((vertex_of(&part)?, part)))
            .collect();
        onward.sort_by_key(|&(vertex, part)| (vertex, part.node));
        for same in onward.chunk_by(|a, b| a.0 == b.0) {
            let parts = same.chunk_by(|a, b| a.1.node == b.1.node).map(|same| {
                let part = self.part(same[0].1.node, same.iter().map(|it| it.1.fraction).sum());
                if !self.goes_up {
                    return part;
                }
                let bounds: Bounds = same.iter().map(|it| it.1.bounds).sum();
                Contribution {
                    bounds: bounds.at_most(part.bounds.most),
                    ..part
                }
            });
            let mut child = self.branch(same[0].0, parts.collect(), branch.node.bounds);
            if child.node.samples < self.limits.min_samples * (1.0 - ROUNDING) {
                branch.too_light = (
                    branch.too_light.0 + 1,
                    branch.too_light.1 + child.node.samples,
                );
                continue;
            }
            child.node.lines = lines
                .remove(&same[0].0)
                .unwrap_or_default()
                .into_values()
                .collect();
            self.count_calls(&mut child.node, branch.node.vertex());
            branch.waiting.push(child);
        }
        branch.waiting.reverse();
        branch.waiting.sort_by(|a, b| {
            a.node
                .samples
                .total_cmp(&b.node.samples)
                .then(a.node.calls.cmp(&b.node.calls))
        });
    }

    /// With the samples that go no further.
    fn callees(&self, parts: &[Contribution]) -> (Vec<Contribution>, f64) {
        let stacks = &self.samples.stacks;
        let onward = parts.iter().flat_map(|part| {
            let links = stacks.links_from(part.node).iter();
            links.map(|link| Contribution {
                node: link.callee,
                fraction: part.fraction * link.share,
                ..*part
            })
        });
        let own = parts
            .iter()
            .map(|part| part.fraction * stacks.nodes[part.node].own);
        (onward.collect(), own.fold(0.0, |sum, own| sum + own))
    }

    /// With the samples that have no known caller.
    fn callers(&self, parts: &[Contribution]) -> (Vec<Contribution>, f64) {
        let (stacks, mut onward, mut ending) = (&self.samples.stacks, Vec::new(), 0.0);
        for part in parts {
            let links: Vec<_> = stacks.links_to(part.node).collect();
            for same in links.chunk_by(|a, b| a.caller == b.caller) {
                let (node, share) = (same[0].caller, same.iter().map(|link| link.share).sum());
                let carried = part.fraction * share * stacks.nodes[part.node].total;
                match node {
                    ROOT => ending += carried,
                    _ => onward.push(Contribution {
                        node,
                        fraction: ratio(carried, stacks.nodes[node].total),
                        bounds: part.bounds.of_fraction(share),
                    }),
                }
            }
        }
        (onward, ending)
    }

    fn calling_lines(&self, parts: &[Contribution]) -> LinesByCaller<'_> {
        let (samples, stacks) = (self.samples, &self.samples.stacks);
        let mut callers = BTreeMap::<_, BTreeMap<_, _>>::new();
        for part in parts {
            for link in stacks.links_to(part.node) {
                let Some((vertex, caller)) = samples
                    .vertex_of(link.caller)
                    .zip(stacks.nodes[link.caller].function)
                else {
                    continue;
                };
                let line = link
                    .site
                    .and_then(|site| samples.line_in(caller.routine, site));
                let sum = (callers.entry(vertex).or_default().entry(line)).or_insert_with(|| {
                    CallingLine {
                        line: line.cloned(),
                        through: Through::default(),
                    }
                });
                let carried = part.fraction * stacks.samples_of(link);
                let bounds = match samples.is_measured() {
                    true => Bounds::exactly(carried),
                    false => part.bounds.of_fraction(link.share),
                };
                sum.through = sum.through.plus(Through::of(link, carried, bounds));
            }
        }
        callers
    }

    fn part(&self, node: NodeId, fraction: f64) -> Contribution {
        let bounds = self
            .limits
            .needs_bounds
            .then(|| self.samples.bounds_at(node).of_fraction(fraction));
        Contribution {
            node,
            fraction,
            bounds: bounds.unwrap_or_default(),
        }
    }

    fn branch(
        &self,
        vertex: Vertex,
        parts: Vec<Contribution>,
        of_parent: Option<Bounds>,
    ) -> TreeBranch {
        let nodes = &self.samples.stacks.nodes;
        let samples = tidy(parts.iter().fold(0.0, |sum, part| {
            sum + part.fraction * nodes[part.node].total
        }));
        let bounds = match self.samples.is_measured() {
            true => Bounds::exactly(samples),
            false => parts.iter().map(|part| part.bounds).sum(),
        };
        let bounds = self
            .limits
            .needs_bounds
            .then(|| bounds.at_most(of_parent.map_or(f64::INFINITY, |it| it.most)));
        TreeBranch::new(
            PathNode {
                bounds,
                ..PathNode::new(Label::Vertex(vertex), samples)
            },
            parts,
        )
    }

    fn count_calls(&self, node: &mut PathNode, parent: Option<Vertex>) {
        // Measured stacks have no counts of calls.
        if self.samples.is_measured() {
            return;
        }
        let (caller, callee) = if self.goes_up {
            (node.vertex(), parent)
        } else {
            (parent, node.vertex())
        };
        let edges = match caller {
            Some(Vertex::Cycle(_)) => return,
            Some(Vertex::Function(row)) => self.samples.edges_from(Some(row)),
            None => self.samples.edges_from(None),
        };
        let edges = match callee {
            Some(Vertex::Function(row)) => edges
                .binary_search_by_key(&row, |edge| edge.callee)
                .map_or(&[][..], |at| &edges[at..=at]),
            _ => edges,
        };
        for edge in edges
            .iter()
            .filter(|edge| callee.is_some_and(|vertex| self.is_in(edge.callee, vertex)))
        {
            node.calls = sum_of_calls(node.calls, edge.calls);
            node.is_inferred |= edge.is_inferred;
        }
    }

    fn is_in(&self, row: RowId, vertex: Vertex) -> bool {
        vertex == Vertex::Function(row)
            || self.samples.rows[row].cycle.map(Vertex::Cycle) == Some(vertex)
    }
}
