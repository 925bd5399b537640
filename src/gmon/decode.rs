//! Finds the reading of one binary profile that holds up, or says why none does.
//!
//! Old BSD has no magic number. Without `-O bsd`, a file is read as old BSD only if its bins fit its
//! range, or if it parses to its end with most arcs inside the range.

use super::bsd::{self, HeaderFit};
use super::cursor::Cursor;
use super::draft::PartialProfile;
use super::fault::{COPY_AS_BINARY, Fault};
use super::tagged::{self, BlockSizes};
use super::{Format, Layout, Profile, ReadOptions, Salvage, Source, text_mode};
use crate::base::error::{Error, ErrorKind};
use crate::base::target::{ByteOrder, Target, WordSize};

/// Every combination of word size and byte order.
pub(crate) const TARGETS: [Target; 4] = [
    Target::new(WordSize::Bits32, ByteOrder::Little),
    Target::new(WordSize::Bits64, ByteOrder::Little),
    Target::new(WordSize::Bits32, ByteOrder::Big),
    Target::new(WordSize::Bits64, ByteOrder::Big),
];

/// Whether the bytes start with a layout's magic number, for any target.
pub(crate) fn looks_like_profile(bytes: &[u8]) -> bool {
    bytes.starts_with(tagged::MAGIC) && bytes.iter().take(8).any(|&byte| byte == 0)
        || TARGETS.iter().any(|&target| bsd::has_magic(bytes, target))
}

/// Whether the bytes are a profile of some target, with nothing lost or added.
pub(crate) fn is_sound(bytes: &[u8]) -> bool {
    let mut readings = TARGETS
        .iter()
        .filter_map(|&target| Attempt::of(bytes, target, Format::Auto));
    readings.any(|reading| {
        reading.is_whole()
            && reading.source.padding == 0
            && !(reading.ends_out_of_step() || reading.profile.has_impossible_arc())
    })
}

/// Whether the bytes start like a profile of some target, with or without a magic number.
pub(crate) fn has_header(bytes: &[u8]) -> bool {
    let is_old_bsd = |&target| bsd::old_likeness(bytes, target) == HeaderFit::Strong;
    looks_like_profile(bytes) || TARGETS.iter().any(is_old_bsd)
}

/// One way to read the bytes, and how far it got.
struct Attempt {
    profile: Profile,
    source: Source,
    fault: Option<Fault>,
}

impl Attempt {
    /// `None` if the bytes start like no profile of this target.
    fn of(bytes: &[u8], target: Target, format: Format) -> Option<Self> {
        let parse = |layout, sizes| Self::parse(bytes, target, layout, sizes);
        if bytes.starts_with(tagged::MAGIC) {
            // A log may start with the file's name, but no text has the NUL of a version.
            if bytes.len() >= 8 && !looks_like_profile(bytes) {
                return None;
            }
            let gnu = parse(Layout::Tagged, BlockSizes::Gnu);
            if gnu.is_whole() || !gnu.profile.has_blocks {
                return Some(gnu);
            }
            let native = parse(Layout::Tagged, BlockSizes::Native);
            return Some(if native.is_whole() { native } else { gnu });
        }
        if bsd::has_magic(bytes, target) {
            return Some(parse(Layout::Bsd44, BlockSizes::Gnu));
        }
        let likeness = bsd::old_likeness(bytes, target);
        if likeness == HeaderFit::None || looks_like_profile(bytes) {
            return None;
        }
        let old = parse(Layout::OldBsd, BlockSizes::Gnu);
        let holds_up = old.is_whole() && 2 * old.profile.stray_arcs() <= old.profile.arcs.len();
        (likeness == HeaderFit::Strong || holds_up || format == Format::Bsd).then_some(old)
    }

