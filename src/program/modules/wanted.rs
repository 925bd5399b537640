//! What a recording says of a file, and whether an image is that file.

use std::path::PathBuf;

use crate::Image;
use crate::program::names::base_name;

/// perf and simpleperf cut or pad every build id to this many bytes.
const STORED_ID_LENGTH: usize = 20;

/// A file as a recording or a target names it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Wanted {
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// Its [`code_checksum`], which tells builds apart where there is no build id.
    pub checksum: Option<u32>,
    /// It is the program, so the main image may stand for it under any name.
    pub is_main: bool,
    /// The recording has names for it, which beat those of a file that may be another build.
    pub has_names: bool,
}

pub(super) enum Verdict {
    Same,
    /// Neither has anything to compare.
    Unknown,
    /// With the evidence.
    Other(String),
}

impl Wanted {
    /// Stands for addresses where nothing is known to be mapped.
    pub fn nowhere() -> Self {
        Self {
            path: "[unknown]".to_owned(),
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        base_name(&self.path)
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

    pub(super) fn has_id(&self, id: Option<&[u8]>) -> bool {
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
            (None, _, None) => Verdict::Unknown,
        }
    }

    /// Also through a link, as `libz.so` leads to `libz.so.1.3`.
    pub(super) fn is_named_like(&self, image: &Image) -> bool {
        let real_path = image.path().canonicalize().unwrap_or_default();
        let mut paths = [image.path(), &real_path].into_iter();
        paths.any(|path| path.file_name().is_some_and(|name| name == self.name()))
    }
}

/// A CRC-32 of all the code, which stripping leaves as it is.
pub(crate) fn code_checksum(image: &Image) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    for section in image.sections().iter().filter(|it| it.is_code) {
        sum.update(image.bytes_at(section.addresses.clone()));
    }
    sum.finalize()
}

fn significant(id: &[u8]) -> &[u8] {
    let id = id.get(..STORED_ID_LENGTH).unwrap_or(id);
    let last = id.iter().rposition(|&byte| byte != 0);
    &id[..last.map_or(0, |last| last + 1)]
}
