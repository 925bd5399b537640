//! Which module is at each address of the target. A process's libraries are looked up when a stack
//! first passes through them.

use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::fault::Fault;
use super::loaded::{HEAD, Loaded};
use super::remote::Client;
use crate::base::target::Target;
use crate::image::Image;
use crate::modules::{Address, Identity, Module, ModuleId, Modules};
use crate::recording::StackEntry;

const AT_PHDR: u64 = 3;
const AT_BASE: u64 = 7;
const AT_SYSINFO_EHDR: u64 = 33;

const PAGE: u64 = 4096;
const VDSO: &str = "[vdso]";
const LARGEST_VDSO: u64 = 256 << 10;
/// How long the list of libraries is trusted.
const FRESH: Duration = Duration::from_secs(1);
/// A call may end a section, and its return address may have the Thumb bit.
const PAST_THE_END: u64 = 2;

/// A file in a process.
#[derive(Debug, Clone, PartialEq, Eq)]
struct LoadedFile {
    header: u64,
    path: String,
    is_main: bool,
}

struct Mapping {
    running: Range<u64>,
    module: ModuleId,
    bias: u64,
    /// `None` on a board, where nothing is unloaded.
    file: Option<LoadedFile>,
}

#[derive(Default)]
pub(super) struct Map {
    mappings: Vec<Mapping>,
    /// The program and the kernel's vDSO. A board has neither.
    lasting: Vec<LoadedFile>,
    libraries: Vec<LoadedFile>,
    listed: Option<Instant>,
    /// The pages that were sought in vain since then.
    unknown: FxHashSet<u64>,
    /// That of the program which the main image stands for.
    pub build_id: Option<Vec<u8>>,
}

impl Map {
    pub fn new(client: &mut Client, modules: &Modules, target: Target) -> Result<Self, Fault> {
        let lasting = lasting_files(client, modules, target)?;
        let mut mappings = Vec::new();
        for (id, module) in modules.iter().filter(|_| lasting.is_empty()) {
            let sections = module.image.iter().flat_map(Image::sections);
            mappings.extend(sections.filter(|it| it.is_code && it.is_loaded).map(|it| {
                let [start, end] = [it.addresses.start, it.addresses.end];
                Mapping {
                    running: start.wrapping_add(module.bias)..end.wrapping_add(module.bias),
                    module: id,
                    bias: module.bias,
                    file: None,
                }
            }));
        }
        Ok(Self {
            mappings,
            lasting,
            listed: Some(Instant::now()),
            ..Self::default()
        })
    }

    pub fn locate(&self, running: u64) -> Option<Address> {
        let holding = |address| {
            self.mappings
                .iter()
                .find(|it| it.running.contains(&address))
        };
        let mapping = holding(running).or_else(|| holding(running.checked_sub(PAST_THE_END)?))?;
        Some(Address {
            module: mapping.module,
            offset: running.wrapping_sub(mapping.bias),
        })
    }

    /// Also for an address that is in no known module.
    pub fn entry_at(&self, running: u64, modules: &Modules) -> StackEntry {
        StackEntry::Code(
            self.locate(running)
                .unwrap_or_else(|| modules.address_of(running)),
        )
    }

    /// `None` until the module has been met.
    pub fn bias_of(&self, module: ModuleId) -> Option<u64> {
        let mapping = self.mappings.iter().find(|it| it.module == module);
        mapping.map(|it| it.bias)
    }

    /// Whether the main image is a library that the process does not seem to have.
    pub fn lacks_main(&self, modules: &Modules) -> bool {
        let name = modules[ModuleId::MAIN].name();
        self.bias_of(ModuleId::MAIN).is_none()
            && !self.lasting.is_empty()
            && self.lasting.iter().all(|file| !file.is_main)
            && self.libraries.iter().all(|file| !file.path.contains(name))
    }

    /// Now and then, since another library may take the place of one that was closed.
    pub fn drop_unloaded(&mut self, client: &mut Client) -> Result<(), Fault> {
        if !self.lasting.is_empty() && self.listed.is_none_or(|it| it.elapsed() > FRESH) {
            self.list_libraries(client)?;
            self.listed = Some(Instant::now());
            self.unknown.clear();
        }
        Ok(())
    }

