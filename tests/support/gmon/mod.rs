//! A model of a `gmon.out` that shares no code with rgprof's reader and writer.

mod read;
mod write;

use object::Object;

const BSD_MAGIC: u64 = 0x51879;

/// What a profile's bytes depend on, but do not state.
#[derive(Clone, Copy)]
pub struct Machine {
    /// The bytes in an address.
    pub word: usize,
    pub is_big_endian: bool,
    /// MinGW writes only the lower half of an arc's 64-bit count.
    pub is_windows: bool,
}

impl Machine {
    pub const LE32: Self = Self {
        word: 4,
        is_big_endian: false,
        is_windows: false,
    };
    pub const LE64: Self = Self {
        word: 8,
        ..Self::LE32
    };

    /// The machine that an image is for, unless the image is too damaged to tell.
    pub fn of(image: &[u8]) -> Option<Self> {
        let file = object::File::parse(image).ok()?;
        Some(Self {
            word: if file.is_64() { 8 } else { 4 },
            is_big_endian: !file.is_little_endian(),
            is_windows: file.format() == object::BinaryFormat::Pe,
        })
    }

    /// The largest count that one arc of a BSD layout holds.
    pub fn largest_bsd_count(self) -> u64 {
        match self.word {
            8 if !self.is_windows => u64::MAX,
            _ => u32::MAX.into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Tagged,
    Bsd44,
    /// It states no rate. The model writes it, but does not read it.
    OldBsd,
}

#[derive(Clone, Default)]
pub struct Profile {
    /// Samples per second.
    pub rate: u32,
    pub histograms: Vec<Histogram>,
    pub arcs: Vec<Arc>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Histogram {
    pub low: u64,
    pub high: u64,
    pub bin_count: u32,
    /// The bins that hold samples.
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy)]
pub struct Bin {
    pub index: u32,
    pub count: u64,
}

#[derive(Clone, Copy)]
pub struct Arc {
    pub from: u64,
    pub to: u64,
    pub count: u64,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub address: u64,
    pub count: u64,
}

impl Layout {
    /// The layout of a file that the model can read.
    pub fn of(bytes: &[u8]) -> Self {
        match bytes.starts_with(b"gmon") {
            true => Self::Tagged,
            false => Self::Bsd44,
        }
    }
}

impl Profile {
    pub fn total_samples(&self) -> u64 {
        let bins = self.histograms.iter().flat_map(|it| &it.bins);
        bins.map(|bin| bin.count).sum()
    }

    /// Subtracts `bias` from every address, wrapping. A caller of 0 is unknown, so it stays.
    pub fn shift(&mut self, bias: u64) {
        let histograms = self.histograms.iter_mut();
        let ranges = histograms.flat_map(|it| [&mut it.low, &mut it.high]);
        let ends = self.arcs.iter_mut().flat_map(|arc| {
            let from = (arc.from != 0).then_some(&mut arc.from);
            from.into_iter().chain([&mut arc.to])
        });
        let blocks = self.blocks.iter_mut().map(|it| &mut it.address);
        for address in ranges.chain(ends).chain(blocks) {
            *address = address.wrapping_sub(bias);
        }
    }

    /// Whether a BSD layout can hold the profile: one histogram of 16-bit bins, and no blocks.
    pub fn fits_bsd(&self) -> bool {
        let is_one_record = matches!(&self.histograms[..], [only] if only.largest() <= 0xffff);
        is_one_record && self.blocks.is_empty()
    }
}

impl Histogram {
    fn largest(&self) -> u64 {
        self.bins.iter().map(|bin| bin.count).max().unwrap_or(0)
    }
}
