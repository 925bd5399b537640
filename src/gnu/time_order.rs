//! The link order of a recording (`-r`, `-R`): the hottest code comes first, and so lies together.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::link_map::LinkMap;
use crate::program::symbols;
use crate::program::table::FunctionId;

/// By their own time. Those that have none keep the order of their addresses.
pub(super) fn functions(analysis: &Analysis<'_>) -> Vec<FunctionId> {
    let own = |id: FunctionId| analysis.costs.functions[id].own;
    let mut order: Vec<_> = analysis.table.ids().collect();
    order.sort_by(|&a, &b| own(b).total_cmp(&own(a)));
    order
}

/// By the time of the functions that `map` lists for them. The analysis cannot tell that, since
/// GNU's row for a file ends at its first static function.
pub(super) fn object_files<'m>(analysis: &Analysis<'_>, map: &'m LinkMap) -> Vec<&'m [u8]> {
    let functions = symbols::functions(analysis.image);
    let file_at = |address: u64| {
        let after = functions.partition_point(|it| it.address <= address);
        let function = functions[..after].last().filter(|it| address < it.end)?;
        Some(map.find(&function.name)?.file.as_slice())
    };
    let mut samples = FxHashMap::<_, u64>::default();
    for histogram in &analysis.profile.histograms {
        let bin_bytes = (histogram.high - histogram.low) / u64::from(histogram.bin_count.max(1));
        for bin in &histogram.bins {
            let file = file_at(histogram.low + u64::from(bin.index) * bin_bytes);
            *samples.entry(file).or_default() += bin.count;
        }
    }
    let mut files = map.files();
    files.sort_by_key(|&file| Reverse(samples.get(&Some(file))));
    files
}
