//! Says what a file that is no image is instead.

use std::fmt::Display;
use std::path::Path;

use crate::base::error::{Error, ErrorKind};
use crate::base::other_tools;
use crate::base::shell;
use crate::base::signature::Signature;
use crate::gmon;

pub(super) fn refusal(path: &Path, bytes: &[u8], detail: impl Display) -> Error {
    if let Some(error) = other_tools::refusal(path.display(), bytes) {
        return error;
    }
    let library = shell::quoted(format_args!("{}!/lib/ABI/NAME.so", path.display()));
    let from_archive = format!(
        "pass the unstripped .so from the build folder, or a library inside the archive: {library}"
    );
    let name_the_image = "pass the linked ELF or PE file that wrote the profile";
    let other_format = |format| {
        let cure = "link the program as ELF, or convert it with its toolchain's `objcopy -O elf32-MACHINE`";
        (format!("{format} images are not supported"), cure)
    };
    let signature = Signature::of(bytes);
    let (cause, cure) = match bytes {
        [] => ("the file is empty".to_owned(), "build or copy it again"),
        _ if signature == Some(Signature::Elf) || bytes.starts_with(b"MZ") => (
            format!("the image is cut off or damaged ({detail})"),
            "build or copy it again",
        ),
        _ if gmon::looks_like_profile(bytes) => (
            "this is a profile, not an image".to_owned(),
            "the image comes first, then the profile: IMAGE gmon.out",
        ),
        _ if signature == Some(Signature::Zip) => (
            "this is a zip archive, such as an APK, not an image".to_owned(),
            &*from_archive,
        ),
        _ if signature == Some(Signature::MachO) => {
            ("Mach-O images are not supported".to_owned(), name_the_image)
        }
        [0x01, 0xdf | 0xf7, ..] => other_format("XCOFF"),
        [0xc1 | 0xc2, 0x00, ..] => other_format("TI COFF"),
        [0x07 | 0x08 | 0x0b, 0x01, ..] | [0xcc, 0x00, ..] => other_format("a.out"),
        [b'#', b'!', ..] => (
            "this is a script, not an image".to_owned(),
            "pass the program that it starts (libtool keeps it in .libs/)",
        ),
        _ => (
            "not in executable format".to_owned(),
            "pass the linked ELF or PE file that wrote the profile, not a .bin, .hex or .a file",
        ),
    };
    Error::new(ErrorKind::Image, path.display(), cause, cure)
}
