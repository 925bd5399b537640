//! Finds the files that a recording names.

use std::cmp::Reverse;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::{Identity, MachineHint, Verdict};
use super::{Module, ModuleId, Modules, OtherBuild};
use crate::image::Image;
use crate::image::twin::{self, Reach};

/// A whole system has a few thousand. Any more modules keep their names, and are not looked for.
const MOST_SOUGHT: usize = 10_000;

#[derive(Default)]
pub(super) struct Search {
    /// Images of `--module` that wait for a recording to name them, as there is no main one yet.
    pub waiting: Vec<Module>,
    /// The images in the folders of `--module`, with their build ids.
    pub shelved: Vec<(PathBuf, Option<Vec<u8>>)>,
    answers: FxHashMap<Identity, ModuleId>,
    /// The modules that the user did not name.
    found: FxHashSet<ModuleId>,
    /// The given images that bear the name of a file that ran, but are another build.
    refused: Vec<OtherBuild>,
    /// The files and folders of `--module`.
    pub arguments: Vec<PathBuf>,
    /// `--force`: the main image stands for its namesake, whatever build that is.
    trusts_main: bool,
}

impl Modules {
    /// The module that stands for `identity`: one that was given, or a file of that build, or else
    /// one without an image. Asking again is cheap.
    pub fn locate(&mut self, identity: &Identity) -> ModuleId {
        if let Some(&id) = self.search.answers.get(identity) {
            return id;
        }
        let id = self.find(&self.with_machine(identity));
        self.search.answers.insert(identity.clone(), id);
        id
    }

    /// Where a recording does not name its machine, that is the main image's.
    fn with_machine(&self, identity: &Identity) -> Identity {
        let main = self
            .main_image()
            .map(MachineHint::of)
            .filter(|_| identity.machine.family.is_none());
        let mut identity = identity.clone();
        if let Some(main) = main {
            identity.machine.family = main.family;
            identity.machine.is_64 = identity.machine.is_64.or(main.is_64);
        }
        identity
    }

    fn find(&mut self, identity: &Identity) -> ModuleId {
        let is_sought = self.list.len() < MOST_SOUGHT;
        let refused_before = self.search.refused.len();
        let known = is_sought.then(|| self.among_known(identity)).flatten();
        known.unwrap_or_else(|| {
            let mut module = Module {
                path: identity.path.clone(),
                build_id: identity.build_id.clone(),
                ..Module::default()
            };
            if is_sought {
                self.search.on_disk(identity, &mut module);
            }
            if let (None, Some(named)) = (&module.image, self.search.refused.get(refused_before)) {
                module.passed_over = Some(named.clone());
            }
            module
                .image
                .as_ref()
                .and_then(|it| self.with_image(it))
                .unwrap_or_else(|| {
                    let id = self.add(module);
                    self.search.found.insert(id);
                    id
                })
        })
    }

    pub fn trust_main(&mut self) {
        self.search.trusts_main = true;
    }

    /// Whether the user named this module's file.
    pub fn was_given(&self, id: ModuleId) -> bool {
        !self.search.found.contains(&id)
    }

    /// Whether an image that the user named could stand for `identity`, or be mistaken for it.
    pub fn has_given_like(&self, identity: &Identity) -> bool {
        let given = self.iter().filter(|&(id, _)| self.was_given(id));
        let all = given.map(|it| it.1).chain(&self.search.waiting);
        all.filter_map(|it| it.image.as_ref())
            .any(|image| identity.has_id(image.build_id()) || identity.is_named_like(image))
    }

    /// Why the given image at `path` is another build than the one that ran, if it is. An image that
    /// some recording did use passes.
    pub fn evidence_against(&self, path: &str) -> Option<&str> {
        let refused = self.search.refused.iter().find(|it| it.path == path)?;
        let is_trusted = self.search.trusts_main && self.main().is_some_and(|it| it.path == path);
        (is_trusted || !self.is_used(path)).then_some(&refused.evidence)
    }

    /// Whether the user named a main image, and no recording has a file like it.
    pub fn has_unused_main(&self) -> bool {
        (self.main())
            .is_some_and(|main| self.was_given(ModuleId::MAIN) && !self.is_used(&main.path))
    }

    fn is_used(&self, path: &str) -> bool {
        let mut used = self.search.answers.values().map(|&id| &self[id]);
        used.any(|module| module.path == path && module.image.is_some())
    }

    /// Puts `id` first, and the first in its place.
    pub fn make_main(&mut self, id: ModuleId) {
        self.list.swap(0, id.index());
        let swapped = |it: ModuleId| it.with_main(id);
        let search = &mut self.search;
        search.found = search.found.drain().map(swapped).collect();
        (search.answers.values_mut()).for_each(|it| *it = swapped(*it));
    }

