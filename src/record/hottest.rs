//! The functions with the most time so far, for whoever watches a recording.

use rustc_hash::FxHashMap;

use crate::modules::{Address, ModuleId, Modules};
use crate::unwind::Functions;

const SHOWN: usize = 3;

#[derive(Default)]
pub(super) struct Hottest {
    functions: FxHashMap<ModuleId, Functions>,
    names: FxHashMap<Address, String>,
}

impl Hottest {
    /// Names with their shares, the greatest first.
    pub fn of(&mut self, times: &FxHashMap<Address, f64>, modules: &Modules) -> Vec<(String, f64)> {
        for &at in times.keys() {
            self.names.entry(at).or_insert_with(|| {
                let module = &modules[at.module];
                let function = module.image.as_ref().and_then(|image| {
                    let functions = self.functions.entry(at.module);
                    functions
                        .or_insert_with(|| Functions::new(image))
                        .name(at.offset)
                });
                function.unwrap_or_else(|| format!("<{}>", module.name()))
            });
        }
        let total: f64 = times.values().sum();
        let mut shares = FxHashMap::<&str, f64>::default();
        for (at, time) in times {
            *shares.entry(&self.names[at]).or_default() += time / total;
        }
        let mut shares: Vec<_> = shares.into_iter().collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        let shown = shares.into_iter().take(SHOWN);
        shown
            .map(|(name, share)| (name.to_owned(), share))
            .collect()
    }
}
