//! Which profiler wrote a profile, and how coarsely it recorded callers. No file says either.

use std::fmt;

use super::table::Table;
use crate::Image;
use crate::gmon::{Arc, Histogram, Layout, Profile};

/// OpenOCD 0.12 widens its bins rather than write more than this.
const OPENOCD_MOST_BINS: u32 = 1 << 17;

/// So many distinct callers share an alignment by chance once in 65,536 profiles.
const CALLERS_THAT_PROVE_A_BUCKET: usize = 16;
const WIDEST_BUCKET: u64 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Producer {
    Glibc,
    LdProfile,
    NuttX,
    AndroidNdk,
    /// MinGW or Cygwin.
    Windows,
    OpenOcd,
    EspIdf,
    BareMetal,
    Unknown,
}

/// What an image's symbols give away.
#[derive(Default)]
struct Clues {
    android: bool,
    nuttx: bool,
    esp: bool,
    glibc: bool,
    /// Some profiler is linked in.
    profiler: bool,
}

impl Clues {
    fn of(image: &Image) -> Self {
        let mut clues = Self::default();
        for symbol in image.symbols() {
            // Few names get past this, which spares finding the ends of the others.
            if let [b'_', b'_' | b'g' | b'm', ..] | [b'e' | b'm' | b'n' | b'p', ..] = symbol.strings
            {
                clues.note(symbol.name());
            }
        }
        clues
    }

    fn note(&mut self, name: &[u8]) {
        let unversioned = memchr::memchr(b'@', name).map_or(name, |at| &name[..at]);
        match unversioned {
            b"profCount" => self.android = true,
            b"nx_start" | b"profil_timer_handler" => self.nuttx = true,
            b"esp_gprof_init" | b"esp_gprof_save" => self.esp = true,
            b"__monstartup" | b"__libc_start_main" => self.glibc = true,
            b"mcount" | b"_mcount" | b"__gnu_mcount_nc" | b"mcount_internal"
            | b"_mcount_internal" | b"monstartup" | b"_gmonparam" => self.profiler = true,
            _ => {}
        }
    }
}

impl Producer {
    /// The likeliest one. The image counts for more than the layout, which `-s` changes.
    pub fn of(image: &Image, profile: &Profile) -> Self {
        let has_layout = |layout| profile.sources.iter().any(|s| s.layout == layout);
        let has_section = |name| image.sections().iter().any(|s| s.name == name);
        if has_layout(Layout::LdProfile) {
            return Self::LdProfile;
        }
        if image.target().windows {
            return Self::Windows;
        }
        let clues = Clues::of(image);
        let is_bsd = has_layout(Layout::Bsd44) || has_layout(Layout::OldBsd);
        let is_hosted = has_section(".dynamic");
        if clues.android && !is_bsd {
            Self::AndroidNdk
        } else if !is_bsd && !is_hosted && is_shaped_by_openocd(profile) {
            Self::OpenOcd
        } else if clues.nuttx {
            Self::NuttX
        } else if clues.glibc && !is_bsd {
            Self::Glibc
        } else if clues.esp || !is_bsd && has_section(".flash.text") {
            Self::EspIdf
        } else if !is_hosted && (is_bsd || clues.profiler) {
            Self::BareMetal
        } else {
            Self::Unknown
        }
    }

    /// The bytes that share one caller address: a return address was rounded down to the
    /// histogram's start plus a multiple of this. It is 1 where callers are exact.
    ///
    /// Users edit their profiler's constants, so the arcs overrule the usual size.
    pub fn caller_bucket(self, table: &Table<'_>, profile: &Profile) -> u64 {
        let low = profile.histograms.iter().map(|h| h.low).min().unwrap_or(0);
        let rounded = || {
            let arcs = profile.arcs.iter();
            arcs.filter(|arc| arc.from != 0 && !is_rewritten_by_gnu(table, arc))
                .map(|arc| arc.from.wrapping_sub(low))
        };
        let Some(bits) = rounded().reduce(|bits, offset| bits | offset) else {
            return 1;
        };
        let alignment = 1 << (bits | WIDEST_BUCKET).trailing_zeros();
        let usual = match self {
            Self::LdProfile => 1,
            Self::AndroidNdk => 2,
            Self::Windows => 4,
            Self::EspIdf => 8,
            _ => 2 * table.image.target().word.bytes() as u64,
        };
        let is_constant = matches!(self, Self::Glibc | Self::LdProfile);
        if alignment <= usual || !is_constant && has_enough_distinct(rounded()) {
            alignment
        } else {
            usual
        }
    }
}

/// GNU's `-s` moves both ends of an arc to the start of a row, so its caller is not rounded.
/// A profiler's callee is the return address of `mcount`, which is never a function's first byte.
pub(crate) fn is_rewritten_by_gnu(table: &Table<'_>, arc: &Arc) -> bool {
    let row_at = |address| {
        let row = table.owner(address).map(|id| &table[id]);
        row.filter(|row| row.address == address)
    };
    row_at(arc.to).is_some_and(|callee| callee.is_callable()) && row_at(arc.from).is_some()
}

fn has_enough_distinct(offsets: impl Iterator<Item = u64>) -> bool {
    let mut seen = Vec::new();
    for offset in offsets {
        if !seen.contains(&offset) {
            seen.push(offset);
        }
        if seen.len() == CALLERS_THAT_PROVE_A_BUCKET {
            return true;
        }
    }
    false
}

/// No arcs, and bins of two bytes as far as their number allows.
fn is_shaped_by_openocd(profile: &Profile) -> bool {
    let fits = |histogram: &Histogram| {
        let span = histogram.high.saturating_sub(histogram.low);
        histogram.bin_count == OPENOCD_MOST_BINS
            || span.abs_diff(2 * u64::from(histogram.bin_count)) <= 1
    };
    profile.arcs.is_empty() && profile.has_histogram && profile.histograms.iter().all(fits)
}

impl fmt::Display for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Glibc => "glibc",
            Self::LdProfile => "glibc's LD_PROFILE",
            Self::NuttX => "NuttX",
            Self::AndroidNdk => "android-ndk-profiler",
            Self::Windows => "MinGW or Cygwin",
            Self::OpenOcd => "OpenOCD",
            Self::EspIdf => "ESP-IDF",
            Self::BareMetal => "a bare-metal port",
            Self::Unknown => "unknown",
        })
    }
}
