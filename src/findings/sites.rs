//! Holds a spread of the arcs against the code at both of their ends.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Case;
use super::totals::Totals;
use crate::base::ranges;
use crate::gmon::{Arc, Producer};
use crate::image::arch::Flow;
use crate::image::code::{Before, Code};
use crate::image::known_symbols::behind_veneer;
use crate::precise::profiler::is_counter;
use crate::program::table::{FunctionId, FunctionTable, Kind};

/// Each arc that is examined may cost a page fault in the image.
const MOST_ARCS_EXAMINED: usize = 256;
/// An arc with more than one in so many of all calls is always examined.
const BUSY_ARCS: u64 = 100;
/// A longer chain of them is taken to lead anywhere.
const MOST_TAIL_CALLS: usize = 32;
/// No prologue is longer, up to its call of `mcount`.
const LONGEST_PROLOGUE: u64 = 256;

/// How well an arc's callee address suits the image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Landing {
    AfterMcount,
    /// Where GNU's `-s` moves it, and where profilers without `mcount` put it.
    AtEntry,
    /// Judged without the code, as is the next.
    NearEntry,
    FarFromEntry,
    Wrong,
}

/// An arc that no call at its caller's address can have made.
pub(super) struct Refuted<'s> {
    pub arc: &'s Arc,
    pub callee: FunctionId,
    /// What is called there instead, if anything.
    pub called: Vec<FunctionId>,
}

pub(super) struct Sites<'s> {
    pub landings: Vec<(&'s Arc, Landing)>,
    /// Of those that land after a call of `mcount`.
    pub refuted: Vec<Refuted<'s>>,
    /// Callees of refuted arcs that also have an arc from a direct call of them.
    pub confirmed: FxHashSet<FunctionId>,
}

impl<'s> Sites<'s> {
    pub fn examine(totals: &Totals<'s>) -> Self {
        let (functions, image) = (totals.functions, totals.case.image);
        let arcs = examined_arcs(totals.case);
        // A port may call its counter anything, but it is one function.
        let before = |arc: &Arc| image.call_before(image.arch().code_address(arc.to));
        let follows_one_call = arcs.windows(2).all(|it| before(it[0]) == before(it[1]))
            && arcs.windows(2).any(|it| it[0].to != it[1].to);
        let landings: Vec<_> = (arcs.into_iter())
            .map(|arc| (arc, landing(functions, arc, follows_one_call)))
            .collect();
        let recorded = landings.iter().filter(|(_, l)| *l == Landing::AfterMcount);
        let mut refuted: Vec<_> = (recorded.filter_map(|(arc, _)| suspect(totals, arc))).collect();
        refuted.retain(|it| {
            !it.called
                .iter()
                .any(|&id| may_jump_to(functions, id, it.callee))
        });
        let doubted: FxHashSet<_> = refuted.iter().map(|it| it.callee).collect();
        let confirmed = landings.iter().filter_map(|(arc, _)| {
            let callee = functions.owner(arc.to).filter(|it| doubted.contains(it))?;
            let entry = Before::Call(functions[callee].address);
            calls_at(totals, arc)
                .any(|it| it == entry)
                .then_some(callee)
        });
        Self {
            confirmed: confirmed.collect(),
            landings,
            refuted,
        }
    }

    pub fn count(&self, landing: Landing) -> usize {
        self.landings.iter().filter(|(_, l)| *l == landing).count()
    }
}

/// An even spread of the arcs that `mcount` recorded in this image, and the busiest of them.
pub(super) fn examined_arcs<'s>(case: &Case<'s>) -> Vec<&'s Arc> {
    let arcs = match case.producer {
        Producer::LdProfile => &[],
        _ => case.profile.arcs.as_slice(),
    };
    // A shared library that was built with -pg adds arcs to its own run-time addresses.
    let sampled = case.profile.sampled_span().unwrap_or(0..u64::MAX);
    let step = arcs.len().div_ceil(MOST_ARCS_EXAMINED).max(1);
    let busy = arcs.iter().filter(|arc| arc.count > case.calls / BUSY_ARCS);
    let mut chosen: Vec<_> = arcs.iter().step_by(step).chain(busy).collect();
    chosen.retain(|arc| sampled.contains(&arc.to));
    chosen.sort_by_key(|arc| (arc.from, arc.to));
    chosen.dedup();
    chosen
}

