//! Says what a file is, when it is no profile.

use super::fault::COPY_AS_BINARY;
use super::tagged;
use super::text_mode::{RECODED_AS_UTF8, RECODED_AS_UTF16};
use crate::base::error::{Error, ErrorKind};
use crate::console::LARGEST_LOG;

const SWAPPED: &str = "name the image first and the profile after it";
const UNPACK: &str = "unpack it and name the gmon.out inside";
const OPEN_AS_RECORDING: &str = "open it in a Session, which reads recordings too";
const NAME_THE_PROFILE: &str = "name the gmon.out that a program built with -pg wrote";

/// A file's first bytes, what they make it, and the cure.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x7fELF", "an ELF image", SWAPPED),
    (b"MZ\x90\0", "a PE image", SWAPPED),
    (b"MZx\0", "a PE image", SWAPPED),
    (b"\xcf\xfa\xed\xfe", "a Mach-O image", NAME_THE_PROFILE),
    (b"PERFILE2", "a perf.data file", OPEN_AS_RECORDING),
    (b"2ELIFREP", "a perf.data file", OPEN_AS_RECORDING),
    (b"adcg", "gcov coverage data", "read it with gcov"),
    (b"gcda", "gcov coverage data", "read it with gcov"),
    (b"\x81rforpl\xff", "LLVM's data", "use llvm-profdata"),
    (b"PK\x03\x04", "a zip archive", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"\xfd7zXZ\0", "an xz file", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a zstd file", UNPACK),
    (b"BZh9", "a bzip2 file", UNPACK),
    (b"\x1f\x8b\x08", "a gzip file inside another", UNPACK),
    (b"Flat profile:", "gprof's report", NAME_THE_PROFILE),
    (
        b"version https://git-lfs",
        "a Git LFS pointer",
        "fetch the file with git lfs pull",
    ),
];

/// What a file of a well-known other kind is, and the cure.
pub(crate) fn kind(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    let is_tar = bytes.get(257..262) == Some(b"ustar");
    (SIGNATURES.iter())
        .find(|(magic, ..)| bytes.starts_with(magic))
        .map(|&(_, kind, cure)| (kind, cure))
        .or(is_tar.then_some(("a tar archive", UNPACK)))
}

/// The error for such a file.
pub(super) fn known(name: &str, bytes: &[u8]) -> Option<Error> {
    let (kind, cure) = kind(bytes)?;
    Some(Error::new(
        ErrorKind::Profile,
        name,
        format!("is {kind}, not a profile"),
        cure,
    ))
}

/// The error for a file that is neither a profile nor a log of one.
pub(super) fn unknown(name: &str, bytes: &[u8]) -> Error {
    let start = &bytes[..bytes.len().min(4096)];
    // Text has no NUL, and a profile's header always has some.
    let has_nuls = |width| start.chunks(width).any(|unit| unit == &[0, 0][..width]);
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    let too_large = format!(
        "is not a profile, and passes the limit of {} MiB for a console log",
        LARGEST_LOG >> 20
    );
    let (cause, cure) = if bytes.len() > LARGEST_LOG {
        (&*too_large, "if it is a log, cut it down to the dump")
    } else if bytes.is_empty() {
        (
            "is empty",
            "the program must exit normally or dump its profile, and the copy must finish",
        )
    } else if bytes.len() < 24 && (has_nuls(1) || tagged::MAGIC.starts_with(bytes)) {
        (
            "is cut off, or too short to be a profile",
            "copy it again; not even --salvage can use less than a header",
        )
    } else if is_utf16 && has_nuls(2) {
        (RECODED_AS_UTF16, COPY_AS_BINARY)
    } else if start.starts_with(b"\xef\xbb\xbf") && has_nuls(1) {
        (RECODED_AS_UTF8, COPY_AS_BINARY)
    } else if is_utf16 || !has_nuls(1) && start.utf8_chunks().count() <= 1 + start.len() / 32 {
        (
            "is text that holds no dump of a profile, or one in a form that rgprof does not read",
            "name a gmon.out, or a log with the whole of its plain hexdump, xxd, od -tx1 or base64 output",
        )
    } else if memchr::memmem::find(start, b"gmon\x01\0\0\0").is_some() {
        (
            "has other bytes in front of the profile",
            "remove all that comes before `gmon`, or copy the file by itself",
        )
    } else {
        ("is not a profile in any gmon.out layout", NAME_THE_PROFILE)
    };
    Error::new(ErrorKind::Profile, name, cause, cure)
}
