//! Finds the few files that could be meant, among thousands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::identity::significant;

/// What a file is known by.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    BuildId(Vec<u8>),
    Name(OsString),
    Path(PathBuf),
}

/// The items of each key, in the order in which they were added.
pub(super) struct Catalog<T>(FxHashMap<Key, Vec<T>>);

impl Key {
    pub fn build_id(id: Option<&[u8]>) -> Option<Self> {
        Some(Self::BuildId(significant(id?).to_vec()))
    }

    pub fn name_of(path: &Path) -> Option<Self> {
        Some(Self::Name(path.file_name()?.to_owned()))
    }
}

impl<T: Copy> Catalog<T> {
    pub fn add(&mut self, item: T, keys: impl IntoIterator<Item = Option<Key>>) {
        for key in keys.into_iter().flatten() {
            self.0.entry(key).or_default().push(item);
        }
    }

    pub fn get<K: Into<Option<Key>>>(&self, key: K) -> impl Iterator<Item = T> + use<'_, T, K> {
        let items = key.into().and_then(|key| self.0.get(&key));
        items.into_iter().flatten().copied()
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().flatten()
    }
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}
