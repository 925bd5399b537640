//! Symbols of ELF images.

use object::elf;
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym, SymbolTable};

use super::{Binding, Place, Symbol, SymbolKind};

pub(super) fn code_and_loaded(flags: elf::SectionFlags) -> (bool, bool) {
    let is_loaded = flags.contains(elf::SHF_ALLOC) && !flags.contains(elf::SHF_TLS);
    (flags.contains(elf::SHF_EXECINSTR), is_loaded)
}

pub(super) fn symbols<'a, Elf: FileHeader>(
    file: &ElfFile<'a, Elf>,
    table: &SymbolTable<'a, Elf>,
) -> impl Iterator<Item = Symbol<'a>> + use<'a, Elf> {
    let (endian, table) = (file.endian(), *table);
    let strings = file.elf_section_table().section(table.string_section());
    let strings = strings
        .and_then(|section| section.data(endian, file.data()))
        .unwrap_or_default();
    let is_arm = file.elf_header().e_machine(endian) == elf::EM_ARM;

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
                Ok(Some(section)) => Place::Section(section.0 as u32),
                _ if symbol.is_undefined(endian) || symbol.is_common(endian) => Place::Undefined,
                _ => Place::Absolute,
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
