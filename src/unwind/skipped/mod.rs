//! Restores the callers that a chain of frame pointers skips.
//!
//! A function that sets up no frame leaves its caller's in the frame pointer. The chain then goes
//! on with the return address in that frame, which lies in the caller's caller. The call just before
//! that address tells whose frame it was.

mod bodies;
mod landings;

use rustc_hash::FxHashMap;

use super::machine::aarch64;
use crate::image::code::Before;
use crate::modules::{Address, ModuleId, Modules};
use bodies::{Bodies, Target};
use landings::Scope;

/// Opens the process's library of this number, in the search for a function that is imported.
pub(crate) type Libraries<'l> = &'l mut dyn FnMut(usize, &mut Modules) -> Option<ModuleId>;

/// What lies between two neighbours in a chain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Skipped {
    /// In the function that the outer one called.
    pub caller: Option<Address>,
    /// More frames may lie just outside the inner one.
    pub has_gap: bool,
}

#[derive(Default)]
pub(crate) struct SkippedCallers {
    bodies: Bodies,
    /// For each address: where its function starts, and whether that has a frame there.
    frames: FxHashMap<Address, (Address, Option<bool>)>,
    /// By those two of the inner address, and the outer address.
    known: FxHashMap<(Address, Option<bool>, Address), Skipped>,
}

impl Skipped {
    const UNKNOWN: Self = Self {
        caller: None,
        has_gap: true,
    };
}

impl SkippedCallers {
    /// What a link register's value may stand for, since it can be signed.
    pub fn link_forms(&self, link: u64) -> impl Iterator<Item = u64> + use<> {
        aarch64::MACHINE.unsigned_forms(link)
    }

    /// Whether `link`, a byte of the call that the link register returns to, is the caller of `pc`,
    /// and the chain skips it to go on with `next`.
    pub fn is_caller(
        &mut self,
        pc: Address,
        link: Address,
        next: Option<Address>,
        modules: &Modules,
    ) -> bool {
        // A function that has made a call since it began is left with its own address there.
        let is_stale = match self.bodies.at(pc, modules) {
            Some(body) => body.has_frame_at(pc) == Some(true) || body.holds(link),
            None => link.module == pc.module,
        };
        let is_next =
            next.is_some_and(|it| it.module == link.module && it.offset / 4 == link.offset / 4);
        let follows_call = (modules[link.module].image.as_ref())
            .is_none_or(|it| it.call_before(link.offset.wrapping_add(1)) != Before::NoCall);
        !is_stale && !is_next && follows_call
    }

    /// `outer` is a byte of the call that follows `inner` in a chain.
    pub fn between(
        &mut self,
        inner: Address,
        outer: Address,
        modules: &mut Modules,
        libraries: Libraries<'_>,
    ) -> Skipped {
        let (function, has_frame) =
            *self
                .frames
                .entry(inner)
                .or_insert_with(|| match self.bodies.at(inner, modules) {
                    Some(body) => (body.start, body.has_frame_at(inner)),
                    None => (Address { offset: 0, ..inner }, None),
                });
        if has_frame == Some(true) {
            return Skipped::default();
        }
        let key = (function, has_frame, outer);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let found = self.find(inner, outer, has_frame.is_some(), modules, libraries);
        *self.known.entry(key).or_insert(found.unwrap_or_default())
    }

    /// `None` if nothing shows that a frame is skipped. `is_frameless` says that the tables do.
    fn find(
        &mut self,
        inner: Address,
        outer: Address,
        is_frameless: bool,
        modules: &mut Modules,
        libraries: Libraries<'_>,
    ) -> Option<Skipped> {
        let Some(called) = self.bodies.call_at(outer, modules)? else {
            return is_frameless.then_some(Skipped::UNKNOWN);
        };
        let scope = Scope {
            likeliest: inner.module,
            libraries: Some(libraries),
        };
        let landings = self.bodies.landings(&called, scope, modules);
        let may_be_own = !landings.is_complete || landings.hold(inner);
        if may_be_own && !is_frameless {
            return None;
        } else if !landings.is_complete {
            return Some(Skipped::UNKNOWN);
        }

        // The frame is that of one of the landings, at one of its calls.
        let (mut owners, mut suspects, mut sites) = (Vec::new(), Vec::new(), Vec::new());
        for body in &landings.bodies {
            let calls = self.bodies.calls_with_frame(body, modules);
            let before = sites.len();
            for (site, target) in &calls {
                let scope = Scope {
                    likeliest: inner.module,
                    libraries: None,
                };
                let leads_there = self.bodies.landings(target, scope, modules).hold(inner);
                sites.extend(leads_there.then_some(*site));
            }
            owners.extend((!calls.is_empty()).then_some(body));
            let calls_blindly = calls.iter().any(|it| it.1 == Target::Unknown);
            suspects.extend((sites.len() > before || calls_blindly).then_some(body));
        }
        match (&owners[..], &suspects[..], &sites[..]) {
            ([], ..) if may_be_own => None,
            ([owner], _, []) if owner.holds(inner) => None,
            (_, [_], [site]) => Some(Skipped {
                caller: Some(*site),
                has_gap: false,
            }),
            (_, [owner], [_, ..]) | ([owner], ..) => Some(Skipped {
                caller: Some(owner.prologue()),
                has_gap: sites.is_empty(),
            }),
            _ => is_frameless.then_some(Skipped::UNKNOWN),
        }
    }
}
