//! Finds the source files that debug information names.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::base::paths::{Parts, path_from_bytes};

/// Where to look for a source file that is not where it was compiled.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SourceSearch {
    /// Folders to try (`-I`, `GPROF_PATH`).
    pub folders: Vec<PathBuf>,
    /// Path prefixes, each with what replaces it (`--source-map`). The first that fits applies.
    pub replacements: Vec<(String, PathBuf)>,
}

impl SourceSearch {
    /// GNU's search, after the replacements: the path itself; the path under each folder, if it is
    /// relative; the file's name alone under each folder. Only regular files count.
    pub(crate) fn find(&self, recorded: &[u8]) -> Option<PathBuf> {
        let path = path_from_bytes(recorded);
        let relative = Some(path.as_path()).filter(|path| path.is_relative());
        let name = path_from_bytes(Parts::of(recorded).file_name());
        let endings = [relative, Some(&name)].into_iter().flatten();
        let in_folders =
            endings.flat_map(|ending| self.folders.iter().map(move |folder| folder.join(ending)));
        self.replaced(recorded)
            .into_iter()
            .chain([path.clone()])
            .chain(in_folders)
            .find(|path| path.is_file())
    }

    pub(crate) fn read(&self, recorded: &[u8]) -> Result<Input, Error> {
        let cure = "give its folder with -I, or rewrite its path with --source-map OLD=NEW";
        let missing = || {
            Error::new(
                ErrorKind::Image,
                String::from_utf8_lossy(recorded),
                "could not locate this source file",
                cure,
            )
        };
        let path = self.find(recorded).ok_or_else(missing)?;
        Input::open(&path).map_err(|error| Error::unreadable(&path, &error, cure))
    }

    /// The views' wider search: the replacements; the path itself; ever shorter ends of the path
    /// under each folder, so that `-I` can name the top of a moved tree; a relative path beside
    /// the image.
    pub(crate) fn find_moved(&self, recorded: &[u8], image: &Path) -> Option<PathBuf> {
        let mut places = self.places(recorded, image).into_iter();
        places.find(|path| path.is_file())
    }

    /// Where [`Self::find_moved`] looks.
    pub(super) fn places(&self, recorded: &[u8], image: &Path) -> Vec<PathBuf> {
        let (path, parts) = (path_from_bytes(recorded), Parts::of(recorded));
        let beside_image = image.parent().filter(|_| path.is_relative());
        (self.replaced(recorded).into_iter())
            .chain([path.clone()])
            .chain(parts.endings_under(&self.folders))
            .chain(beside_image.map(|folder| parts.under(folder)))
            .collect()
    }

    fn replaced(&self, recorded: &[u8]) -> Option<PathBuf> {
        let recorded = Parts::of(recorded);
        self.replacements.iter().find_map(|(old, new)| {
            let rest = recorded.strip_prefix(&Parts::of(old.as_bytes()))?;
            Some(rest.under(new))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_from_windows_are_found_by_folder_or_by_replacement() {
        let recorded = br"C:\Users\dev\board\firmware/sensor.c";
        let wanted = Some(PathBuf::from("testdata/firmware/sensor.c"));
        let find = |search: &SourceSearch| search.find_moved(recorded, Path::new("image"));
        let mut search = SourceSearch::default();
        assert_eq!(find(&search), None);
        search.replacements = vec![("c:/users/dev/board".into(), "testdata".into())];
        assert_eq!(find(&search), wanted);
        search.replacements.clear();
        search.folders = vec!["testdata".into()];
        assert_eq!(find(&search), wanted);
    }

    #[test]
    fn the_longest_end_of_a_path_wins() {
        let search = SourceSearch {
            folders: vec!["testdata/cycles".into(), "testdata".into()],
            replacements: Vec::new(),
        };
        let found = search.find_moved(b"/build/firmware/main.c", Path::new("image"));
        assert_eq!(found, Some("testdata/firmware/main.c".into()));
    }
}
