//! The names of events, and their parts.

use crate::import::perf::format::attribute::EventCode;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const TRACEPOINT: u32 = 2;

/// The events that every kernel has, by their configs. The first of an event's names is the usual one.
const HARDWARE_NAMES: [&[&str]; 10] = [
    &["cycles", "cpu-cycles", "cpu_cycles"],
    &["instructions"],
    &["cache-references"],
    &["cache-misses"],
    &["branches", "branch-instructions"],
    &["branch-misses"],
    &["bus-cycles"],
    &["stalled-cycles-frontend", "idle-cycles-frontend"],
    &["stalled-cycles-backend", "idle-cycles-backend"],
    &["ref-cycles"],
];
const SOFTWARE_NAMES: [&[&str]; 12] = [
    &["cpu-clock"],
    &["task-clock"],
    &["page-faults", "faults"],
    &["context-switches", "cs"],
    &["cpu-migrations", "migrations"],
    &["minor-faults"],
    &["major-faults"],
    &["alignment-faults"],
    &["emulation-faults"],
    &["dummy"],
    &["bpf-output"],
    &["cgroup-switches"],
];

/// A name such as `cpu_atom/cycles/u`, `faults/period=1/` or `sched:sched_switch:k`, taken apart.
#[derive(Clone, Default)]
pub(crate) struct NameParts {
    /// The kind of core, if the name has one.
    pub core: String,
    /// The name without its core, terms and modifiers.
    pub bare: String,
    modifiers: String,
    /// Every name that perf has for the event. Empty if only some machines have it.
    aliases: &'static [&'static str],
}

impl NameParts {
    pub fn of(name: &str, code: EventCode) -> Self {
        let mut parts = name.splitn(3, '/');
        let [first, terms, last] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let (core, event) = match terms.split(',').next() {
            _ if terms.is_empty() || !is_core(first) => ("", first),
            Some(event) if !event.contains('=') => (first, event),
            _ => (first, terms),
        };
        // The first colon of a tracepoint is part of its name.
        let colon = (event.match_indices(':')).nth(usize::from(code.0 == TRACEPOINT));
        let (bare, modifiers) = event.split_at(colon.map_or(event.len(), |it| it.0));
        let by_name = || HARDWARE_NAMES.into_iter().find(|it| it.contains(&bare));
        Self {
            core: core.to_owned(),
            bare: bare.to_owned(),
            modifiers: [modifiers, last].concat(),
            aliases: aliases(code).or_else(by_name).unwrap_or_default(),
        }
    }

    /// The same for every spelling of one event.
    pub fn usual(&self) -> &str {
        self.aliases.first().copied().unwrap_or(&self.bare)
    }

    /// Whether `wanted` is the bare name or an alias, with none but this event's modifiers.
    pub fn answers_to(&self, wanted: &str) -> bool {
        let has_all = |modifiers: &str| modifiers.chars().all(|it| self.modifiers.contains(it));
        let names = self.aliases.iter().copied().chain([&*self.bare]);
        names
            .filter_map(|name| wanted.strip_prefix(name))
            .any(|rest| rest.is_empty() || rest.strip_prefix(':').is_some_and(has_all))
    }
}

/// For an event that its file does not name.
pub(crate) fn default_name(code: EventCode) -> &'static str {
    let usual = aliases(code).and_then(|it| it.first().copied());
    usual.unwrap_or("events")
}

/// Whether the kernel counts the event, and no processor.
pub(crate) fn is_kernels((kind, _): EventCode) -> bool {
    matches!(kind, SOFTWARE | TRACEPOINT)
}

fn aliases((kind, config): EventCode) -> Option<&'static [&'static str]> {
    // The upper half of a config says which kind of core counts.
    let index = config as u32 as usize;
    match kind {
        HARDWARE => HARDWARE_NAMES.get(index).copied(),
        SOFTWARE => SOFTWARE_NAMES.get(index).copied(),
        _ => None,
    }
}

fn is_core(name: &str) -> bool {
    const CORES: [&str; 3] = ["cpu_", "armv", "apple_"];
    name == "cpu" || name != "cpu_cycles" && CORES.iter().any(|it| name.starts_with(it))
}
