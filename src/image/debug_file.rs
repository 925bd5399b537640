//! Separate files that hold an image's symbols or lines, and whether they are of the same build.

use std::path::{Path, PathBuf};

use object::Object;

use super::{Image, Section, SymbolKind, SymbolSource};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::base::paths::path_from_bytes;
use crate::base::target::ByteOrder;

/// How a file compares with the image that it is to describe.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    /// The sections agree, and the files hold nothing else to compare.
    SameLayout,
    /// With the evidence.
    OtherBuild(String),
}

impl Image {
    /// Takes symbols and source lines from an unstripped copy of this image, or from a file that
    /// `objcopy --only-keep-debug` made of one. Code is still read from the image.
    ///
    /// # Errors
    ///
    /// If the file is of another build, or has neither symbols nor lines.
    pub fn use_debug_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.join(Self::open_linked(
            path.as_ref(),
            &self.cure_for_debug_file(),
        )?)
    }

    /// As [`Self::use_debug_file`], for a file that is open.
    pub(crate) fn join(&mut self, file: Self) -> Result<(), Error> {
        let (image, path, cure) = (self.path.display(), &file.path, self.cure_for_debug_file());
        if let Likeness::OtherBuild(evidence) = self.likeness(&file) {
            let cause = format!("not the same build as {image}: {evidence}");
            return Err(Error::new(ErrorKind::Image, path.display(), cause, cure));
        }
        if file.is_stripped() && !file.has_lines() {
            return Err(Error::new(
                ErrorKind::Image,
                path.display(),
                "has no symbols or lines",
                cure,
            ));
        }
        if !file.is_stripped() {
            self.use_symbols_of(SymbolSource::DebugFile);
        }
        self.debug_file = Some(Box::new(file));
        Ok(())
    }

    fn cure_for_debug_file(&self) -> String {
        format!(
            "pass the file that {} was stripped from",
            self.path.display()
        )
    }

    /// Falls back on the symbols that the image exports. Says whether any of them is a function.
    pub(crate) fn use_dynamic_symbols(&mut self) -> bool {
        let names_code = self.names_code(SymbolSource::Dynamic);
        if names_code {
            self.use_symbols_of(SymbolSource::Dynamic);
        }
        names_code
    }

    /// No code has a name.
    pub(crate) fn is_stripped(&self) -> bool {
        self.listing.is_none() && !self.names_code(self.symbol_source)
    }

    /// `strip` can leave the symbols of sections, and ARM's mapping symbols.
    fn names_code(&self, source: SymbolSource) -> bool {
        self.symbols_from(source).any(|symbol| {
            let in_code = self.section_of(&symbol).is_some_and(|s| s.is_code);
            match symbol.kind {
                SymbolKind::Function => self.section_of(&symbol).is_some(),
                SymbolKind::Marker => false,
                _ => in_code && source != SymbolSource::Dynamic && symbol.mapping().is_none(),
            }
        })
    }

    pub(super) fn file_with_lines(&self) -> &Self {
        let with_lines = self.debug_file.as_deref().filter(|file| file.has_lines());
        with_lines.unwrap_or(self)
    }

    /// Why source lines that were asked for are missing, if a debug section is to blame.
    pub(crate) fn lost_lines(&self) -> Option<Error> {
        let mut files = [Some(self), self.debug_file.as_deref()]
            .into_iter()
            .flatten();
        files.find_map(|file| {
            let cause = format!(
                "{} is damaged or too highly compressed, so source lines are missing",
                file.dwarf.get()?.unreadable(file)?
            );
            let cure = "build or copy it again, or run `objcopy --decompress-debug-sections` on it";
            Some(Error::new(
                ErrorKind::Image,
                file.path.display(),
                cause,
                cure,
            ))
        })
    }

    /// This very file has DWARF.
    pub(crate) fn has_lines(&self) -> bool {
        let mut names = [".debug_info", ".zdebug_info"].into_iter();
        names.any(|name| !self.contents_of(name).is_empty())
    }

    pub(super) fn likeness(&self, file: &Self) -> Likeness {
        let other = |evidence: &str| Likeness::OtherBuild(evidence.to_owned());
        if (self.machine, self.target) != (file.machine, file.target) {
            return other("it is for another architecture");
        }
        match (self.build_id(), file.build_id()) {
            (Some(ours), Some(theirs)) if ours == theirs => return Likeness::Same,
            (Some(ours), Some(theirs)) => {
                let (ours, theirs) = (hex::encode(ours), hex::encode(theirs));
                return other(&format!("its build id is {theirs}, not {ours}"));
            }
            _ => {}
        }
        // Without a section table there are only segments, which cannot be held against sections.
        let same_places = !self.has_section_table()
            || (self.code().map(|s| &s.addresses)).eq(file.code().map(|s| &s.addresses));
        let mut stored = (file.code().map(|section| (section, file.contents(section))))
            .filter(|(_, bytes)| !bytes.is_empty())
            .peekable();
        let has_code = stored.peek().is_some();
        let same_bytes = |(section, bytes): (&Section, &[u8])| {
            let ours = self.bytes_at(section.addresses.clone());
            ours.get(..bytes.len()).unwrap_or(ours) == bytes
        };
        if !same_places || !stored.all(same_bytes) {
            return other("its code differs");
        }
        match self.debug_link() {
            _ if has_code => Likeness::Same,
            Some(_) if self.links_to(file) => Likeness::Same,
            Some(_) => other("its checksum is not the one in .gnu_debuglink"),
            None => Likeness::SameLayout,
        }
    }

    fn code(&self) -> impl Iterator<Item = &Section> {
        (self.sections.iter()).filter(|s| s.is_code && s.is_loaded && !s.addresses.is_empty())
    }

    pub(crate) fn build_id(&self) -> Option<&[u8]> {
        let id = self.file()?.build_id().ok()?;
        id.filter(|id| !id.is_empty())
    }

    /// The name and the CRC of the debug file.
    pub(super) fn debug_link(&self) -> Option<(PathBuf, u32)> {
        let link = self.contents_of(".gnu_debuglink");
        let length = memchr::memchr(0, link)?;
        let crc = *link
            .get((length + 1).next_multiple_of(4)..)?
            .first_chunk()?;
        let crc = match self.target.order {
            ByteOrder::Little => u32::from_le_bytes(crc),
            ByteOrder::Big => u32::from_be_bytes(crc),
        };
        Some((path_from_bytes(&link[..length]), crc))
    }

    pub(super) fn links_to(&self, file: &Self) -> bool {
        (self.debug_link()).is_some_and(|(_, crc)| crc == crc32fast::hash(&file.input))
    }

    /// The file into which `dwz` moved the debug information that several images share.
    pub(super) fn supplement(&self) -> Option<&Self> {
        let found = self.supplement.get_or_init(|| self.find_supplement());
        found.as_deref()
    }

    /// That file's name and build id.
    pub(super) fn gnu_link(&self) -> Option<(&[u8], &[u8])> {
        let link = self.contents_of(".gnu_debugaltlink");
        let (name, id) = link.split_at(memchr::memchr(0, link)?);
        Some((name, &id[1..]))
    }

    fn find_supplement(&self) -> Option<Box<Self>> {
        let (name, id) = self.gnu_link()?;
        // A relative name starts from where the file really is, not from a link to it.
        let beside = dunce::canonicalize(&self.path).ok()?.parent()?.to_owned();
        let paths = [
            beside.join(path_from_bytes(name)),
            Path::new(SYSTEM_DEBUG_FOLDER).join(build_id_path(id)?),
        ];
        let mut files = paths.iter().filter_map(|path| Self::found(path));
        files.find(|file| file.build_id() == Some(id)).map(Box::new)
    }

    /// The symbols that Fedora and Android compress into an image as they strip it.
    pub(super) fn embedded_symbols(&self) -> Option<Self> {
        let packed = Some(self.contents_of(".gnu_debugdata")).filter(|it| !it.is_empty())?;
        let bytes = Input::read(lzma_rust2::XzReader::new(packed, true)).ok()?;
        let mut name = self.path.clone().into_os_string();
        name.push("'s .gnu_debugdata");
        let file = Self::parse(name.as_ref(), bytes).ok()?;
        (!file.is_stripped()).then_some(file)
    }
}

pub(super) const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// Where a folder of debug files keeps the one with this build id.
pub(super) fn build_id_path(id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = id.split_at_checked(1)?;
    Some(
        format!(
            ".build-id/{}/{}.debug",
            hex::encode(first),
            hex::encode(rest)
        )
        .into(),
    )
}
