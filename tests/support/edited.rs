//! A fixture's image and profile, to be changed before the command reads them.

use std::fs;

use object::{Object, ObjectSection, ObjectSymbol};

use super::gmon::{Bin, Histogram, Layout, Machine, Profile};
use super::{Run, fixture, run};

pub struct Edited {
    pub image: Vec<u8>,
    pub profile: Profile,
    pub machine: Machine,
    /// The layout that the profile came in.
    layout: Layout,
}

impl Edited {
    pub fn of(name: &str) -> Self {
        let [image, bytes] =
            ["image", "gmon.out"].map(|it| fs::read(fixture(name).join(it)).unwrap());
        let machine = Machine::of(&image).unwrap();
        Self {
            image,
            profile: Profile::read(&bytes, machine),
            machine,
            layout: Layout::of(&bytes),
        }
    }

    /// Where a symbol starts, without the Thumb bit.
    pub fn address(&self, name: &str) -> u64 {
        let file = object::File::parse(&*self.image).unwrap();
        let is_arm = file.architecture() == object::Architecture::Arm;
        file.symbol_by_name(name).unwrap().address() & !u64::from(is_arm)
    }

    /// Where the first stub of an x86 image's PLT starts.
    pub fn stub_address(&self) -> u64 {
        let file = object::File::parse(&*self.image).unwrap();
        file.section_by_name(".plt").unwrap().address() + 16
    }

    /// The image's code from `address` on.
    pub fn code(&mut self, address: u64) -> &mut [u8] {
        let file = object::File::parse(&*self.image).unwrap();
        let text = file.section_by_name(".text").unwrap();
        let (offset, size) = text.file_range().unwrap();
        let start = offset + address - text.address();
        &mut self.image[start as usize..(offset + size) as usize]
    }

    /// Gives a symbol or a section a name that is no longer.
    pub fn rename(&mut self, old: &str, new: &str) {
        let (old, mut new) = (format!("{old}\0"), new.as_bytes().to_vec());
        assert!(new.len() < old.len());
        new.resize(old.len(), 0);
        let places: Vec<_> = memchr::memmem::find_iter(&self.image, &old).collect();
        assert!(!places.is_empty(), "{old}");
        for at in places {
            self.image[at..at + new.len()].copy_from_slice(&new);
        }
    }

    /// Replaces the samples, and divides the same range into bins of about `bin_bytes`.
    pub fn sample(&mut self, bin_bytes: u64, samples: &[(u64, u64)]) {
        let Histogram { low, high, .. } = self.profile.histograms[0];
        let high = low + (high - low).next_multiple_of(bin_bytes);
        self.profile.histograms = vec![histogram(low, high, bin_bytes, samples)];
    }

    pub fn drop_arcs(&mut self) {
        self.profile.arcs.clear();
    }

    pub fn bytes(&self, layout: Layout) -> Vec<u8> {
        self.profile.bytes(self.machine, layout)
    }

    /// Runs the command on the image and the profile, which keeps its layout if it still fits that.
    pub fn run(&self, flags: &str) -> Run {
        let layout = match self.profile.fits_bsd() {
            true => self.layout,
            false => Layout::Tagged,
        };
        self.run_on(&[&self.bytes(layout)], flags)
    }

    /// Runs the command on the image and `files`, which are named `1`, `2` and so on.
    pub fn run_on(&self, files: &[&[u8]], flags: &str) -> Run {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("image"), &self.image).unwrap();
        let mut arguments = format!("{flags} image");
        for (bytes, number) in files.iter().zip(1..) {
            fs::write(folder.path().join(format!("{number}")), bytes).unwrap();
            arguments += &format!(" {number}");
        }
        run(folder.path(), &arguments)
    }
}

/// `samples` are addresses with their counts, in ascending order.
pub fn histogram(low: u64, high: u64, bin_bytes: u64, samples: &[(u64, u64)]) -> Histogram {
    let bins = samples.iter().map(|&(address, count)| Bin {
        index: ((address - low) / bin_bytes) as u32,
        count,
    });
    Histogram {
        low,
        high,
        bin_count: (high - low).div_ceil(bin_bytes) as u32,
        bins: bins.collect(),
    }
}
