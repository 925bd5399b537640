//! The link order of a recording (`-r`, `-R`): the hottest code comes first, and so lies together.
//!
//! GNU's rows do not serve here. They give the last function no time, and end a file at its first
//! static function.

use std::borrow::Cow;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::link_map::LinkMap;
use crate::program::symbols;
use crate::program::table::{Function, Kind};

/// Their names, by their own time. Those that have none keep the order of their addresses.
pub(super) fn functions<'a>(analysis: &Analysis<'a>) -> Vec<Cow<'a, [u8]>> {
    let mut timed = timed_functions(analysis);
    let no_static = analysis.options.no_static;
    timed.retain(|(it, _)| it.kind == Kind::Function && !(no_static && it.is_static));
    timed.sort_by_key(|&(_, samples)| Reverse(samples));
    timed.into_iter().map(|(it, _)| it.name).collect()
}

/// By the time of the functions that `map` lists for them.
pub(super) fn object_files<'m>(analysis: &Analysis<'_>, map: &'m LinkMap) -> Vec<&'m [u8]> {
    let mut by_file = FxHashMap::<&[u8], u64>::default();
    for (function, samples) in timed_functions(analysis) {
        if let Some(object) = map.find(&function.name) {
            *by_file.entry(&object.file).or_default() += samples;
        }
    }
    let mut files = map.files();
    files.sort_by_key(|file| Reverse(by_file.get(file).copied().unwrap_or(0)));
    files
}

/// Each function with its samples. A recording's bins are too narrow to be shared.
fn timed_functions<'a>(analysis: &Analysis<'a>) -> Vec<(Function<'a>, u64)> {
    let functions = symbols::functions(analysis.image).into_iter();
    let mut timed: Vec<_> = functions.map(|it| (it, 0)).collect();
    for histogram in &analysis.profile.histograms {
        let bin_bytes = (histogram.high - histogram.low) / u64::from(histogram.bin_count.max(1));
        for bin in &histogram.bins {
            let start = histogram.low + u64::from(bin.index) * bin_bytes;
            let after = timed.partition_point(|(it, _)| it.address < start + bin_bytes);
            if let Some((_, samples)) = timed[..after].last_mut().filter(|(it, _)| start < it.end) {
                *samples += bin.count;
            }
        }
    }
    timed
}
