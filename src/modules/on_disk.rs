//! Looks for the file of a module that is not known yet.

use std::path::{Path, PathBuf};

use super::find::Search;
use super::identity::{Identity, Verdict};
use super::shelf::{Place, Shelf};
use super::{Module, Modules, OtherBuild};
use crate::image::Image;
use crate::image::archive::{self, Archive};
use crate::image::build_folders::BuildFolders;
use crate::image::twin::{self, Reach};

impl Modules {
    /// For a mapping of the archive at the recorded `path`: the library that holds `file_offset`, as
    /// `PATH!/lib/ABI/NAME.so`, and where in the archive it starts. An archive of that name among
    /// those of `--module` comes before the one at `path`.
    pub fn library_in_archive(&self, path: &str, file_offset: u64) -> Option<(String, u64)> {
        let given = self.search.shelf.archives_like(path).into_iter();
        let at_path =
            || Archive::is_at(path.as_ref()).then(|| Archive::open(path.as_ref()).ok())?;
        let (entry, start) = (given.map(|it| it.archive()))
            .find_map(|it| it.library_at(file_offset))
            .or_else(|| at_path()?.library_at(file_offset))?;
        Some((format!("{path}!/{}", entry.name), start))
    }
}

impl Search {
    /// Gives `module` the best image of that build, or else the first file that was turned down.
    pub(super) fn on_disk(&mut self, identity: &Identity, module: &mut Module) {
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
        let places = self.places(identity);
        let files = places.iter().filter_map(|place| self.open(place));
        // Only files that are proven to be one build may make up for each other.
        let is_provable = identity.build_id.is_some() || identity.checksum.is_some();
        let most = if is_provable { usize::MAX } else { 1 };
        let mut files: Vec<_> = files.filter(|image| fits(image)).take(most).collect();
        if let (true, Some(id)) = (files.is_empty(), &identity.build_id) {
            files.extend(twin::by_build_id(
                identity.name().as_ref(),
                id,
                &mut self.builds,
            ));
        }
        let image = best_of(files, &mut self.builds)
            .filter(|image| !(identity.has_names && image.is_stripped()));
        module.passed_over = passed_over.filter(|_| image.is_none());
        module.image = image;
        module.use_exports();
    }

    /// The user's folders and archives, then where the file was, then the copy that `perf record` keeps.
    fn places(&mut self, identity: &Identity) -> Vec<Place> {
        let mut places = self.shelf.like(identity);
        places.push(Place::File(PathBuf::from(&identity.path)));
        if let Some((path, _)) = archive::split(&identity.path) {
            places.extend(self.recorded_archive(path.as_ref()).like(identity));
        }
        let kept = identity.kept_by_perf().into_iter();
        let kept = kept.flat_map(|at| [at.join("elf"), at.join("vdso")]);
        places.extend(kept.map(Place::File));
        places
    }

    /// The libraries of the archive that a recording names, if that is at its path.
    fn recorded_archive(&mut self, path: &Path) -> &Shelf {
        let known = self.recorded_archives.entry(path.to_owned());
        known.or_insert_with(|| {
            let mut shelf = Shelf::default();
            if Archive::is_at(path) {
                (self.passed_over_archives).extend(shelf.add_archive(path).err());
            }
            shelf
        })
    }

    fn open(&mut self, place: &Place) -> Option<Image> {
        let entry = match place {
            Place::File(path) => return Image::found(path),
            Place::InArchive(entry) => entry,
        };
        let error = match entry.open() {
            Ok(image) => return Some(image),
            Err(error) => error,
        };
        if self.arguments.iter().any(|it| it == entry.archive_path()) {
            self.damage_in_named_archive.get_or_insert(error);
        } else if !self.passed_over_archives.contains(&error) {
            self.passed_over_archives.push(error);
        }
        None
    }
}

/// Joins files of one build: one may have the code, and another the symbols and lines.
fn best_of(mut files: Vec<Image>, builds: &mut BuildFolders) -> Option<Image> {
    let lacks = |file: &Image| (!file.has_lines(), file.is_stripped());
    files.sort_by_cached_key(|file| (file.bytes_at(file.text()).is_empty(), lacks(file)));
    let mut files = files.into_iter();
    let mut image = files.next()?;
    if let Some(richer) = files
        .min_by_key(lacks)
        .filter(|it| lacks(it) < lacks(&image))
    {
        // The image still serves by itself, if the two disagree after all.
        let _ = image.join(richer);
    }
    if !image.files().iter().any(|file| file.has_lines()) {
        // Most of a system's libraries have no twin.
        let _ = image.use_twin_among(Reach::Everywhere, builds);
    }
    Some(image)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn an_offset_in_an_apk_is_in_the_library_that_is_stored_there() {
        let library = std::fs::read("testdata/perf/libsquash.so").unwrap();
        let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
        for (name, bytes) in [
            ("resources.arsc", &[7; 99][..]),
            ("lib/x86_64/a.so", &library),
        ] {
            let (mut entry, config) = zip.new_file(name).start().unwrap();
            let mut writer = config.wrap(&mut entry);
            writer.write_all(bytes).unwrap();
            let (_, descriptor) = writer.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        let (apk, folder) = (zip.finish().unwrap(), tempfile::tempdir().unwrap());
        let start = memchr::memmem::find(&apk, &library).unwrap() as u64;
        let end = start + library.len() as u64;
        let here = folder.path().join("base.apk");
        std::fs::write(&here, apk).unwrap();

        let (mut given, on_device) = (Modules::default(), "/data/app/demo/base.apk");
        assert_eq!(given.library_in_archive(on_device, start), None);
        given.add_given(here.as_ref()).unwrap();
        assert_eq!(given.library_in_archive("/data/app/other.apk", start), None);
        for (modules, path) in [
            (given, on_device),
            (Modules::default(), here.to_str().unwrap()),
        ] {
            let found = Some((format!("{path}!/lib/x86_64/a.so"), start));
            let offsets = [60, start - 1, start, end - 1, end];
            assert_eq!(
                offsets.map(|it| modules.library_in_archive(path, it)),
                [None, None, found.clone(), found, None]
            );
        }
    }
}