    fn list_libraries(&mut self, client: &mut Client) -> Result<(), Fault> {
        let rows = client.table("libraries-svr4", "library", ["name", "l_addr"])?;
        let libraries = rows.into_iter().filter_map(|[path, bias]| {
            // A library is linked for address zero, so its header is at its bias.
            let header = u64::from_str_radix(bias.trim_start_matches("0x"), 16).ok()?;
            (self.lasting.iter().all(|it| it.header != header)).then_some(LoadedFile {
                header,
                path,
                is_main: false,
            })
        });
        self.libraries = libraries.collect();
        let is_loaded =
            |file: &LoadedFile| self.lasting.contains(file) || self.libraries.contains(file);
        (self.mappings).retain(|it| it.file.as_ref().is_none_or(is_loaded));
        Ok(())
    }

    /// Tells whether one of these addresses, which could not be located, now can.
    pub fn learn(
        &mut self,
        addresses: &[u64],
        client: &mut Client,
        modules: &mut Modules,
    ) -> Result<bool, Fault> {
        let is_new = |address: &&u64| !self.unknown.contains(&(*address / PAGE));
        let addresses: Vec<u64> = addresses.iter().filter(is_new).copied().collect();
        if addresses.is_empty() || self.lasting.is_empty() {
            return Ok(false);
        }
        self.list_libraries(client)?;
        for &address in &addresses {
            let files = self.lasting.iter().chain(&self.libraries);
            let below = files
                .filter(|it| it.header <= address)
                .max_by_key(|it| it.header);
            let is_mapped = |file| {
                self.mappings
                    .iter()
                    .any(|it| it.file.as_ref() == Some(file))
            };
            if let Some(file) = below.filter(|file| !is_mapped(*file)).cloned() {
                self.add(file, client, modules)?;
            }
            if self.locate(address).is_some() {
                return Ok(true);
            }
        }
        self.unknown.extend(addresses.iter().map(|it| it / PAGE));
        Ok(false)
    }

    fn add(
        &mut self,
        file: LoadedFile,
        client: &mut Client,
        modules: &mut Modules,
    ) -> Result<(), Fault> {
        let Some(loaded) = Loaded::parse(&client.memory(file.header, HEAD)?, file.header) else {
            return Ok(());
        };
        let module = if file.is_main {
            self.build_id = loaded.build_id;
            ModuleId::MAIN
        } else if file.path == VDSO {
            // No file holds it, but all of it is in memory.
            let bytes = client.memory(file.header, loaded.length.min(LARGEST_VDSO) as usize)?;
            modules.add(vdso(&bytes))
        } else {
            modules.locate(&Identity {
                path: file.path.clone(),
                build_id: loaded.build_id,
                ..Identity::default()
            })
        };
        self.mappings
            .extend(loaded.code.into_iter().map(|running| Mapping {
                running,
                module,
                bias: loaded.bias,
                file: Some(file.clone()),
            }));
        Ok(())
    }
}

fn lasting_files(
    client: &mut Client,
    modules: &Modules,
    target: Target,
) -> Result<Vec<LoadedFile>, Fault> {
    let vector = client.document("auxv", "")?.unwrap_or_default();
    let word = target.word.bytes();
    let entry = |key| {
        let pairs = vector
            .chunks_exact(2 * word)
            .map(|pair| pair.split_at(word));
        let mut pairs = pairs.map(|it| [it.0, it.1].map(|it| target.order.number(it)));
        pairs
            .find(|pair| pair[0] == key && pair[1] != 0)
            .map(|pair| pair[1])
    };
    let Some(segments) = entry(AT_PHDR) else {
        return Ok(Vec::new());
    };
    // An Android app is a library, in a program that all apps share.
    let has_section = |name| modules.main_image().is_some_and(|it| it.has_section(name));
    let is_library = entry(AT_BASE).is_some() && has_section(".dynamic") && !has_section(".interp");
    let path = match is_library {
        true => client.document("exec-file", "")?,
        false => None,
    };
    let program = LoadedFile {
        header: segments - segments % PAGE,
        path: path.map_or("[program]".into(), |it| String::from_utf8_lossy(&it).into()),
        is_main: !is_library,
    };
    let vdso = entry(AT_SYSINFO_EHDR).map(|header| LoadedFile {
        header,
        path: VDSO.to_owned(),
        is_main: false,
    });
    Ok([program].into_iter().chain(vdso).collect())
}

fn vdso(bytes: &[u8]) -> Module {
    match Image::parse(Path::new(VDSO), bytes.to_vec().into()).ok() {
        Some(mut image) => {
            image.use_dynamic_symbols();
            Module::of(image)
        }
        None => Module {
            path: VDSO.to_owned(),
            ..Module::default()
        },
    }
}
