//! Tells well-known kinds of file by their first bytes.

/// A kind of file. It is displayed with its article, as in `a zip archive`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum Signature {
    #[strum(to_string = "an ELF image")]
    Elf,
    #[strum(to_string = "a PE image")]
    Pe,
    #[strum(to_string = "a Mach-O image")]
    MachO,
    #[strum(to_string = "a perf.data file")]
    Perf,
    #[strum(to_string = "gcov coverage data")]
    Gcov,
    #[strum(to_string = "LLVM's data")]
    LlvmProfile,
    #[strum(to_string = "gprof's report")]
    GprofReport,
    #[strum(to_string = "a Git LFS pointer")]
    LfsPointer,
    #[strum(to_string = "a gzip file")]
    Gzip,
    #[strum(to_string = "a zip archive")]
    Zip,
    #[strum(to_string = "a 7z archive")]
    SevenZip,
    #[strum(to_string = "a tar archive")]
    Tar,
    #[strum(to_string = "an xz file")]
    Xz,
    #[strum(to_string = "a zstd file")]
    Zstd,
    #[strum(to_string = "a bzip2 file")]
    Bzip2,
}

const MAGIC_NUMBERS: &[(&[u8], Signature)] = &[
    (b"\x1f\x8b\x08", Signature::Gzip),
    (b"\x7fELF", Signature::Elf),
    (b"MZ\x90\0", Signature::Pe),
    (b"MZx\0", Signature::Pe),
    (b"\xce\xfa\xed\xfe", Signature::MachO),
    (b"\xcf\xfa\xed\xfe", Signature::MachO),
    (b"PERFILE2", Signature::Perf),
    (b"2ELIFREP", Signature::Perf),
    (b"adcg", Signature::Gcov),
    (b"gcda", Signature::Gcov),
    (b"\x81rforpl\xff", Signature::LlvmProfile),
    (b"Flat profile:", Signature::GprofReport),
    (b"version https://git-lfs", Signature::LfsPointer),
    (b"PK\x03\x04", Signature::Zip),
    (b"7z\xbc\xaf", Signature::SevenZip),
    (b"\xfd7zXZ\0", Signature::Xz),
    (b"\x28\xb5\x2f\xfd", Signature::Zstd),
    (b"BZh9", Signature::Bzip2),
];

impl Signature {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let is_tar = bytes.get(257..262) == Some(b"ustar");
        let mut known = MAGIC_NUMBERS.iter();
        let found = known.find(|(magic, _)| bytes.starts_with(magic));
        found.map(|it| it.1).or(is_tar.then_some(Self::Tar))
    }
}

/// Whether the bytes start as an image that can be read does: ELF, anything behind a stub for DOS,
/// or DJGPP's COFF without one. Two bytes are too few for a [`Signature`].
pub(crate) fn may_be_image(bytes: &[u8]) -> bool {
    Signature::of(bytes) == Some(Signature::Elf)
        || matches!(bytes, [b'M', b'Z', ..] | [0x4c, 0x01, ..])
}
