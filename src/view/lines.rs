//! Self samples by source line.

use rustc_hash::FxHashMap;

use crate::base::numbers::ranked_sums;
use crate::image::dwarf::Line;
use crate::model::{RowId, Samples};
use crate::stacks::Sharing;

/// The samples of one function at one source line.
#[derive(Debug, Clone)]
pub(crate) struct SampledLine<'m> {
    pub row: RowId,
    pub line: Option<&'m Line>,
    pub samples: f64,
    /// Some of them come from a bin that also covers another line.
    pub is_shared: bool,
    /// For an inlined function: the symbols that hold these samples, each with its part, heaviest first.
    pub holders: Vec<(RowId, f64)>,
}

/// In order of their first hits. Those of a row add up to its self samples.
pub(crate) fn sampled_lines<'m>(model: &'m Samples<'_>) -> Vec<SampledLine<'m>> {
    let (mut lines, mut positions) = (Vec::new(), FxHashMap::default());
    for hit in &model.stacks.hits {
        let (Some(row), Some(function)) = (
            model.row_at(hit.node),
            model.stacks.nodes[hit.node].function,
        ) else {
            continue;
        };
        let line = hit
            .spot
            .and_then(|spot| model.frames(spot.place).next_back()?.line.as_ref());
        let position = *positions.entry((row, line)).or_insert_with(|| {
            lines.push(SampledLine {
                row,
                line,
                samples: 0.0,
                is_shared: false,
                holders: Vec::new(),
            });
            lines.len() - 1
        });
        let sampled = &mut lines[position];
        sampled.samples += hit.samples;
        sampled.is_shared |= hit
            .spot
            .is_some_and(|spot| spot.sharing == Sharing::OtherLine);
        sampled.holders.extend(
            model
                .row_of(function.holder)
                .filter(|_| function.is_inlined())
                .map(|holder| (holder, hit.samples)),
        );
    }
    for SampledLine { holders, .. } in &mut lines {
        *holders = ranked_sums(std::mem::take(holders));
    }
    lines
}
