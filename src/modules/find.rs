//! Gives each file that a recording names its module: one that is known, or a new one.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::{Catalog, Key};
use super::identity::{Identity, MachineHint, Verdict};
use super::shelf::Shelf;
use super::{Address, Module, ModuleId, Modules, OtherBuild};
use crate::base::error::Error;
use crate::image::Image;
use crate::image::build_folders::BuildFolders;

/// A whole system has a few thousand. Any more modules keep their names, and are not looked for.
const MOST_SOUGHT: usize = 10_000;

#[derive(Default)]
pub(super) struct Search {
    /// The images that the user named.
    given: Vec<Given>,
    /// Positions in `given`.
    given_catalog: Catalog<usize>,
    /// Whether the user named the main image as such.
    is_main_given: bool,
    pub shelf: Shelf,
    /// By its path: the libraries of each archive that a recording names.
    pub recorded_archives: FxHashMap<PathBuf, Shelf>,
    pub builds: BuildFolders,
    answers: FxHashMap<Identity, ModuleId>,
    /// The modules that are among those answers.
    used: FxHashSet<ModuleId>,
    /// By their paths: why given images that bear the name of a file that ran are another build.
    refused: FxHashMap<String, String>,
    /// The files, folders and archives of `--module`.
    pub arguments: Vec<PathBuf>,
    /// What is wrong with an archive among the `arguments`, if a library's unpacking showed it.
    pub damage_in_named_archive: Option<Error>,
    /// What is wrong with other archives.
    pub passed_over_archives: Vec<Error>,
    /// `--force`: the main image stands for its namesake, whatever build that is.
    trusts_main: bool,
}

