//! The ELF files inside a zip archive, such as an APK. One of them is named as Android's linker and
//! simpleperf do: `base.apk!/lib/arm64-v8a/libfoo.so`.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};

use super::Image;
use crate::base::error::{Error, ErrorKind};
use crate::base::input::{self, Input};
use crate::base::shell;
use crate::base::signature::Signature;

/// Stands between the path of an archive and the name of an entry.
const SEPARATOR: &str = "!/";
/// This much of an ELF file holds its table of segments and its build id.
const HEAD: u64 = 4096;
/// An entry may unpack to this, or to [`MOST_GROWTH`] times its stored size.
const ALWAYS_UNPACKED: u64 = 64 << 20;
const MOST_GROWTH: u64 = 100;
const LARGEST_ENTRY: u64 = 4 << 30;
/// An archive may have many thousands of these, and none is a library.
const NEVER_ELF: [&str; 6] = [".class", ".dex", ".java", ".png", ".webp", ".xml"];

pub(crate) struct Archive {
    path: PathBuf,
    zip: ZipSliceArchive<Input>,
}

/// A file in an archive. It is unpacked only when it is opened.
#[derive(Clone)]
pub(crate) struct Entry {
    archive: Arc<Archive>,
    /// With its folders, as in `lib/x86_64/libfoo.so`.
    pub name: String,
    method: CompressionMethod,
    is_encrypted: bool,
    place: ZipArchiveEntryWayfinder,
    /// Where its header is in the archive.
    header_offset: u64,
}

/// An entry that is an ELF file.
pub(crate) struct Library {
    pub entry: Entry,
    /// `None` also if that is not in its first bytes.
    pub build_id: Option<Vec<u8>>,
}

/// The archive and the entry that `path` names, if it is spelled as an entry. Perfetto leaves out
/// the entry's folders, as in `base.apk!libfoo.so`.
pub(crate) fn split(path: &str) -> Option<(&str, &str)> {
    let (archive, entry) = path.rsplit_once('!')?;
    match entry.strip_prefix('/') {
        Some(entry) => Some((archive, entry)),
        None => archive.ends_with(".apk").then_some((archive, entry)),
    }
}

/// The same for a path on this host, where a folder's name may also end in `!`.
pub(super) fn split_on_disk(path: &Path) -> Option<(&Path, &str)> {
    let (archive, entry) = split(path.to_str()?)?;
    Some((Path::new(archive), entry)).filter(|it| it.0.is_file())
}

impl Archive {
    /// Whether the file at `path` starts as a zip archive does.
    pub fn is_at(path: &Path) -> bool {
        Signature::of(&input::head(path)) == Some(Signature::Zip)
    }

    pub fn open(path: &Path) -> Result<Arc<Self>, Error> {
        let bytes = Input::open(path).map_err(|it| Error::unreadable(path, &it, "pass the APK"))?;
        let zip = ZipArchive::from_slice(bytes).map_err(|error| damaged(path, error))?;
        let path = path.to_owned();
        Ok(Arc::new(Self { path, zip }))
    }

    pub fn libraries(self: &Arc<Self>) -> Result<Vec<Library>, Error> {
        let mut libraries = Vec::new();
        for entry in self.entries()? {
            match entry.head() {
                Ok(head) if Signature::of(&head) == Some(Signature::Elf) => {
                    let build_id = build_id::<elf::FileHeader64<Endianness>>(&head)
                        .or_else(|| build_id::<elf::FileHeader32<Endianness>>(&head));
                    libraries.push(Library { entry, build_id });
                }
                Err(error) if entry.name.ends_with(".so") => return Err(error),
                _ => {}
            }
        }
        Ok(libraries)
    }

    /// The ELF file that holds the byte at `offset`, and the offset of its own first byte. Only one
    /// that is stored as it is can have been mapped from the archive.
    pub fn library_at(self: &Arc<Self>, offset: u64) -> Option<(Entry, u64)> {
        let entries = self.entries().ok()?.into_iter();
        let before = entries.filter(|it| it.header_offset <= offset);
        let entry = before.max_by_key(|it| it.header_offset)?;
        let stored = self.zip.get_entry(entry.place).ok()?;
        let (start, end) = stored.compressed_data_range();
        let is_library = entry.method == CompressionMethod::STORE
            && Signature::of(stored.data()) == Some(Signature::Elf);
        (is_library && (start..end).contains(&offset)).then_some((entry, start))
    }

