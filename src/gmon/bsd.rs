//! The BSD layouts: a header, one histogram, then arcs to the end.

use super::cursor::Cursor;
use super::draft::PartialProfile;
use super::fault::Fault;
use super::profile::Shape;
use super::{Arc, Layout};
use crate::base::target::{Target, WordSize};

/// The word that marks a 4.4BSD header.
pub(super) const MAGIC: u32 = 0x0005_1879;

/// GNU gprof takes its host's clock rate for a file that states none, and that is 100 on Linux.
pub(super) const DEFAULT_RATE: u32 = 100;

pub(crate) fn header_size(layout: Layout, word: WordSize) -> u32 {
    let range = 2 * word.bytes() as u32;
    range + if layout == Layout::Bsd44 { 24 } else { 4 }
}

pub(super) fn has_magic(bytes: &[u8], target: Target) -> bool {
    let mut cursor = Cursor::new(bytes, target);
    cursor.up_to(header_size(Layout::OldBsd, target.word) as usize);
    cursor.u32() == Ok(MAGIC)
}

/// MinGW's 64-bit arc has a 32-bit count, then four bytes that it never writes.
pub(super) fn largest_arc_count(target: Target) -> u64 {
    match target.word {
        WordSize::Bits64 if !target.windows => u64::MAX,
        _ => u32::MAX.into(),
    }
}

/// How far the start of a file looks like an old BSD header, which has no magic number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HeaderFit {
    None,
    /// The range runs upwards, and the file is long enough for the bins.
    Possible,
    /// Each bin covers a small power of two, as samplers have it.
    Strong,
}

pub(super) fn old_likeness(bytes: &[u8], target: Target) -> HeaderFit {
    /// Samplers round the size of their buffer, so it can be a few bins off.
    const SLACK: u64 = 8;
    let mut cursor = Cursor::new(bytes, target);
    let Ok((low, high, bin_count)) = shape(&mut cursor, Layout::OldBsd) else {
        return HeaderFit::None;
    };
    let (span, bin_count) = (high.saturating_sub(low), u64::from(bin_count));
    let fits = |shift: u32| bin_count > SLACK && (span >> shift).abs_diff(bin_count) <= SLACK;
    if (1..=6).any(fits) {
        HeaderFit::Strong
    } else if span > 0 && 2 * bin_count <= cursor.rest().len() as u64 {
        HeaderFit::Possible
    } else {
        HeaderFit::None
    }
}

/// Whether a 4.4BSD file's last bins read as two arcs. They do when bytes were lost before them,
/// and the lengths do not show that if the loss is the size of some whole arcs.
pub(crate) fn bins_end_in_arcs(bytes: &[u8], target: Target) -> bool {
    /// Where the range starts at 0, small counts of samples would pass for addresses.
    const MARGIN: u64 = 256;
    let mut cursor = Cursor::new(bytes, target);
    let Ok((low, high, bin_count)) = shape(&mut cursor, Layout::Bsd44) else {
        return false;
    };
    let Some(before) = (bin_count as usize * 2).checked_sub(6 * target.word.bytes()) else {
        return false;
    };
    let header_left = header_size(Layout::Bsd44, target.word) as usize - cursor.offset();
    cursor.up_to(header_left.saturating_add(before));
    let is_code = |word| matches!(word, Ok(address) if (low.max(MARGIN)..high).contains(&address));
    let mut is_arc = || {
        is_code(cursor.word())
            && is_code(cursor.word())
            && cursor.word().is_ok_and(|count| count > 0)
    };
    has_magic(bytes, target) && is_arc() && is_arc()
}

fn shape(cursor: &mut Cursor<'_>, layout: Layout) -> Result<Shape, Fault> {
    let header_size = header_size(layout, cursor.target.word);
    cursor.begin("the header", 0, header_size.into())?;
    let (low, high) = (cursor.word()?, cursor.word()?);
    let offset = cursor.offset();
    let found = "a size smaller than the header's own";
    let bin_bytes = cursor.u32()?.checked_sub(header_size);
    let bin_bytes = bin_bytes.ok_or(Fault::Damaged { offset, found })?;
    Ok((low, high, bin_bytes / 2))
}

pub(super) fn parse(cursor: &mut Cursor<'_>, draft: &mut PartialProfile) -> Result<(), Fault> {
    let shape = shape(cursor, draft.source.layout)?;
    let mut rate = 0;
    if draft.source.layout == Layout::Bsd44 {
        cursor.u32()?;
        rate = cursor.u32()?;
        draft.source.rate_assumed = rate == 0;
        draft.source.counter_type = cursor.clone().u32()?.cast_signed();
        draft.source.dirty_spare = cursor.array()? != [0; 12];
    }
    draft.profile.rate = if rate == 0 { DEFAULT_RATE } else { rate };
    draft.profile.has_arcs = true;
    draft.source.histogram_records = u64::from(shape.2 > 0);
    draft.read_histogram(cursor, 0, shape)?;

    let count_mask = largest_arc_count(cursor.target);
    while !is_at_end(cursor) {
        cursor.begin("an arc", 3, 0)?;
        draft.add_arc(Arc {
            from: cursor.word()?,
            to: cursor.word()?,
            count: cursor.word()? & count_mask,
        })?;
    }
    draft.source.padding = cursor.rest().len();
    Ok(())
}

/// A few zeros are the start of an arc that was cut off, unless they round the file's length.
fn is_at_end(cursor: &Cursor<'_>) -> bool {
    let rest = cursor.rest();
    let may_be_cut = rest.ends_with(&[0])
        && rest.len() <= cursor.target.word.bytes()
        && !(cursor.offset() + rest.len()).is_multiple_of(4);
    cursor.is_at_padding() && !may_be_cut
}
