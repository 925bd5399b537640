//! Self samples by source line.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Model, RowId};
use crate::analysis::table::Table;
use crate::image::decode::{self, Decoder, Flow, Instruction};
use crate::image::dwarf::{DebugInfo, Files, Location, Reading, Stretch};
use crate::ranges;

/// The longest instruction of any machine that has a decoder.
const LONGEST_INSTRUCTION: u64 = 15;

/// The samples of one function at one source line.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub row: RowId,
    /// For inlined code, the line in the inlined function. Its file indexes [`Lines::paths`].
    pub location: Option<Location>,
    /// The first sampled address at this line.
    pub address: u64,
    pub samples: f64,
}

pub(crate) struct Lines {
    /// By address. Those of a row add up to its self samples.
    pub list: Vec<Line>,
    pub paths: Vec<String>,
}

impl Lines {
    /// Reads all the debug information.
    pub fn new(model: &Model<'_>) -> Self {
        let image = model.analysis.image;
        let stretches = DebugInfo::new(image, Reading::Precise).stretches();
        let decoder = Decoder::new(image);
        let mut list: Vec<Line> = Vec::new();
        let mut places = FxHashMap::default();
        for (row, share) in model.shares() {
            let points = points(
                &model.analysis.table,
                &stretches.list,
                decoder.as_ref(),
                &share.addresses,
            );
            let all: u64 = points.iter().map(|&(_, weight)| weight).sum();
            for (address, weight) in points {
                let location = ranges::holding(&stretches.list, address).and_then(|s| s.location);
                let key = (row, location.map(|at| (at.file, at.line)));
                let place = *places.entry(key).or_insert_with(|| {
                    list.push(Line {
                        row,
                        location,
                        address,
                        samples: 0.0,
                    });
                    list.len() - 1
                });
                list[place].samples += share.samples * (weight as f64 / all as f64);
            }
        }
        Self {
            list,
            paths: paths(&stretches.files),
        }
    }

    /// The path and number of a line.
    pub fn location(&self, line: &Line) -> Option<(&str, u32)> {
        let at = line.location?;
        Some((&self.paths[at.file as usize], at.line.get()))
    }
}

pub(super) fn paths(files: &Files) -> Vec<String> {
    let paths = (0..files.len()).map(|file| String::from_utf8_lossy(files.path(file)));
    paths.map(Into::into).collect()
}

/// The instructions that share the samples of `addresses` equally: those that start there, since
/// a program counter points nowhere else. Failing that, the one that holds the first address.
pub(super) fn sampled(code: &[Instruction<'_>], addresses: &Range<u64>) -> Vec<usize> {
    let first = code.partition_point(|it| it.address < addresses.start);
    let end = code.partition_point(|it| it.address < addresses.end);
    let running: Vec<_> = (first..end)
        .filter(|&at| code[at].flow != Flow::Data)
        .collect();
    if running.is_empty() {
        let holder = code.partition_point(|it| it.address <= addresses.start);
        return Vec::from_iter(holder.checked_sub(1));
    }
    running
}

/// As [`sampled`] where there is no decoder: the aligned addresses in `addresses`, counted in
/// steps of `alignment`. Failing that, the one before.
pub(super) fn aligned(addresses: &Range<u64>, alignment: u64) -> Range<u64> {
    let end = addresses.end.div_ceil(alignment);
    (addresses.start.div_ceil(alignment)).min(end.saturating_sub(1))..end
}

/// Where the samples of `addresses` fall, with weights. Code is decoded only where lines meet.
fn points(
    table: &Table<'_>,
    stretches: &[(Range<u64>, Stretch)],
    decoder: Option<&Decoder<'_>>,
    addresses: &Range<u64>,
) -> Vec<(u64, u64)> {
    let touched = ranges::overlapping(stretches, addresses);
    let edges = touched.iter().flat_map(|(it, _)| [it.start, it.end]);
    let is_inside = |edge: &u64| addresses.start < *edge && *edge < addresses.end;
    let cuts: Vec<_> = edges.filter(is_inside).collect();
    if cuts.is_empty() {
        return vec![(addresses.start, 1)];
    }
    if let Some(decoder) = decoder {
        // A line and a function each start at an instruction.
        let function = ranges::overlapping(&table.extents, addresses).first();
        let starts = [
            function.map(|it| it.0.start),
            touched.first().map(|it| it.0.start),
        ];
        let start = starts
            .into_iter()
            .flatten()
            .filter(|&at| at <= addresses.start)
            .max();
        let end = addresses.end.saturating_add(LONGEST_INSTRUCTION);
        let code = decoder.decode(start.unwrap_or(addresses.start)..end);
        let sampled = sampled(&code, addresses);
        if !sampled.is_empty() {
            return sampled.iter().map(|&at| (code[at].address, 1)).collect();
        }
    }
    let alignment = decode::alignment(table.image.machine());
    let steps = aligned(addresses, alignment);
    let inner = cuts.iter().map(|cut| cut.div_ceil(alignment));
    let mut edges: Vec<_> = [steps.start]
        .into_iter()
        .chain(inner)
        .chain([steps.end])
        .collect();
    edges.dedup();
    (edges
        .windows(2)
        .map(|pair| (pair[0] * alignment, pair[1] - pair[0])))
    .collect()
}
