//! Code that a program generates as it runs, and lists in a file called `perf-PID.map`.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::input::{self, Input};
use crate::base::ranges;
use crate::base::wording::percent;
use crate::import::perf::format::embedded::EmbeddedFiles;
use crate::import::perf::tasks::Process;
use crate::modules::{ANONYMOUS, Address, Identity, Modules};

/// Where runtimes write their lists.
const USUAL_FOLDER: &str = "/tmp";
const MATERIAL_SHARE: f64 = 0.05;

pub(super) struct Generated {
    /// Those in which a list is looked for, in order.
    folders: Vec<PathBuf>,
    /// By the process. It is empty for one that has none.
    lists: FxHashMap<i32, List>,
    /// The addresses that have been given their names.
    placed: FxHashSet<u64>,
}

struct List {
    names: Vec<Vec<u8>>,
    /// Ascending and disjoint. Where code has taken the place of older code, the later entry holds.
    extents: Vec<(Range<u64>, Reverse<usize>)>,
}

/// The module of all generated code that has a name.
pub(super) fn identity() -> Identity {
    Identity {
        path: "[jit]".to_owned(),
        has_names: true,
        ..Identity::default()
    }
}

/// `time-elsewhere`. `samples` has the number of each module's own.
pub(super) fn finding(samples: &[u64], modules: &Modules) -> Option<Finding> {
    let (module, _) = modules.iter().find(|(_, it)| it.path == ANONYMOUS)?;
    let (unnamed, all) = (
        *samples.get(module.index())? as f64,
        samples.iter().sum::<u64>() as f64,
    );
    let message = format!(
        "{} of the samples are in JIT-compiled code that no perf-PID.map file describes. Make the \
         runtime write that file, for example with `node --perf-basic-prof` or `java \
         -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`, and keep it in /tmp or beside \
         the recording",
        percent(unnamed, all)
    );
    (unnamed >= all * MATERIAL_SHARE)
        .then(|| Severity::Warning.of(FindingCode::TimeElsewhere, message))
}

impl Generated {
    /// `arguments` are those of `--module`.
    pub fn new(recording: Option<&Path>, arguments: &[PathBuf]) -> Self {
        let beside = recording.and_then(Path::parent);
        let given = arguments.iter().map(PathBuf::as_path);
        let folders = given.chain(beside).chain([Path::new(USUAL_FOLDER)]);
        Self {
            folders: folders.map(PathBuf::from).collect(),
            lists: FxHashMap::default(),
            placed: FxHashSet::default(),
        }
    }

    /// `None` if no list names the address. simpleperf stores the lists in its own file.
    pub fn locate(
        &mut self,
        process: &Process,
        running: u64,
        embedded: &EmbeddedFiles,
        modules: &mut Modules,
    ) -> Option<Address> {
        let name = process.lineage().find_map(|pid| {
            let list = self.lists.entry(pid).or_insert_with(|| {
                let file = format!("perf-{pid}.map");
                match embedded.get(&file) {
                    Some(stored) => List::new(stored.functions(0)),
                    None => List::find(&self.folders, &file),
                }
            });
            let Reverse(entry) = ranges::holding(&list.extents, running)?;
            list.names.get(*entry).cloned()
        })?;
        Some(self.place(&name, modules))
    }

    /// A function is compiled again and again, to addresses that others had before. So its address
    /// is made from its name, and is the same for every copy, process and recording.
    pub fn place(&mut self, name: &[u8], modules: &mut Modules) -> Address {
        let (module, offset) = (
            modules.locate(&identity()),
            FxBuildHasher.hash_one(name) >> 12,
        );
        if self.placed.insert(offset) {
            modules[module].add_symbols([(offset..offset + 1, name.to_vec())]);
        }
        Address { module, offset }
    }
}

impl List {
    fn new(entries: impl Iterator<Item = (Range<u64>, Vec<u8>)>) -> Self {
        let numbered = entries.enumerate();
        let entries = numbered.map(|(number, (range, name))| ((range, Reverse(number)), name));
        let (claims, names) = entries.unzip();
        let extents = ranges::flatten(claims);
        Self { names, extents }
    }

    fn find(folders: &[PathBuf], file: &str) -> Self {
        let found = folders.iter().find_map(|it| Input::found(&it.join(file)));
        let text = input::text(found.as_deref().unwrap_or_default());
        Self::new(text.lines().filter_map(entry))
    }
}

/// A line is a start, a size and a name. A runtime may be in the middle of writing the last.
fn entry(line: &str) -> Option<(Range<u64>, Vec<u8>)> {
    let number = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
    let (start, rest) = line.trim().split_once(char::is_whitespace)?;
    let (size, name) = rest.trim_start().split_once(char::is_whitespace)?;
    let start = number(start)?;
    Some((start..start.checked_add(number(size)?)?, name.trim().into()))
}
