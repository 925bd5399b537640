//! Where a profile came from, and in what state.

use std::fmt;
use std::time::Duration;

use crate::base::target::WordSize;

/// One file, or one dump in a console log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) struct Source {
    /// The file's name, as it was given.
    pub name: String,
    /// The layout of its bytes.
    pub layout: Layout,
    /// The version in a GNU header; 0 in the BSD layouts.
    pub version: u32,
    /// The size of its addresses: the image's, but for OpenOCD's 32-bit histograms.
    pub word: WordSize,
    /// Histogram records. A BSD file has one, unless it has no bins.
    pub histogram_records: u64,
    /// Those of them that come before any other record. None do in the BSD layouts.
    pub(crate) leading_histograms: usize,
    /// Arc records.
    pub arc_records: u64,
    /// Basic-block records, each of which holds any number of blocks.
    pub block_records: u64,
    /// The largest value in any one 16-bit bin, before bins were added up.
    pub largest_counter: u16,
    /// The header's spare bytes are not all zero.
    pub dirty_spare: bool,
    /// What the bytes were wrapped in.
    pub container: Container,
    /// Present if the file was cut off, and what is whole in it was used.
    pub salvaged: Option<Salvage>,
    /// A text-mode transfer had turned each `0a` into `0d 0a`, and that was undone.
    pub text_mode_undone: bool,
    /// Its 4.4BSD header has a rate of 0, so GNU gprof's default was taken.
    pub rate_assumed: bool,
    /// What [`Profile::shift`](super::Profile::shift) subtracted from its addresses.
    pub load_bias: u64,
    /// The rate that it states, or that was assumed for it; 0 if unknown.
    pub rate: u32,
    /// The samples of its histograms.
    pub samples: u64,
    /// The calls of its arcs.
    pub calls: u64,
    /// Equal for files with the same arcs and counts, in any order; 0 without arcs.
    pub(crate) arc_digest: u64,
    /// It is a dump in a form without redundancy, where a wrong digit would not show.
    pub unverified: bool,
    /// The bytes of padding after its last record.
    pub(crate) padding: usize,
    /// The first spare word of a 4.4BSD header, in which FreeBSD states its counters' bits.
    pub(crate) counter_type: i32,
    /// Its sampler credits the function that was entered last, as on the PSP, PS2 and Vita.
    pub(crate) samples_entries: bool,
    /// Present if GNU gprof misreads its counters, and so gets another total.
    pub(crate) recount: Option<Recount>,
    /// The rate that the build gives, whatever the header states.
    pub(crate) known_rate: Option<KnownRate>,
    /// The lines at which damaged dumps of the same log were left out, to salvage this one.
    pub skipped_dumps: Vec<usize>,
}

impl Source {
    pub(super) fn new(layout: Layout, word: WordSize) -> Self {
        Self {
            name: String::new(),
            layout,
            version: 0,
            word,
            histogram_records: 0,
            leading_histograms: 0,
            arc_records: 0,
            block_records: 0,
            largest_counter: 0,
            dirty_spare: false,
            container: Container::Plain,
            salvaged: None,
            text_mode_undone: false,
            rate_assumed: false,
            load_bias: 0,
            rate: 0,
            samples: 0,
            calls: 0,
            arc_digest: 0,
            unverified: false,
            padding: 0,
            counter_type: 0,
            samples_entries: false,
            recount: None,
            known_rate: None,
            skipped_dumps: Vec::new(),
        }
    }
}

/// Counters that are not of 16 bits in the target's byte order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Recount {
    pub bits: u32,
    /// The samples that they hold, and those that GNU gprof finds.
    pub truly: u64,
    pub as_gnu: u64,
}

/// A sampling rate that is known from outside the profile.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct KnownRate {
    pub period: Duration,
    /// The files that give it.
    pub origin: String,
}

impl KnownRate {
    pub fn hertz(&self) -> f64 {
        hertz_of(self.period)
    }
}

pub(super) fn hertz_of(period: Duration) -> f64 {
    1e9 / period.as_nanos() as f64
}

/// The arrangement of a profile's bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Layout {
    /// GNU's tagged records, as glibc, Android and OpenOCD write them.
    Tagged,
    /// 4.4BSD's, as NuttX and MinGW write it.
    Bsd44,
    /// BSD's before 4.4, without a magic number or a rate.
    OldBsd,
    /// What glibc's dynamic linker writes for `LD_PROFILE`.
    LdProfile,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Tagged => "GNU tagged",
            Self::Bsd44 => "4.4BSD",
            Self::OldBsd => "old BSD",
            Self::LdProfile => "LD_PROFILE",
        })
    }
}

/// What a profile's bytes were wrapped in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Container {
    /// Nothing.
    Plain,
    /// A gzip file.
    Gzip,
    /// A console log, which may itself have been compressed.
    #[non_exhaustive]
    ConsoleLog {
        /// How the bytes were printed.
        form: DumpForm,
        /// The line that the dump starts on, from 1.
        line: usize,
        /// How many further copies of this dump the log holds. They are not counted.
        repeats: usize,
    },
}

/// How a profile was printed on a console.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum DumpForm {
    /// The NuttX shell's `hexdump` or `xd`.
    Nsh,
    /// `xxd`.
    Xxd,
    /// `hexdump`, with or without `-C`, or `od` with hex offsets.
    Hexdump,
    /// Hex digits without offsets.
    PlainHex,
    /// Base64.
    Base64,
}

impl fmt::Display for DumpForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nsh => "nsh hexdump",
            Self::Xxd => "xxd",
            Self::Hexdump => "hexdump",
            Self::PlainHex => "plain hex",
            Self::Base64 => "base64",
        })
    }
}

/// How much of a cut-off file was used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) struct Salvage {
    /// The bytes that were there.
    pub length: u64,
    /// The bytes that the last record lacks. Whole records after it may be lost too.
    pub missing: u64,
}
