//! The two layouts that start with `gmon`: GNU's tagged records, and `LD_PROFILE`.

use super::cursor::Cursor;
use super::draft::PartialProfile;
use super::fault::Fault;
use super::{Arc, Block, Layout};
use crate::base::target::{ByteOrder, Target, WordSize};
use crate::base::unit::Unit;

pub(crate) const MAGIC: &[u8] = b"gmon";
pub(super) const VERSION: u32 = 1;
pub(super) const LD_PROFILE_VERSION: u32 = 0x1ffff;

const HEADER_SIZE: usize = 20;

pub(super) const HISTOGRAM_TAG: u8 = 0;
pub(super) const ARC_TAG: u8 = 1;
pub(super) const BLOCKS_TAG: u8 = 2;

/// The bytes that a histogram's header has for the name of its unit.
pub(super) const UNIT_SIZE: usize = 15;

/// Readers and writers disagree on the sizes in a basic-block record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockSizes {
    /// As GNU gprof reads them: 32 bits for the number of blocks, and in version 0 the integers
    /// of a 64-bit little-endian host.
    Gnu,
    /// As glibc writes them: the target's words.
    Native,
}

pub(super) fn parse(
    cursor: &mut Cursor<'_>,
    sizes: BlockSizes,
    draft: &mut PartialProfile,
) -> Result<(), Fault> {
    cursor.begin("the header", 0, HEADER_SIZE as u64)?;
    cursor.up_to(MAGIC.len());
    draft.source.version = cursor.u32()?;
    draft.source.dirty_spare = cursor.array()? != [0; 12];
    match draft.source.version {
        0 | VERSION => records(cursor, sizes, draft),
        LD_PROFILE_VERSION => ld_profile(cursor, draft),
        other => Err(Fault::Version(other)),
    }
}

fn records(
    cursor: &mut Cursor<'_>,
    sizes: BlockSizes,
    draft: &mut PartialProfile,
) -> Result<(), Fault> {
    // Zeros right after the header are the start of a histogram, unless there are enough for all
    // of its range.
    let ends_here = |cursor: &Cursor<'_>| {
        let rest = cursor.rest();
        let may_be_cut = cursor.offset() == HEADER_SIZE
            && rest.starts_with(&[0])
            && rest.len() <= 1 + 2 * cursor.target.word.bytes();
        cursor.is_at_padding() && !may_be_cut
    };
    while !ends_here(cursor) {
        let [tag] = cursor.array()?;
        match tag {
            HISTOGRAM_TAG => histogram(cursor, draft).map(drop)?,
            ARC_TAG => draft.add_arc(arc(cursor)?)?,
            BLOCKS_TAG => blocks(cursor, sizes, draft)?,
            _ => return Err(bad_tag(cursor.offset() - 1)),
        }
    }
    draft.source.padding = cursor.rest().len();
    Ok(())
}

fn bad_tag(offset: usize) -> Fault {
    let found = "an unknown record tag";
    Fault::Damaged { offset, found }
}

/// Reads a histogram, and gives its first address.
fn histogram(cursor: &mut Cursor<'_>, draft: &mut PartialProfile) -> Result<u64, Fault> {
    let offset = cursor.offset();
    cursor.begin("a histogram's header", 2, 24)?;
    let shape = (cursor.word()?, cursor.word()?, cursor.u32()?);
    let rate = cursor.u32()?;
    let name = cursor.array::<UNIT_SIZE>()?;
    let [letter] = cursor.array()?;
    // Android leaves stray bytes after the NUL.
    let unit = String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or(&name));
    let unit = Unit::named(&unit);

    let profile = &mut draft.profile;
    if !profile.has_histogram {
        (profile.unit, profile.unit_letter) = (unit, letter);
    } else if profile.unit != unit || profile.unit_letter != letter {
        let found = "a histogram with a different unit than the first";
        return Err(Fault::Damaged { offset, found });
    }
    if profile.rate == 0 {
        profile.rate = rate;
    }
    let source = &mut draft.source;
    source.histogram_records += 1;
    source.leading_histograms += usize::from(source.arc_records + source.block_records == 0);
    draft.read_histogram(cursor, offset, shape)?;
    Ok(shape.0)
}

fn arc(cursor: &mut Cursor<'_>) -> Result<Arc, Fault> {
    cursor.begin("an arc", 2, 4)?;
    Ok(Arc {
        from: cursor.word()?,
        to: cursor.word()?,
        count: cursor.u32()?.into(),
    })
}

fn blocks(
    cursor: &mut Cursor<'_>,
    sizes: BlockSizes,
    draft: &mut PartialProfile,
) -> Result<(), Fault> {
    cursor.begin("a basic-block record", 0, 4)?;
    let has_names = draft.source.version == 0;
    let block_count = match sizes {
        BlockSizes::Native if !has_names => cursor.word()?,
        _ => cursor.u32()?.into(),
    };
    draft.profile.has_blocks = true;
    draft.source.block_records += 1;
    if has_names {
        cursor.skip_string()?;
    }
    for _ in 0..block_count {
        let block = if has_names {
            named_block(cursor, sizes)?
        } else {
            let (address, count) = (cursor.word()?, cursor.word()?);
            Block { address, count }
        };
        draft.profile.blocks.try_reserve(1)?;
        draft.profile.blocks.push(block);
    }
    Ok(())
}

/// Version 0 follows each block with its file, function and line.
fn named_block(cursor: &mut Cursor<'_>, sizes: BlockSizes) -> Result<Block, Fault> {
    let target = cursor.target;
    if sizes == BlockSizes::Gnu {
        cursor.target = Target::new(WordSize::Bits64, ByteOrder::Little);
    }
    let (count, address) = (cursor.word()?, cursor.word()?);
    cursor.target = target;
    cursor.skip_string()?;
    cursor.skip_string()?;
    cursor.u32()?;
    Ok(Block { address, count })
}

/// One histogram, then a table of arcs whose addresses count from the histogram's start.
fn ld_profile(cursor: &mut Cursor<'_>, draft: &mut PartialProfile) -> Result<(), Fault> {
    draft.source.layout = Layout::LdProfile;
    wide_tag(cursor, HISTOGRAM_TAG)?;
    let low = histogram(cursor, draft)?;
    wide_tag(cursor, ARC_TAG)?;
    for _ in 0..cursor.u32()? {
        let Arc { from, to, count } = arc(cursor)?;
        // The number in use runs on when the table is full, but the slots past it stay empty.
        if (from, to, count) == (0, 0, 0) {
            break;
        }
        let from = if from == 0 { 0 } else { from.wrapping_add(low) };
        let to = to.wrapping_add(low);
        draft.add_arc(Arc { from, to, count })?;
    }
    Ok(())
}

fn wide_tag(cursor: &mut Cursor<'_>, tag: u8) -> Result<(), Fault> {
    let offset = cursor.offset();
    cursor.begin("a record's header", 0, 8)?;
    if cursor.u32()? == u32::from(tag) {
        Ok(())
    } else {
        Err(bad_tag(offset))
    }
}
