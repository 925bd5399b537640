//! Source text for the code view, each file read once.

use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::base::input::Input;
use crate::image::SourceSearch;

/// Generated files can have lines of megabytes.
const LONGEST_LINE: usize = 400;
/// Files that were copied or checked out together differ by this much.
const SAME_MOMENT: Duration = Duration::from_secs(1);

pub(super) struct SourceFile {
    bytes: Input,
    line_starts: Vec<usize>,
    pub is_newer_than_image: bool,
}

pub(super) struct SourceCache<'a> {
    search: &'a SourceSearch,
    image: &'a Path,
    files: FxHashMap<Vec<u8>, Option<SourceFile>>,
}

impl<'a> SourceCache<'a> {
    pub fn new(search: &'a SourceSearch, image: &'a Path) -> Self {
        Self {
            search,
            image,
            files: FxHashMap::default(),
        }
    }

    pub fn get(&mut self, recorded: &[u8]) -> Option<&SourceFile> {
        let open = || {
            let path = self.search.find_moved(recorded, self.image)?;
            SourceFile::open(&path, self.image)
        };
        let file = self.files.entry(recorded.to_owned());
        file.or_insert_with(open).as_ref()
    }
}

impl SourceFile {
    fn open(path: &Path, image: &Path) -> Option<Self> {
        let bytes = Input::open(path).ok()?;
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|end| end + 1);
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let times = modified(path).zip(modified(image));
        let lead = times.and_then(|(source, image)| source.duration_since(image).ok());
        Some(Self {
            line_starts: [0].into_iter().chain(ends).collect(),
            is_newer_than_image: lead.is_some_and(|lead| lead > SAME_MOMENT),
            bytes,
        })
    }

    /// Lines count from one.
    pub fn line(&self, number: u32) -> Option<String> {
        let number = number as usize;
        let start = *self.line_starts.get(number.checked_sub(1)?)?;
        let end = self.line_starts.get(number).copied();
        let line = &self.bytes[start..end.unwrap_or(self.bytes.len())];
        let text = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE)]);
        Some(text.trim_start_matches('\u{feff}').trim_end().to_owned())
    }
}
