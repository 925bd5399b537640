//! A row of a symbol table, whatever the format.

#[derive(Debug, Clone, Copy)]
pub(crate) struct Symbol<'a> {
    /// The string table from this name onwards. Most names are never needed, so their ends are
    /// found late.
    pub strings: &'a [u8],
    /// Without the Thumb bit.
    pub address: u64,
    /// Zero where unknown.
    pub size: u64,
    pub place: SymbolSection,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub is_hidden: bool,
    pub is_thumb: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolSection {
    /// An index into [`super::Image::sections`].
    Section(u32),
    Absolute,
    Undefined,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Function,
    /// The resolver of an indirect function.
    Resolver,
    Object,
    ThreadLocal,
    /// Of no stated type, as in assembly code and linker scripts.
    Label,
    /// Names a file or a section.
    Marker,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    Local,
    Global,
    Weak,
    /// `STB_GNU_UNIQUE`, and bindings of other systems.
    Other,
}

impl<'a> Symbol<'a> {
    pub fn name(&self) -> &'a [u8] {
        match memchr::memchr(0, self.strings) {
            Some(end) => &self.strings[..end],
            None => self.strings,
        }
    }

    /// The letter of an ARM, AArch64 or RISC-V mapping symbol, which marks where code of one
    /// instruction set (`a`, `t`, `x`) or data (`d`) begins.
    pub fn mapping(&self) -> Option<u8> {
        match *self.strings {
            [b'$', letter @ (b'a' | b't' | b'x' | b'd'), ..]
                if self.kind == SymbolKind::Label && self.binding == Binding::Local =>
            {
                Some(letter)
            }
            _ => None,
        }
    }
}
