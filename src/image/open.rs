//! Opens an image, whether the user named it, a search found it, or it is only bytes in memory.

use std::path::Path;
use std::sync::OnceLock;

use object::{Object, ObjectKind, ObjectSegment};

use super::arch::Arch;
use super::archive::{self, Archive};
use super::refusal::refusal;
use super::symbol_tables::SymbolSource;
use super::{Image, dwarf, pe, relocate, sections};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::{self, Input};
use crate::base::signature::may_be_image;
use crate::base::target::{ByteOrder, Target, WordSize};

impl Image {
    /// Opens an image. Symbols and debug information are read later, as far as they are needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let cure = "the first argument must be the program or library that wrote the profile, or a recording";
        Self::open_linked(path.as_ref(), cure)
    }

    /// Opens a program or a library. `if_missing` is the cure if there is no such file.
    pub(super) fn open_linked(path: &Path, if_missing: &str) -> Result<Self, Error> {
        let image = Self::open_any(path, if_missing)?;
        if image.is_relocatable {
            let cause = "this is an object file, whose code has no addresses yet";
            let cure = "pass the program or library that it was linked into";
            return Err(Error::new(ErrorKind::Image, path.display(), cause, cure));
        }
        Ok(image)
    }

    /// Opens a file of `--module`, and gives the bias that its addresses had when it ran.
    /// `address` is that of its first loaded byte, or of an object file's code.
    pub(crate) fn open_at(path: &Path, address: Option<u64>) -> Result<(Self, u64), Error> {
        let image = Self::open_any(
            path,
            "give --module an ELF file, an APK, or a folder of them",
        )?;
        if image.is_relocatable && address.is_none() {
            let cause = "is an object file, whose code has no addresses yet";
            let cure = format!("say where its code was loaded: {}@ADDRESS", path.display());
            return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
        }
        let Some((address, file)) = address.and_then(|it| Some((it, image.file()?))) else {
            return Ok((image, 0));
        };
        if image.is_relocatable {
            let relocated = relocate::at(&file, image.bytes(), address).ok_or_else(|| {
                let cause =
                    format!("is damaged, is not an ELF file, or does not fit at {address:#x}");
                let cure = "check the address, and pass the file that was loaded";
                Error::new(ErrorKind::Image, path.display(), cause, cure)
            })?;
            return Ok((Self::parse(path, relocated.into())?, 0));
        }
        let linked = file.segments().map(|segment| segment.address()).min();
        let base = Some(file.relative_address_base()).filter(|&base| base != 0);
        Ok((image, address.wrapping_sub(base.or(linked).unwrap_or(0))))
    }

    /// Opens a file that nobody named, if it is an image. Only the start of any other is read.
    pub(crate) fn found(path: &Path) -> Option<Self> {
        let bytes = may_be_image(&input::head(path)).then(|| Input::found(path))??;
        Self::parse(path, bytes).ok()
    }

    fn open_any(path: &Path, if_missing: &str) -> Result<Self, Error> {
        if let Some((archive, name)) = archive::split_on_disk(path) {
            return Archive::open(archive)?.image(name);
        }
        let bytes = Input::open(path).map_err(|e| Error::unreadable(path, &e, if_missing))?;
        Self::parse(path, bytes)
    }

    /// The file on the disk that holds it: its own, or an archive.
    pub(crate) fn stored_path(&self) -> &Path {
        archive::split_on_disk(&self.path).map_or(&self.path, |it| it.0)
    }

    /// `path` is what messages call the image.
    pub(crate) fn parse(path: &Path, bytes: Input) -> Result<Self, Error> {
        let start = pe::after_dos_stub(&bytes);
        let file = object::File::parse(&bytes[start..]);
        let file = file.map_err(|error| refusal(path, &bytes, error))?;
        let word = if file.is_64() {
            WordSize::Bits64
        } else {
            WordSize::Bits32
        };
        let order = if file.is_little_endian() {
            ByteOrder::Little
        } else {
            ByteOrder::Big
        };
        let mut target = Target::new(word, order);
        target.windows = match file.format() {
            object::BinaryFormat::Elf => false,
            object::BinaryFormat::Pe => true,
            object::BinaryFormat::Coff if pe::is_linked(&file) => false,
            _ => return Err(refusal(path, &bytes, "an object file")),
        };
        let sections = sections::read(&file);
        Ok(Self {
            path: path.to_owned(),
            target,
            machine: file.architecture(),
            arch: Arch::of(&file, order),
            section_map: sections::map(&sections),
            sections,
            is_relocatable: file.kind() == ObjectKind::Relocatable && !pe::is_linked(&file),
            is_coff: file.format() != object::BinaryFormat::Elf,
            symbol_source: SymbolSource::Own,
            debug_file: None,
            listing: None,
            objdump: None,
            dwarf: OnceLock::new(),
            supplement: OnceLock::new(),
            companions: dwarf::Companions::default(),
            regions: OnceLock::new(),
            dotted_names: OnceLock::new(),
            known_symbols: OnceLock::new(),
            input: bytes.into(),
            start,
        })
    }
}
