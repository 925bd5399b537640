//! The functions of an image, kept apart from it, since more images are opened while they are used.

use std::ops::Range;

use crate::base::ranges;
use crate::image::Image;
use crate::program::names;
use crate::program::symbols;
use crate::program::table::Function;

/// Where a program, a thread or a task begins, besides an image's entry point.
const ROOTS: [&str; 16] = [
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
    // NuttX, Zephyr and FreeRTOS.
    "nx_start",
    "nxtask_start",
    "pthread_start",
    "z_thread_entry",
    "vPortTaskWrapper",
];

/// How far start-up code is taken to reach where it has no symbol.
const UNNAMED_ENTRY: u64 = 64;

pub(crate) struct Functions {
    /// Ascending and disjoint.
    list: Vec<(Range<u64>, Function<'static>)>,
    entry: u64,
}

impl Functions {
    pub fn new(image: &Image) -> Self {
        let own = |it: Function<'_>| {
            let addresses = it.address..it.end;
            let function = Function::new(it.name.into_owned(), addresses.clone(), it.kind);
            (addresses, function)
        };
        Self {
            list: symbols::functions(image).into_iter().map(own).collect(),
            entry: image.arch().code_address(image.entry()),
        }
    }

    /// The addresses of the function that holds `address`.
    pub fn extent(&self, address: u64) -> Option<Range<u64>> {
        ranges::holding(&self.list, address).map(|it| it.address..it.end)
    }

    /// Short, and fit for a message.
    pub fn name(&self, address: u64) -> Option<String> {
        ranges::holding(&self.list, address).map(names::name)
    }

    pub(super) fn are_one(&self, a: u64, b: u64) -> bool {
        self.extent(a).is_some_and(|extent| extent.contains(&b))
    }

    pub(super) fn is_root(&self, address: u64) -> bool {
        match ranges::holding(&self.list, address) {
            Some(function) => {
                (function.address..function.end).contains(&self.entry)
                    || ROOTS.iter().any(|root| root.as_bytes() == &*function.name)
            }
            None => self.entry != 0 && address.wrapping_sub(self.entry) < UNNAMED_ENTRY,
        }
    }
}