    /// One recording may have a build id for a file, and the next none.
    fn with_image(&self, image: &Image) -> Option<ModuleId> {
        let id = image.build_id();
        let is_same = |it: &Image| it.path() == image.path() || id.is_some() && it.build_id() == id;
        let mut all = self.iter();
        Some(
            all.find(|(_, it)| it.image.as_ref().is_some_and(is_same))?
                .0,
        )
    }

    fn among_known(&mut self, identity: &Identity) -> Option<ModuleId> {
        let has_id = |module: &Module| identity.has_id(module.build_id.as_deref());
        if let Some((id, _)) = self.iter().find(|(_, module)| has_id(module)) {
            return Some(id);
        }
        let main_is_free = self.search.trusts_main && self.has_unused_main();
        let Search {
            waiting,
            found,
            refused,
            arguments,
            ..
        } = &mut self.search;
        let mut stands_for = |module: &Module, is_main: bool| {
            let Some(image) = &module.image else {
                return false;
            };
            let is_meant = is_main && identity.is_main || identity.is_named_like(image);
            match identity.judge(image) {
                Verdict::Same => true,
                Verdict::Unknown => is_meant,
                Verdict::Other(evidence) => {
                    refused.extend(is_meant.then(|| OtherBuild {
                        path: module.path.clone(),
                        evidence,
                        is_expected: *arguments == [image.path()],
                    }));
                    is_meant && is_main && main_is_free
                }
            }
        };
        let listed = (0..).map(ModuleId).zip(&self.list);
        let mut given = listed.filter(|(id, _)| !found.contains(id));
        if let Some((id, _)) = given.find(|&(id, it)| stands_for(it, id == ModuleId::MAIN)) {
            return Some(id);
        }
        let place = waiting.iter().position(|it| stands_for(it, false))?;
        let module = waiting.remove(place);
        Some(self.add(module))
    }
}

impl ModuleId {
    /// What it becomes by [`Modules::make_main`].
    pub fn with_main(self, main: Self) -> Self {
        match self {
            Self::MAIN => main,
            _ if self == main => Self::MAIN,
            _ => self,
        }
    }
}

impl Search {
    fn on_disk(&self, identity: &Identity, module: &mut Module) {
        let mut passed_over = None;
        let mut fits = |image: &Image| match identity.judge(image) {
            Verdict::Same => true,
            Verdict::Unknown => !identity.has_names,
            Verdict::Other(evidence) => {
                passed_over.get_or_insert(OtherBuild {
                    path: image.path().display().to_string(),
                    evidence,
                    is_expected: identity.is_local_program && identity.is_at_its_path(image),
                });
                false
            }
        };
        let files = self.places(identity).filter_map(|path| Image::found(&path));
        // Only files that are proven to be one build may make up for each other.
        let is_provable = identity.build_id.is_some() || identity.checksum.is_some();
        let most = if is_provable { usize::MAX } else { 1 };
        let mut files: Vec<_> = files.filter(|image| fits(image)).take(most).collect();
        if let (true, Some(id)) = (files.is_empty(), &identity.build_id) {
            files.extend(twin::by_build_id(identity.name().as_ref(), id));
        }
        let image = best_of(files).filter(|image| !(identity.has_names && image.is_stripped()));
        module.passed_over = passed_over.filter(|_| image.is_none());
        module.image = image;
        module.use_exports();
    }

    /// The user's folders, then where the file was, then the copy that `perf record` keeps.
    fn places<'a>(&'a self, identity: &'a Identity) -> impl Iterator<Item = PathBuf> + 'a {
        let shelved = self.shelved.iter().filter(|(path, id)| {
            let has_name = path.file_name().is_some_and(|name| name == identity.name());
            has_name || identity.has_id(id.as_deref())
        });
        // A copy of a system's folders may have several files of one name.
        let mut shelved: Vec<_> = shelved.map(|it| it.0.clone()).collect();
        shelved.sort_by_key(|path| {
            let pairs = path.iter().rev().zip(identity.path.rsplit('/'));
            Reverse(pairs.take_while(|(ours, theirs)| ours == theirs).count())
        });
        let kept = identity.kept_by_perf().into_iter();
        let kept = kept.flat_map(|at| [at.join("elf"), at.join("vdso")]);
        let own = PathBuf::from(&identity.path);
        shelved.into_iter().chain([own]).chain(kept)
    }
}

/// Joins files of one build: one may have the code, and another the symbols and lines.
fn best_of(mut files: Vec<Image>) -> Option<Image> {
    let with_lines = files.iter().find(|file| file.has_lines());
    let with_lines = with_lines.map(|file| file.path().to_owned());
    files.sort_by_cached_key(|file| {
        let has_code = !file.bytes_at(file.text()).is_empty();
        (!has_code, !file.has_lines(), file.is_stripped())
    });
    let mut image = files.into_iter().next()?;
    if image.has_lines() || with_lines.is_none_or(|it| image.use_debug_file(it).is_err()) {
        // Most of a system's libraries have no twin.
        let _ = image.use_twin(Reach::Everywhere);
    }
    Some(image)
}