    /// Opens the image whose entry has this very name.
    pub(super) fn image(self: &Arc<Self>, name: &str) -> Result<Image, Error> {
        if let Some(entry) = self.entries()?.iter().find(|it| it.name == name) {
            return entry.open();
        }
        let libraries = self.libraries()?;
        let file_name = Path::new(name).file_name();
        let mut entries = libraries.iter().map(|it| &it.entry);
        let namesake = entries.find(|it| it.path().file_name() == file_name);
        let cure = match namesake.or(libraries.first().map(|it| &it.entry)) {
            Some(entry) => format!(
                "pass one of its libraries, as in {}",
                shell::quoted(entry.path().display())
            ),
            None => "pass the APK that has the native libraries".to_owned(),
        };
        let cause = format!("has no {name}");
        Err(Error::new(
            ErrorKind::Image,
            self.path.display(),
            cause,
            cure,
        ))
    }

    /// Those that could be ELF files, by their names.
    fn entries(self: &Arc<Self>) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for record in self.zip.entries() {
            let record = record.map_err(|error| damaged(&self.path, error))?;
            let name = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
            if !record.is_dir() && !NEVER_ELF.iter().any(|it| name.ends_with(it)) {
                entries.push(Entry {
                    archive: self.clone(),
                    name,
                    method: record.compression_method(),
                    is_encrypted: record.flags().is_encrypted(),
                    place: record.wayfinder(),
                    header_offset: record.local_header_offset(),
                });
            }
        }
        Ok(entries)
    }
}

impl Entry {
    pub fn archive(&self) -> &Arc<Archive> {
        &self.archive
    }

    pub fn archive_path(&self) -> &Path {
        &self.archive.path
    }

    pub fn path(&self) -> PathBuf {
        let mut path = self.archive.path.clone().into_os_string();
        path.push(SEPARATOR);
        path.push(&self.name);
        path.into()
    }

    pub fn open(&self) -> Result<Image, Error> {
        let (path, size) = (self.path(), self.place.uncompressed_size_hint());
        let in_proportion = self
            .place
            .compressed_size_hint()
            .saturating_mul(MOST_GROWTH);
        let most = in_proportion.clamp(ALWAYS_UNPACKED, LARGEST_ENTRY);
        if size > most {
            let cause = format!("would unpack to {size} bytes, and its limit is {most}");
            return Err(self.needs_unpacking(cause));
        }
        let mut bytes = Vec::new();
        let read = self.contents()?.take(size + 1).read_to_end(&mut bytes);
        read.map_err(|error| damaged(&path, error))?;
        Image::parse(&path, bytes.into())
    }

    fn head(&self) -> Result<Vec<u8>, Error> {
        let mut head = Vec::with_capacity(HEAD as usize);
        let read = self.contents()?.take(HEAD).read_to_end(&mut head);
        read.map_err(|error| damaged(&self.path(), error))?;
        Ok(head)
    }

    /// Its bytes as they are unpacked. Reading fails at their end if their size or checksum is wrong.
    fn contents(&self) -> Result<impl Read, Error> {
        let stored = self.archive.zip.get_entry(self.place);
        let stored = stored.map_err(|error| damaged(&self.path(), error))?;
        let unpacked: Box<dyn Read> = match self.method {
            _ if self.is_encrypted => return Err(self.needs_unpacking("is encrypted")),
            CompressionMethod::STORE => Box::new(stored.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored.data())),
            other => return Err(self.needs_unpacking(format!("is packed with {other}"))),
        };
        Ok(stored.verifying_reader(unpacked))
    }

    fn needs_unpacking(&self, cause: impl Display) -> Error {
        let cure = "unpack the archive, and give --module the folder";
        Error::new(ErrorKind::Image, self.path().display(), cause, cure)
    }
}

fn damaged(path: &Path, detail: impl Display) -> Error {
    let cause = format!("the archive is cut off or damaged ({detail})");
    let cure = "build or copy it again";
    Error::new(ErrorKind::Image, path.display(), cause, cure)
}

fn build_id<Elf: FileHeader>(head: &[u8]) -> Option<Vec<u8>> {
    let header = Elf::parse(head).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, head).ok()?.iter();
    let notes = segments.filter_map(|it| it.notes(endian, head).ok()?);
    let mut notes = notes.flat_map(|it| it.map_while(Result::ok));
    let note = notes.find(|it| it.name() == b"GNU" && it.n_type(endian) == elf::NT_GNU_BUILD_ID)?;
    Some(note.desc().to_vec())
}
