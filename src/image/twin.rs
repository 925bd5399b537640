//! Looks for the unstripped twin of an image where build tools leave it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::build_folders::BuildFolders;
use super::debug_file::{Likeness, SYSTEM_DEBUG_FOLDER, build_id_path};
use super::{Image, SymbolSource};
use crate::base::error::Error;

/// Gradle's stripped copy lies nine folders below its project.
const MOST_LEVELS_UP: usize = 12;
const MOST_OTHER_BUILDS_NAMED: usize = 3;

const SUFFIXES: [&str; 4] = [".debug", ".dbg", ".sym", ".unstripped"];

/// Where to look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Only where GNU gprof does, so that reports keep its bytes.
    Gnu,
    Everywhere,
}

/// A search that found nothing.
#[derive(Debug, Default)]
pub(crate) struct Miss {
    /// Files with the right name and the wrong contents, each with the evidence.
    other_builds: Vec<String>,
}

impl Image {
    /// Finds and uses a file with what the image lacks: symbols and lines if it is stripped, else
    /// lines alone. Returns the file's path, relative to the working folder if it lies below that,
    /// or `None` if the image lacks nothing.
    pub(crate) fn use_twin(&mut self, reach: Reach) -> Result<Option<&Path>, Miss> {
        self.use_twin_among(reach, &mut BuildFolders::default())
    }

    /// As [`Self::use_twin`], for one of many images.
    pub(crate) fn use_twin_among(
        &mut self,
        reach: Reach,
        builds: &mut BuildFolders,
    ) -> Result<Option<&Path>, Miss> {
        let needs_symbols = self.is_stripped();
        if !needs_symbols && self.has_lines() {
            return Ok(None);
        }
        let mut search = TwinSearch {
            image: Some(self),
            needs_symbols,
            tried: dunce::canonicalize(&self.path).into_iter().collect(),
            ..TwinSearch::new(self.build_id(), builds)
        };
        let (twin, source) = match search.run(self, reach).or(search.without_lines) {
            Some(twin) => (Some(twin), SymbolSource::DebugFile),
            None if needs_symbols => (self.embedded_symbols(), SymbolSource::Embedded),
            None => return Err(search.miss),
        };
        let twin = twin.ok_or(search.miss)?;
        if needs_symbols {
            self.use_symbols_of(source);
        }
        Ok(Some(&self.debug_file.insert(Box::new(twin)).path))
    }

    /// GNU's complaint, with where the search went.
    pub(crate) fn no_symbols_after(&self, miss: &Miss) -> Error {
        let link = match self.debug_link() {
            Some((name, _)) => format!("for {} (its .gnu_debuglink), ", name.display()),
            None => String::new(),
        };
        let id = match self.build_id().and_then(build_id_path) {
            Some(path) => format!("for {}, ", path.display()),
            None => String::new(),
        };
        self.no_symbols_because(format_args!(
            ", and no unstripped copy was found (looked {link}{id}beside it, and in \
             obj/local/<abi>/ and build/intermediates/ from its folder and the working directory \
             upwards){}",
            miss.passed_over()
        ))
    }
}

/// An image with symbols, of which only the file's name and the build id are known. Recorders
/// pad the id with zeros.
pub(crate) fn by_build_id(name: &OsStr, id: &[u8], builds: &mut BuildFolders) -> Option<Image> {
    let mut search = TwinSearch::new(Some(without_padding(id)), builds);
    let folders = [search.builds.working_folder.clone()];
    let linked = search.by_build_id(&folders[0]);
    let found = linked.or_else(|| search.by_name(&folders, &[name]));
    found.or(search.without_lines)
}

fn without_padding(mut id: &[u8]) -> &[u8] {
    while let Some(shorter) = id.strip_suffix(&[0; 4]) {
        id = shorter;
    }
    id
}

impl Miss {
    /// A clause for each file of another build, to end a sentence with.
    pub fn passed_over(&self) -> String {
        let named = self.other_builds.iter().take(MOST_OTHER_BUILDS_NAMED);
        named.map(|file| format!("; {file}")).collect()
    }
}

struct TwinSearch<'a> {
    /// Without it, the build id alone decides.
    image: Option<&'a Image>,
    build_id: Option<&'a [u8]>,
    needs_symbols: bool,
    builds: &'a mut BuildFolders,
    /// Real paths of the files that were looked at.
    tried: rustc_hash::FxHashSet<PathBuf>,
    /// The first twin with symbols alone, which serves if no better one turns up.
    without_lines: Option<Image>,
    miss: Miss,
}

