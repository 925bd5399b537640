//! COFF symbols of PE images, as MinGW and Cygwin link them, and of DJGPP's.

use object::pe;
use object::read::coff::{CoffHeader, Symbol as _};

use super::{Binding, Section, Symbol, SymbolKind, SymbolSection};

pub(super) fn code_and_loaded(flags: pe::SectionFlags) -> (bool, bool) {
    let is_code =
        flags.contains(pe::IMAGE_SCN_CNT_CODE) || flags.contains(pe::IMAGE_SCN_MEM_EXECUTE);
    (is_code, !flags.contains(pe::IMAGE_SCN_MEM_DISCARDABLE))
}

/// DJGPP puts a small DOS program before its images. Zero for any other file.
pub(super) fn after_dos_stub(file: &[u8]) -> usize {
    let [b'M', b'Z', a, b, c, d, ..] = *file else {
        return 0;
    };
    let (in_last_page, pages) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
    let unused = usize::from(in_last_page.wrapping_neg() % 512);
    let length = (usize::from(pages) * 512).saturating_sub(unused);
    let is_pe = object::FileKind::parse(file).is_ok();
    match file.get(length..) {
        Some([0x4c, 0x01, ..]) if !is_pe => length,
        _ => 0,
    }
}

/// A bare COFF file that is a program, not an object file.
pub(super) fn is_linked(file: &object::File<'_>) -> bool {
    matches!(file, object::File::Coff(coff)
        if coff.coff_header().characteristics().contains(pe::IMAGE_FILE_EXECUTABLE_IMAGE))
}

/// PE counts a symbol's value from the start of one of its `sections`. DJGPP gives the address.
pub(super) fn symbols<'a>(
    header: &'a pe::ImageFileHeader,
    data: &'a [u8],
    sections: Option<&'a [Section]>,
) -> impl Iterator<Item = Symbol<'a>> {
    let table_size = u64::from(header.number_of_symbols()) * pe::IMAGE_SIZEOF_SYMBOL as u64;
    let strings = usize::try_from(u64::from(header.pointer_to_symbol_table()) + table_size).ok();
    let strings = strings
        .and_then(|start| data.get(start..))
        .unwrap_or_default();
    let table = header.symbols(data).unwrap_or_default();
    let rows: Vec<_> = table.iter().map(|(_, row)| row).collect();

    rows.into_iter().filter_map(move |row| {
        let binding = match row.storage_class() {
            pe::IMAGE_SYM_CLASS_EXTERNAL => Binding::Global,
            pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => Binding::Weak,
            pe::IMAGE_SYM_CLASS_STATIC | pe::IMAGE_SYM_CLASS_LABEL => Binding::Local,
            _ => return None,
        };
        let strings = match *row.raw_name() {
            [0, 0, 0, 0, a, b, c, d] => strings.get(u32::from_le_bytes([a, b, c, d]) as usize..)?,
            _ => row.raw_name(),
        };
        let (place, base) = match row.section() {
            Some(index) => (
                SymbolSection::Section(index.0 as u32),
                sections.map_or(Some(0), |all| Some(all.get(index.0)?.addresses.start))?,
            ),
            None if row.section_number() == pe::IMAGE_SYM_ABSOLUTE => (SymbolSection::Absolute, 0),
            None => (SymbolSection::Undefined, 0),
        };
        // Binutils sees the type of external symbols alone, so a static function is a label.
        let kind =
            if binding != Binding::Local && row.derived_type() == pe::IMAGE_SYM_DTYPE_FUNCTION {
                SymbolKind::Function
            } else if binding == Binding::Local && strings.starts_with(b".") {
                SymbolKind::Marker
            } else {
                SymbolKind::Label
            };
        Some(Symbol {
            strings,
            address: base.wrapping_add(row.value().into()),
            size: 0,
            place,
            kind,
            binding,
            is_hidden: false,
            is_thumb: false,
        })
    })
}
