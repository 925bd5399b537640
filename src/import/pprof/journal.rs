//! A recording whose recorder did not finish it. Each of its parts is a gzip member, with a checksum.

use std::io;

use flate2::bufread::GzDecoder;
use prost::Message;

use super::HEADER;
use super::fields::Fields;
use crate::base::contents::is_gzip;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::input::padding_length;
use crate::import::budget::Budget;
use crate::import::fault::Fault;
use crate::recording::file;

/// Every part starts with the same header of gzip, which has this many bytes.
const PART_HEADER: usize = 10;

/// The one field of a [`file::Header`] that is needed before the file is read.
#[derive(Message)]
struct Kind {
    #[prost(bool, tag = "7")]
    is_journal: bool,
}

/// The bytes to read, and the damage that follows them, if any does. Of a journal these are its
/// whole parts, since nothing vouches for the rest. Any other file is given as it is.
pub(super) fn whole_parts(stored: &[u8]) -> (&[u8], Option<Fault>) {
    if !(is_gzip(stored) && is_journal(stored)) {
        return (stored, None);
    }
    let mut rest = stored;
    while let Ok(later) = after_part(rest) {
        rest = later;
    }
    let whole = stored.strip_suffix(rest).unwrap_or_default();
    let Some(header) = whole.get(..PART_HEADER) else {
        // Without one whole part, it is read as any other broken file is.
        return (stored, None);
    };
    let what = "the part that starts there cannot be unpacked";
    let damage = (!is_cut(rest, header)).then(|| Fault::damaged(whole.len() as u64, what));
    (whole, damage)
}

/// The warning for a journal that lacks only its end.
pub(super) fn unfinished() -> Finding {
    Severity::Warning.of(
        FindingCode::Truncated,
        "the recorder did not finish writing this file, so about the last second is missing",
    )
}

fn is_journal(stored: &[u8]) -> bool {
    let (mut fields, budget) = (Fields::new(stored), Budget::of(stored));
    fields.next(&budget).is_ok()
        && fields.bytes == file::MAGIC
        && matches!(fields.next(&budget), Ok(Some(HEADER)))
        && (fields.contents()).is_some_and(|it| Kind::decode(it).is_ok_and(|it| it.is_journal))
}

/// What follows the part that `bytes` start with. Fails unless that part is whole.
fn after_part(bytes: &[u8]) -> io::Result<&[u8]> {
    let mut part = GzDecoder::new(bytes);
    io::copy(&mut part, &mut io::sink())?;
    Ok(part.into_inner())
}

/// Whether `rest` is no more than the start of one part. A loss of power may leave zeros after it.
fn is_cut(rest: &[u8], header: &[u8]) -> bool {
    let written = &rest[..rest.len() - padding_length(rest)];
    let ends_early = after_part(written).is_err_and(|it| it.kind() == io::ErrorKind::UnexpectedEof);
    // A damaged part can swallow those after it, and then seems to end early too.
    ends_early && !written.windows(PART_HEADER).skip(1).any(|it| it == header)
}
