//! Assembly code often has a symbol for each of its labels. A routine is a function together with
//! the local labels that it runs on into, or jumps to.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::base::ranges;
use crate::image::arch::Family;
use crate::image::code::Code;
use crate::image::operation::{Control, Destination};
use crate::image::{Image, SymbolKind};
use crate::program::table::Function;

/// Ascending and disjoint: the extent of the innermost routine at each address.
pub(super) type Routines = Vec<(Range<u64>, Range<u64>)>;

/// The last call of a function that `is_root` is taken never to return.
pub(super) fn find(
    image: &Image,
    functions: &[Function<'_>],
    is_root: impl Fn(&Function<'_>) -> bool,
) -> Routines {
    let labels = labels(image);
    let mut routines: Vec<Range<u64>> = Vec::new();
    let (mut jumps, mut is_in_root, mut previous) = (FxHashSet::default(), false, 0..0);
    for function in functions {
        let is_label = function.is_static && labels.contains(&function.address);
        // A second entry, as where Zephyr starts a thread, may lie between a call and a label.
        let is_jumped_over = labels.contains(&function.end) && jumps.contains(&function.end);
        let is_reached = (is_label || is_jumped_over)
            && previous.end == function.address
            && match Code::new(image).and_then(|code| last_control(code, previous, &mut jumps)) {
                Some(Control::Call(..) | Control::Raise) if !is_in_root => true,
                _ if !is_label => false,
                Some(Control::Next) => true,
                _ => jumps.contains(&function.address),
            };
        previous = function.address..function.end;
        match routines.last_mut().filter(|_| is_reached) {
            Some(routine) => routine.end = function.end,
            None => {
                routines.push(previous.clone());
                (jumps, is_in_root) = (
                    FxHashSet::default(),
                    !labels.is_empty() && is_root(function),
                );
            }
        }
    }
    let claims = (routines.into_iter()).map(|it| (it.clone(), (Reverse(it.start), it.end)));
    let flat = ranges::flatten(claims.collect()).into_iter();
    flat.map(|(range, (start, end))| (range, start.0..end))
        .collect()
}

/// The addresses that have a label and no function's symbol, on a machine whose code is read.
fn labels(image: &Image) -> FxHashSet<u64> {
    if !matches!(image.arch().family(), Family::Arm | Family::Riscv) {
        return FxHashSet::default();
    }
    let addresses = |kind| {
        let symbols = (image.all_symbols()).filter(|it| it.kind == kind && it.mapping().is_none());
        symbols.map(|it| it.address).collect::<FxHashSet<_>>()
    };
    &addresses(SymbolKind::Label) - &addresses(SymbolKind::Function)
}

/// Where control goes at the end of `addresses`, before any padding. Notes the targets of `jumps`.
fn last_control(
    code: Code<'_>,
    addresses: Range<u64>,
    jumps: &mut FxHashSet<u64>,
) -> Option<Control> {
    let starts = code.starts(addresses).into_iter();
    let operations = starts.filter_map(|start| code.operations(start).into_iter().next());
    let mut last = None;
    for (_, operation) in operations.filter(|it| !it.1.does_nothing()) {
        if let Control::Jump(Destination::Fixed(target)) = operation.control {
            jumps.insert(target);
        }
        last = Some(
            operation
                .condition
                .map_or(operation.control, |_| Control::Next),
        );
    }
    last
}
