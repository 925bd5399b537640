//! Stacks as a graph without loops, in which every path from the root is one.
//!
//! Measured stacks make a tree. An estimate shares one node among all the callers of a function,
//! so that exponentially many stacks take linear room.

pub(crate) mod bounds;
pub(crate) mod filter;
pub(crate) mod options;
pub(crate) mod outermost;
mod runtime;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::graph::Groups;
use crate::base::ids::index;
use crate::base::numbers::ratio;
use crate::program::places::{Frame, PlaceId, RoutineId};
use bounds::Bounds;
use filter::Filter;

index! {
    /// A node comes after all its callers.
    NodeId
}

/// Calls all that has no known caller.
pub(crate) const ROOT: NodeId = NodeId(0);

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Node {
    /// `None` for the root, and for a cycle, whose members are nodes below it.
    pub function: Option<Instance>,
    /// The number of the cycle that it is, or is in, from zero.
    pub cycle: Option<u32>,
    pub own: f64,
    pub total: f64,
    /// A filter may have had to estimate `own`.
    pub(super) own_bounds: Option<Bounds>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Instance {
    pub routine: RoutineId,
    /// The symbol that it was inlined into, or else itself.
    pub holder: RoutineId,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Link {
    pub caller: NodeId,
    pub callee: NodeId,
    /// Where the call is made. `None` from the root, a cycle or a mark. For inlined code it is one
    /// of that code's places.
    pub site: Option<PlaceId>,
    /// The function that is called, which for a cycle is one of its members.
    pub entry: RoutineId,
    /// `None` if none were counted.
    pub calls: Option<u64>,
    /// It was not counted, but the code has no other.
    pub is_inferred: bool,
    /// Its calls were counted together with those of another site, and are an even part of them.
    pub shares_counter: bool,
    /// Its part of the callee's total. In a [`Draft`], the shares need not add up to one.
    pub share: f64,
}

/// Samples in a node's own code.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub node: NodeId,
    /// `None` for a mark, and for a folded function that has no caller.
    pub spot: Option<Spot>,
    pub samples: f64,
    /// The number of the spot or of the recorded stack that it stands for.
    pub(super) origin: usize,
}

/// Where samples fell: at an instruction that starts in the `size` bytes from `place`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spot {
    pub place: PlaceId,
    pub size: u64,
    pub sharing: Sharing,
}

/// What else a spot's bin covers, which makes the spot's samples an even guess.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Nothing,
    SameLine,
    /// Or another function.
    OtherLine,
}

pub(crate) struct Stacks {
    pub nodes: Vec<Node>,
    /// By caller.
    pub links: Vec<Link>,
    /// Calls to oneself or within a cycle, which carry no time.
    pub loops: Vec<Link>,
    pub hits: Vec<Hit>,
    /// For each node, where the links from it end.
    ends: Vec<u32>,
    /// Positions in `links`.
    by_callee: Groups<u32>,
}

/// Stacks whose time has not been passed up yet.
pub(super) struct Draft {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub loops: Vec<Link>,
    pub hits: Vec<Hit>,
    /// By the caller, the number of its calling line, and the inlined function.
    inlined: FxHashMap<(NodeId, Option<u32>, RoutineId), NodeId>,
}