    fn parse(bytes: &[u8], target: Target, layout: Layout, sizes: BlockSizes) -> Self {
        let mut cursor = Cursor::new(bytes, target);
        let mut draft = PartialProfile::new(Source::new(layout, target.word));
        let outcome = match layout {
            Layout::Tagged | Layout::LdProfile => tagged::parse(&mut cursor, sizes, &mut draft),
            Layout::Bsd44 | Layout::OldBsd => bsd::parse(&mut cursor, &mut draft),
        };
        let (profile, source) = draft.finish();
        Self {
            profile,
            source,
            fault: outcome.err(),
        }
    }

    fn is_whole(&self) -> bool {
        self.fault.is_none()
    }

    /// BSD arcs have no tags, so bytes that are out of step can parse to the end by accident.
    /// And added bytes push empty bins out of a histogram, where they look like padding.
    fn is_beyond_doubt(&self) -> bool {
        let is_bsd = matches!(self.source.layout, Layout::Bsd44 | Layout::OldBsd);
        self.is_whole() && self.source.padding == 0 && !(is_bsd && self.profile.stray_arcs() > 0)
    }

    /// A file that is merely cut off is sound up to its end. Lost or added bytes garble the end.
    fn ends_out_of_step(&self) -> bool {
        let mut last = self.profile.arcs.iter().rev().take(3);
        last.len() > 0 && last.all(|arc| self.profile.is_stray()(&arc))
    }

    /// OpenOCD writes 32-bit addresses whatever the target, and nothing but histograms.
    fn may_be_openocd(&self) -> bool {
        let Self {
            profile, source, ..
        } = self;
        (source.layout, source.word) == (Layout::Tagged, WordSize::Bits32)
            && !(profile.has_arcs || profile.has_blocks || source.dirty_spare)
    }
}

/// Decodes the bytes of one profile. `None` if they do not start like one.
pub(crate) fn decode(
    subject: &str,
    bytes: &[u8],
    target: Target,
    options: ReadOptions,
) -> Result<Option<(Profile, Source)>, Error> {
    let Some(reading) = best_reading(subject, bytes, target, options.format)? else {
        return Ok(None);
    };
    check_format(subject, reading.source.layout, options.format)?;
    let out_of_step = !reading.is_whole() && reading.ends_out_of_step();
    let Attempt {
        profile,
        mut source,
        fault,
    } = reading;
    let is_bsd = matches!(source.layout, Layout::Bsd44 | Layout::OldBsd);
    let bins = profile
        .histograms
        .first()
        .map(|it| 2 * u64::from(it.bin_count));
    let arcs_start = bins.map(|it| it + u64::from(bsd::header_size(source.layout, source.word)));
    let is_dropped = |length: usize| {
        options.drops_cut_arc && is_bsd && arcs_start.is_some_and(|it| length as u64 >= it)
    };
    match fault {
        None => {}
        Some(Fault::Damaged { offset, .. }) if text_mode::may_have_lost_returns(bytes) => {
            return Err(lost_bytes(subject, offset));
        }
        Some(Fault::Cut { length, .. }) if out_of_step => return Err(lost_bytes(subject, length)),
        Some(Fault::Cut {
            length, missing, ..
        }) if options.salvage || is_dropped(length) => {
            if !(profile.has_histogram || profile.has_arcs || profile.has_blocks) {
                let cause = format!("is cut off at byte {length}, before any samples or calls");
                let cure = "copy it again; it has no complete record for --salvage to use";
                return Err(Error::new(ErrorKind::Profile, subject, cause, cure));
            }
            let length = length as u64;
            source.salvaged = Some(Salvage { length, missing });
        }
        Some(fault) => return Err(fault.into_error(subject)),
    }
    Ok(Some((profile, source)))
}

