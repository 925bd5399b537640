//! The finding `short-stacks`: how many stacks did not reach a root, where they stop, and why.

use std::collections::BTreeMap;

use super::{End, Functions, MOST_STEPS};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::percent;
use crate::modules::{Address, ModuleId, Modules};
use crate::recording::StackEntry;

/// The share of short stacks from which there is a finding.
pub(crate) const WORTH_A_NOTE: f64 = 0.01;
const WORTH_A_WARNING: f64 = 0.10;

#[derive(Default)]
pub(crate) struct ShortStacks {
    /// The stacks were copied up to some size, and not read from a target.
    are_copies: bool,
    total: f64,
    /// By the reason, and the outermost address that was reached.
    weights: BTreeMap<(End, Option<Address>), f64>,
}

impl ShortStacks {
    /// For the stacks that `perf record --call-graph dwarf` copies.
    pub fn of_copies() -> Self {
        Self {
            are_copies: true,
            ..Self::default()
        }
    }

    /// Takes every stack, whole or not. `entries` has the innermost first.
    pub fn count(&mut self, end: End, entries: &[StackEntry], weight: f64) {
        self.total += weight;
        if end != End::Root {
            let last = entries.iter().rev().find_map(|step| step.address());
            *self.weights.entry((end, last)).or_default() += weight;
        }
    }

    pub fn finding(&self, modules: &Modules) -> Option<Finding> {
        let short: f64 = self.weights.values().sum();
        if short < WORTH_A_NOTE * self.total {
            return None;
        }
        let end = heaviest(self.weights.iter().map(|(key, weight)| (key.0, *weight)))?.0;
        let mut functions = BTreeMap::new();
        let places = self.weights.iter().filter(|(key, _)| key.0 == end);
        let places = places.map(|(key, weight)| (place(key.1, modules, &mut functions), *weight));
        let (place, there) = heaviest(places)?;
        let message = format!(
            "{} of the stacks are incomplete, so the totals of outer callers are too low; {} stop \
             in {place}, {}",
            percent(short, self.total),
            percent(there, self.total),
            self.reason(end),
        );
        Some(
            Severity::warning_if(short >= WORTH_A_WARNING * self.total)
                .of(FindingCode::ShortStacks, message),
        )
    }

    fn reason(&self, end: End) -> String {
        let reason = match end {
            End::Root | End::UnknownMachine => {
                "because rgprof unwinds stacks only on ARM, AArch64, RISC-V and x86-64; self \
                 times are still right"
            }
            End::NoImage => "whose file was not found; pass the file, or its folder, with --module",
            End::Generated => {
                "which is JIT-compiled code without unwind information; record with frame \
                 pointers instead"
            }
            End::NoRules => {
                "which has no unwind information; build it with -g, and add .cfi directives to \
                 assembly code"
            }
            End::Outside => {
                "whose caller is not in any known image and may be ROM or JIT-compiled code; pass \
                 that code's image with --module"
            }
            End::Astray => {
                "whose unwind information gives an invalid return address; check that the image \
                 is the one that ran, and check the .cfi directives of assembly code"
            }
            End::NoReturn => {
                "which never returns and did not keep its return address; build it with \
                 -funwind-tables"
            }
            End::Unreadable if self.are_copies => {
                "where the recorded copy of the stack ends; record with --call-graph dwarf,65528"
            }
            End::Unreadable => {
                "whose frame could not be read; check that the GDB server can read the stack's \
                 memory"
            }
            End::NoRegister(name) => {
                return format!(
                    "an exception handler, because the GDB server does not report the register \
                     {name}; use a server that does, such as a newer QEMU"
                );
            }
            End::TooDeep => {
                return format!("{MOST_STEPS} calls deep, which is the unwinder's limit");
            }
        };
        // What was not read from a target cannot be read later.
        let is_too_late = !self.are_copies && matches!(end, End::NoImage | End::Outside);
        format!(
            "{reason}{}",
            if is_too_late {
                ", and record again"
            } else {
                ""
            }
        )
    }
}

/// The key with the greatest sum of weights, and that sum.
fn heaviest<K: Ord>(weights: impl Iterator<Item = (K, f64)>) -> Option<(K, f64)> {
    let mut sums = BTreeMap::<K, f64>::new();
    weights.for_each(|(key, weight)| *sums.entry(key).or_default() += weight);
    sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
}

/// A function's name, or else a module's.
fn place(
    address: Option<Address>,
    modules: &Modules,
    functions: &mut BTreeMap<ModuleId, Functions>,
) -> String {
    let Some(Address { module: id, offset }) = address else {
        return "unknown code".to_owned();
    };
    let module = &modules[id];
    let function = module.image.as_ref().and_then(|image| {
        let known = functions.entry(id).or_insert_with(|| Functions::new(image));
        known.name(offset)
    });
    function.unwrap_or_else(|| match module.image {
        Some(_) => format!("unnamed code of {}", module.path),
        None => module.path.clone(),
    })
}
