//! The stacks one by one, down to the hit, for formats that derive every number from them.
//!
//! A [`Tree`](super::tree::Tree) cannot serve those. It merges the call sites and lines of a function,
//! and where an estimate has too many paths it prunes the lightest, with the functions at their ends.
//! Here every hit keeps its function and its line, and only the way up from it is simplified.
//!
//! Each hit's samples travel up the links as a parcel, and every link carries exactly its share.
//! A large parcel divides among the callers in proportion, as in the tree. Dividing the small ones
//! too would give exponentially many stacks, so they fill one link after another.

use std::collections::BinaryHeap;
use std::iter;

use super::Samples;
use crate::base::numbers::{ROUNDING, ratio};
use crate::stacks::{Hit, Link, NodeId, ROOT, Stacks};

/// The fraction of all samples below which a parcel is not divided in proportion.
const GRAIN: f64 = 1e-7;
/// How many parcels such divisions may add.
const MOST_PARTS: usize = 10_000;
/// Estimated stacks share this many frames evenly, and as many again by their weights.
const SHARED_FRAMES: usize = 2 << 20;
const LEAST_DEPTH: usize = 12;

/// Some of the samples of one hit, and the way that they took up to `fork`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Parcel {
    /// First, and as bits, so that parcels order by it.
    samples: u64,
    /// A position in the leaves that were given.
    pub leaf: usize,
    latest_turn: Option<u32>,
    turns: usize,
    fork: NodeId,
}

impl Parcel {
    pub fn samples(&self) -> f64 {
        f64::from_bits(self.samples)
    }

    fn with(self, samples: f64) -> Self {
        Self {
            samples: samples.to_bits(),
            ..self
        }
    }
}

/// The links into one node, heaviest first, each with the samples that it has yet to carry.
struct Callers<'s> {
    list: Vec<(&'s Link, f64)>,
    /// How many of them have no room left.
    filled: usize,
    /// The nearest node with several callers, from this one up; or else the root.
    fork: NodeId,
}

pub(crate) struct HitPaths<'s> {
    /// Those that reached the root or their greatest depth, by leaf.
    pub parcels: Vec<Parcel>,
    leaves: &'s [Hit],
    callers: Vec<Callers<'s>>,
    /// Each link that a parcel took at a fork, with the turn before it.
    turns: Vec<(&'s Link, Option<u32>)>,
    /// The depth that any parcel may have, and what each of its samples adds to that.
    depths: (usize, f64),
}

impl<'s> HitPaths<'s> {
    /// `leaves` are the hits, of which any with one node may have been added up.
    pub fn new(samples: &'s Samples<'_>, leaves: &'s [Hit]) -> Self {
        let callers = callers(&samples.stacks);
        let parcels = leaves.iter().enumerate().map(|(leaf, it)| Parcel {
            samples: it.samples.to_bits(),
            leaf,
            latest_turn: None,
            turns: 0,
            fork: callers[it.node].fork,
        });
        let (whole, forking): (Vec<_>, Vec<_>) = parcels.partition(|parcel| parcel.fork == ROOT);
        let splits: usize = callers
            .iter()
            .map(|it| it.list.len().saturating_sub(1))
            .sum();
        let even_depth = match samples.is_measured() {
            true => usize::MAX,
            false => (SHARED_FRAMES / (leaves.len() + splits + 1)).max(LEAST_DEPTH),
        };
        let mut paths = Self {
            parcels: whole,
            leaves,
            callers,
            turns: Vec::new(),
            depths: (
                even_depth,
                ratio(SHARED_FRAMES as f64, samples.total_samples),
            ),
        };
        let small = paths.divide(samples.total_samples * GRAIN, forking.into());
        paths.fill(small);
        paths.parcels.sort_by_key(|parcel| parcel.leaf);
        paths
    }

    /// From the hit up.
    pub fn links(&self, parcel: &Parcel) -> impl Iterator<Item = &'s Link> {
        let turn = |at: Option<u32>| Some(self.turns[at? as usize]);
        let mut turns: Vec<_> =
            iter::successors(turn(parcel.latest_turn), |&(_, before)| turn(before)).collect();
        let mut node = self.leaves[parcel.leaf].node;
        let links = iter::from_fn(move || {
            let link = match self.callers[node].list[..] {
                [(only, _)] => only,
                _ => turns.pop()?.0,
            };
            node = link.caller;
            Some(link)
        });
        links.take(self.greatest_depth(parcel))
    }

    fn greatest_depth(&self, parcel: &Parcel) -> usize {
        self.depths
            .0
            .saturating_add((self.depths.1 * parcel.samples()) as usize)
    }

    /// Divides the largest parcels in proportion, and returns what is left of all.
    fn divide(&mut self, grain: f64, mut parcels: BinaryHeap<Parcel>) -> Vec<Parcel> {
        let most = parcels.len() + self.parcels.len() + MOST_PARTS;
        let mut small = Vec::new();
        while parcels.len() + small.len() + self.parcels.len() < most
            && let Some(parcel) = parcels.pop()
        {
            let mut rest = parcel.samples();
            for at in 0..self.callers[parcel.fork].list.len() {
                let (link, room) = &mut self.callers[parcel.fork].list[at];
                let (link, part) = (*link, parcel.samples() * link.share);
                if part < grain {
                    break;
                }
                (rest, *room) = (rest - part, *room - part);
                parcels.extend(self.raise(parcel.with(part), link));
            }
            if rest > parcel.samples() * ROUNDING {
                small.push(parcel.with(rest));
            }
        }
        small.extend(parcels);
        small
    }

    /// A parcel splits only where it fills a link, so this adds at most one for each link.
    fn fill(&mut self, mut parcels: Vec<Parcel>) {
        while let Some(mut parcel) = parcels.pop() {
            let Callers { list, filled, .. } = &mut self.callers[parcel.fork];
            let is_last = *filled + 1 == list.len();
            let (samples, (link, room)) = (parcel.samples(), &mut list[*filled]);
            if !is_last && *room < samples * (1.0 - ROUNDING) {
                *filled += 1;
                if *room <= samples * ROUNDING {
                    parcels.push(parcel);
                    continue;
                }
                parcels.push(parcel.with(samples - *room));
                parcel = parcel.with(*room);
            }
            *room -= parcel.samples();
            let link = *link;
            parcels.extend(self.raise(parcel, link));
        }
    }

    /// Moves a parcel up a link to the next fork, or files it if it has gone as far as it can.
    fn raise(&mut self, parcel: Parcel, link: &'s Link) -> Option<Parcel> {
        self.turns.push((link, parcel.latest_turn));
        let parcel = Parcel {
            latest_turn: Some(self.turns.len() as u32 - 1),
            turns: parcel.turns + 1,
            fork: self.callers[link.caller].fork,
            ..parcel
        };
        if parcel.fork == ROOT || parcel.turns >= self.greatest_depth(&parcel) {
            self.parcels.push(parcel);
            return None;
        }
        Some(parcel)
    }
}

/// For each node.
fn callers(stacks: &Stacks) -> Vec<Callers<'_>> {
    let mut all: Vec<Callers<'_>> = Vec::with_capacity(stacks.nodes.len());
    for id in stacks.ids() {
        let links = stacks.links_to(id).filter(|link| link.share > 0.0);
        let mut list: Vec<_> = links.map(|link| (link, stacks.samples_of(link))).collect();
        list.sort_by(|a, b| b.1.total_cmp(&a.1));
        let fork = match list[..] {
            [(only, _)] => all[only.caller].fork,
            _ => id,
        };
        all.push(Callers {
            list,
            filled: 0,
            fork,
        });
    }
    all
}
