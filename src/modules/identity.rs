//! What a recording says of a file, and whether an image is that file.

use std::ops::Range;
use std::path::PathBuf;

use super::file_name;
use crate::base::target::WordSize;
use crate::image::Image;
use crate::image::arch::Family;

/// perf and simpleperf cut or pad every build id to this many bytes.
const STORED_ID_LENGTH: usize = 20;

/// The path of the one module that stands for all memory without a file.
pub(crate) const ANONYMOUS: &str = "[anonymous]";
/// The names that Linux gives to such memory start with one of these.
const ANONYMOUS_PREFIXES: [&str; 8] = [
    "//anon",
    "/anon_hugepage",
    "/dev/zero",
    "/memfd:",
    "/SYSV",
    "[anon",
    "[heap",
    "[stack",
];
/// Linux puts this after the path of a mapped file that has been deleted.
const DELETED: &str = " (deleted)";

/// A file as a recording or a target names it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// Its [`code_checksum`], which tells builds apart where there is no build id.
    pub checksum: Option<u32>,
    /// It is the program, so the main image may stand for it under any name.
    pub is_main: bool,
    /// The recording has names for it, which beat those of a file that may be another build.
    pub has_names: bool,
    pub machine: MachineHint,
    /// The bytes of the file that a loader mapped as code, to a page.
    pub mapped: Option<Range<u64>>,
    /// It is a program that ran on this very host, so another build at `path` is its rebuild.
    pub is_local_program: bool,
    /// The file at `path` is known to have been put in its place.
    pub was_replaced: bool,
}

/// What is known of the machine that a file is for. A 64-bit kernel also runs 32-bit programs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct MachineHint {
    /// [`Family::Arm`] stands for AArch64 too.
    pub family: Option<Family>,
    pub is_64: Option<bool>,
}

impl MachineHint {
    pub fn of(image: &Image) -> Self {
        Self {
            family: Some(match image.arch().family() {
                Family::Aarch64 => Family::Arm,
                family => family,
            }),
            is_64: Some(image.target().word == WordSize::Bits64),
        }
    }

    fn admits(self, image: &Image) -> bool {
        let own = Self::of(image);
        self.family.is_none_or(|it| Some(it) == own.family)
            && self.is_64.is_none_or(|it| Some(it) == own.is_64)
    }
}

pub(super) enum Verdict {
    Same,
    /// Neither has anything to compare.
    Unknown,
    /// With the evidence.
    Other(String),
}

impl Identity {
    /// Stands for addresses where nothing is known to be mapped.
    pub fn nowhere() -> Self {
        Self {
            path: "[unknown]".to_owned(),
            ..Self::default()
        }
    }

