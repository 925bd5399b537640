//! Says what a file is, when it is no profile.

use crate::base::error::{Error, ErrorKind};
use crate::base::signature::Signature;
use crate::console::LARGEST_LOG;
use crate::gmon::fault::COPY_AS_BINARY;
use crate::gmon::tagged;
use crate::gmon::text_mode::{RECODED_AS_UTF8, RECODED_AS_UTF16};

const NAME_THE_PROFILE: &str = "pass the gmon.out that a program built with -pg wrote";

/// The error for a file of a well-known other kind. `bytes` are unpacked.
pub(super) fn known(name: &str, bytes: &[u8]) -> Option<Error> {
    let kind = Signature::of(bytes)?;
    let cure = match kind {
        Signature::Elf | Signature::Pe => "pass the image first and the profile after it",
        Signature::MachO | Signature::GprofReport => NAME_THE_PROFILE,
        Signature::Perf => "open it in a Session, which reads recordings too",
        Signature::Gcov => "read it with gcov",
        Signature::LlvmProfile => "use llvm-profdata",
        Signature::LfsPointer => "fetch the file with git lfs pull",
        _ => "unpack it and pass the gmon.out inside",
    };
    let cause = match kind {
        Signature::Gzip => format!("is {kind} inside another, not a profile"),
        _ => format!("is {kind}, not a profile"),
    };
    Some(Error::new(ErrorKind::Profile, name, cause, cure))
}

/// The error for a file that is neither a profile nor a log of one.
pub(super) fn unknown(name: &str, bytes: &[u8]) -> Error {
    let start = &bytes[..bytes.len().min(4096)];
    // Text has no NUL, and a profile's header always has some.
    let has_nuls = |width| start.chunks(width).any(|unit| unit == &[0, 0][..width]);
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    let too_large = format!(
        "is not a profile, and exceeds the limit of {} MiB for a console log",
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
            "copy it again; even --salvage needs a complete header",
        )
    } else if is_utf16 && has_nuls(2) {
        (RECODED_AS_UTF16, COPY_AS_BINARY)
    } else if start.starts_with(b"\xef\xbb\xbf") && has_nuls(1) {
        (RECODED_AS_UTF8, COPY_AS_BINARY)
    } else if is_utf16 || !has_nuls(1) && start.utf8_chunks().count() <= 1 + start.len() / 32 {
        (
            "is text with no dump of a profile, or with a dump in a form that rgprof does not read",
            "pass a gmon.out, or a log with the complete output of plain hexdump, xxd, od -tx1 or \
             base64 for that file",
        )
    } else if memchr::memmem::find(start, b"gmon\x01\0\0\0").is_some() {
        (
            "has other bytes in front of the profile",
            "remove everything before the bytes `gmon`, or copy the file by itself",
        )
    } else {
        ("is not a profile in any gmon.out layout", NAME_THE_PROFILE)
    };
    Error::new(ErrorKind::Profile, name, cause, cure)
}
