//! Restores the callers that a chain of frame pointers skips.
//!
//! A function that sets up no frame leaves its caller's in the frame pointer. The chain then goes
//! on with the return address in that frame, which lies in the caller's caller. The call just before
//! that address tells whose frame it was.
//!
//! The unwind tables show where a function has no frame. Calls are followed through PLT stubs and tail
//! calls. If no call leads from the skipped function to the sampled one, `<missing frames>` goes
//! between them. On AArch64, the link register that perf records also gives the caller.

mod bodies;
mod landings;

use rustc_hash::FxHashMap;

use super::machine::aarch64;
use crate::image::code::Before;
use crate::modules::{Address, ModuleId, Modules};
use bodies::{Bodies, Body, Callee};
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

/// A function whose frame the chain may have skipped.
struct Owner<'b> {
    body: &'b Body,
    /// Its calls that lead to the inner function.
    sites: Vec<Address>,
    calls_by_pointer: bool,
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
        let look_up = || match self.bodies.at(inner, modules) {
            Some(body) => (body.start, body.has_frame_at(inner)),
            None => (Address { offset: 0, ..inner }, None),
        };
        let (function, has_frame) = *self.frames.entry(inner).or_insert_with(look_up);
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

        // The frame belongs to one of the landings, and that is in the middle of a call.
        let owners = landings.bodies.iter();
        let owners = Vec::from_iter(owners.filter_map(|it| self.as_owner(it, inner, modules)));
        let likely = |it: &&Owner<'_>| !it.sites.is_empty() || it.calls_by_pointer;
        let owner = match (
            &owners[..],
            &Vec::from_iter(owners.iter().filter(likely))[..],
        ) {
            ([], _) if may_be_own => return None,
            ([only], _) if only.sites.is_empty() && only.body.holds(inner) => return None,
            ([only], _) => only,
            (_, [only]) if !only.sites.is_empty() => only,
            _ => return is_frameless.then_some(Skipped::UNKNOWN),
        };
        Some(Skipped {
            caller: Some(match owner.sites[..] {
                [site] => site,
                _ => owner.body.prologue(),
            }),
            has_gap: owner.sites.is_empty(),
        })
    }

    /// `None` if it makes no call while it has a frame.
    fn as_owner<'b>(
        &mut self,
        body: &'b Body,
        inner: Address,
        modules: &mut Modules,
    ) -> Option<Owner<'b>> {
        let calls = self.bodies.calls_with_frame(body, modules);
        let leading = calls.iter().filter(|(_, target)| {
            let scope = Scope {
                likeliest: inner.module,
                libraries: None,
            };
            self.bodies.landings(target, scope, modules).hold(inner)
        });
        let sites = leading.map(|it| it.0).collect();
        (!calls.is_empty()).then(|| Owner {
            body,
            sites,
            calls_by_pointer: calls.iter().any(|it| it.1 == Callee::Unknown),
        })
    }
}
