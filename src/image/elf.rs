//! Symbols and imports of ELF images.

use object::read::elf::{Crel, ElfFile, FileHeader, SectionHeader, Sym};
use object::{SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::arch::Arch;
use super::plt::Import;
use super::{Binding, Image, Symbol, SymbolKind, SymbolSection};

pub(super) fn code_and_loaded(flags: elf::SectionFlags) -> (bool, bool) {
    let is_loaded = flags.contains(elf::SHF_ALLOC) && !flags.contains(elf::SHF_TLS);
    (flags.contains(elf::SHF_EXECINSTR), is_loaded)
}

pub(super) fn symbols<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
    is_dynamic: bool,
    arch: &Arch,
) -> impl Iterator<Item = Symbol<'a>> + use<'a, Elf> {
    let endian = file.endian();
    let table = *match is_dynamic {
        true => file.elf_dynamic_symbol_table(),
        false => file.elf_symbol_table(),
    };
    let strings = file.elf_section_table().section(table.string_section());
    let strings = strings
        .and_then(|section| section.data(endian, file.data()))
        .unwrap_or_default();
    let is_arm = arch.has_thumb_symbols;

    table.enumerate().skip(1).map(move |(index, symbol)| {
        let kind = match symbol.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_ARM_TFUNC if is_arm => SymbolKind::Function,
            elf::STT_GNU_IFUNC => SymbolKind::Resolver,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Object,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            elf::STT_FILE | elf::STT_SECTION => SymbolKind::Marker,
            _ => SymbolKind::Label,
        };
        let value: u64 = symbol.st_value(endian).into();
        let is_code = matches!(kind, SymbolKind::Function | SymbolKind::Resolver);
        let is_thumb = is_arm && is_code && value & 1 == 1;
        Symbol {
            strings: strings
                .get(symbol.st_name(endian) as usize..)
                .unwrap_or_default(),
            address: value - u64::from(is_thumb),
            size: symbol.st_size(endian).into(),
            place: match table.symbol_section(endian, symbol, index) {
                Ok(Some(section)) => SymbolSection::Section(section.0 as u32),
                _ if symbol.is_undefined(endian) || symbol.is_common(endian) => {
                    SymbolSection::Undefined
                }
                _ => SymbolSection::Absolute,
            },
            kind,
            binding: match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_GLOBAL => Binding::Global,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Other,
            },
            is_hidden: symbol.st_visibility() == elf::STV_HIDDEN,
            is_thumb,
        }
    })
}

impl Image {
    /// The address of what it exports under `name`, and whether that is a resolver. Of several
    /// versions it is the one that programs are linked with today.
    pub(crate) fn export(&self, name: &[u8]) -> Option<(u64, bool)> {
        match self.file()? {
            object::File::Elf32(file) => export_of(&file, name),
            object::File::Elf64(file) => export_of(&file, name),
            _ => None,
        }
    }
}

fn export_of<Elf: FileHeader>(file: &ElfFile<'_, Elf>, name: &[u8]) -> Option<(u64, bool)> {
    let (endian, data, sections) = (file.endian(), file.data(), file.elf_section_table());
    let symbols = file.elf_dynamic_symbol_table();
    let versions = sections.versions(endian, data).ok()?.unwrap_or_default();
    let (_, symbol) = match sections.gnu_hash(endian, data).ok()? {
        Some((table, _)) => table.find(endian, name, elf::gnu_hash(name), None, symbols, &versions),
        None => {
            let (table, _) = sections.hash(endian, data).ok()??;
            table.find(endian, name, elf::hash(name), None, symbols, &versions)
        }
    }?;
    let is_resolver = symbol.st_type() == elf::STT_GNU_IFUNC;
    (!symbol.is_undefined(endian)).then_some((symbol.st_value(endian).into(), is_resolver))
}

pub(super) fn needed_libraries<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
) -> Option<Vec<&'a [u8]>> {
    let table = file.elf_dynamic_table().ok()?;
    let needed = table.iter().filter(|entry| entry.tag == elf::DT_NEEDED);
    Some(needed.flat_map(|entry| table.string(entry)).collect())
}

/// What the dynamic linker puts in each slot of the global offset table, by the slot's address.
pub(super) fn imports(image: &Image, resolved: elf::RelocationType) -> FxHashMap<u64, Import<'_>> {
    match image.file() {
        Some(object::File::Elf32(file)) => imports_of(image, &file, resolved),
        Some(object::File::Elf64(file)) => imports_of(image, &file, resolved),
        _ => FxHashMap::default(),
    }
}

fn imports_of<'a, Elf: FileHeader>(
    image: &'a Image,
    file: &ElfFile<'a, Elf>,
    resolved: elf::RelocationType,
) -> FxHashMap<u64, Import<'a>> {
    let (endian, data) = (file.endian(), file.data());
    let table = file.elf_dynamic_symbol_table();
    let import = |relocation: &Crel| {
        if relocation.r_type == resolved {
            // A relocation without an addend keeps it in the slot.
            let slot = image.bytes_at(relocation.r_offset..u64::MAX).first_chunk();
            let resolver = match relocation.r_addend {
                0 => u32::from_le_bytes(*slot?).into(),
                addend => addend as u64,
            };
            return Some(Import::Resolved(image.arch.code_address(resolver)));
        }
        let symbol = table.symbol(SymbolIndex(relocation.r_sym as usize)).ok()?;
        let address: u64 = symbol.st_value(endian).into();
        Some(Import::Named {
            name: table.symbol_name(endian, symbol).ok()?,
            definition: (!symbol.is_undefined(endian)).then_some(image.arch.code_address(address)),
        })
    };

    let tables = [".got", ".got.plt"].map(|name| image.own_section(name));
    let is_slot = |at| tables.iter().flatten().any(|t| t.addresses.contains(&at));
    let mut imports = FxHashMap::default();
    let mut add = |relocation: Crel| {
        if is_slot(relocation.r_offset) {
            imports.extend(import(&relocation).map(|import| (relocation.r_offset, import)));
        }
    };
    // A linker writes two or three such sections. Damage can make thousands, each of the whole file.
    const MOST_SECTIONS: usize = 8;
    let dynamic = file.elf_section_table().iter().filter(|section| {
        matches!(section.sh_type(endian), elf::SHT_REL | elf::SHT_RELA)
            && section.sh_flags(endian).contains(elf::SHF_ALLOC)
    });
    for section in dynamic.take(MOST_SECTIONS) {
        if let Ok(Some((rows, _))) = section.rel(endian, data) {
            rows.iter().for_each(|row| add(Crel::from_rel(row, endian)));
        }
        if let Ok(Some((rows, _))) = section.rela(endian, data) {
            (rows.iter()).for_each(|row| add(Crel::from_rela(row, endian, false)));
        }
    }
    imports
}
