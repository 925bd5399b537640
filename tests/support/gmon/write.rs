//! Writes the records as they are. A count too large for its field takes several records.

use super::{Arc, BSD_MAGIC, Histogram, Layout, Machine, Profile};

impl Profile {
    pub fn bytes(&self, machine: Machine, layout: Layout) -> Vec<u8> {
        let bytes = Vec::new();
        let mut file = File { bytes, machine };
        match layout {
            Layout::Tagged => file.tagged(self),
            Layout::Bsd44 | Layout::OldBsd => file.bsd(self, layout),
        }
        file.bytes
    }
}

/// The parts of `count`, of which none is above `largest`. A count of 0 has one part.
fn parts(count: u64, largest: u64) -> impl Iterator<Item = u64> {
    (0..count.div_ceil(largest).max(1)).map(move |done| (count - done * largest).min(largest))
}

struct File {
    bytes: Vec<u8>,
    machine: Machine,
}

impl File {
    fn int(&mut self, value: u64, size: usize) {
        match self.machine.is_big_endian {
            true => self.bytes.extend(&value.to_be_bytes()[8 - size..]),
            false => self.bytes.extend(&value.to_le_bytes()[..size]),
        }
    }

    fn words(&mut self, first: u64, second: u64) {
        self.int(first, self.machine.word);
        self.int(second, self.machine.word);
    }

    /// Writes the bins of a histogram's record number `record`.
    fn bins(&mut self, histogram: &Histogram, record: u64) {
        let start = self.bytes.len();
        self.bytes
            .resize(start + 2 * histogram.bin_count as usize, 0);
        for bin in &histogram.bins {
            let count = bin.count.saturating_sub(record * 0xffff).min(0xffff) as u16;
            let field = &mut self.bytes[start + 2 * bin.index as usize..][..2];
            field.copy_from_slice(&match self.machine.is_big_endian {
                true => count.to_be_bytes(),
                false => count.to_le_bytes(),
            });
        }
    }

    fn arcs(&mut self, arcs: &[Arc], tag: &[u8], count_size: usize, largest: u64) {
        for arc in arcs {
            for count in parts(arc.count, largest) {
                self.bytes.extend(tag);
                self.words(arc.from, arc.to);
                self.int(count, count_size);
            }
        }
    }

    fn tagged(&mut self, profile: &Profile) {
        self.bytes.extend(b"gmon");
        self.int(1, 4);
        self.bytes.extend([0; 12]);
        for histogram in &profile.histograms {
            for record in 0..histogram.largest().div_ceil(0xffff).max(1) {
                self.bytes.push(0);
                self.words(histogram.low, histogram.high);
                self.int(histogram.bin_count.into(), 4);
                self.int(profile.rate.into(), 4);
                self.bytes.extend(b"seconds\0\0\0\0\0\0\0\0s");
                self.bins(histogram, record);
            }
        }
        self.arcs(&profile.arcs, &[1], 4, u32::MAX.into());
        if !profile.blocks.is_empty() {
            let largest = u64::MAX >> (64 - 8 * self.machine.word);
            let entries = (profile.blocks.iter())
                .flat_map(|it| parts(it.count, largest).map(|count| (it.address, count)));
            let entries = Vec::from_iter(entries);
            self.bytes.push(2);
            self.int(entries.len() as u64, 4);
            for (address, count) in entries {
                self.words(address, count);
            }
        }
    }

    fn bsd(&mut self, profile: &Profile, layout: Layout) {
        assert!(profile.fits_bsd());
        let histogram = &profile.histograms[0];
        let header = 2 * self.machine.word as u64 + if layout == Layout::Bsd44 { 24 } else { 4 };
        self.words(histogram.low, histogram.high);
        self.int(header + 2 * u64::from(histogram.bin_count), 4);
        if layout == Layout::Bsd44 {
            self.int(BSD_MAGIC, 4);
            self.int(profile.rate.into(), 4);
            self.bytes.extend([0; 12]);
        }
        self.bins(histogram, 0);
        let largest = self.machine.largest_bsd_count();
        self.arcs(&profile.arcs, &[], self.machine.word, largest);
    }
}
