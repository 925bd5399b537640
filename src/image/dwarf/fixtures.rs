//! The images that the tests of this folder go through.

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::image::Image;

/// Every linked image in `testdata/` that has code and DWARF, with its path in that folder.
pub(super) fn with_dwarf() -> impl Iterator<Item = (PathBuf, Image)> {
    let files = WalkDir::new("testdata").sort_by_file_name().into_iter();
    files.map(Result::unwrap).filter_map(|file| {
        let image = Image::open(file.path()).ok()?;
        let has_code = !image.bytes_at(image.text()).is_empty();
        let path = file.path().strip_prefix("testdata").unwrap().to_owned();
        let has_dwarf = matches!(
            image.file_with_lines().own_dwarf().units().next(),
            Ok(Some(_))
        );
        (has_code && has_dwarf).then_some((path, image))
    })
}
