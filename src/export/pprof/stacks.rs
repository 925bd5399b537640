//! Whole stacks for the model's samples, since pprof derives every number from stacks.
//!
//! The tree of call paths folds small branches, and so forgets whose samples they held. Here each
//! line's samples travel up the model's edges as a parcel, and every edge carries exactly what the
//! model says. A large parcel divides among the callers in proportion, as in the tree. Dividing
//! the small ones too would give exponentially many stacks, so they fill one edge after another.

use std::collections::BinaryHeap;
use std::iter;

use crate::view::{Model, RowId, Unit};

/// The fraction of all samples below which a parcel is not divided in proportion.
const GRAIN: f64 = 1e-4;
/// How many parcels such divisions may add.
const MOST_PARTS: usize = 10_000;
/// Stacks are cut at a depth that keeps them, all together, near this many frames.
const MOST_FRAMES: usize = 16 << 20;
const LEAST_DEPTH: usize = 16;
/// Below this fraction of a parcel, a difference is rounding.
const ROUNDING: f64 = 1e-9;

/// Some of the samples of one leaf, and their path from it up to `top`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Parcel {
    /// First, and as bits, so that parcels order by it.
    samples: u64,
    /// A place in the leaves that were given.
    pub leaf: usize,
    top: Option<u32>,
    depth: usize,
    row: RowId,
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

/// The edges into one unit, heaviest first.
#[derive(Default, Clone)]
struct Callers {
    list: Vec<Caller>,
    /// How many of them have no room left.
    filled: usize,
}

#[derive(Clone, Copy)]
struct Caller {
    /// `None` stands for the samples that have no known caller.
    row: Option<RowId>,
    fraction: f64,
    room: f64,
}

pub(super) struct Stacks {
    /// Those that reached a root, by leaf.
    pub parcels: Vec<Parcel>,
    /// Each step up a path: the caller, and the step before it.
    steps: Vec<(RowId, Option<u32>)>,
    most_depth: usize,
}

impl Stacks {
    pub fn new(model: &Model<'_>, leaves: impl Iterator<Item = (RowId, f64)>) -> Self {
        let parcels = leaves.enumerate().map(|(leaf, (row, samples))| Parcel {
            samples: samples.to_bits(),
            leaf,
            top: None,
            depth: 0,
            row,
        });
        let parcels: BinaryHeap<_> = parcels.collect();
        let mut callers = callers(model);
        let forks: usize = callers.iter().map(|it| it.list.len() - 1).sum();
        let most_stacks = parcels.len() + forks + MOST_PARTS;
        let mut stacks = Self {
            parcels: Vec::new(),
            steps: Vec::new(),
            most_depth: (MOST_FRAMES / most_stacks).max(LEAST_DEPTH),
        };
        let small = stacks.divide(model, &mut callers, parcels);
        stacks.fill(model, &mut callers, small);
        stacks.parcels.sort_by_key(|parcel| parcel.leaf);
        stacks
    }

    /// From the root down to the leaf's caller.
    pub fn callers(&self, parcel: &Parcel) -> impl Iterator<Item = RowId> {
        let step = |at: Option<u32>| Some(self.steps[at? as usize]);
        iter::successors(step(parcel.top), move |&(_, before)| step(before)).map(|(row, _)| row)
    }

    /// Divides the largest parcels in proportion, and returns what is left of all.
    fn divide(
        &mut self,
        model: &Model<'_>,
        callers: &mut [Callers],
        mut parcels: BinaryHeap<Parcel>,
    ) -> Vec<Parcel> {
        let grain = model.total_samples * GRAIN;
        let most = parcels.len() + MOST_PARTS;
        let mut small = Vec::new();
        while parcels.len() + small.len() + self.parcels.len() < most
            && let Some(parcel) = parcels.pop()
        {
            let mut rest = parcel.samples();
            for caller in &mut callers[slot(model, parcel.row)].list {
                let part = parcel.samples() * caller.fraction;
                if part < grain {
                    break;
                }
                (rest, caller.room) = (rest - part, caller.room - part);
                parcels.extend(self.raise(parcel.with(part), caller.row));
            }
            if rest > parcel.samples() * ROUNDING {
                small.push(parcel.with(rest));
            }
        }
        small.extend(parcels);
        small
    }

    /// A parcel splits only where it fills an edge, so this adds at most one for each edge.
    fn fill(&mut self, model: &Model<'_>, callers: &mut [Callers], mut parcels: Vec<Parcel>) {
        while let Some(mut parcel) = parcels.pop() {
            let Callers { list, filled } = &mut callers[slot(model, parcel.row)];
            let is_last = *filled + 1 == list.len();
            let (samples, caller) = (parcel.samples(), &mut list[*filled]);
            if !is_last && caller.room < samples * (1.0 - ROUNDING) {
                *filled += 1;
                if caller.room <= samples * ROUNDING {
                    parcels.push(parcel);
                    continue;
                }
                parcels.push(parcel.with(samples - caller.room));
                parcel = parcel.with(caller.room);
            }
            caller.room -= parcel.samples();
            parcels.extend(self.raise(parcel, caller.row));
        }
    }

    /// Moves a parcel up to `caller`, or files it if it has gone as far as it can.
    fn raise(&mut self, parcel: Parcel, caller: Option<RowId>) -> Option<Parcel> {
        let Some(row) = caller.filter(|_| parcel.depth < self.most_depth) else {
            self.parcels.push(parcel);
            return None;
        };
        self.steps.push((row, parcel.top));
        Some(Parcel {
            top: Some(self.steps.len() as u32 - 1),
            depth: parcel.depth + 1,
            row,
            ..parcel
        })
    }
}

/// A cycle has the slot of its first member.
fn slot(model: &Model<'_>, row: RowId) -> usize {
    match model.unit_of(row) {
        Unit::Function(id) => id.index(),
        Unit::Cycle(index) => model.cycles[index as usize].members[0].index(),
    }
}

/// For each slot. No list is empty.
fn callers(model: &Model<'_>) -> Vec<Callers> {
    let mut all = vec![Callers::default(); model.rows.len()];
    let caller = |row, room| Caller {
        row,
        fraction: 0.0,
        room,
    };
    for edge in model.edges.iter().filter(|edge| edge.samples > 0.0) {
        let list = &mut all[slot(model, edge.callee)].list;
        list.push(caller(edge.caller, edge.samples));
    }
    for (id, Callers { list, .. }) in model.ids().zip(&mut all) {
        let (_, total) = model.samples_of(model.unit_of(id));
        let uncalled = list.iter().fold(total, |rest, caller| rest - caller.room);
        if list.is_empty() || uncalled > total * ROUNDING {
            list.push(caller(None, uncalled));
        }
        list.sort_by(|a, b| b.room.total_cmp(&a.room));
        for caller in list {
            caller.fraction = caller.room / total.max(f64::MIN_POSITIVE);
        }
    }
    all
}
