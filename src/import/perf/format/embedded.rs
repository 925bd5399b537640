//! The symbols that simpleperf stores for each file in which it saw samples.

use std::ops::Range;

use prost::Message;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;

/// simpleperf's numbers for the kinds of file.
const ELF: u32 = 2;
const DEX: u32 = 3;

/// By path.
pub(crate) type EmbeddedFiles = FxHashMap<String, EmbeddedFile>;

/// The newer form of the section is a list of these messages.
#[derive(Message)]
pub(crate) struct EmbeddedFile {
    #[prost(bytes, tag = "1")]
    pub path: Vec<u8>,
    #[prost(uint32, tag = "2")]
    pub kind: u32,
    /// The address of the file's first code.
    #[prost(uint64, tag = "3")]
    pub code_address: u64,
    /// Ascending, once it is among the [`EmbeddedFiles`].
    #[prost(message, repeated, tag = "4")]
    pub symbols: Vec<EmbeddedSymbol>,
    #[prost(message, optional, tag = "6")]
    pub elf: Option<ElfFile>,
}

#[derive(Message)]
pub(crate) struct EmbeddedSymbol {
    #[prost(uint64, tag = "1")]
    pub address: u64,
    #[prost(uint32, tag = "2")]
    pub size: u32,
    #[prost(bytes, tag = "3")]
    pub name: Vec<u8>,
}

#[derive(Message)]
pub(crate) struct ElfFile {
    /// Where in the file its first code is. `u64::MAX` if that is unknown.
    #[prost(uint64, tag = "1")]
    pub code_offset: u64,
}

impl EmbeddedFile {
    /// The older form has the same fields, one after another.
    pub fn read_older(mut fields: Cursor<'_>) -> Option<Self> {
        let path = fields.terminated()?.to_vec();
        let (kind, code_address, count) = (fields.u32()?, fields.u64()?, fields.u32()?);
        let symbols = (0..count).map(|_| {
            Some(EmbeddedSymbol {
                address: fields.u64()?,
                size: fields.u32()?,
                name: fields.terminated()?.to_vec(),
            })
        });
        let symbols = symbols.collect::<Option<_>>()?;
        let code_offset = fields.u64().unwrap_or(u64::MAX);
        Some(Self {
            path,
            kind,
            code_address,
            symbols,
            elf: (kind == ELF).then_some(ElfFile { code_offset }),
        })
    }

    /// Whether it holds Java's bytecode.
    pub fn is_dex(&self) -> bool {
        self.kind == DEX
    }

    pub fn name_at(&self, address: u64) -> Option<&[u8]> {
        let next = self.symbols.partition_point(|it| it.address <= address);
        let symbol = self.symbols[..next].last()?;
        (address - symbol.address < symbol.size.max(1).into()).then_some(&symbol.name)
    }

    /// Each function's addresses, from which `base` is taken, and its name.
    pub fn functions(&self, base: u64) -> impl Iterator<Item = (Range<u64>, Vec<u8>)> {
        self.symbols.iter().map(move |symbol| {
            let start = symbol.address.wrapping_sub(base);
            let end = start.saturating_add(symbol.size.max(1).into());
            // Android's linker has this before each of its names, so that none of them demangles.
            let name = symbol.name.strip_prefix(b"__dl_").unwrap_or(&symbol.name);
            (start..end, name.into())
        })
    }
}
