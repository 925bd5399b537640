//! What the fuzz targets share.

use std::path::{Path, PathBuf};

use rgprof::gmon::{Format, Profile, ReadOptions, Reader};
use rgprof::{ByteOrder, Image, Target, WordSize};

/// Every kind of machine that a profile can come from.
pub fn targets() -> impl Iterator<Item = Target> + Clone {
    [WordSize::Bits32, WordSize::Bits64]
        .into_iter()
        .flat_map(|word| {
            let little = Target::new(word, ByteOrder::Little);
            let mut windows = little;
            windows.windows = true;
            [little, Target::new(word, ByteOrder::Big), windows]
        })
}

pub const FORMATS: [Format; 4] = [Format::Auto, Format::Magic, Format::Bsd, Format::Bsd44];

pub fn read_options(format: Format, salvage: bool) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.format, options.salvage) = (format, salvage);
    options
}

/// The sum of the profiles in `bytes`, unless they are refused.
pub fn read(bytes: &[u8], target: Target, options: ReadOptions) -> Option<Profile> {
    let mut reader = Reader::new(target, options);
    reader.add_bytes("input", bytes).ok()?;
    Some(reader.finish())
}

/// The path of a file in `testdata/`.
pub fn testdata(path: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata")).join(path)
}

/// The image and profile of a folder in `testdata/`.
pub fn fixture(name: &str) -> (Image, Profile) {
    let image = Image::open(testdata(name).join("image")).unwrap();
    let bytes = std::fs::read(testdata(name).join("gmon.out")).unwrap();
    let profile = read(&bytes, image.target(), ReadOptions::default()).unwrap();
    (image, profile)
}

/// A folder for the files of one run of the command.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Scratch {
    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.to_str().unwrap().to_owned()
    }
}
