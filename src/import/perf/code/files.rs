//! The files that were mapped. Each is looked for when a stack first passes through it.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::host::ThisMachine;
use super::mappings::Inode;
use super::{generated, java};
use crate::image::Image;
use crate::import::perf::format::embedded::{EmbeddedFile, EmbeddedFiles};
use crate::import::perf::format::header::Header;
use crate::import::perf::tasks::{Mapping, Process};
use crate::modules::{
    Address, Identity, MachineHint, ModuleId, Modules, address_in, is_anonymous, is_shared_library,
    mapped_path,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId(usize);

/// What kind of code a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Native,
    /// The frames of interpreted Java point into its dex files.
    Bytecode,
    /// Ahead of time, or just in time.
    CompiledJava,
    /// It is only memory, in which a program has generated code.
    Anonymous,
}

/// What a mapping says of its file.
pub(super) struct Sighting {
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// simpleperf lists a just-in-time compiler's code at the addresses where it ran.
    pub is_jit: bool,
    pub address: u64,
    /// Present where a kernel reported a file's mapping, and the bytes that were mapped.
    pub inode: Option<(Inode, Range<u64>)>,
}

struct File {
    /// The first.
    seen: Sighting,
    content: Content,
    found: Option<(ModuleId, Placing)>,
}

/// A path with a build id, and the number and generation of an inode. A file that is rebuilt
/// during a recording is two.
type Key = (String, Option<Vec<u8>>, Option<(u64, u64)>);

/// How an address at run time becomes one of the module.
enum Placing {
    AsItIs,
    /// By the offset in the file, and the segments that have it.
    BySegments(Vec<(Range<u64>, u64)>),
    /// By adding this to the offset in the file.
    ByOffset(u64),
    /// By adding this to the offset in the mapping.
    ByMapping(u64),
}

pub(crate) struct Files {
    list: Vec<File>,
    known: FxHashMap<Key, FileId>,
    pub(super) host: ThisMachine,
    machine: MachineHint,
    /// By path, for mappings that bring none.
    pub build_ids: FxHashMap<String, Vec<u8>>,
    pub embedded: EmbeddedFiles,
}

impl Files {
    /// Takes what `header` says of files. `path` is that of the recording.
    pub(super) fn new(header: &mut Header, path: Option<&Path>) -> Self {
        Self {
            list: Vec::new(),
            known: FxHashMap::default(),
            host: ThisMachine::new(header, path),
            machine: header.machine(),
            build_ids: std::mem::take(&mut header.build_ids),
            embedded: std::mem::take(&mut header.embedded),
        }
    }

    pub(super) fn add(&mut self, seen: Sighting, modules: &mut Modules) -> FileId {
        let next = FileId(self.list.len());
        let inode = seen
            .inode
            .as_ref()
            .map(|(it, _)| (it.number, it.generation));
        let key = (seen.path.clone(), seen.build_id.clone(), inode);
        let id = *self.known.entry(key).or_insert(next);
        if id == next {
            let (content, found) = (self.content_of(&seen), None);
            self.list.push(File {
                seen,
                content,
                found,
            });
            // An image that the user named must be matched or refused, even without a sample.
            if modules.has_given_like(&self.identity(id)) {
                self.find(id, modules);
            }
        }
        id
    }

    fn content_of(&self, seen: &Sighting) -> Content {
        let embedded = self.embedded.get(&seen.path);
        match embedded.filter(|it| !it.symbols.is_empty()) {
            _ if seen.is_jit => Content::CompiledJava,
            Some(embedded) => java::content_of(embedded).unwrap_or(Content::Native),
            None if is_anonymous(&seen.path) => Content::Anonymous,
            None => Content::Native,
        }
    }

    pub fn content(&self, id: FileId) -> Content {
        self.list[id.0].content
    }

    /// The name that simpleperf has for an address of a file.
    pub fn name_at(&self, id: FileId, address: u64) -> Option<&[u8]> {
        (self.embedded.get(&self.list[id.0].seen.path))?.name_at(address)
    }

    /// The libraries of a process. Those that no stack has passed through yet come last.
    pub fn libraries(&self, process: &Process) -> Vec<FileId> {
        let is_library = |id: &FileId| is_shared_library(&self.list[id.0].seen.path);
        let mut libraries = Vec::from_iter(process.space.files().filter(is_library));
        libraries.sort_by_key(|it| (self.list[it.0].found.is_none(), it.0));
        libraries.dedup();
        libraries
    }

    /// Whether it could be a program, rather than a library or data.
    pub fn may_be_program(&self, id: FileId) -> bool {
        let identity = self.identity(id);
        let is_of_java = |part| matches!(part, "oat" | "odex" | "apk" | "jar");
        identity.path.starts_with('/')
            && !is_shared_library(&identity.path)
            && !identity.name().split('.').skip(1).any(is_of_java)
    }

