//! pprof's mappings and locations, as modules and the entries of stacks.

use std::collections::btree_map::Entry;

use rustc_hash::FxHashMap;

use super::{TEXT_BYTE, Tables};
use crate::import::budget::{Budget, ENTRY};
use crate::import::fault::Fault;
use crate::modules::{Address, Identity, MachineHint, ModuleId, Modules, StatedFrame};
use crate::recording::proto::{Function, Location, Mapping};
use crate::recording::{StackEntry, UNFINISHED_STACK, file};

/// Another tool's names are cut to this many bytes, since some views repeat them for each frame.
const LONGEST_NAME: usize = 16 << 10;

/// What a location is in a stack.
#[derive(Clone, Copy)]
pub(super) struct LocationEntry {
    pub entry: StackEntry,
    /// How many frames it makes, with those of inlined functions.
    pub frames: usize,
}

/// By the id of the location.
pub(super) fn entries(
    tables: &Tables,
    modules: &mut Modules,
    budget: &mut Budget,
) -> Result<FxHashMap<u64, LocationEntry>, Fault> {
    let profile = &tables.profile;
    let mut places = LocationReader {
        tables,
        functions: profile.function.iter().map(|it| (it.id, it)).collect(),
        mappings: FxHashMap::default(),
        budget,
        modules,
    };
    places.add_mappings()?;
    let entries = profile.location.iter().map(|it| {
        let (entry, frames) = (places.entry(it)?, it.line.len().max(1));
        Ok((it.id, LocationEntry { entry, frames }))
    });
    entries.collect()
}

struct LocationReader<'a> {
    tables: &'a Tables,
    functions: FxHashMap<u64, &'a Function>,
    mappings: FxHashMap<u64, (&'a Mapping, ModuleId)>,
    budget: &'a mut Budget,
    modules: &'a mut Modules,
}

