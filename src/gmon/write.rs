//! Writes a profile that GNU gprof reads with every sample and call.

use std::io::{self, BufWriter, Read, Write};

use super::{Arc, Format, Histogram, Layout, Profile, bsd, rebin, tagged};
use crate::base::target::{ByteOrder, Target, WordSize};
use crate::base::unit::Unit;

const LARGEST_BIN: u64 = u16::MAX as u64;

/// One count is spread over at most this many records. No real run comes near it.
const MAX_REPEATS: u64 = 1 << 16;

impl Profile {
    /// Writes the profile as GNU gprof's `-s` does, but with addresses as they are and nothing
    /// lost: a count too large for its field is spread over repeated records, and histograms
    /// that GNU would refuse together are put on one grid. A profile that a BSD layout cannot
    /// hold is written in the tagged layout, whatever `format` says.
    ///
    /// # Errors
    ///
    /// If `out` fails, or a count needs more than 65,536 records.
    pub(crate) fn write(
        &self,
        target: Target,
        format: Format,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let histograms = rebin::for_gnu(&self.histograms, largest_word(target));
        let mut encoder = Encoder {
            out: BufWriter::with_capacity(64 << 10, out),
            target,
        };
        match (self.bsd_layout(format), &*histograms) {
            (Some(layout), [histogram]) if largest_bin(histogram) <= LARGEST_BIN => {
                encoder.bsd(self, histogram, layout)?;
            }
            _ => encoder.tagged(self, &histograms)?,
        }
        encoder.out.flush()
    }

    /// The BSD layout that `format` asks for, if it can state all but the histograms.
    fn bsd_layout(&self, format: Format) -> Option<Layout> {
        if self.rate == 0 || self.unit != Unit::Seconds || !self.blocks.is_empty() {
            return None;
        }
        match format {
            Format::Auto | Format::Magic => None,
            Format::Bsd if self.rate == bsd::DEFAULT_RATE => Some(Layout::OldBsd),
            Format::Bsd | Format::Bsd44 => Some(Layout::Bsd44),
        }
    }
}

fn largest_word(target: Target) -> u64 {
    match target.word {
        WordSize::Bits32 => u32::MAX.into(),
        WordSize::Bits64 => u64::MAX,
    }
}

fn largest_bin(histogram: &Histogram) -> u64 {
    let counts = histogram.bins.iter().map(|bin| bin.count);
    counts.max().unwrap_or(0)
}

/// How many records of at most `largest` each are needed for `count`.
fn repeats(count: u64, largest: u64) -> io::Result<u64> {
    match count.div_ceil(largest).max(1) {
        repeats @ ..=MAX_REPEATS => Ok(repeats),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("a count of {count} is too large to write"),
        )),
    }
}

/// The part of `count` that goes in its record number `repeat`.
fn portion(count: u64, largest: u64, repeat: u64) -> u64 {
    count.saturating_sub(repeat * largest).min(largest)
}

struct Encoder<W: Write> {
    out: BufWriter<W>,
    target: Target,
}

impl<W: Write> Encoder<W> {
    fn integer(&mut self, value: u64, size: usize) -> io::Result<()> {
        match self.target.order {
            ByteOrder::Little => self.out.write_all(&value.to_le_bytes()[..size]),
            ByteOrder::Big => self.out.write_all(&value.to_be_bytes()[8 - size..]),
        }
    }

    fn u32(&mut self, value: u32) -> io::Result<()> {
        self.integer(value.into(), 4)
    }

    fn words(&mut self, first: u64, second: u64) -> io::Result<()> {
        self.integer(first, self.target.word.bytes())?;
        self.integer(second, self.target.word.bytes())
    }

    fn zeros(&mut self, size: u64) -> io::Result<()> {
        io::copy(&mut io::repeat(0).take(size), &mut self.out).map(drop)
    }

    fn bins(&mut self, histogram: &Histogram, repeat: u64) -> io::Result<()> {
        let mut next = 0;
        for bin in &histogram.bins {
            if !(next..histogram.bin_count).contains(&bin.index) {
                let cause = "a histogram's bins are out of order or out of range";
                return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
            }
            self.zeros(2 * u64::from(bin.index - next))?;
            self.integer(portion(bin.count, LARGEST_BIN, repeat), 2)?;
            next = bin.index + 1;
        }
        self.zeros(2 * u64::from(histogram.bin_count - next))
    }

    /// Writes each arc after `tag`, with a count of `size` bytes that goes up to `largest`.
    fn arcs(&mut self, arcs: &[Arc], tag: &[u8], size: usize, largest: u64) -> io::Result<()> {
        for arc in arcs {
            for repeat in 0..repeats(arc.count, largest)? {
                self.out.write_all(tag)?;
                self.words(arc.from, arc.to)?;
                self.integer(portion(arc.count, largest, repeat), size)?;
            }
        }
        Ok(())
    }

    fn bsd(&mut self, profile: &Profile, histogram: &Histogram, layout: Layout) -> io::Result<()> {
        let header_size = bsd::header_size(layout, self.target.word);
        self.words(histogram.low, histogram.high)?;
        self.integer(
            2 * u64::from(histogram.bin_count) + u64::from(header_size),
            4,
        )?;
        if layout == Layout::Bsd44 {
            self.u32(bsd::MAGIC)?;
            self.u32(profile.rate)?;
            self.zeros(12)?;
        }
        self.bins(histogram, 0)?;
        let largest = bsd::largest_arc_count(self.target);
        self.arcs(&profile.arcs, &[], self.target.word.bytes(), largest)
    }

    fn tagged(&mut self, profile: &Profile, histograms: &[Histogram]) -> io::Result<()> {
        self.out.write_all(tagged::MAGIC)?;
        self.u32(tagged::VERSION)?;
        self.zeros(12)?;

        let mut unit = Vec::from(profile.unit.name());
        unit.resize(tagged::UNIT_SIZE, 0);
        unit.push(profile.unit_letter);
        for histogram in histograms {
            for repeat in 0..repeats(largest_bin(histogram), LARGEST_BIN)? {
                self.out.write_all(&[tagged::HISTOGRAM_TAG])?;
                self.words(histogram.low, histogram.high)?;
                self.u32(histogram.bin_count)?;
                self.u32(profile.rate)?;
                self.out.write_all(&unit)?;
                self.bins(histogram, repeat)?;
            }
        }
        self.arcs(&profile.arcs, &[tagged::ARC_TAG], 4, u32::MAX.into())?;
        if profile.has_blocks || !profile.blocks.is_empty() {
            self.blocks(profile)?;
        }
        Ok(())
    }

    fn blocks(&mut self, profile: &Profile) -> io::Result<()> {
        let largest = largest_word(self.target);
        let sizes = profile.blocks.iter().map(|b| repeats(b.count, largest));
        let entries = u32::try_from(sizes.sum::<io::Result<u64>>()?).map_err(io::Error::other)?;
        self.out.write_all(&[tagged::BLOCKS_TAG])?;
        self.u32(entries)?;
        for block in &profile.blocks {
            for repeat in 0..repeats(block.count, largest)? {
                self.words(block.address, portion(block.count, largest, repeat))?;
            }
        }
        Ok(())
    }
}