    /// `Err` if the mapping's file must be [found](Self::find) first.
    pub fn place(&self, mapping: &Mapping, running: u64) -> Result<Address, FileId> {
        let found = self.list[mapping.file.0].found.as_ref();
        let &(module, ref placing) = found.ok_or(mapping.file)?;
        let offset = placing.offset(mapping, running);
        Ok(Address { module, offset })
    }

    pub fn locate(&mut self, mapping: &Mapping, running: u64, modules: &mut Modules) -> Address {
        let module = self.find(mapping.file, modules);
        (self.place(mapping, running)).unwrap_or(Address { module, offset: 0 })
    }

    pub fn find(&mut self, id: FileId, modules: &mut Modules) -> ModuleId {
        if let Some((module, _)) = self.list[id.0].found {
            return module;
        }
        let mut identity = self.identity(id);
        identity.is_local_program = self.host.is_this_one && self.may_be_program(id);
        let file = &mut self.list[id.0];
        if let (None, Some((inode, _))) = (&identity.build_id, &file.seen.inode) {
            identity.was_replaced = self.host.has_replaced(identity.path.as_ref(), inode);
        }
        let module = modules.locate(&identity);
        let embedded = self.embedded.get(&file.seen.path);
        let lacks_names = modules[module].image.is_none() && !file.seen.is_jit;
        if let Some(embedded) = embedded.filter(|_| lacks_names) {
            modules[module].add_symbols(embedded.functions(0));
        }
        let placing = match (embedded, &modules[module].image) {
            _ if file.seen.is_jit => Placing::AsItIs,
            (Some(embedded), _) => placing_by(embedded),
            (None, Some(image)) => placing_in(image),
            (None, None) => Placing::ByOffset(0),
        };
        file.found = Some((module, placing));
        module
    }

    /// The modules that were found by name alone, each with its recorded path, and whether a kernel
    /// reported its mapping.
    pub fn without_build_id(&self) -> impl Iterator<Item = (ModuleId, &str, bool)> {
        (self.list.iter().zip(0..)).filter_map(|(file, id)| {
            let (module, _) = file.found.as_ref()?;
            let is_unproven = self.identity(FileId(id)).build_id.is_none();
            is_unproven.then_some((*module, &*file.seen.path, file.seen.inode.is_some()))
        })
    }

    /// As `Modules::make_main`.
    pub fn make_main(&mut self, main: ModuleId) {
        for (module, _) in self.list.iter_mut().filter_map(|it| it.found.as_mut()) {
            *module = module.with_main(main);
        }
    }

    fn identity(&self, id: FileId) -> Identity {
        let file = &self.list[id.0].seen;
        match self.content(id) {
            _ if file.is_jit => return generated::identity(),
            Content::Anonymous => return Identity::of_mapping(&file.path),
            _ => {}
        }
        let path = mapped_path(&file.path);
        let build_id = file.build_id.as_ref().or(self.build_ids.get(&file.path));
        let embedded = self.embedded.get(&file.path);
        // A 64-bit process has its libraries above 4 GiB, but perhaps not its program.
        let is_64 = match file.address > u32::MAX.into() {
            true => Some(true),
            false => (file.inode.is_some() && is_shared_library(path)).then_some(false),
        };
        Identity {
            machine: MachineHint {
                is_64: is_64.or(self.machine.is_64),
                ..self.machine
            },
            mapped: file.inode.as_ref().map(|it| it.1.clone()),
            path: path.to_owned(),
            build_id: build_id.filter(|id| id.iter().any(|&it| it != 0)).cloned(),
            has_names: embedded.is_some_and(|it| !it.symbols.is_empty()),
            ..Identity::default()
        }
    }
}

impl Placing {
    fn offset(&self, mapping: &Mapping, running: u64) -> u64 {
        let in_mapping = running.wrapping_sub(mapping.origin);
        let in_file = in_mapping.wrapping_add(mapping.file_offset);
        match self {
            Self::AsItIs => running,
            Self::BySegments(segments) => address_in(segments.iter().cloned(), in_file),
            Self::ByOffset(added) => in_file.wrapping_add(*added),
            Self::ByMapping(added) => in_mapping.wrapping_add(*added),
        }
    }
}

/// A file of debug information alone has lost its offsets, but the mapping of the code starts at
/// the page where its segment does.
fn placing_in(image: &Image) -> Placing {
    const PAGE: u64 = 4096;
    let (segments, code) = (image.segments(), image.text());
    let starts = segments
        .iter()
        .map(|it| it.1)
        .filter(|&it| it <= code.start);
    match starts.max() {
        Some(start) if image.bytes_at(code).is_empty() => Placing::ByMapping(start / PAGE * PAGE),
        _ => Placing::BySegments(segments),
    }
}

/// simpleperf keeps the address and the offset of an ELF file's first code, which also serve a
/// library inside an APK. Its older versions kept only the address.
fn placing_by(file: &EmbeddedFile) -> Placing {
    match file.elf.as_ref().map(|it| it.code_offset) {
        Some(u64::MAX) => Placing::ByMapping(file.code_address),
        Some(offset) => Placing::ByOffset(file.code_address.wrapping_sub(offset)),
        None => Placing::ByOffset(0),
    }
}
