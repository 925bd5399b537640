//! What an image's headers say about how it is loaded.

use std::borrow::Cow;
use std::ops::Range;

use object::{FileFlags, Object, ObjectSection, ObjectSegment, elf};

use super::Image;
use super::dwarf::inflated;

impl Image {
    pub(super) fn file(&self) -> Option<object::File<'_>> {
        object::File::parse(self.bytes()).ok()
    }

    /// With the Thumb bit, if it has one.
    pub(crate) fn entry(&self) -> u64 {
        self.file().map_or(0, |file| file.entry())
    }

    /// For each loaded segment of this very file: its place in the file, and its address.
    pub(crate) fn segments(&self) -> Vec<(Range<u64>, u64)> {
        let file = self.file();
        let segments = file.iter().flat_map(|file| file.segments()).map(|segment| {
            let (offset, size) = segment.file_range();
            (offset..offset.saturating_add(size), segment.address())
        });
        segments.collect()
    }

    pub(crate) fn is_for_freebsd(&self) -> bool {
        let flags = self.file().map(|file| file.flags());
        matches!(flags, Some(FileFlags::Elf { os_abi, .. }) if os_abi == elf::ELFOSABI_FREEBSD)
            || memchr::memmem::find(self.contents_of(".note.tag"), b"FreeBSD").is_some()
    }

    /// Compilers sign the section `.comment`.
    pub(crate) fn has_code_from_clang(&self) -> bool {
        memchr::memmem::find(self.contents_of(".comment"), b"clang version").is_some()
    }

    /// The shared libraries that an ELF image is linked against.
    pub(crate) fn needed_libraries(&self) -> Vec<&[u8]> {
        let needed = match self.file() {
            Some(object::File::Elf32(file)) => super::elf::needed_libraries(&file),
            Some(object::File::Elf64(file)) => super::elf::needed_libraries(&file),
            _ => None,
        };
        needed.unwrap_or_default()
    }

    /// The address and the bytes of a section of the image, or else of its debug file.
    pub(crate) fn unwind_section(&self, name: &str) -> Option<(u64, Cow<'_, [u8]>)> {
        let mut files = [Some(self), self.debug_file.as_deref()]
            .into_iter()
            .flatten();
        files.find_map(|image| {
            let file = image.file()?;
            let section = file.section_by_name(name)?;
            let bytes = inflated(&section).filter(|bytes| !bytes.is_empty())?;
            Some((section.address(), bytes))
        })
    }
}
