//! COFF symbols of PE images, as MinGW and Cygwin link them.

use object::pe;
use object::read::coff::{CoffHeader, Symbol as _};
use object::read::pe::{ImageNtHeaders, PeFile};

use super::{Binding, Place, Section, Symbol, SymbolKind};

pub(super) fn code_and_loaded(flags: pe::SectionFlags) -> (bool, bool) {
    let is_code =
        flags.contains(pe::IMAGE_SCN_CNT_CODE) || flags.contains(pe::IMAGE_SCN_MEM_EXECUTE);
    (is_code, !flags.contains(pe::IMAGE_SCN_MEM_DISCARDABLE))
}

pub(super) fn symbols<'a, Pe: ImageNtHeaders>(
    file: &PeFile<'a, Pe>,
    sections: &'a [Section],
) -> impl Iterator<Item = Symbol<'a>> + use<'a, Pe> {
    let header = file.nt_headers().file_header();
    let table_size = u64::from(header.number_of_symbols()) * pe::IMAGE_SIZEOF_SYMBOL as u64;
    let strings = usize::try_from(u64::from(header.pointer_to_symbol_table()) + table_size).ok();
    let strings = strings
        .and_then(|start| file.data().get(start..))
        .unwrap_or_default();
    let table = header.symbols(file.data()).unwrap_or_default();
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
                Place::Section(index.0 as u32),
                sections.get(index.0)?.addresses.start,
            ),
            None if row.section_number() == pe::IMAGE_SYM_ABSOLUTE => (Place::Absolute, 0),
            None => (Place::Undefined, 0),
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
