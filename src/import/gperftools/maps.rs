//! The text at the end of a profile, which says where each file lay in the process.
//!
//! A line `build=FOLDER` sets `$build` for the paths after it. A file marked `(deleted)` is not read
//! from its old path. The program is the first mapped file that is not a `.so`.

use std::ops::Range;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::base::ranges;
use crate::base::target::WordSize;
use crate::import::budget::{Budget, ENTRY};
use crate::import::fault::Fault;
use crate::modules::{Address, Identity, MachineHint, ModuleId, Modules, is_shared_library};

/// A line of `/proc/self/maps`, or the short form `START-END: PATH`.
const MAPPING: &str = r"(?x) ^\s* (?<start>[[:xdigit:]]+) - (?<end>[[:xdigit:]]+)
    (?: : | \s+ (?<access>[-rwxsp]{4}) \s+ (?<offset>[[:xdigit:]]+) \s+ \S+ \s+ [0-9]+ ) \s* (?<path>.*)";

struct Mapping {
    start: u64,
    file_offset: u64,
    file: Identity,
    /// Its file is looked for when a stack first passes through it.
    module: Option<ModuleId>,
}

/// The mappings that hold code.
pub(super) struct Maps {
    list: Vec<Mapping>,
    /// Ascending and disjoint, each with its position in `list`.
    extents: Vec<(Range<u64>, usize)>,
    /// Whether an address has been asked for that is in no known code.
    pub has_missed: bool,
}

impl Maps {
    /// Lines of any other form are passed over, as the format asks.
    pub fn parse(text: &str, word: WordSize, budget: &mut Budget) -> Result<Self, Fault> {
        let form = Regex::new(MAPPING).expect("the pattern is valid");
        let (mut list, mut claims, mut build) = (Vec::new(), Vec::new(), "");
        let mut with_data = FxHashSet::default();
        for line in text.lines() {
            build = line.trim().strip_prefix("build=").unwrap_or(build);
            let Some(found) = form.captures(line) else {
                continue;
            };
            let number = |name| u64::from_str_radix(found.name(name)?.as_str(), 16).ok();
            let Some((start, end)) = number("start").zip(number("end")) else {
                continue;
            };
            let path = found["path"].trim_end();
            budget.spend(
                1 + path.matches("$build").count(),
                ENTRY + build.len() as u64,
            )?;
            let file = identity(&path.replace("$build", build), word);
            if found
                .name("access")
                .is_some_and(|it| !it.as_str().contains('x'))
            {
                with_data.insert(file.path);
                continue;
            }
            let file_offset = number("offset").unwrap_or(0);
            let mapped = Some(file_offset..file_offset.saturating_add(end.saturating_sub(start)));
            claims.push((start..end, list.len()));
            list.push(Mapping {
                start,
                file_offset,
                file: Identity { mapped, ..file },
                module: None,
            });
        }
        // Only a kernel's whole listing, which has the data too, shows how a file was laid out.
        for Mapping { file, .. } in &mut list {
            file.mapped.take_if(|_| !with_data.contains(&file.path));
        }
        Ok(Self {
            list,
            extents: ranges::flatten(claims),
            has_missed: false,
        })
    }

    /// Makes the program the main module, unless the user has named one, and matches the images
    /// that were named even if they have no samples.
    pub fn find_program(&mut self, modules: &mut Modules) {
        // The program may have been renamed, but a library cannot stand for it.
        let is_main = modules.main().is_none_or(|it| !is_shared_library(&it.path));
        let is_program = |it: &Identity| !it.path.starts_with('[') && !is_shared_library(&it.path);
        match self.list.iter_mut().find(|it| is_program(&it.file)) {
            Some(program) => {
                program.file.is_main = is_main;
                program.module(modules);
            }
            // Then the addresses are the main image's own, if there is one.
            None => {
                modules.locate(&Identity {
                    is_main,
                    ..Identity::nowhere()
                });
            }
        }
        for mapping in &mut self.list {
            if modules.has_given_like(&mapping.file) {
                mapping.module(modules);
            }
        }
    }

    /// `None` if no code is known to have been there.
    pub fn locate(&mut self, running: u64, modules: &mut Modules) -> Option<Address> {
        let Some(&index) = ranges::holding(&self.extents, running) else {
            let is_in_image = modules.has_code_at(running);
            self.has_missed |= !is_in_image;
            return is_in_image.then(|| modules.address_of(running));
        };
        let mapping = &mut self.list[index];
        let module = mapping.module(modules);
        let in_file = (running - mapping.start).wrapping_add(mapping.file_offset);
        let offset = modules[module].address_at(in_file);
        Some(Address { module, offset })
    }
}

impl Mapping {
    fn module(&mut self, modules: &mut Modules) -> ModuleId {
        *(self.module).get_or_insert_with(|| modules.locate(&self.file))
    }
}

fn identity(path: &str, word: WordSize) -> Identity {
    Identity {
        machine: MachineHint {
            family: None,
            is_64: Some(word == WordSize::Bits64),
        },
        ..Identity::of_mapping(path)
    }
}
