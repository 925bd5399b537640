//! Basic-block counts, by the row that holds each block.

use rustc_hash::FxHashMap;

use crate::gmon::Block;
use crate::gnu::Analysis;
use crate::program::table::FunctionId;

/// GNU has room for this many blocks in a row, and drops the rest.
const MOST_BLOCKS_IN_A_ROW: usize = 10;

#[derive(Default)]
pub(super) struct Blocks(FxHashMap<FunctionId, Vec<Block>>);

impl Blocks {
    /// Empty without `-l`, as in GNU.
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let mut by_row = Self::default();
        let blocks = analysis
            .profile
            .blocks
            .iter()
            .filter(|block| analysis.options.by_line && block.address != 0);
        for (id, block) in
            blocks.filter_map(|block| Some((analysis.table.owner(block.address)?, block)))
        {
            let known = by_row.0.entry(id).or_default();
            if let Some(same) = known
                .iter_mut()
                .find(|known| known.address == block.address)
            {
                same.count = same.count.saturating_add(block.count);
            } else if known.len() < MOST_BLOCKS_IN_A_ROW {
                known.push(*block);
            }
        }
        by_row
    }

    /// In order of first appearance.
    pub fn of(&self, id: FunctionId) -> &[Block] {
        self.0.get(&id).map_or(&[], Vec::as_slice)
    }
}
