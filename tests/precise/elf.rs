//! Small ELF images with just the sections and symbols that a test is about.

pub const X86_64: u16 = 62;
pub const S390: u16 = 22;

pub const CODE: u64 = 6;
pub const DATA: u64 = 3;

/// A symbol's binding and type.
pub const FUNCTION: u8 = 0x12;
pub const STATIC: u8 = 0x02;
pub const LABEL: u8 = 0x10;
pub const LOCAL_LABEL: u8 = 0x00;
pub const OBJECT: u8 = 0x11;

pub struct Elf {
    machine: u16,
    file: Vec<u8>,
    headers: Vec<[u64; 8]>,
    symbols: Vec<u8>,
    strings: Vec<u8>,
}

impl Elf {
    pub fn new(machine: u16) -> Self {
        Self {
            machine,
            file: vec![0; 64],
            headers: vec![[0; 8]],
            symbols: vec![0; 24],
            strings: vec![0],
        }
    }

    pub fn section(mut self, name: &str, flags: u64, address: u64, bytes: &[u8]) -> Self {
        let name = self.string(name);
        self.append([name | 1 << 32, flags, address, 0], bytes);
        self
    }

    /// Adds a symbol to the latest section.
    pub fn symbol(mut self, name: &str, info: u8, address: u64, size: u64) -> Self {
        let section = self.headers.len() as u64 - 1;
        let first = self.string(name) | u64::from(info) << 32 | section << 48;
        let fields = [first, address, size].map(u64::to_le_bytes);
        self.symbols.extend(fields.as_flattened());
        self
    }

    pub fn finish(mut self) -> Vec<u8> {
        let (symbols, strings) = (self.symbols.clone(), self.strings.clone());
        let string_table = self.headers.len() as u64 + 1;
        self.append([2 << 32, 0, 0, string_table], &symbols);
        self.append([3 << 32, 0, 0, 0], &strings);

        let (mut file, count) = (self.file, self.headers.len() as u16);
        let headers_at = file.len() as u64;
        file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        file[16..22].copy_from_slice([2, self.machine, 1].map(u16::to_le_bytes).as_flattened());
        file[40..48].copy_from_slice(&headers_at.to_le_bytes());
        let sizes = [64, 0, 0, 64, count, count - 1].map(u16::to_le_bytes);
        file[52..64].copy_from_slice(sizes.as_flattened());
        file.extend(self.headers.iter().flatten().flat_map(|n| n.to_le_bytes()));
        file
    }

    fn string(&mut self, text: &str) -> u64 {
        let offset = self.strings.len() as u64;
        self.strings.extend(text.bytes().chain([0]));
        offset
    }

    fn append(&mut self, [name_and_type, flags, address, link]: [u64; 4], bytes: &[u8]) {
        let (offset, size) = (self.file.len() as u64, bytes.len() as u64);
        (self.headers).push([name_and_type, flags, address, offset, size, link, 8, 24]);
        self.file.extend(bytes);
        self.file.resize(self.file.len().next_multiple_of(8), 0);
    }
}