impl LocationReader<'_> {
    /// The first, which is the program, and each that a location is in.
    fn add_mappings(&mut self) -> Result<(), Fault> {
        let Tables {
            profile, header, ..
        } = self.tables;
        let mut has_names = FxHashMap::<u64, bool>::default();
        for location in &profile.location {
            *has_names.entry(location.mapping_id).or_default() |= !location.line.is_empty();
        }
        for (index, mapping) in profile.mapping.iter().enumerate() {
            if index > 0 && !has_names.contains_key(&mapping.id) {
                continue;
            }
            let stored = header.as_ref().and_then(|it| it.modules.get(index));
            let [path, build_id] =
                [mapping.filename, mapping.build_id].map(|it| self.tables.text(it));
            self.budget.spend(path.len() + build_id.len(), TEXT_BYTE)?;
            // Go has ids of another kind.
            let build_id = hex::decode(build_id).ok();
            // Each part of a journal has mappings of its own.
            let is_first = profile
                .mapping
                .first()
                .is_some_and(|it| it.filename == mapping.filename);
            let file = match path {
                // Here an empty name says only that the file is unknown.
                "" => Identity::nowhere(),
                name => Identity::of_mapping(name),
            };
            let id = self.modules.locate(&Identity {
                build_id: build_id.filter(|id| !id.is_empty()),
                checksum: stored.and_then(|it| it.checksum),
                // Only we keep a checksum by which a file of another name could be held to it.
                is_main: is_first && header.is_some() || index == 0 && path.is_empty(),
                has_names: has_names.get(&mapping.id) == Some(&true),
                machine: MachineHint {
                    family: None,
                    is_64: (mapping.memory_start > u32::MAX.into()).then_some(true),
                },
                ..file
            });
            self.mappings.insert(mapping.id, (mapping, id));
            let module = &mut self.modules[id];
            if let (None, Some(stored)) = (&module.image, stored) {
                let symbols = stored.symbols.iter();
                module.add_symbols(symbols.map(|it| (it.start..it.end, it.name.clone())));
            }
        }
        Ok(())
    }

    fn entry(&mut self, location: &Location) -> Result<StackEntry, Fault> {
        let mapped = self.mappings.get(&location.mapping_id).copied();
        let is_ours = self.tables.is_ours;
        // Outside a recording, 0 may stand for a frame that is only a name, which no image must replace.
        let lacks_image = mapped.is_some_and(|(_, id)| self.modules[id].image.is_none());
        let has_address =
            location.address != 0 || self.tables.header.is_some() || is_ours && lacks_image;
        let address = mapped.filter(|_| has_address);
        let address = address.map(|(mapping, id)| self.address(location.address, mapping, id));
        if let Some(at) = address.filter(|at| self.modules[at.module].image.is_some()) {
            // A target's address that lay in no image was kept as the main one's.
            let is_stray = self.tables.header.is_some() && at.module == ModuleId::MAIN;
            let elsewhere = is_stray
                .then(|| self.modules.beside_main(at.offset))
                .flatten();
            return Ok(StackEntry::Code(elsewhere.unwrap_or(at)));
        }
        let frames = self.frames(location)?;
        Ok(match (address, &frames[..]) {
            (Some(at), []) => StackEntry::Code(at),
            (Some(at), _) if self.state(at, &frames) => StackEntry::Code(at),
            (None, [only]) if is_ours && only.function == file::EXCEPTION => {
                match location.address {
                    file::INTERRUPT_ADDRESS => StackEntry::Interrupt,
                    _ => StackEntry::Exception,
                }
            }
            (None, [only])
                if is_ours && matches!(&*only.function, file::UNFINISHED | UNFINISHED_STACK) =>
            {
                StackEntry::Unfinished
            }
            (None, []) if self.modules.main_image().is_some() => {
                let main = Identity {
                    is_main: true,
                    ..Identity::default()
                };
                self.modules.locate(&main);
                StackEntry::Code(self.modules.address_of(location.address))
            }
            _ => StackEntry::Code(self.without_address(frames)),
        })
    }

    fn address(&self, running: u64, mapping: &Mapping, module: ModuleId) -> Address {
        let is_as_linked = mapping.memory_start == 0 && mapping.file_offset == 0;
        let in_file =
            (running.wrapping_sub(mapping.memory_start)).wrapping_add(mapping.file_offset);
        let offset = match is_as_linked {
            true => running,
            false => self.modules[module].address_at(in_file),
        };
        Address { module, offset }
    }

    /// Says whether the address now has these frames. It may have had others.
    fn state(&mut self, at: Address, frames: &[StatedFrame]) -> bool {
        match self.modules[at.module].frames.entry(at.offset) {
            Entry::Vacant(entry) => entry.insert(frames.to_vec()) == frames,
            Entry::Occupied(entry) => entry.get() == frames,
        }
    }

    /// Frames that are only names, as an interpreter's are, get a module and addresses of their own.
    fn without_address(&mut self, frames: Vec<StatedFrame>) -> Address {
        let module = self.modules.locate(&match frames.is_empty() {
            true => Identity::nowhere(),
            false => Identity {
                path: "[named]".to_owned(),
                ..Identity::default()
            },
        });
        let stated = &mut self.modules[module].frames;
        let offset = stated.len() as u64;
        if !frames.is_empty() {
            stated.insert(offset, frames);
        }
        Address { module, offset }
    }

    /// Outermost first.
    fn frames(&mut self, location: &Location) -> Result<Vec<StatedFrame>, Fault> {
        let longest = if self.tables.is_ours {
            usize::MAX
        } else {
            LONGEST_NAME
        };
        let text = |index| {
            let text = self.tables.text(index);
            Some(&text[..text.floor_char_boundary(longest)]).filter(|text| !text.is_empty())
        };
        let mut frames = Vec::new();
        for line in location.line.iter().rev() {
            let Some(function) = self.functions.get(&line.function_id) else {
                continue;
            };
            let Some(name) = text(function.system_name).or(text(function.name)) else {
                continue;
            };
            let number = u32::try_from(line.line).ok().filter(|&number| number != 0);
            let source = text(function.filename).zip(number);
            // Each frame has a copy of its names.
            let length = name.len() + source.map_or(0, |it| it.0.len());
            self.budget.spend(1, ENTRY + TEXT_BYTE * length as u64)?;
            frames.push(StatedFrame {
                function: name.to_owned(),
                line: source.map(|(path, number)| (path.to_owned(), number)),
            });
        }
        Ok(frames)
    }
}
