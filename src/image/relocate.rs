//! Gives a relocatable object the addresses that a loader gave it, by rewriting a copy.
//!
//! Sections, symbols and debug information get their addresses. The code stays as it is in the file.

use std::ops::Range;

use object::read::elf::{ElfFile, FileHeader};
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind,
    RelocationTarget, SectionKind,
};

use crate::base::target::ByteOrder;

const EXECUTABLE_TYPE: u64 = 2;

/// `None` if the file is no ELF file, is damaged, or does not fit at `address`.
pub(super) fn at(file: &object::File<'_>, bytes: &[u8], address: u64) -> Option<Vec<u8>> {
    let mut copy = Copy {
        bytes: bytes.to_vec(),
        order: match file.is_little_endian() {
            true => ByteOrder::Little,
            false => ByteOrder::Big,
        },
        starts: lay_out(file, address)?,
    };
    match file {
        object::File::Elf32(elf) => copy.write_addresses(elf)?,
        object::File::Elf64(elf) => copy.write_addresses(elf)?,
        _ => return None,
    }
    for section in file.sections() {
        // Damaged or compressed debug information costs only its lines.
        let Ok(stored) = section.compressed_file_range() else {
            continue;
        };
        let is_debug = section.name().is_ok_and(|name| name.starts_with(".debug"));
        if is_debug && stored.format == object::CompressionFormat::None {
            for (offset, relocation) in section.relocations() {
                copy.relocate(file, stored.offset.saturating_add(offset), &relocation);
            }
        }
    }
    Some(copy.bytes)
}

/// By section number. The code comes first, in the file's order, as NuttX and Linux load it.
fn lay_out(file: &object::File<'_>, mut next: u64) -> Option<Vec<u64>> {
    let is_loaded = |kind| {
        use SectionKind::{Data, ReadOnlyData, ReadOnlyString, Text, UninitializedData};
        matches!(
            kind,
            Text | Data | ReadOnlyData | ReadOnlyString | UninitializedData
        )
    };
    let mut starts = vec![0; file.sections().count() + 1];
    let mut loaded: Vec<_> = file.sections().filter(|it| is_loaded(it.kind())).collect();
    loaded.sort_by_key(|section| section.kind() != SectionKind::Text);
    for section in loaded {
        let start = next.checked_next_multiple_of(section.align().max(1))?;
        *starts.get_mut(section.index().0)? = start;
        next = start.checked_add(section.size())?;
    }
    (file.is_64() || next <= 1 << 32).then_some(starts)
}

struct Copy {
    bytes: Vec<u8>,
    order: ByteOrder,
    starts: Vec<u64>,
}

/// What a relocation does with the value of its symbol.
enum Action {
    Set,
    Add,
    Subtract,
}

impl Copy {
    fn write_addresses<Elf: FileHeader>(&mut self, elf: &ElfFile<'_, Elf>) -> Option<()> {
        // The size of a word, and the places of `sh_addr` and `st_value` in their entries.
        let (word, sh_addr, st_value) = if elf.is_64() { (8, 16, 8) } else { (4, 12, 4) };
        let entry = |table: u64, size: usize, index: usize| {
            table.checked_add(index.checked_mul(size)? as u64)
        };
        self.write(16, 2, EXECUTABLE_TYPE)?;
        let sections = elf.elf_header().e_shoff(elf.endian()).into();
        for (index, start) in self.starts.clone().into_iter().enumerate() {
            let header = entry(sections, size_of::<Elf::SectionHeader>(), index)?;
            self.write(header + sh_addr, word, start)?;
        }
        let symbols = elf.section_by_index(elf.elf_symbol_table().section());
        let (symbols, _) = symbols.ok()?.file_range()?;
        for symbol in elf.symbols() {
            let value = entry(symbols, size_of::<Elf::Sym>(), symbol.index().0)? + st_value;
            // Read from the file, which keeps the Thumb bit.
            let moved = self.read(value, word)?.wrapping_add(self.start_of(&symbol));
            self.write(value, word, moved)?;
        }
        Some(())
    }

    fn start_of<'d>(&self, symbol: &impl ObjectSymbol<'d>) -> u64 {
        let start = symbol.section_index().and_then(|it| self.starts.get(it.0));
        start.copied().unwrap_or(0)
    }

    fn relocate(&mut self, file: &object::File<'_>, at: u64, how: &Relocation) -> Option<()> {
        let RelocationTarget::Symbol(index) = how.target() else {
            return None;
        };
        let symbol = file.symbol_by_index(index).ok()?;
        let value = symbol.address().wrapping_add(self.start_of(&symbol));
        let value = value.wrapping_add_signed(how.addend());
        let (action, bits) = match (file.architecture(), how.flags()) {
            _ if how.kind() == RelocationKind::Absolute => match how.has_implicit_addend() {
                true => (Action::Add, how.size()),
                false => (Action::Set, how.size()),
            },
            (Architecture::Riscv32 | Architecture::Riscv64, RelocationFlags::Elf { r_type }) => {
                riscv_difference(r_type.0)?
            }
            _ => return None,
        };
        let size = usize::from(bits).div_ceil(8);
        let old = self.read(at, size)?;
        let new = match action {
            Action::Set => value,
            Action::Add => old.wrapping_add(value),
            Action::Subtract => old.wrapping_sub(value),
        };
        let mask = u64::MAX.checked_shr(64_u32.checked_sub(bits.into())?)?;
        self.write(at, size, old & !mask | new & mask)
    }

    fn field(at: u64, size: usize) -> Option<Range<usize>> {
        let start = usize::try_from(at).ok().filter(|_| size <= 8)?;
        Some(start..start.checked_add(size)?)
    }

    fn read(&self, at: u64, size: usize) -> Option<u64> {
        Some(self.order.number(self.bytes.get(Self::field(at, size)?)?))
    }

    fn write(&mut self, at: u64, size: usize, value: u64) -> Option<()> {
        let field = self.bytes.get_mut(Self::field(at, size)?)?;
        field.copy_from_slice(&value.to_le_bytes()[..size]);
        if self.order == ByteOrder::Big {
            field.reverse();
        }
        Some(())
    }
}

/// RISC-V's linker may shorten code, so every length is left as the difference of two symbols.
fn riscv_difference(kind: u32) -> Option<(Action, u8)> {
    Some(match kind {
        33..=36 => (Action::Add, 8 << (kind - 33)),
        37..=40 => (Action::Subtract, 8 << (kind - 37)),
        52 => (Action::Subtract, 6),
        53 => (Action::Set, 6),
        54..=56 => (Action::Set, 8 << (kind - 54)),
        _ => return None,
    })
}
