//! Sorts rows by name, eight bytes at a time. Mangled names share long beginnings, which whole
//! comparisons would read over and over.

use std::ptr;

use crate::analysis::table::{FunctionId, Table};

const WORD: usize = 8;

/// By raw name, then by address.
pub(super) fn sort(table: &Table<'_>, rows: impl Iterator<Item = FunctionId>) -> Vec<FunctionId> {
    // With -l, neighbours mostly share their function's name, and one can stand for them all.
    let rows: Vec<_> = rows.collect();
    let runs: Vec<_> = rows
        .chunk_by(|&a, &b| ptr::eq(&*table[a].name, &*table[b].name))
        .collect();
    let names: Vec<_> = runs.iter().map(|run| &*table[run[0]].name).collect();
    let mut keyed: Vec<_> = (0..runs.len()).map(|run| (0, run)).collect();
    // The parts whose names agree so far.
    let mut unsorted = Vec::from_iter(Some(0..keyed.len()));
    let mut agreed = 0;
    while !unsorted.is_empty() {
        // Keys first and sorts after, so that the waits for the names overlap.
        for place in unsorted.iter().cloned().flatten() {
            let (key, run) = &mut keyed[place];
            *key = word(names[*run].get(agreed..).unwrap_or_default());
        }
        for part in std::mem::take(&mut unsorted) {
            let mut start = part.start;
            let part = &mut keyed[part];
            part.sort_by_key(|&(key, _)| key);
            for tied in part.chunk_by(|a, b| a.0 == b.0) {
                let names_go_on = tied[0].0 as u8 != 0;
                if tied.len() > 1 && names_go_on {
                    unsorted.push(start..start + tied.len());
                }
                start += tied.len();
            }
        }
        agreed += WORD;
    }
    keyed
        .into_iter()
        .flat_map(|(_, run)| runs[run])
        .copied()
        .collect()
}

/// The first eight bytes, with zeros after the name's end.
fn word(name: &[u8]) -> u64 {
    match name.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => (name.iter().zip((0..WORD).rev())).fold(0, |word, (&byte, place)| {
            word | u64::from(byte) << (8 * place)
        }),
    }
}
