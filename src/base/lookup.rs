//! Many lookups in a table that is larger than the processor's caches.

/// What `find` gives for each key. It is asked once for each, in ascending order: sorting costs less
/// than waiting for memory.
pub(crate) fn in_order<K: Ord + Copy, V: Copy + Default>(
    keys: impl Iterator<Item = K>,
    find: impl Fn(K) -> V,
) -> Vec<V> {
    let mut keys: Vec<(K, usize)> = keys.zip(0..).collect();
    keys.sort_unstable_by_key(|&(key, _)| key);
    let mut values = vec![V::default(); keys.len()];
    for same in keys.chunk_by(|a, b| a.0 == b.0) {
        let value = find(same[0].0);
        same.iter().for_each(|&(_, at)| values[at] = value);
    }
    values
}