    /// What Linux means by the name that it gives to a mapping.
    pub fn of_mapping(name: &str) -> Self {
        let is_file = !is_anonymous(name);
        Self {
            path: if is_file {
                mapped_path(name)
            } else {
                ANONYMOUS
            }
            .to_owned(),
            was_replaced: is_file && name.ends_with(DELETED),
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// The folder in which `perf record` keeps a copy of each file that had samples.
    pub fn kept_by_perf(&self) -> Option<PathBuf> {
        let (first, rest) = self.build_id.as_deref()?.split_at_checked(1)?;
        let name = format!(
            ".debug/.build-id/{}/{}",
            hex::encode(first),
            hex::encode(rest)
        );
        // What its user has recorded must not decide a test.
        Some(std::env::home_dir().filter(|_| !cfg!(test))?.join(name))
    }

    fn has_id(&self, id: Option<&[u8]>) -> bool {
        let both = self.build_id.as_deref().zip(id);
        both.is_some_and(|(ours, theirs)| significant(ours) == significant(theirs))
    }

    pub(super) fn judge(&self, image: &Image) -> Verdict {
        match (&self.build_id, image.build_id(), self.checksum) {
            (_, id, _) if self.has_id(id) => Verdict::Same,
            (Some(ours), Some(theirs), _) => Verdict::Other(format!(
                "its build id is {}, not {}",
                hex::encode(theirs),
                hex::encode(ours)
            )),
            (_, _, Some(sum)) if sum == code_checksum(image) => Verdict::Same,
            (_, _, Some(_)) => Verdict::Other("its code differs".to_owned()),
            (Some(ours), None, _) => {
                Verdict::Other(format!("it lacks the build id {}", hex::encode(ours)))
            }
            (None, _, None) => self.misfit(image).map_or(Verdict::Unknown, Verdict::Other),
        }
    }

    /// What shows `image` to be another file, where neither a build id nor a checksum can.
    fn misfit(&self, image: &Image) -> Option<String> {
        if !self.machine.admits(image) {
            Some(format!(
                "it is for {:?}, not the recording's architecture",
                image.machine()
            ))
        } else if self.was_replaced && self.is_at_its_path(image) {
            Some("it was created after the recording, and replaced the file that ran".to_owned())
        } else {
            let mapped = self.mapped.as_ref().filter(|it| !could_map(image, it))?;
            Some(format!(
                "it has no segment at bytes {:#x}..{:#x}, which ran",
                mapped.start, mapped.end
            ))
        }
    }

    pub(super) fn is_at_its_path(&self, image: &Image) -> bool {
        same_file::is_same_file(&self.path, image.path()).unwrap_or(false)
    }
}

/// Whether a mapping of this name has no file behind it.
pub(crate) fn is_anonymous(name: &str) -> bool {
    name.is_empty() || ANONYMOUS_PREFIXES.iter().any(|it| name.starts_with(it))
}

/// The path in the name of a mapping, whether or not its file has been deleted.
pub(crate) fn mapped_path(name: &str) -> &str {
    name.strip_suffix(DELETED).unwrap_or(name)
}

/// Whether the file is named like `libc.so` or `libc.so.6`. A program such as `my.solver` is not.
pub(crate) fn is_shared_library(path: &str) -> bool {
    let name = file_name(mapped_path(path));
    name.split('.').skip(1).any(|it| it == "so")
}

/// Whether a loader could have mapped these bytes of `image` as code. It maps a segment in whole
/// pages, but starts with the first one at the length of them all.
fn could_map(image: &Image, mapped: &Range<u64>) -> bool {
    const PAGES: [u64; 3] = [4 << 10, 16 << 10, 64 << 10];
    let fits = |segment: &Range<u64>, page: u64| {
        segment.start / page * page == mapped.start
            && (mapped.start == 0 || segment.end.div_ceil(page) == mapped.end.div_ceil(page))
    };
    // A file of debug information alone has lost its offsets.
    image.bytes_at(image.text()).is_empty()
        || (image.segments().iter()).any(|(it, _)| PAGES.iter().any(|&page| fits(it, page)))
}

/// A CRC-32 of all the code, which stripping leaves as it is.
pub(crate) fn code_checksum(image: &Image) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    for section in image.sections().iter().filter(|it| it.is_code) {
        sum.update(image.bytes_at(section.addresses.clone()));
    }
    sum.finalize()
}

pub(super) fn significant(id: &[u8]) -> &[u8] {
    let id = id.get(..STORED_ID_LENGTH).unwrap_or(id);
    let last = id.iter().rposition(|&byte| byte != 0);
    &id[..last.map_or(0, |last| last + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_has_so_as_a_whole_part_of_its_name() {
        for path in [
            "libc.so",
            "/lib/libc.so.6",
            "/a.so (deleted)",
            "a.apk!/lib/b.so",
        ] {
            assert!(is_shared_library(path), "{path}");
        }
        for path in ["my.solver", "so", "/opt/a.so.d/program", "also.sorted"] {
            assert!(!is_shared_library(path), "{path}");
        }
    }

    #[test]
    fn the_name_of_a_mapping_gives_its_file_if_it_has_one() {
        for name in [
            "",
            "//anon",
            "[heap]",
            "/memfd:jit (deleted)",
            "/dev/zero (deleted)",
        ] {
            let found = Identity::of_mapping(name);
            assert_eq!((&*found.path, found.was_replaced), (ANONYMOUS, false));
        }
        let found = Identity::of_mapping("/bin/a (deleted)");
        assert_eq!((&*found.path, found.was_replaced), ("/bin/a", true));
        assert_eq!(Identity::of_mapping("[vdso]").path, "[vdso]");
    }
}