/// Tries the bytes as they are, then with text-mode damage undone, then as another target's.
fn best_reading(
    subject: &str,
    bytes: &[u8],
    target: Target,
    format: Format,
) -> Result<Option<Attempt>, Error> {
    let plain = Attempt::of(bytes, target, format);
    let is_final = |r: &Attempt| r.is_beyond_doubt() || r.fault == Some(Fault::OutOfMemory);
    if plain.as_ref().is_some_and(is_final) {
        return Ok(plain);
    }

    let undone = text_mode::without_added_returns(bytes);
    let mended = undone.and_then(|undone| Attempt::of(&undone, target, Format::Auto));
    if let Some(mut mended) = mended.filter(Attempt::is_whole) {
        let strays = mended.profile.stray_arcs();
        let is_better = plain.as_ref().is_none_or(|plain| {
            let before = plain.profile.stray_arcs();
            let explains_padding = plain.source.padding > 0
                && (mended.source.padding == 0 || text_mode::has_added_returns(bytes));
            // A file may hold `0d 0a` by chance. Without that byte its last arcs turn into padding,
            // or its arcs stray about as often as before.
            let has_fewer_strays = match plain.is_whole() && plain.source.padding == 0 {
                true => mended.source.padding == 0 && 2 * strays < before,
                false => strays < before,
            };
            has_fewer_strays
                || explains_padding
                || !plain.is_whole() && (strays == before || !mended.ends_out_of_step())
        });
        if is_better {
            mended.source.text_mode_undone = true;
            return Ok(Some(mended));
        }
    }

    if !plain.as_ref().is_some_and(Attempt::is_whole) {
        for other in TARGETS {
            if (other.word, other.order) == (target.word, target.order) {
                continue;
            }
            // A BSD magic number settles the target even if the file is cut off as well.
            let fits = |r: &Attempt| r.is_whole() || r.source.layout == Layout::Bsd44;
            match Attempt::of(bytes, other, Format::Auto).filter(fits) {
                Some(r) if other.order == target.order && r.may_be_openocd() => return Ok(Some(r)),
                Some(r) => return Err(wrong_target(subject, r.source.layout, other, target)),
                None => {}
            }
        }
    }

    let damage = match &plain {
        Some(_) if text_mode::is_recoded_as_utf8(bytes) => text_mode::RECODED_AS_UTF8,
        Some(r)
            if (!r.is_whole() || r.ends_out_of_step()) && text_mode::has_added_returns(bytes) =>
        {
            text_mode::BEYOND_MENDING
        }
        _ => return Ok(plain),
    };
    Err(Error::new(
        ErrorKind::Profile,
        subject,
        damage,
        COPY_AS_BINARY,
    ))
}

fn check_format(subject: &str, layout: Layout, format: Format) -> Result<(), Error> {
    let asked = match (format, layout) {
        (Format::Auto, _)
        | (Format::Magic, Layout::Tagged | Layout::LdProfile)
        | (Format::Bsd, Layout::Bsd44 | Layout::OldBsd)
        | (Format::Bsd44, Layout::Bsd44) => return Ok(()),
        (Format::Magic, _) => "magic",
        (Format::Bsd, _) => "bsd",
        (Format::Bsd44, _) => "4.4bsd",
    };
    let cause = format!("has the {layout} layout, not the one that -O {asked} asks for");
    Err(Error::new(
        ErrorKind::Profile,
        subject,
        cause,
        "leave out -O",
    ))
}

fn lost_bytes(subject: &str, offset: usize) -> Error {
    let cause = format!(
        "is damaged: its records are misaligned at or before byte {offset}, as happens when a \
         copy in text mode turns 0d 0a into 0a or drops bytes"
    );
    Error::new(ErrorKind::Profile, subject, cause, COPY_AS_BINARY)
}

fn wrong_target(subject: &str, layout: Layout, found: Target, image: Target) -> Error {
    let describe = |target: Target| {
        let order = match target.order {
            ByteOrder::Little => "little",
            ByteOrder::Big => "big",
        };
        format!("{}-bit {order}-endian", 8 * target.word.bytes())
    };
    let (found, image) = (describe(found), describe(image));
    let cause = format!("is a {found} profile ({layout} layout), but the image is {image}");
    Error::new(
        ErrorKind::Profile,
        subject,
        cause,
        "pass the image that wrote this profile",
    )
}
