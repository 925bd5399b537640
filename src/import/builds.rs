//! Images of another build, where a file has no build ids: signs in its stacks, and the verdict.
//!
//! An image is another build if at least half of its return addresses, and at least three, do not
//! follow a call.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use crate::base::finding::{Finding, FindingCode};
use crate::image::code::Before;
use crate::modules::{Address, ModuleId, Modules, OtherBuild};
use crate::recording::Recording;

/// A signal or a switch of stacks leaves an address that follows no call, so it takes this many.
const FEWEST_MISFITS: usize = 3;

/// What ends at `at`.
pub(super) fn before(at: Address, modules: &Modules) -> Before {
    (modules[at.module].image.as_ref()).map_or(Before::Unreadable, |image| {
        match image.is_code_at(at.offset.wrapping_sub(1)) {
            true => image.call_before(image.arch().code_address(at.offset)),
            false => Before::NoCall,
        }
    })
}

/// A library that is shown to be another build loses its names. Gives `image-mismatch` if the
/// program is.
pub(super) fn check(recording: &Recording, modules: &mut Modules) -> Option<Finding> {
    let nodes = recording.stacks.nodes();
    let calls = nodes
        .iter()
        .filter_map(|&(caller, _)| nodes[caller?.index()].1.address());
    let mut counts = BTreeMap::<ModuleId, (usize, usize)>::new();
    for call in BTreeSet::from_iter(calls) {
        let offset = call.offset.wrapping_add(1);
        let (misfits, all) = counts.entry(call.module).or_default();
        *misfits += usize::from(before(Address { offset, ..call }, modules) == Before::NoCall);
        *all += 1;
    }
    counts.retain(|_, (misfits, all)| *misfits >= FEWEST_MISFITS && 2 * *misfits >= *all);
    let mut finding = None;
    for (id, (misfits, all)) in counts {
        let other = OtherBuild {
            path: modules[id].path.clone(),
            evidence: format!(
                "{misfits} of {all} return addresses do not follow a call instruction in it"
            ),
            is_expected: modules.was_given(id),
        };
        finding = reject(id, other, modules).or(finding);
    }
    finding
}

/// For a module that is shown to be another build. A library loses its names, and the program gives
/// `image-mismatch`.
pub(super) fn reject(id: ModuleId, other: OtherBuild, modules: &mut Modules) -> Option<Finding> {
    if id == ModuleId::MAIN {
        return Some(mismatch(&other.path, &other.evidence));
    }
    modules.disown(id, other);
    None
}

/// `image-mismatch`, for the program at `path`.
pub(super) fn mismatch(path: impl Display, evidence: &str) -> Finding {
    let message = format!(
        "{path} is not the build that ran: {evidence}; pass the build that ran, or record \
             again"
    );
    Finding::refusal(FindingCode::ImageMismatch, message)
}
