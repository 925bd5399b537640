//! Shortening the names of files, and finding names that are not unique.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

/// The positions of the names that occur more than once, ascending.
pub(crate) fn clashes<N: Eq + std::hash::Hash>(
    names: impl ExactSizeIterator<Item = N>,
) -> Vec<usize> {
    let mut clashing = vec![false; names.len()];
    let mut first_seen = FxHashMap::with_capacity_and_hasher(names.len(), Default::default());
    for (position, name) in names.enumerate() {
        match first_seen.entry(name) {
            Entry::Occupied(first) => (clashing[*first.get()], clashing[position]) = (true, true),
            Entry::Vacant(slot) => drop(slot.insert(position)),
        }
    }
    (0..clashing.len()).filter(|&at| clashing[at]).collect()
}

/// What follows the last slash of either kind, since the image may come from Windows.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
