//! Rows without offsets that belong to no dump, because theirs has lost its start.

use crate::base::signature::Signature;
use crate::console::encoding::{ENCODINGS, NARROWEST, RowEncoding, UNWRAPPED, same_prefix};
use crate::console::row::NumberedRow;
use crate::console::text::LogLine;
use crate::console::{Dump, Flaw};

/// Deflate shrinks nothing by more than this.
const BEST_RATIO: usize = 1032;

/// Consecutive rows of one width outside any dump, with the shorter row that ends them.
struct Remnant<'a> {
    first_line: usize,
    prefix: &'a [u8],
    width: usize,
    digits: Vec<u8>,
}

/// `lines` are those that none of `dumps` holds.
pub fn find<'a>(lines: impl Iterator<Item = LogLine<'a>> + Clone, dumps: &[&Dump]) -> Vec<Flaw> {
    let sizes = dumps.iter().map(|dump| dump.bytes.len());
    let (least, most) = (sizes.clone().min(), sizes.max());
    let mut flaws = Vec::new();
    for encoding in ENCODINGS {
        let mut alike = dumps.iter().filter(|dump| dump.form == encoding.form());
        let usual_width = alike.next().map(|dump| dump.width);
        for_each_remnant(lines.clone(), encoding, |remnant| {
            let bytes = encoding.decode(&remnant.digits);
            let is_long = remnant.width >= UNWRAPPED
                || remnant.width >= 2 * NARROWEST && remnant.digits.len() >= 3 * remnant.width;
            let fits = usual_width == Some(remnant.width)
                || is_long && least.is_none_or(|least| 2 * bytes.len() >= least);
            // A gzip file may be a profile that is damaged right after its start.
            let is_other_file = Signature::of(&bytes).is_some_and(|it| it != Signature::Gzip);
            if fits
                && !is_other_file
                && most.is_none_or(|most| bytes.len() <= 4 * most)
                && ends_a_profile(&bytes)
            {
                let line = remnant.first_line;
                flaws.push(Flaw::Headless { line });
            }
        });
    }
    flaws
}

fn for_each_remnant<'a>(
    lines: impl Iterator<Item = LogLine<'a>>,
    encoding: RowEncoding,
    mut take: impl FnMut(Remnant<'a>),
) {
    let mut open: Option<Remnant<'a>> = None;
    for line in lines {
        let row = encoding.split(line.text);
        let width = row.digits.len();
        if let Some(mut remnant) = open.take() {
            let is_row = width <= remnant.width && same_prefix(row.prefix, remnant.prefix);
            if is_row && remnant.width < UNWRAPPED {
                remnant.digits.extend_from_slice(&row.digits);
                if width == remnant.width {
                    open = Some(remnant);
                    continue;
                }
            }
            take(remnant);
        }
        let stands_alone = row.prefix.last().is_none_or(|&last| last == b' ')
            || encoding == RowEncoding::SpacedHex && NumberedRow::parse(line).is_none();
        if width >= NARROWEST && stands_alone {
            open = Some(Remnant {
                first_line: line.number,
                prefix: row.prefix,
                width,
                digits: row.digits,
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
