//! Rows without offsets that belong to no dump, because theirs has lost its start.

use super::code::{CODES, Code, NARROWEST, UNWRAPPED, same_prefix};
use crate::base::signature::Signature;
use crate::console::row::Row;
use crate::console::text::Line;
use crate::console::{Dump, Flaw};

/// Deflate shrinks nothing by more than this.
const BEST_RATIO: usize = 1032;

/// Consecutive rows of one width, and the shorter one that ends them.
struct Block<'a> {
    first_line: usize,
    prefix: &'a [u8],
    width: usize,
    digits: Vec<u8>,
}

/// `lines` are those that none of `dumps` holds.
pub fn find<'a>(lines: impl Iterator<Item = Line<'a>> + Clone, dumps: &[&Dump]) -> Vec<Flaw> {
    let sizes = dumps.iter().map(|dump| dump.bytes.len());
    let (least, most) = (sizes.clone().min(), sizes.max());
    let mut flaws = Vec::new();
    for code in CODES {
        let mut alike = dumps.iter().filter(|dump| dump.form == code.form());
        let usual_width = alike.next().map(|dump| dump.width);
        for_each_block(lines.clone(), code, |block| {
            let bytes = code.decode(&block.digits);
            let is_long = block.width >= UNWRAPPED
                || block.width >= 2 * NARROWEST && block.digits.len() >= 3 * block.width;
            let fits = usual_width == Some(block.width)
                || is_long && least.is_none_or(|least| 2 * bytes.len() >= least);
            // A gzip file may be a profile that is damaged right after its start.
            let is_other_file = Signature::of(&bytes).is_some_and(|it| it != Signature::Gzip);
            if fits
                && !is_other_file
                && most.is_none_or(|most| bytes.len() <= 4 * most)
                && ends_a_profile(&bytes)
            {
                let line = block.first_line;
                flaws.push(Flaw::Headless { line });
            }
        });
    }
    flaws
}

fn for_each_block<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    code: Code,
    mut take: impl FnMut(Block<'a>),
) {
    let mut open: Option<Block<'a>> = None;
    for line in lines {
        let piece = code.split(line.text);
        let width = piece.digits.len();
        if let Some(mut block) = open.take() {
            let is_row = width <= block.width && same_prefix(piece.prefix, block.prefix);
            if is_row && block.width < UNWRAPPED {
                block.digits.extend_from_slice(&piece.digits);
                if width == block.width {
                    open = Some(block);
                    continue;
                }
            }
            take(block);
        }
        let stands_alone = piece.prefix.last().is_none_or(|&last| last == b' ')
            || code == Code::SpacedHex && Row::parse(line).is_none();
        if width >= NARROWEST && stands_alone {
            open = Some(Block {
                first_line: line.number,
                prefix: piece.prefix,
                width,
                digits: piece.digits,
            });
        }
    }
    open.into_iter().for_each(take);
}

/// Every part of a profile is rich in zeros, and a gzip file ends with the size of its contents.
fn ends_a_profile(bytes: &[u8]) -> bool {
    let unpacked = bytes.last_chunk().map(|&size| u32::from_le_bytes(size));
    let likely_sizes = bytes.len()..=BEST_RATIO.saturating_mul(bytes.len());
    8 * memchr::memchr_iter(0, bytes).count() >= bytes.len()
        || unpacked.is_some_and(|size| likely_sizes.contains(&(size as usize)))
}
