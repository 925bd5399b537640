//! The images in the folders and archives of `--module`. Each is opened when a recording names it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Identity;
use super::catalog::{Catalog, Key};
use crate::base::error::{Error, ErrorKind};
use crate::base::names::base_name;
use crate::image::Image;
use crate::image::archive::{Archive, Entry, Library};

/// The entries that are read of one folder and all below it.
const MOST_ENTRIES: usize = 200_000;

#[derive(Default)]
pub(super) struct Shelf {
    images: Vec<Place>,
    /// Positions in `images`.
    catalog: Catalog<usize>,
    /// For each archive, by its name: the position of its first library.
    archives: Catalog<usize>,
}

/// Where an image may be.
#[derive(Clone)]
pub(super) enum Place {
    File(PathBuf),
    InArchive(Entry),
}

impl Place {
    pub fn path(&self) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::InArchive(entry) => entry.path(),
        }
    }

    pub fn entry(&self) -> Option<&Entry> {
        match self {
            Self::File(_) => None,
            Self::InArchive(entry) => Some(entry),
        }
    }
}

impl Shelf {
    /// Gives the errors of the archives that cannot be read. Links to folders are not followed.
    pub fn add_folder(&mut self, top: &Path) -> Result<Vec<Error>, Error> {
        let entries = WalkDir::new(top).min_depth(1).into_iter().flatten();
        let mut paths = Vec::from_iter(entries.take(MOST_ENTRIES + 1).map(|it| it.into_path()));
        if paths.len() > MOST_ENTRIES {
            let cause = format!("holds more than {MOST_ENTRIES} files");
            let cure = "pass the subfolder that has the libraries";
            return Err(Error::new(ErrorKind::Usage, top.display(), cause, cure));
        }
        paths.sort();
        let mut unreadable = Vec::new();
        for path in paths {
            if let Some(image) = Image::found(&path) {
                self.add(Place::File(path), image.build_id());
            } else if Archive::is_at(&path) {
                unreadable.extend(self.add_archive(&path).err());
            }
        }
        Ok(unreadable)
    }

    /// Gives the number of its libraries.
    pub fn add_archive(&mut self, path: &Path) -> Result<usize, Error> {
        let (libraries, first) = (Archive::open(path)?.libraries()?, self.images.len());
        if !libraries.is_empty() {
            self.archives.add(first, [Key::name_of(path)]);
        }
        for Library { entry, build_id } in libraries {
            self.add(Place::InArchive(entry), build_id.as_deref());
        }
        Ok(self.images.len() - first)
    }

    fn add(&mut self, place: Place, build_id: Option<&[u8]>) {
        let keys = [Key::build_id(build_id), Key::name_of(&place.path())];
        self.catalog.add(self.images.len(), keys);
        self.images.push(place);
    }

    /// The images with that build id, or else those of that name, the likeliest first.
    pub fn like(&self, identity: &Identity) -> Vec<Place> {
        let mut places = Vec::from_iter(self.with_id(identity.build_id.as_deref()).cloned());
        if places.is_empty() {
            places.extend(self.named(identity.name()).cloned());
        }
        places.sort_by_cached_key(|it| Reverse(shared_ending(&it.path(), &identity.path)));
        places
    }

    pub fn with_id(&self, build_id: Option<&[u8]>) -> impl Iterator<Item = &Place> {
        (self.catalog.get(Key::build_id(build_id))).map(|at| &self.images[at])
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Place> {
        (self.catalog.get(Key::Name(name.into()))).map(|at| &self.images[at])
    }

    /// The first library of each archive that has the name of the one at `recorded`, the likeliest
    /// first.
    pub fn archives_like(&self, recorded: &str) -> Vec<&Entry> {
        let firsts = self.archives.get(Key::Name(base_name(recorded).into()));
        let mut firsts = Vec::from_iter(firsts.filter_map(|at| self.images[at].entry()));
        firsts.sort_by_key(|it| Reverse(shared_ending(it.archive_path(), recorded)));
        firsts
    }
}

/// In how many of their last parts two paths agree. A copy of a system's folders may have several
/// files of one name, and an APK has one for each machine.
fn shared_ending(path: &Path, recorded: &str) -> usize {
    let pairs = path.iter().rev().zip(recorded.rsplit('/'));
    pairs.take_while(|(ours, theirs)| ours == theirs).count()
}
