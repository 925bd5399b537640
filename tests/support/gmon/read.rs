//! Reads an intact file in the tagged or the 4.4BSD layout, and panics on any other.

use super::{Arc, BSD_MAGIC, Bin, Block, Histogram, Layout, Machine, Profile};

impl Profile {
    /// Each record stays apart, even if another has the same addresses.
    pub fn read(bytes: &[u8], machine: Machine) -> Self {
        let mut fields = Fields { bytes, machine };
        match Layout::of(bytes) {
            Layout::Tagged => fields.tagged(),
            _ => fields.bsd44(),
        }
    }
}

struct Fields<'a> {
    /// What is still to be read.
    bytes: &'a [u8],
    machine: Machine,
}

impl Fields<'_> {
    fn skip(&mut self, size: usize) {
        self.bytes = &self.bytes[size..];
    }

    fn int(&mut self, size: usize) -> u64 {
        let bytes = self.bytes.split_off(..size).unwrap().iter();
        let append = |value, &byte| value << 8 | u64::from(byte);
        match self.machine.is_big_endian {
            true => bytes.fold(0, append),
            false => bytes.rfold(0, append),
        }
    }

    fn word(&mut self) -> u64 {
        self.int(self.machine.word)
    }

    fn histogram(&mut self, low: u64, high: u64, bin_count: u32) -> Histogram {
        let bins = (0..bin_count).map(|index| Bin {
            index,
            count: self.int(2),
        });
        Histogram {
            low,
            high,
            bin_count,
            bins: bins.filter(|bin| bin.count > 0).collect(),
        }
    }

    fn tagged(&mut self) -> Profile {
        let mut profile = Profile::default();
        self.skip(20);
        while !self.bytes.is_empty() {
            match self.int(1) {
                0 => {
                    let (low, high, bin_count) = (self.word(), self.word(), self.int(4) as u32);
                    profile.rate = self.int(4) as u32;
                    self.skip(16); // The unit.
                    let histogram = self.histogram(low, high, bin_count);
                    profile.histograms.push(histogram);
                }
                1 => {
                    let (from, to, count) = (self.word(), self.word(), self.int(4));
                    profile.arcs.push(Arc { from, to, count });
                }
                2 => {
                    for _ in 0..self.int(4) {
                        let (address, count) = (self.word(), self.word());
                        profile.blocks.push(Block { address, count });
                    }
                }
                tag => panic!("no record has the tag {tag}"),
            }
        }
        profile
    }

    fn bsd44(&mut self) -> Profile {
        let mut profile = Profile::default();
        let (low, high, size) = (self.word(), self.word(), self.int(4) as usize);
        assert_eq!(self.int(4), BSD_MAGIC);
        profile.rate = self.int(4) as u32;
        self.skip(12);
        let bin_count = (size - 2 * self.machine.word - 24) / 2;
        profile.histograms = vec![self.histogram(low, high, bin_count as u32)];
        while !self.bytes.is_empty() {
            let (from, to) = (self.word(), self.word());
            let count = self.word() & self.machine.largest_bsd_count();
            profile.arcs.push(Arc { from, to, count });
        }
        profile
    }
}
