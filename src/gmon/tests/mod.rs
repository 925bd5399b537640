//! Tests of reading and writing. Their input is assembled by hand, not by the writer.

mod damage;
mod fuzz_finds;
mod layouts;
pub(crate) mod properties;
mod summing;

use super::decode::TARGETS;
use super::{Arc, Bin, Format, Histogram, Profile, ReadOptions, Reader};
use crate::base::error::Error;
use crate::base::target::{ByteOrder, Target};

pub(crate) const LE32: Target = TARGETS[0];
pub(crate) const LE64: Target = TARGETS[1];
pub(crate) const BE32: Target = TARGETS[2];

pub(crate) const SALVAGE: ReadOptions = ReadOptions {
    drops_cut_arc: false,
    format: Format::Auto,
    salvage: true,
    mixed_rates: false,
};

pub(crate) const LOW: u64 = 0x1000;

/// Assembles a profile's bytes.
pub(crate) struct Builder {
    pub bytes: Vec<u8>,
    target: Target,
}

impl Builder {
    pub fn tagged(target: Target) -> Self {
        Self::with_version(target, 1)
    }

    fn with_version(target: Target, version: u64) -> Self {
        let bytes = b"gmon".to_vec();
        Self { bytes, target }.int(version, 4).raw(&[0; 12])
    }

    /// A BSD header and bins of four bytes from `LOW`. Without a rate, it is the old layout.
    pub fn bsd(target: Target, rate: Option<u64>, bins: &[u16]) -> Self {
        let header = 2 * target.word.bytes() + if rate.is_some() { 24 } else { 4 };
        let range = [LOW, LOW + 4 * bins.len() as u64];
        let bytes = Vec::new();
        let start = Self { bytes, target }
            .words(&range)
            .int((header + 2 * bins.len()) as u64, 4);
        match rate {
            Some(rate) => start.int(0x51879, 4).int(rate, 4).raw(&[0; 12]).bins(bins),
            None => start.bins(bins),
        }
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.bytes.extend(bytes);
        self
    }

    fn int(self, value: u64, size: usize) -> Self {
        let mut bytes = value.to_le_bytes()[..size].to_vec();
        if self.target.order == ByteOrder::Big {
            bytes.reverse();
        }
        self.raw(&bytes)
    }

    pub fn words(self, words: &[u64]) -> Self {
        let size = self.target.word.bytes();
        words.iter().fold(self, |all, &word| all.int(word, size))
    }

    fn bins(self, bins: &[u16]) -> Self {
        bins.iter().fold(self, |all, &bin| all.int(bin.into(), 2))
    }

    fn histogram_body(self, range: [u64; 2], rate: u64, bins: &[u16]) -> Self {
        let header = self.words(&range).int(bins.len() as u64, 4).int(rate, 4);
        header.raw(b"seconds\0\0\0\0\0\0\0\0s").bins(bins)
    }

    pub fn histogram(self, range: [u64; 2], rate: u64, bins: &[u16]) -> Self {
        self.raw(&[0]).histogram_body(range, rate, bins)
    }

    pub fn arc(self, from: u64, to: u64, count: u64) -> Self {
        self.raw(&[1]).words(&[from, to]).int(count, 4)
    }
}

/// 600 bins, few of them used, with ten samples (`0a`) in some.
fn sample_bins() -> Vec<u16> {
    let mut bins = vec![0; 600];
    for (index, count) in [(3, 10), (40, 7), (300, 10), (301, 0x6261), (599, 10)] {
        bins[index] = count;
    }
    bins
}

fn sample_arcs() -> impl Iterator<Item = [u64; 3]> {
    (0..9).map(|n| [LOW + 8 * n, LOW + 0x100 + 16 * n, 20 + n])
}

/// The same small run in the tagged, 4.4BSD and old BSD layouts.
pub(crate) fn samples(target: Target) -> [Vec<u8>; 3] {
    let bins = sample_bins();
    let tagged = Builder::tagged(target).histogram([LOW, LOW + 2400], 100, &bins);
    let tagged = sample_arcs().fold(tagged, |all, [from, to, count]| all.arc(from, to, count));
    let bsd = |rate| {
        sample_arcs().fold(Builder::bsd(target, rate, &bins), |all, arc| {
            all.words(&arc)
        })
    };
    [tagged.bytes, bsd(Some(100)).bytes, bsd(None).bytes]
}

pub(crate) fn read_with(
    files: &[&[u8]],
    target: Target,
    options: ReadOptions,
) -> Result<Profile, Error> {
    let mut reader = Reader::new(target, options);
    for bytes in files {
        for dump in Profile::parse_each("gmon.out", bytes, target, options)? {
            reader.add(dump)?;
        }
    }
    Ok(reader.finish())
}

#[track_caller]
pub(crate) fn read(bytes: &[u8], target: Target) -> Profile {
    read_with(&[bytes], target, ReadOptions::default()).unwrap()
}

/// Asserts that the bytes are refused with a message that holds `expected`.
#[track_caller]
pub(crate) fn assert_refused(bytes: &[u8], target: Target, expected: &str) {
    let error = read_with(&[bytes], target, ReadOptions::default())
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("gmon.out") && error.contains(expected),
        "{error}"
    );
}

/// A profile without the record of where it came from.
pub(crate) fn contents(profile: Profile) -> Profile {
    Profile {
        sources: Vec::new(),
        ..profile
    }
}

fn written(profile: &Profile, target: Target, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.write(target, format, &mut bytes).unwrap();
    bytes
}

fn arc(from: u64, to: u64, count: u64) -> Arc {
    Arc { from, to, count }
}

fn bins_of(histogram: &Histogram) -> Vec<(u32, u64)> {
    histogram
        .bins
        .iter()
        .map(|&Bin { index, count }| (index, count))
        .collect()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(bytes, flate2::Compression::fast());
    std::io::copy(&mut encoder, &mut packed).unwrap();
    packed
}
