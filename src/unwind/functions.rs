//! The functions of an image, kept apart from it, since more images are opened while they are used.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::routines::{self, Routines};
use crate::base::ranges;
use crate::image::Image;
use crate::image::arch::Flow;
use crate::image::code::Code;
use crate::image::vectors::RESET;
use crate::program::names;
use crate::program::symbols;
use crate::program::table::Function;

/// Where a program, a thread or a task begins, besides an image's entry point.
const ROOTS: [&str; 18] = [
    "_start",
    "__start",
    "_dl_start_user",
    "Reset_Handler",
    "reset_handler",
    // The C libraries of Linux and Android.
    "clone",
    "__clone",
    "clone3",
    "__clone3",
    "__start_thread",
    "__bionic_clone",
    // NuttX, Zephyr, FreeRTOS and ThreadX.
    "nx_start",
    "nxtask_start",
    "pthread_start",
    "z_thread_entry",
    "vPortTaskWrapper",
    "_tx_thread_shell_entry",
    "_tx_thread_schedule",
];

/// How far start-up code is taken to reach where it has no symbol.
const UNNAMED_ENTRY: u64 = 64;

/// An image with more code is no firmware, and is not searched for calls.
const LARGEST_SEARCH: u64 = 4 << 20;

pub(crate) struct Functions {
    list: Vec<Function<'static>>,
    /// Ascending and disjoint: the place in `list` of the innermost function at each address.
    extents: Vec<(Range<u64>, usize)>,
    routines: Routines,
    entry: u64,
    vectors: Vec<Option<u64>>,
    targets: OnceCell<Targets>,
}

/// The addresses that an image's instructions name.
#[derive(Default)]
pub(super) struct Targets {
    of_calls: FxHashSet<u64>,
    /// Only those from one function to another.
    of_jumps: FxHashSet<u64>,
}

impl Functions {
    pub fn new(image: &Image) -> Self {
        Self::among(image, symbols::functions(image))
    }

    /// Without those that only the debug information names, which takes long to read.
    pub(super) fn listed(image: &Image) -> Self {
        Self::among(image, symbols::listed_functions(image).0)
    }

    fn among(image: &Image, found: Vec<Function<'_>>) -> Self {
        let claims =
            (found.iter().enumerate()).map(|(index, it)| (it.address..it.end, Reverse(index)));
        let extents = ranges::flatten(claims.collect()).into_iter();
        let own = |it: &Function<'_>| Function::new(it.name.to_vec(), it.address..it.end, it.kind);
        let entry = image.arch().code_address(image.entry());
        let is_root = |it: &Function<'_>| it.address == entry || has_name_of_root(it);
        Self {
            list: found.iter().map(own).collect(),
            extents: extents.map(|(range, index)| (range, index.0)).collect(),
            routines: routines::find(image, &found, is_root),
            entry,
            vectors: image.vectors(),
            targets: OnceCell::new(),
        }
    }

    /// The addresses of the function that holds `address`.
    pub fn extent(&self, address: u64) -> Option<Range<u64>> {
        self.holding(address).map(|it| it.address..it.end)
    }

    /// Short, and fit for a message.
    pub fn name(&self, address: u64) -> Option<String> {
        self.holding(address).map(names::name)
    }

    /// Like [`Self::extent`], but with the local labels that belong to the function.
    pub(super) fn routine(&self, address: u64) -> Option<Range<u64>> {
        ranges::holding(&self.routines, address).cloned()
    }

    pub(super) fn starts_at(&self, address: u64) -> bool {
        self.holding(address)
            .is_some_and(|it| it.address == address)
    }

    pub(super) fn has_prefix(&self, address: u64, prefix: &str) -> bool {
        (self.holding(address)).is_some_and(|it| it.name.starts_with(prefix.as_bytes()))
    }

    pub(super) fn are_one(&self, a: u64, b: u64) -> bool {
        self.extent(a).is_some_and(|extent| extent.contains(&b))
    }

    pub(super) fn is_root(&self, address: u64) -> bool {
        let Some(routine) = self.routine(address) else {
            return self.entry != 0 && address.wrapping_sub(self.entry) < UNNAMED_ENTRY;
        };
        let reset = self.vectors.get(RESET).copied().flatten();
        routine.contains(&self.entry)
            || reset == Some(routine.start)
            || [address, routine.start]
                .iter()
                .any(|&at| self.holding(at).is_some_and(has_name_of_root))
    }

    /// Whether a Cortex-M's vector table has a function that starts here.
    pub(super) fn is_vector(&self, start: u64) -> bool {
        self.vectors.contains(&Some(start))
    }

    pub(super) fn is_called(&self, image: &Image, start: u64) -> bool {
        self.targets(image).of_calls.contains(&start)
    }

    pub(super) fn is_jumped_to(&self, image: &Image, start: u64) -> bool {
        self.targets(image).of_jumps.contains(&start)
    }

    pub(super) fn targets(&self, image: &Image) -> &Targets {
        self.targets.get_or_init(|| {
            let size: u64 = self.routines.iter().map(|(it, _)| it.end - it.start).sum();
            let mut targets = Targets::default();
            let Some(code) = Code::new(image).filter(|_| size <= LARGEST_SEARCH) else {
                return targets;
            };
            for (routine, _) in &self.routines {
                for branch in code.branches(routine.clone()) {
                    match branch.flow {
                        Flow::Call(Some(to)) => _ = targets.of_calls.insert(to),
                        Flow::Jump(Some(to)) if !routine.contains(&to) => {
                            _ = targets.of_jumps.insert(to)
                        }
                        _ => {}
                    }
                }
            }
            targets
        })
    }

    fn holding(&self, address: u64) -> Option<&Function<'static>> {
        self.list.get(*ranges::holding(&self.extents, address)?)
    }
}

fn has_name_of_root(function: &Function<'_>) -> bool {
    ROOTS.iter().any(|root| root.as_bytes() == &*function.name)
}