/// Whether `start` may go on to `goal` by tail calls, which leave the return address as it was.
fn may_jump_to(functions: &FunctionTable<'_>, start: FunctionId, goal: FunctionId) -> bool {
    let Some(code) = Code::new(functions.image) else {
        return true;
    };
    let (mut seen, mut open) = (FxHashSet::from_iter([start]), vec![start]);
    while let Some(id) = open.pop() {
        let function = &functions[id];
        // Stubs and veneers jump by any means.
        let is_opaque = function.kind != Kind::Function || behind_veneer(&function.name).is_some();
        if id == goal || is_opaque || seen.len() > MOST_TAIL_CALLS {
            return true;
        }
        for branch in code.branches(function.address..function.end) {
            match branch.flow {
                Flow::Jump(None) => return true,
                Flow::Jump(Some(target)) => {
                    open.extend(functions.owner(target).filter(|&next| seen.insert(next)));
                }
                _ => {}
            }
        }
    }
    false
}

fn function_starting_at(functions: &FunctionTable<'_>, address: u64) -> Option<FunctionId> {
    functions.owner(address).filter(|&id| {
        let function = &functions[id];
        function.kind == Kind::Function
            && functions.image.arch().code_address(function.address) == address
    })
}

/// With `follows_counter`, whatever is called before the landing counts as `mcount`.
fn landing(functions: &FunctionTable<'_>, arc: &Arc, follows_counter: bool) -> Landing {
    let address = functions.image.arch().code_address(arc.to);
    let callee = functions.owner(arc.to).map(|id| &functions[id]);
    let offset = callee
        .filter(|callee| callee.kind == Kind::Function)
        .map(|callee| arc.to - callee.address);
    if offset.is_some_and(|offset| offset <= arc.to - address) {
        return Landing::AtEntry;
    }
    match functions.image.call_before(address) {
        Before::Call(target) => match function_starting_at(functions, target) {
            Some(id) if !follows_counter && !is_counter(&functions[id].name) => Landing::Wrong,
            _ => Landing::AfterMcount,
        },
        Before::IndirectCall => Landing::AfterMcount,
        Before::NoCall => Landing::Wrong,
        Before::Unreadable if offset.is_some_and(|o| o <= LONGEST_PROLOGUE) => Landing::NearEntry,
        Before::Unreadable => Landing::FarFromEntry,
    }
}

/// The addresses that an arc's rounded caller stands for.
fn bucket_of(totals: &Totals<'_>, arc: &Arc) -> Range<u64> {
    let start = totals.case.image.arch().code_address(arc.from);
    start..start.saturating_add(totals.bucket)
}

/// What ends at each of those addresses.
fn calls_at<'p>(totals: &'p Totals<'_>, arc: &Arc) -> impl Iterator<Item = Before> + 'p {
    let image = totals.case.image;
    let addresses = bucket_of(totals, arc).step_by(image.arch().alignment() as usize);
    addresses.map(|address| image.call_before(address))
}

/// The arc, if all the calls in its bucket are known and none is of its own callee.
fn suspect<'s>(totals: &Totals<'_>, arc: &'s Arc) -> Option<Refuted<'s>> {
    let (functions, bucket) = (totals.functions, bucket_of(totals, arc));
    let callee = functions.owner(arc.to)?;
    let mut called = Vec::new();
    for before in calls_at(totals, arc) {
        match before {
            Before::Call(target) => {
                let id = functions.owner(target).filter(|&id| id != callee)?;
                if !is_counter(&functions[id].name) {
                    called.push(id);
                }
            }
            Before::NoCall => {}
            Before::IndirectCall | Before::Unreadable => return None,
        }
    }
    // A signal handler or a task is made to return to the entry of a function that never called it.
    let mut rows = ranges::overlapping(&functions.extents, &bucket).iter();
    let holds_entry = rows.any(|(_, id)| bucket.contains(&functions[*id].address));
    (!called.is_empty() || !holds_entry && arc.from != 0).then_some(Refuted {
        arc,
        callee,
        called,
    })
}
