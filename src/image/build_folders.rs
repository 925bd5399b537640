//! The folders in which ndk-build and Gradle leave unstripped libraries. Each is read once, however
//! many libraries are looked for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

const MOST_LEVELS_DOWN: usize = 8;
/// The folder entries that one search reads, in all.
const MOST_ENTRIES: usize = 50_000;
/// Walked before the rest of `build/intermediates`, which holds thousands of resources.
const GRADLE_NATIVE_FOLDERS: [&str; 4] = ["cxx", "ndkBuild", "cmake", "merged_native_libs"];

pub(crate) struct BuildFolders {
    pub(super) working_folder: PathBuf,
    /// For each folder that may be a project: its build folders.
    projects: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// For each build folder: the files in and below it by name, the shallowest first.
    files: FxHashMap<PathBuf, FxHashMap<OsString, Vec<PathBuf>>>,
    entries_left: usize,
}

impl Default for BuildFolders {
    fn default() -> Self {
        Self {
            working_folder: dunce::canonicalize(".").unwrap_or_default(),
            projects: FxHashMap::default(),
            files: FxHashMap::default(),
            entries_left: MOST_ENTRIES,
        }
    }
}

impl BuildFolders {
    /// Allows a search to read as many new entries as the first could.
    pub(super) fn start_search(&mut self) {
        self.entries_left = MOST_ENTRIES;
    }

    /// `root` may be an ndk-build project, a Gradle module, or a Gradle project of modules.
    pub(super) fn of_project(&mut self, root: &Path) -> Vec<PathBuf> {
        if let Some(known) = self.projects.get(root) {
            return known.clone();
        }
        let mut modules = vec![root.to_owned()];
        let settings = ["settings.gradle", "settings.gradle.kts"];
        if root == self.working_folder || settings.iter().any(|name| root.join(name).exists()) {
            modules.extend(self.read(root).0);
        }
        let folders = modules.iter().flat_map(|module| {
            let gradle = module.join("build/intermediates");
            [module.join("obj/local")]
                .into_iter()
                .chain(GRADLE_NATIVE_FOLDERS.map(|name| gradle.join(name)))
                .chain([module.join("src/main/obj/local"), gradle])
        });
        let folders: Vec<_> = folders.filter(|it| it.is_dir()).collect();
        self.projects.insert(root.to_owned(), folders.clone());
        folders
    }

    /// The files in and below `top` that have one of these names.
    pub(super) fn files_named(&mut self, top: &Path, names: &[&OsStr]) -> Vec<PathBuf> {
        if !self.files.contains_key(top) {
            let files = self.walk(top);
            self.files.insert(top.to_owned(), files);
        }
        let named = names.iter().filter_map(|&name| self.files[top].get(name));
        named.flatten().cloned().collect()
    }

    /// Level by level, so that the shallow places are all seen before the budget runs out.
    fn walk(&mut self, top: &Path) -> FxHashMap<OsString, Vec<PathBuf>> {
        let (mut level, mut by_name) = (vec![top.to_owned()], FxHashMap::<_, Vec<_>>::default());
        for _ in 0..MOST_LEVELS_DOWN {
            for folder in std::mem::take(&mut level) {
                let (subfolders, files) = self.read(&folder);
                level.extend(subfolders);
                for file in files {
                    let name = file.file_name().unwrap_or_default().to_owned();
                    by_name.entry(name).or_default().push(file);
                }
            }
        }
        by_name
    }

    /// The folders in `folder`, in order of name, and all else in it. Links are not followed.
    fn read(&mut self, folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.take(self.entries_left) {
            self.entries_left -= 1;
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true => folders.push(entry.path()),
                false => files.push(entry.path()),
            }
        }
        folders.sort();
        (folders, files)
    }
}
