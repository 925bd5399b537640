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

    /// Takes every stack, whole or not. `steps` has the innermost first.
    pub fn count(&mut self, end: End, steps: &[StackEntry], weight: f64) {
        self.total += weight;
        if end != End::Root {
            let last = steps.iter().rev().find_map(|step| step.address());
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
            "{} of the stacks do not reach a root, so their callers' totals are too low; {} stop \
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
                "since only the stacks of ARM, AArch64, RISC-V and x86-64 are followed; each \
                 function's own time is right"
            }
            End::NoImage => "whose file was not found; name it, or its folder, with --module",
            End::Generated => {
                "which is generated code without unwinding rules; record with frame pointers instead"
            }
            End::NoRules => {
                "which has no unwinding rules; build it with -g, and give assembly code .cfi \
                 directives"
            }
            End::Outside => {
                "beyond which lies code of no known image, such as a ROM's or a JIT compiler's; \
                 name its image with --module"
            }
            End::Astray => {
                "whose unwinding rules lead to no call; check that the image is the one that ran, \
                 and the .cfi directives of assembly code"
            }
            End::NoReturn => {
                "which never returns and did not keep its return address; build it with \
                 -funwind-tables"
            }
            End::Unreadable if self.are_copies => {
                "where the copy of the stack ends; record with --call-graph dwarf,65528"
            }
            End::Unreadable => {
                "whose frame could not be read; check that the server may read the stack's memory"
            }
            End::NoRegister(name) => {
                return format!(
                    "an exception handler, since the server does not give the register {name}; use \
                     one that does, such as a newer QEMU"
                );
            }
            End::TooDeep => return format!("{MOST_STEPS} calls deep, where the search gives up"),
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
