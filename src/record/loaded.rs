//! What the header of an ELF file in a process's memory says.

use std::ops::Range;

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};

/// This much holds the header, the table of segments and the build id.
pub(super) const HEAD: usize = 2048;

pub(super) struct Loaded {
    /// What was added to its addresses.
    pub bias: u64,
    /// Where its code is running.
    pub code: Vec<Range<u64>>,
    pub build_id: Option<Vec<u8>>,
    /// The length of the file, if its table of sections comes last.
    pub length: u64,
}

impl Loaded {
    /// `head` was read from `address`.
    pub fn parse(head: &[u8], address: u64) -> Option<Self> {
        Self::parse_as::<elf::FileHeader64<Endianness>>(head, address)
            .or_else(|| Self::parse_as::<elf::FileHeader32<Endianness>>(head, address))
    }

    fn parse_as<Elf: FileHeader>(head: &[u8], address: u64) -> Option<Self> {
        let header = Elf::parse(head).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, head).ok()?;
        let loads = segments
            .iter()
            .filter(|it| it.p_type(endian) == elf::PT_LOAD);
        let first = loads.clone().next()?;
        let linked_at = (first.p_vaddr(endian).into()).wrapping_sub(first.p_offset(endian).into());
        let bias = address.wrapping_sub(linked_at);
        let code = loads
            .filter(|it| it.p_flags(endian).contains(elf::PF_X))
            .map(|it| {
                let start = bias.wrapping_add(it.p_vaddr(endian).into());
                start..start.saturating_add(it.p_memsz(endian).into())
            });
        let build_id = segments.iter().find_map(|segment| {
            let notes = segment.notes(endian, head).ok()??;
            let mut notes = notes.map_while(Result::ok);
            notes.find(|it| it.name() == b"GNU" && it.n_type(endian) == elf::NT_GNU_BUILD_ID)
        });
        let sections = u64::from(header.e_shnum(endian)) * u64::from(header.e_shentsize(endian));
        Some(Self {
            bias,
            code: code.collect(),
            build_id: build_id.map(|note| note.desc().to_vec()),
            length: sections.saturating_add(header.e_shoff(endian).into()),
        })
    }
}
