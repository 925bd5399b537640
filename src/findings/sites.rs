//! Holds a spread of the arcs against the code at both of their ends.

use rustc_hash::FxHashSet;

use super::Case;
use super::placed::Placed;
use crate::gmon::Arc;
use crate::image::code::Before;
use crate::precise::producer::Producer;
use crate::precise::profiler::is_counter;
use crate::precise::shift::sampled_span;
use crate::program::table::{FunctionId, Kind, Table};
use crate::ranges;

/// Each arc that is examined may cost a page fault in the image.
const MOST_ARCS_EXAMINED: usize = 256;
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
}

impl<'s> Sites<'s> {
    pub fn examine(placed: &Placed<'s>) -> Self {
        let landings: Vec<_> = examined_arcs(placed.case)
            .map(|arc| (arc, landing(placed.functions, arc)))
            .collect();
        let recorded = landings.iter().filter(|(_, l)| *l == Landing::AfterMcount);
        let mut refuted: Vec<_> = (recorded.filter_map(|(arc, _)| suspect(placed, arc))).collect();
        if !refuted.is_empty() {
            // The function that was called may have gone on to the arc's callee by a tail call. If
            // it is one that counts its calls, that same place has an arc to it too.
            let sites: FxHashSet<_> = refuted.iter().map(|it| it.arc.from).collect();
            let ends = (placed.case.profile.arcs.iter().map(|arc| arc.from))
                .zip(placed.callees.iter().copied());
            let made: FxHashSet<_> = ends.filter(|(from, _)| sites.contains(from)).collect();
            refuted.retain(|Refuted { arc, called, .. }| {
                (called.iter()).all(|&id| placed.calls[id] > 0 && !made.contains(&(arc.from, id)))
            });
        }
        Self { landings, refuted }
    }

    pub fn count(&self, landing: Landing) -> usize {
        self.landings.iter().filter(|(_, l)| *l == landing).count()
    }
}

/// An even spread of the arcs that `mcount` recorded in this image.
pub(super) fn examined_arcs<'s>(case: &Case<'s>) -> impl Iterator<Item = &'s Arc> + use<'s> {
    let arcs = match case.producer {
        Producer::LdProfile => &[],
        _ => case.profile.arcs.as_slice(),
    };
    // A shared library that was built with -pg adds arcs to its own run-time addresses.
    let sampled = sampled_span(case.profile).unwrap_or(0..u64::MAX);
    let step = arcs.len().div_ceil(MOST_ARCS_EXAMINED).max(1);
    (arcs.iter().step_by(step)).filter(move |arc| sampled.contains(&arc.to))
}

fn function_starting_at(functions: &Table<'_>, address: u64) -> Option<FunctionId> {
    functions.owner(address).filter(|&id| {
        let function = &functions[id];
        function.kind == Kind::Function
            && functions.image.arch().code_address(function.address) == address
    })
}

fn landing(functions: &Table<'_>, arc: &Arc) -> Landing {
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
            Some(id) if !is_counter(&functions[id].name) => Landing::Wrong,
            _ => Landing::AfterMcount,
        },
        Before::IndirectCall => Landing::AfterMcount,
        Before::NoCall => Landing::Wrong,
        Before::Unreadable if offset.is_some_and(|o| o <= LONGEST_PROLOGUE) => Landing::NearEntry,
        Before::Unreadable => Landing::FarFromEntry,
    }
}

/// The arc, if all the calls in its bucket are known and none is of its own callee.
fn suspect<'s>(placed: &Placed<'_>, arc: &'s Arc) -> Option<Refuted<'s>> {
    let (functions, image) = (placed.functions, placed.case.image);
    let start = image.arch().code_address(arc.from);
    let bucket = start..start.saturating_add(placed.bucket);
    let callee = functions.owner(arc.to)?;
    let mut called = Vec::new();
    for address in bucket.clone().step_by(image.arch().alignment() as usize) {
        match image.call_before(address) {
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