impl<'a> TwinSearch<'a> {
    fn new(build_id: Option<&'a [u8]>, builds: &'a mut BuildFolders) -> Self {
        builds.start_search();
        Self {
            image: None,
            build_id,
            needs_symbols: true,
            builds,
            tried: rustc_hash::FxHashSet::default(),
            without_lines: None,
            miss: Miss::default(),
        }
    }

    fn run(&mut self, image: &Image, reach: Reach) -> Option<Image> {
        let path = image.stored_path();
        let real_path = dunce::canonicalize(path).ok()?;
        let real_folder = real_path.parent()?;
        let working_folder = self.builds.working_folder.clone();
        // The image may be a link, with its twin beside either end.
        let folder = dunce::canonicalize(working_folder.join(path.parent()?)).ok()?;
        let folders = [folder, real_folder.into(), working_folder];

        let linked = self.by_build_id(&folders[2]);
        let linked = linked.or_else(|| self.by_debug_link(&folders[0], real_folder, reach));
        if linked.is_some() || reach == Reach::Gnu {
            return linked;
        }
        self.by_name(&folders, &[image.path.file_name()?, real_path.file_name()?])
    }

    fn by_name(&mut self, folders: &[PathBuf], names: &[&OsStr]) -> Option<Image> {
        let beside = folders.iter().find_map(|at| self.beside(at, names));
        beside.or_else(|| {
            let above = (folders.iter()).flat_map(|at| at.ancestors().take(MOST_LEVELS_UP));
            above
                .into_iter()
                .find_map(|root| self.in_project(root, names))
        })
    }

    fn by_build_id(&mut self, folder: &Path) -> Option<Image> {
        let name = build_id_path(self.build_id?)?;
        let folders = [folder, &folder.join(".debug"), SYSTEM_DEBUG_FOLDER.as_ref()];
        folders.iter().find_map(|at| self.try_file(&at.join(&name)))
    }

    fn by_debug_link(&mut self, folder: &Path, real_folder: &Path, reach: Reach) -> Option<Image> {
        let (name, _) = self.image?.debug_link()?;
        let mut mirrored = PathBuf::from(SYSTEM_DEBUG_FOLDER);
        mirrored.extend((real_folder.components()).filter(|c| matches!(c, Component::Normal(_))));
        let folders = [folder, &folder.join(".debug"), &mirrored];
        folders.iter().find_map(|at| {
            let file = self.try_file(&at.join(&name))?;
            // GNU goes by the checksum alone, which changes when the file is compressed.
            (reach == Reach::Everywhere || self.image?.links_to(&file)).then_some(file)
        })
    }

    fn beside(&mut self, folder: &Path, names: &[&OsStr]) -> Option<Image> {
        let linked = self.by_build_id(folder);
        let linked = linked.or_else(|| self.by_debug_link(folder, folder, Reach::Everywhere));
        linked.or_else(|| {
            let mut suffixes = [""].iter().chain(&SUFFIXES);
            suffixes.find_map(|suffix| {
                let mut paths = names.iter().map(|name| folder.join(name).into_os_string());
                paths.find_map(|mut path| {
                    path.push(suffix);
                    self.try_file(path.as_ref())
                })
            })
        })
    }

    fn in_project(&mut self, root: &Path, names: &[&OsStr]) -> Option<Image> {
        self.builds.of_project(root).iter().find_map(|folder| {
            let files = self.builds.files_named(folder, names);
            files.iter().find_map(|path| self.try_file(path))
        })
    }

    /// The file at `path`, if it is of the same build and has all that is needed.
    fn try_file(&mut self, path: &Path) -> Option<Image> {
        // Most paths lead nowhere, which one question shows sooner than following all their links.
        if !path.is_file() || !self.tried.insert(dunce::canonicalize(path).ok()?) {
            return None;
        }
        let mut file = Image::found(path)?;
        file.path = path
            .strip_prefix(&self.builds.working_folder)
            .unwrap_or(path)
            .into();
        let is_useful = match self.needs_symbols {
            true => !file.is_stripped(),
            false => file.has_lines(),
        };
        // A project builds each library for several machines, all under one name.
        if !is_useful || self.image.is_some_and(|it| it.machine != file.machine) {
            return None;
        }
        let likeness = match self.image {
            Some(image) => image.likeness(&file),
            None if Some(without_padding(file.build_id()?)) == self.build_id => Likeness::Same,
            None => return None,
        };
        let flaw = match likeness {
            Likeness::Same if file.has_lines() => return Some(file),
            Likeness::Same => {
                self.without_lines.get_or_insert(file);
                return None;
            }
            Likeness::SameLayout => "has neither a build id nor code to compare".to_owned(),
            Likeness::OtherBuild(evidence) => format!("is another build ({evidence})"),
        };
        let other_builds = &mut self.miss.other_builds;
        other_builds.push(format!("{} {flaw}", file.path.display()));
        None
    }
}
