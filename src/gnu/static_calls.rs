//! The static call graph (`-c`): calls that the code holds, added with a count of zero.

use std::ops::Range;

use crate::base::ranges;
use crate::gmon::Profile;
use crate::gnu::table::ReportTable;
use crate::image::Image;
use crate::image::arch::{Family, Flow};
use crate::image::code::Code;
use crate::program::table::{Call, FunctionId};

/// Whether calls can be found in this machine's code.
pub(crate) fn is_supported(image: &Image) -> bool {
    Code::new(image).is_some()
}

/// As GNU finds them where it has a scanner, and else by [`add_decoded`].
pub(super) fn add_as_gnu(table: &ReportTable<'_>, profile: &Profile, calls: &mut Vec<Call>) {
    let image = table.image;
    let Some(scan) = gnu_scanner(image) else {
        return add_decoded(table, calls);
    };
    let sampled = ranges::flatten(
        profile
            .histograms
            .iter()
            .map(|h| (h.low..h.high, ()))
            .collect(),
    );
    let text = image.text();
    // GNU takes a call to a line for a call to its function, if it knows of one already.
    let callees = table.callees();
    let mut known: rustc_hash::FxHashSet<_> = calls
        .iter()
        .map(|call| (call.caller, call.callee))
        .collect();
    for (caller, pair) in table.ids().zip(table.functions.windows(2)) {
        let body = pair[0].address..pair[1].address;
        if body.start < text.start || body.end > text.end {
            continue;
        }
        let parts = ranges::overlapping(&sampled, &body).iter();
        for target in parts.flat_map(|(part, ())| scan(image, ranges::intersection(part, &body))) {
            // GNU tests only the low 32 bits, so it finds nothing in a Win64 image.
            let is_sampled = ranges::holding(&sampled, target & 0xffff_ffff).is_some();
            let Some(callee) = starting_at(table, target).filter(|_| is_sampled) else {
                continue;
            };
            let function =
                callees[callee].filter(|&function| table[callee].end <= table[function].end);
            if !function.is_some_and(|function| known.contains(&(caller, function))) {
                known.insert((caller, callee));
                calls.push(Call {
                    caller,
                    callee,
                    count: 0,
                });
            }
        }
    }
}

/// The addresses that some code seems to call.
type Scanner = fn(&Image, Range<u64>) -> Vec<u64>;

/// GNU decodes no instructions. It looks for patterns, each with mistakes of its own.
fn gnu_scanner(image: &Image) -> Option<Scanner> {
    match image.arch().family() {
        Family::X86 => Some(scan_x86_bytes),
        Family::Aarch64 => Some(scan_aarch64_words),
        _ => None,
    }
}

fn starting_at(table: &ReportTable<'_>, address: u64) -> Option<FunctionId> {
    table
        .owner(address)
        .filter(|&id| table[id].address == address)
}

/// GNU takes every byte `e8` for a call. It misses one that ends the function, and since it reads
/// the offset as unsigned, every call backwards.
fn scan_x86_bytes(image: &Image, body: Range<u64>) -> Vec<u64> {
    let bytes = image.bytes_at(body.start..body.end - 1);
    let calls = bytes
        .windows(5)
        .zip(body)
        .filter_map(|(window, address)| match *window {
            [0xe8, a, b, c, d] => {
                Some(address.wrapping_add(5 + u64::from(u32::from_le_bytes([a, b, c, d]))))
            }
            _ => None,
        });
    calls.collect()
}

/// GNU takes every word that looks like `b` or `bl` for a call.
fn scan_aarch64_words(image: &Image, body: Range<u64>) -> Vec<u64> {
    let (words, _) = image
        .bytes_at(body.start..body.end.saturating_add(3))
        .as_chunks();
    let branches = words
        .iter()
        .zip(body.step_by(4))
        .filter_map(|(&word, address)| {
            let word = u32::from_le_bytes(word);
            let offset = i64::from((word << 6) as i32 >> 4);
            (word & 0x7c00_0000 == 0x1400_0000).then(|| address.wrapping_add_signed(offset))
        });
    branches.collect()
}

/// Direct calls, and jumps to the start of another function, which are tail calls.
pub(super) fn add_decoded(table: &ReportTable<'_>, calls: &mut Vec<Call>) {
    let Some(code) = Code::new(table.image) else {
        return;
    };
    let callees = table.callees();
    let sections = table
        .image
        .sections()
        .iter()
        .filter(|section| section.is_code);
    for section in sections.map(|section| &section.addresses) {
        for (extent, caller) in ranges::overlapping(&table.extents, section) {
            for branch in code.branches(ranges::intersection(extent, section)) {
                let (Flow::Call(Some(target)) | Flow::Jump(Some(target))) = branch.flow else {
                    continue;
                };
                let is_loop = |callee| {
                    matches!(branch.flow, Flow::Jump(_)) && callees[*caller] == Some(callee)
                };
                let callee = starting_at(table, target)
                    .filter(|&id| table[id].is_callable() && !is_loop(id));
                calls.extend(callee.map(|callee| Call {
                    caller: *caller,
                    callee,
                    count: 0,
                }));
            }
        }
    }
}