enum Given {
    Listed(ModuleId),
    /// It waits for a recording to name it, as there was no main image yet.
    Waiting(Box<Module>),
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
        self.search.used.insert(id);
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
        let mut module = Module {
            path: identity.path.clone(),
            build_id: identity.build_id.clone(),
            ..Module::default()
        };
        if self.list.len() < MOST_SOUGHT {
            let mut refused = None;
            let known = self.with_build_id(identity);
            if let Some(id) = known.or_else(|| self.among_given(identity, &mut refused)) {
                return id;
            }
            self.search.on_disk(identity, &mut module);
            if module.image.is_none() {
                module.passed_over = refused.or(module.passed_over);
            }
        }
        let known = module.image.as_ref().and_then(|it| self.with_image(it));
        known.unwrap_or_else(|| self.push(module))
    }

    /// Adds a module that the user named, or that is known without a search.
    pub fn add(&mut self, module: Module) -> ModuleId {
        self.search.is_main_given |= self.list.is_empty();
        let (keys, id) = (keys_of_given(&module), self.push(module));
        self.search.add_given(Given::Listed(id), keys);
        id
    }

    /// Stands for an address where nothing is mapped.
    pub fn nowhere(&mut self) -> Address {
        let module = self.locate(&Identity::nowhere());
        Address { module, offset: 0 }
    }

    pub fn trust_main(&mut self) {
        self.search.trusts_main = true;
    }

    /// Whether the user named this module's file.
    pub fn was_given(&self, id: ModuleId) -> bool {
        (self.search.given.iter()).any(|it| matches!(it, Given::Listed(given) if *given == id))
    }

    /// Whether any recording has named a file. A `gmon.out` or a list of addresses names none.
    pub fn were_files_named(&self) -> bool {
        !self.search.answers.is_empty()
    }

    /// Whether an image that the user named could stand for `identity`, or be mistaken for it.
    pub fn has_given_like(&self, identity: &Identity) -> bool {
        (self.search.given_like(identity)).any(|at| self.given(at).image.is_some())
    }

    /// Why the given image at `path` is another build than the one that ran, if it is. An image that
    /// some recording did use passes.
    pub fn evidence_against(&self, path: &str) -> Option<&str> {
        let evidence = self.search.refused.get(path)?;
        let is_trusted = self.search.trusts_main && self.main().is_some_and(|it| it.path == path);
        (is_trusted || !self.is_used(path)).then_some(evidence)
    }

    /// Whether the user named a main image, and no recording has a file like it.
    pub fn has_unused_main(&self) -> bool {
        self.search.is_main_given && self.main().is_some_and(|main| !self.is_used(&main.path))
    }

    fn is_used(&self, path: &str) -> bool {
        let mut at_path = self.catalog.get(Key::Path(path.into()));
        at_path.any(|id| self.search.used.contains(&id) && self[id].image.is_some())
    }

    /// Puts `id` first, and the first in its place.
    pub fn make_main(&mut self, id: ModuleId) {
        self.list.swap(0, id.index());
        let swapped = |it: ModuleId| it.with_main(id);
        let search = &mut self.search;
        search.used = search.used.drain().map(swapped).collect();
        (search.answers.values_mut()).for_each(|it| *it = swapped(*it));
        self.catalog.items_mut().for_each(|it| *it = swapped(*it));
        for given in &mut search.given {
            if let Given::Listed(it) = given {
                *it = swapped(*it);
            }
        }
    }

    fn with_build_id(&self, identity: &Identity) -> Option<ModuleId> {
        let alike = self
            .catalog
            .get(Key::build_id(identity.build_id.as_deref()));
        alike.filter(|&id| self[id].build_id.is_some()).min()
    }

    /// One recording may have a build id for a file, and the next none.
    fn with_image(&self, image: &Image) -> Option<ModuleId> {
        let at_path = self.catalog.get(Key::Path(image.path().to_owned()));
        let alike = at_path.chain(self.catalog.get(Key::build_id(image.build_id())));
        alike.filter(|&id| self[id].image.is_some()).min()
    }

    /// The given image that stands for `identity`. `refused` gets the first that was meant to, but
    /// is another build.
    fn among_given(
        &mut self,
        identity: &Identity,
        refused: &mut Option<OtherBuild>,
    ) -> Option<ModuleId> {
        let main_is_free = self.search.trusts_main && self.has_unused_main();
        let name = Key::Name(identity.name().into());
        let namesakes: FxHashSet<_> = self.search.given_catalog.get(name).collect();
        for at in self.candidates(identity) {
            let Some(image) = &self.given(at).image else {
                continue;
            };
            let is_main = matches!(self.search.given[at], Given::Listed(ModuleId::MAIN));
            let is_meant = is_main && identity.is_main || namesakes.contains(&at);
            let stands_for_it = match identity.judge(image) {
                Verdict::Same => true,
                Verdict::Other(evidence) if is_meant => {
                    let other = OtherBuild {
                        path: self.given(at).path.clone(),
                        evidence,
                        is_expected: self.search.arguments == [image.path()],
                    };
                    let known = self.search.refused.entry(other.path.clone());
                    known.or_insert_with(|| other.evidence.clone());
                    refused.get_or_insert(other);
                    is_main && main_is_free
                }
                Verdict::Other(_) => false,
                Verdict::Unknown => is_meant,
            };
            if stands_for_it {
                return Some(self.enlist(at));
            }
        }
        None
    }

    /// The positions of the given images that could stand for `identity`, with those that wait last.
    fn candidates(&self, identity: &Identity) -> Vec<usize> {
        let given = &self.search.given;
        let is_main = |&at: &usize| matches!(given[at], Given::Listed(ModuleId::MAIN));
        let mut positions: Vec<_> = self.search.given_like(identity).collect();
        if identity.checksum.is_some() {
            // A checksum proves a file of any name.
            positions.extend(0..given.len());
        } else if identity.is_main {
            positions.extend((0..given.len()).find(is_main));
        }
        positions.sort_by_key(|&at| (matches!(given[at], Given::Waiting(_)), !is_main(&at), at));
        positions.dedup();
        positions
    }

    fn given(&self, position: usize) -> &Module {
        match &self.search.given[position] {
            Given::Listed(id) => &self[*id],
            Given::Waiting(module) => module,
        }
    }

    /// Ends the wait of a given image.
    fn enlist(&mut self, position: usize) -> ModuleId {
        let id = match &mut self.search.given[position] {
            Given::Listed(id) => *id,
            Given::Waiting(module) => {
                let module = std::mem::take(&mut **module);
                self.push(module)
            }
        };
        self.search.given[position] = Given::Listed(id);
        id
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
    pub fn add_waiting(&mut self, module: Module) {
        let keys = keys_of_given(&module);
        self.add_given(Given::Waiting(module.into()), keys);
    }

    fn add_given(&mut self, given: Given, keys: [Option<Key>; 3]) {
        self.given_catalog.add(self.given.len(), keys);
        self.given.push(given);
    }

    /// The positions of the given images that have its build id or its name.
    fn given_like(&self, identity: &Identity) -> impl Iterator<Item = usize> {
        let with_id = self
            .given_catalog
            .get(Key::build_id(identity.build_id.as_deref()));
        with_id.chain(self.given_catalog.get(Key::Name(identity.name().into())))
    }
}

/// It is also known by the name that a link leads to, as `libz.so` does to `libz.so.1.3`.
fn keys_of_given(module: &Module) -> [Option<Key>; 3] {
    let path = module.image.as_ref().map(Image::path);
    [
        Key::build_id(module.build_id.as_deref()),
        path.and_then(Key::name_of),
        path.and_then(|it| Key::name_of(&it.canonicalize().ok()?)),
    ]
}