impl Draft {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::default()],
            links: Vec::new(),
            loops: Vec::new(),
            hits: Vec::new(),
            inlined: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, function: Option<Instance>, cycle: Option<u32>) -> NodeId {
        self.nodes.push(Node {
            function,
            cycle,
            ..Node::default()
        });
        NodeId::at(self.nodes.len() - 1)
    }

    /// Adds a node that has one caller.
    pub fn add_below(
        &mut self,
        caller: NodeId,
        site: Option<PlaceId>,
        function: Instance,
        cycle: Option<u32>,
    ) -> NodeId {
        let callee = self.add(Some(function), cycle);
        self.links.push(Link {
            caller,
            callee,
            site,
            entry: function.routine,
            share: 1.0,
            ..Link::default()
        });
        callee
    }

    /// The node of the innermost shown frame at `place`, whose symbol has the node `symbol`.
    pub fn descend(&mut self, symbol: NodeId, place: PlaceId, filter: &Filter) -> NodeId {
        let holder = filter.places.holder(place);
        let (mut node, mut frames) = (symbol, filter.frames(place).peekable());
        while let Some((caller, &&Frame { routine, .. })) = frames.next().zip(frames.peek()) {
            let key = (node, caller.line.as_ref().map(|it| it.number), routine);
            node = self.inlined.get(&key).copied().unwrap_or_else(|| {
                let callee = self.add_below(node, Some(place), Instance { routine, holder }, None);
                self.inlined.insert(key, callee);
                callee
            });
        }
        node
    }

    /// Shares each node's total among its callers. What has none that count goes to the root.
    pub fn finish(self) -> Stacks {
        let Self {
            mut nodes,
            mut links,
            loops,
            hits,
            ..
        } = self;
        let mut weights = vec![0.0; nodes.len()];
        links
            .iter()
            .for_each(|link| weights[link.callee] += link.share);
        links
            .iter_mut()
            .for_each(|link| link.share = ratio(link.share, weights[link.callee]));
        let uncalled = (1..nodes.len())
            .map(NodeId::at)
            .filter(|&id| weights[id] == 0.0);
        links.extend(uncalled.map(|callee| {
            Link {
                callee,
                entry: nodes[callee]
                    .function
                    .map(|it| it.routine)
                    .unwrap_or_default(),
                share: 1.0,
                ..Link::default()
            }
        }));
        links.sort_by_key(|link| link.caller);

        hits.iter()
            .for_each(|hit| nodes[hit.node].own += hit.samples);
        nodes.iter_mut().for_each(|node| node.total = node.own);
        for link in links.iter().rev() {
            nodes[link.caller].total += link.share * nodes[link.callee].total;
        }
        let callees = links
            .iter()
            .zip(0..)
            .map(|(link, at)| (link.callee.index(), at));
        let mut ends = vec![0; nodes.len()];
        links.iter().for_each(|link| ends[link.caller] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        Stacks {
            ends,
            by_callee: Groups::new(nodes.len(), callees),
            nodes,
            links,
            loops,
            hits,
        }
    }
}

impl Node {
    pub(super) fn is_member(&self) -> bool {
        self.cycle.is_some() && self.function.is_some()
    }

    pub fn own_bounds(&self) -> Bounds {
        self.own_bounds.unwrap_or(Bounds::exactly(self.own))
    }
}

impl Spot {
    /// The one instruction that holds `place`.
    pub fn at(place: PlaceId) -> Self {
        Self {
            place,
            size: 1,
            sharing: Sharing::Nothing,
        }
    }
}

impl Hit {
    pub fn without_samples(self) -> Self {
        Self {
            samples: 0.0,
            ..self
        }
    }
}

impl Instance {
    pub(super) fn symbol(routine: RoutineId) -> Self {
        Self {
            routine,
            holder: routine,
        }
    }

    pub fn is_inlined(self) -> bool {
        self.routine != self.holder
    }
}

impl Stacks {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::at)
    }

    /// The hits whose samples folding has shared among several callers.
    pub fn shared_hits(&self) -> impl Iterator<Item = &Hit> {
        let by_spot = self.hits.chunk_by(|a, b| a.origin == b.origin);
        by_spot.filter(|hits| hits.len() > 1).flatten()
    }

    pub fn links_from(&self, caller: NodeId) -> &[Link] {
        &self.links[self.positions_from(caller)]
    }

    /// Where the links from `caller` are among all.
    pub fn positions_from(&self, caller: NodeId) -> Range<usize> {
        let start = self.ends[..caller.index()].last().map_or(0, |&end| end);
        start as usize..self.ends[caller] as usize
    }

    pub fn links_to(&self, callee: NodeId) -> impl Iterator<Item = &Link> + Clone {
        (self.by_callee.of(callee.index()).iter().rev()).map(|&at| &self.links[at as usize])
    }

    /// Whether a link is a call, and not the way into inlined code.
    pub fn is_call(&self, link: &Link) -> bool {
        !self.nodes[link.callee]
            .function
            .is_some_and(Instance::is_inlined)
    }

    pub fn samples_of(&self, link: &Link) -> f64 {
        link.share * self.nodes[link.callee].total
    }

    /// For each node, the fraction of its time that is spent in or below a `chosen` one.
    pub(super) fn within(&self, chosen: impl Fn(NodeId) -> bool) -> Vec<f64> {
        let mut within: Vec<_> = self.ids().map(|id| f64::from(chosen(id))).collect();
        for link in &self.links {
            let sum = within[link.callee] + link.share * within[link.caller];
            within[link.callee] = if sum > 1.0 - crate::base::numbers::ROUNDING {
                1.0
            } else {
                sum
            };
        }
        within
    }
}
