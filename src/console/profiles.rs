//! Decodes the dumps of a console log, and holds each against what a profile can be.

use std::cell::Cell;
use std::iter;

use super::misplaced::{ends_in_an_outlier, misplaced_rows};
use super::{Dump, Judge, LARGEST_LOG, PRINT_AGAIN};
use crate::base::contents::{self, Contents, is_gzip};
use crate::base::error::{Error, ErrorKind};
use crate::base::target::Target;
use crate::gmon::decode::{self, TARGETS, decode, has_header, looks_like_profile};
use crate::gmon::fault::COPY_OR_SALVAGE;
use crate::gmon::unpack::{Decoded, mark_cut, unpacked};
use crate::gmon::{Container, DumpForm, Layout, ReadOptions, bsd};

/// The profiles of a log: none if it has no dump, or is too large to be one.
pub(crate) fn read(
    name: &str,
    log: &[u8],
    target: Target,
    options: ReadOptions,
) -> Result<Decoded, Error> {
    let (mut profiles, mut skipped, mut first_error) = (Vec::new(), Vec::new(), None);
    let mut dumps = dumps(log).into_iter().peekable();
    while let Some(dump) = dumps.next() {
        let (line, read) = match dump {
            Ok(dump) => {
                // Without offsets a lost row looks like a cut, which is likely only at the end.
                let mut options = options;
                // And the rest of a damaged dump can pass for an old BSD file that is cut off.
                let may_be_rest = first_error.is_some() && !has_magic(&dump.bytes);
                options.salvage &= !is_bare(&dump) || dumps.peek().is_none() && !may_be_rest;
                (dump.first_line, read_dump(name, &dump, target, options))
            }
            Err(flaw) => (flaw.line(), Err(flaw.into_error(name))),
        };
        match read {
            Ok(read) => profiles.extend(read),
            Err(error) => {
                skipped.push(line);
                first_error.get_or_insert(error);
            }
        }
    }
    match (first_error, profiles.first_mut()) {
        (Some(_), Some((_, source))) if options.salvage => source.skipped_dumps = skipped,
        (Some(error), _) => return Err(error),
        (None, _) => {}
    }
    Ok(profiles)
}

/// Whether a dump in the log starts like a profile, whatever has become of the rest.
pub(crate) fn holds_dump(log: &[u8]) -> bool {
    dumps(log).iter().any(|dump| match dump {
        Ok(dump) if is_gzip(&dump.bytes) => has_header(Contents::from(&*dump.bytes).whole().0),
        Err(super::Flaw::Headless { .. }) => false,
        _ => true,
    })
}

fn dumps(log: &[u8]) -> Vec<super::Found> {
    if log.len() > LARGEST_LOG {
        return Vec::new();
    }
    let met_old_bsd = Cell::new(false);
    let if_met = iter::from_fn(|| met_old_bsd.take().then_some(Heads::OldBsdToo));
    super::dumps(
        log,
        iter::once(Heads::WithMagic(&met_old_bsd)).chain(if_met),
    )
}

fn has_magic(bytes: &[u8]) -> bool {
    looks_like_profile(bytes) || is_gzip(bytes)
}

fn is_bare(dump: &Dump) -> bool {
    matches!(dump.form, DumpForm::PlainHex | DumpForm::Base64)
}

fn read_dump(
    name: &str,
    dump: &Dump,
    target: Target,
    options: ReadOptions,
) -> Result<Decoded, Error> {
    let (first, last) = (dump.first_line, dump.last_line);
    let subject = format!("{name}, dump on lines {first} to {last}");
    let refusal = |cause: &str, cure| Err(Error::new(ErrorKind::Profile, &subject, cause, cure));
    let contents = Contents::from(&*dump.bytes);
    let mut found = unpacked(&subject, &contents, options.salvage, |bytes| {
        Ok(Vec::from_iter(decode(&subject, bytes, target, options)?))
    })?;
    if is_bare(dump) && bsd::bins_end_in_arcs(&dump.bytes, target) {
        let cause = "has lost rows: call arcs are where the last histogram bins should be";
        return refusal(cause, PRINT_AGAIN);
    }
    if dump.is_cut && !options.salvage {
        let cause = format!("is cut off at byte {}", dump.bytes.len());
        return refusal(&cause, COPY_OR_SALVAGE);
    } else if dump.is_cut {
        mark_cut(&mut found, dump.bytes.len());
    }
    for (profile, source) in &mut found {
        let is_checked = source.container == Container::Gzip || dump.repeats > 0;
        if let Some(cause) =
            misplaced_rows(dump, profile, source, target).filter(|_| is_bare(dump) && !is_checked)
        {
            return refusal(cause, PRINT_AGAIN);
        }
        source.unverified = !(is_checked || dump.has_text);
        source.container = Container::ConsoleLog {
            form: dump.form,
            line: dump.first_line,
            repeats: dump.repeats,
        };
    }
    Ok(found)
}

/// What counts as the start of a dump. Any memory that holds a start, an end and a size passes
/// for an old BSD header, so that layout is looked for last.
enum Heads<'a> {
    /// Notes whether it turned down an old BSD header. If not, a second search would be in vain.
    WithMagic(&'a Cell<bool>),
    OldBsdToo,
}

impl Judge for Heads<'_> {
    fn starts_profile(&self, bytes: &[u8]) -> bool {
        match self {
            _ if self.has_magic(bytes) => true,
            _ if !has_header(bytes) => false,
            Self::WithMagic(met_old_bsd) => {
                met_old_bsd.set(true);
                false
            }
            Self::OldBsdToo => true,
        }
    }

    fn has_magic(&self, bytes: &[u8]) -> bool {
        has_magic(bytes)
    }

    fn ends_in_an_outlier(&self, bytes: &[u8]) -> bool {
        let read = |&target| decode("", bytes, target, ReadOptions::default()).ok()?;
        let profile = TARGETS.iter().find_map(read);
        profile.is_some_and(|(profile, _)| ends_in_an_outlier(&profile.arcs))
    }

    fn ends_a_part(&self, bytes: &[u8]) -> bool {
        let is_header =
            |target: &Target| bytes.len() == bsd::header_size(Layout::Bsd44, target.word) as usize;
        TARGETS.iter().any(is_header) || self.is_sound(bytes)
    }

    fn is_sound(&self, bytes: &[u8]) -> bool {
        if is_gzip(bytes) {
            return contents::is_sound_gzip(bytes);
        }
        decode::is_sound(bytes)
    }
}
