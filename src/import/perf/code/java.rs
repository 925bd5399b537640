//! Gives each of Android's Java methods one home, whether it was interpreted or compiled.

use rustc_hash::FxHashMap;

use super::files::{Content, FileId};
use crate::import::perf::format::embedded::{EmbeddedFile, EmbeddedFiles};
use crate::import::perf::tasks::Process;

pub(super) struct JavaMethods {
    /// The number of each file that has methods, by its path. Those of bytecode have the lowest.
    files: FxHashMap<String, usize>,
    /// By name, and ascending: the number of each file that has such a method, and its address there.
    homes: FxHashMap<Vec<u8>, Vec<(usize, u64)>>,
    /// By the process, and the number of the file.
    mapped: FxHashMap<(i32, usize), FileId>,
}

/// `None` if the file holds no Java. Code that is compiled just in time is known by its mappings.
pub(super) fn content_of(file: &EmbeddedFile) -> Option<Content> {
    if file.is_dex() {
        return Some(Content::Bytecode);
    }
    (file.path.ends_with(b".oat") || file.path.ends_with(b".odex")).then_some(Content::CompiledJava)
}

impl JavaMethods {
    pub fn new(embedded: &EmbeddedFiles) -> Self {
        let mut files = Vec::from_iter(embedded.iter().filter(|it| content_of(it.1).is_some()));
        files.sort_by_key(|&(path, file)| (!file.is_dex(), path));
        let mut homes = FxHashMap::<_, Vec<_>>::default();
        for (number, (_, file)) in files.iter().enumerate() {
            for symbol in &file.symbols {
                // Overloads have one name, and compiled code does not say which of them it is.
                let known = homes.entry(symbol.name.clone()).or_default();
                if known.last().is_none_or(|&(last, _)| last != number) {
                    known.push((number, symbol.address));
                }
            }
        }
        Self {
            files: files.iter().map(|it| it.0.clone()).zip(0..).collect(),
            homes,
            mapped: FxHashMap::default(),
        }
    }

    /// Takes note that a process has mapped the file at `path`.
    pub fn map(&mut self, pid: i32, path: &str, file: FileId) {
        if let Some(&number) = self.files.get(path) {
            self.mapped.entry((pid, number)).or_insert(file);
        }
    }

    /// Only the process's own files count, since another app may have a method of the same name.
    pub fn home(&self, process: &Process, name: &[u8]) -> Option<(FileId, u64)> {
        self.homes.get(name)?.iter().find_map(|&(number, address)| {
            let mut lineage = process.lineage();
            let file = lineage.find_map(|pid| self.mapped.get(&(pid, number)))?;
            Some((*file, address))
        })
    }
}
