//! A recording's time by module, and the findings about modules that are stale or have no names.

use std::collections::BTreeMap;

use super::Sample;
use super::{Recording, StackEntry};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::ranges;
use crate::base::state::State;
use crate::base::wording::percent;
use crate::modules::{Module, ModuleId, Modules};
use crate::program::symbols;

/// From this share of the samples on, missing names are a warning, and from a tenth of it a note.
const MATERIAL_SHARE: f64 = 0.05;
const MOST_FILES_NAMED: usize = 3;
/// Nobody has better files for `[kernel]` and its like, or for a phone's drivers.
const BEYOND_CURE: [&str; 2] = ["[", "/vendor/"];

impl Recording {
    /// The modules in which samples fell, the busiest first.
    pub fn busiest_modules(&self) -> Vec<ModuleId> {
        let weights = self.own_weights().into_iter();
        let weights = weights.map(|(id, at)| (id, at.values().sum()));
        heaviest_first(weights).iter().map(|it| it.0).collect()
    }

    /// `image-mismatch`, if the main image is not the build that ran, or most samples are in a file
    /// that the user takes for the right one and is not. Any other such file only loses its names.
    pub fn other_build(&self, name: &str, modules: &Modules) -> Option<Finding> {
        let main = modules.main()?.path.as_str();
        let of_most = || {
            let total = self.weight_on_core();
            let mut weights = self.own_weights().into_iter();
            let (id, _) = weights.find(|(_, at)| 2.0 * at.values().sum::<f64>() > total)?;
            let other = modules[id].passed_over.as_ref()?;
            (other.is_expected && !modules[id].has_names())
                .then_some((&*other.path, &*other.evidence))
        };
        let has_stale = || (self.modules_used()).any(|id| modules[id].passed_over.is_some());
        let (path, evidence) = (modules.evidence_against(main).map(|it| (main, it)))
            .or(modules.has_unused_main().then_some((
                main,
                "no file in the recording has its build id or its name",
            )))
            .or_else(|| has_stale().then(of_most)?)?;
        let message = format!(
            "{path} is not the build in {name}: {evidence}; pass the build that ran, or record \
             again"
        );
        Some(Finding::refusal(FindingCode::ImageMismatch, message))
    }

    /// The modules that any stack passes through.
    pub fn modules_used(&self) -> impl Iterator<Item = ModuleId> {
        let entries = self.stacks.nodes().iter();
        entries.filter_map(|(_, entry)| Some(entry.address()?.module))
    }

    /// `time-elsewhere`, if samples fell in files that are missing or stripped.
    pub fn unnamed_time(&self, modules: &Modules) -> Option<Finding> {
        // A sleeping core may give no address, and is no work that a name would explain.
        let awake = self.on_core().filter(|it| self.state_of(it) != State::Idle);
        let weights = self.own_weights_of(awake).into_iter();
        let weights = heaviest_first(weights.map(|(id, at)| (id, unnamed(&modules[id], &at))));
        let unnamed: f64 = weights.iter().map(|it| it.1).sum();
        let total = self.weight_on_core();
        if weights.is_empty() || unnamed < total * MATERIAL_SHARE / 10.0 {
            return None;
        }
        let named = weights.iter().take(MOST_FILES_NAMED);
        let mut files: Vec<_> = named.map(|&(id, _)| describe(&modules[id])).collect();
        if weights.len() > files.len() {
            files.push(format!("and {} more", weights.len() - files.len()));
        }
        let message = format!(
            "{} of the samples have no function name: {}. Give --module the unstripped file of \
             that build, or a folder that holds it; for a system library, install its debug \
             package",
            percent(unnamed, total),
            files.join("; ")
        );
        let severity = Severity::warning_if(unnamed >= total * MATERIAL_SHARE);
        Some(severity.of(FindingCode::TimeElsewhere, message))
    }

    /// Of each innermost address that was on a core.
    pub fn own_weights(&self) -> BTreeMap<ModuleId, BTreeMap<u64, f64>> {
        self.own_weights_of(self.on_core())
    }

    fn own_weights_of<'s>(
        &self,
        samples: impl Iterator<Item = &'s Sample>,
    ) -> BTreeMap<ModuleId, BTreeMap<u64, f64>> {
        let mut by_stack = vec![0.0; self.stacks.nodes().len()];
        for sample in samples {
            by_stack[sample.stack] += sample.weight;
        }
        let mut weights = BTreeMap::<_, BTreeMap<_, _>>::new();
        for ((_, step), weight) in self.stacks.nodes().iter().zip(by_stack) {
            if let (StackEntry::Code(at), true) = (step, weight > 0.0) {
                *weights
                    .entry(at.module)
                    .or_default()
                    .entry(at.offset)
                    .or_default() += weight;
            }
        }
        weights
    }
}

fn heaviest_first(weights: impl Iterator<Item = (ModuleId, f64)>) -> Vec<(ModuleId, f64)> {
    let mut weights: Vec<_> = weights.filter(|it| it.1 > 0.0).collect();
    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
    weights
}

/// The weight that a better file would give a name.
fn unnamed(module: &Module, weights: &BTreeMap<u64, f64>) -> f64 {
    let extents = match &module.image {
        _ if BEYOND_CURE.iter().any(|it| module.path.starts_with(it)) => return 0.0,
        Some(_) if !module.is_stripped => return 0.0,
        Some(image) => {
            let functions = symbols::functions(image).into_iter();
            functions.map(|it| (it.address..it.end, ())).collect()
        }
        None => module.symbols.iter().map(|it| (it.0.clone(), ())).collect(),
    };
    let extents = ranges::flatten(extents);
    let has_name = |at| module.frames.contains_key(&at) || ranges::holding(&extents, at).is_some();
    weights
        .iter()
        .filter(|it| !has_name(*it.0))
        .map(|it| it.1)
        .sum()
}

fn describe(module: &Module) -> String {
    let path = &module.path;
    match (&module.image, &module.passed_over, &module.build_id) {
        (Some(_), ..) => format!("{path} is stripped"),
        (None, Some(other), _) => format!("{} is another build ({})", other.path, other.evidence),
        (None, None, Some(id)) => format!("{path} (build id {}) was not found", hex::encode(id)),
        (None, None, None) => format!("{path} was not found"),
    }
}
