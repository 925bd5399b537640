//! What a profile's bytes do not say about themselves, and its image does.

/// The size of an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordSize {
    /// Four bytes.
    Bits32,
    /// Eight bytes.
    Bits64,
}

impl WordSize {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Bits32 => 4,
            Self::Bits64 => 8,
        }
    }
}

/// The order of an integer's bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// The value of up to eight bytes.
    pub(crate) fn number(self, bytes: &[u8]) -> u64 {
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }

    pub(crate) fn for_gimli(self) -> gimli::RunTimeEndian {
        match self {
            Self::Little => gimli::RunTimeEndian::Little,
            Self::Big => gimli::RunTimeEndian::Big,
        }
    }
}

/// The machine that wrote a profile, as far as decoding depends on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The size of an address.
    pub(crate) word: WordSize,
    /// The byte order.
    pub(crate) order: ByteOrder,
    /// The image is a PE file. MinGW leaves half of each 64-bit arc count unwritten.
    pub(crate) windows: bool,
}

impl Target {
    /// A target other than Windows.
    pub(crate) const fn new(word: WordSize, order: ByteOrder) -> Self {
        Self {
            word,
            order,
            windows: false,
        }
    }
}
