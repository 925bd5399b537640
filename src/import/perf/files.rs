//! The files that were mapped. Each is looked for when a stack first passes through it.

use std::ops::Range;

use linux_perf_data::linux_perf_event_reader::Mmap2InodeAndVersion;
use linux_perf_data::simpleperf_dso_type::DSO_SYMBOL_MAP_FILE;
use linux_perf_data::{SimpleperfFileRecord, SimpleperfTypeSpecificInfo};
use rustc_hash::FxHashMap;

use super::host::ThisMachine;
use super::tasks::{Mapping, Space};
use crate::base::names::base_name;
use crate::image::Image;
use crate::modules::{Address, Identity, MachineHint, ModuleId, Modules, address_in};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FileId(usize);

/// What a mapping says of its file.
pub(super) struct Sighting {
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// simpleperf lists a just-in-time compiler's code at the addresses where it ran.
    pub is_jit: bool,
    pub address: u64,
    /// Present where a kernel reported a file's mapping, and the bytes that were mapped.
    pub inode: Option<(Mmap2InodeAndVersion, Range<u64>)>,
}

struct File {
    /// The first.
    seen: Sighting,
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

#[derive(Default)]
pub(super) struct Files {
    list: Vec<File>,
    known: FxHashMap<Key, FileId>,
    pub host: ThisMachine,
    pub machine: MachineHint,
    /// By path, for mappings that bring none.
    pub build_ids: FxHashMap<String, Vec<u8>>,
    pub embedded: FxHashMap<String, SimpleperfFileRecord>,
}

impl Files {
    pub fn add(&mut self, mut seen: Sighting, modules: &mut Modules) -> FileId {
        let next = FileId(self.list.len());
        let inode = seen
            .inode
            .as_ref()
            .map(|(it, _)| (it.inode, it.inode_generation));
        let key = (seen.path.clone(), seen.build_id.clone(), inode);
        let id = *self.known.entry(key).or_insert(next);
        if id == next {
            let embedded = self.embedded.get(&seen.path);
            seen.is_jit |= embedded.is_some_and(|it| it.r#type == DSO_SYMBOL_MAP_FILE);
            self.list.push(File { seen, found: None });
            // An image that the user named must be matched or refused, even without a sample.
            if modules.has_given_like(&self.identity(id)) {
                self.find(id, modules);
            }
        }
        id
    }

    /// Whether it could be a program, rather than a library or data.
    pub fn may_be_program(&self, id: FileId) -> bool {
        let identity = self.identity(id);
        let is_library = |part| matches!(part, "so" | "oat" | "odex" | "apk" | "jar");
        identity.path.starts_with('/') && !identity.name().split('.').skip(1).any(is_library)
    }

    /// `Err` if the mapping's file must be [found](Self::find) first.
    pub fn place(&self, mapping: &Mapping, running: u64) -> Result<Address, FileId> {
        let found = self.list[mapping.file.0].found.as_ref();
        let (module, placing) = found.ok_or(mapping.file)?;
        let in_mapping = running.wrapping_sub(mapping.origin);
        let in_file = in_mapping.wrapping_add(mapping.file_offset);
        let offset = match placing {
            Placing::AsItIs => running,
            Placing::BySegments(segments) => address_in(segments.iter().cloned(), in_file),
            Placing::ByOffset(added) => in_file.wrapping_add(*added),
            Placing::ByMapping(added) => in_mapping.wrapping_add(*added),
        };
        let module = *module;
        Ok(Address { module, offset })
    }

    /// `None` if nothing is mapped there.
    pub fn locate(
        &mut self,
        space: &Space,
        running: u64,
        modules: &mut Modules,
    ) -> Option<Address> {
        let mapping = space.at(running)?;
        self.find(mapping.file, modules);
        self.place(mapping, running).ok()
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
        if let Some(embedded) = embedded.filter(|_| modules[module].image.is_none()) {
            modules[module].add_symbols(symbols(embedded, 0));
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
        let path = file.path.strip_suffix(" (deleted)").unwrap_or(&file.path);
        let anonymous = [
            "//anon",
            "/anon_hugepage",
            "/dev/zero",
            "/memfd:",
            "[anon",
            "[heap",
        ];
        let (path, build_id) = match path {
            _ if file.is_jit => ("[jit]", None),
            _ if anonymous.iter().any(|it| path.starts_with(it)) => ("[anonymous]", None),
            _ => (
                path,
                file.build_id.as_ref().or(self.build_ids.get(&file.path)),
            ),
        };
        let embedded = self.embedded.get(&file.path);
        // A 64-bit process has its libraries above 4 GiB, but perhaps not its program.
        let is_64 = match file.address > u32::MAX.into() {
            true => Some(true),
            false => (file.inode.is_some() && base_name(path).contains(".so")).then_some(false),
        };
        Identity {
            machine: MachineHint {
                is_64: is_64.or(self.machine.is_64),
                ..self.machine
            },
            mapped: file.inode.as_ref().map(|it| it.1.clone()),
            path: path.to_owned(),
            build_id: build_id.filter(|id| id.iter().any(|&it| it != 0)).cloned(),
            has_names: embedded.is_some_and(|it| !it.symbol.is_empty()),
            ..Identity::default()
        }
    }
}

/// With `base` taken from their addresses.
pub(super) fn symbols(
    file: &SimpleperfFileRecord,
    base: u64,
) -> impl Iterator<Item = (Range<u64>, Vec<u8>)> {
    file.symbol.iter().map(move |symbol| {
        let start = symbol.vaddr.wrapping_sub(base);
        let end = start.saturating_add(symbol.len.max(1).into());
        // Android's linker has this before each of its names, so that none of them demangles.
        let name = symbol.name.strip_prefix("__dl_").unwrap_or(&symbol.name);
        (start..end, name.into())
    })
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
fn placing_by(file: &SimpleperfFileRecord) -> Placing {
    match &file.type_specific_msg {
        Some(SimpleperfTypeSpecificInfo::ElfFile(elf)) => match elf.file_offset_of_min_vaddr {
            u64::MAX => Placing::ByMapping(file.min_vaddr),
            offset => Placing::ByOffset(file.min_vaddr.wrapping_sub(offset)),
        },
        _ => Placing::ByOffset(0),
    }
}
