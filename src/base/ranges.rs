//! Address ranges that may overlap, reduced to ones that do not.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Gives each covered address to the least claimant among the ranges that hold it.
/// The result is ascending and disjoint.
pub(crate) fn flatten<T: Ord + Copy>(mut claims: Vec<(Range<u64>, T)>) -> Vec<(Range<u64>, T)> {
    claims.sort_by_key(|(range, _)| range.start);
    let mut flat: Vec<(Range<u64>, T)> = Vec::with_capacity(claims.len());
    let mut waiting = claims.into_iter().peekable();
    let mut open = BinaryHeap::new();
    let mut at = 0;
    loop {
        while let Some((range, claimant)) = waiting.next_if(|(range, _)| range.start <= at) {
            open.push(Reverse((claimant, range.end)));
        }
        while open.peek().is_some_and(|&Reverse((_, end))| end <= at) {
            open.pop();
        }
        let next_start = waiting.peek().map(|(range, _)| range.start);
        match (open.peek(), next_start) {
            (None, None) => return flat,
            (None, Some(start)) => at = start,
            (Some(&Reverse((winner, end))), _) => {
                let end = next_start.map_or(end, |start| start.min(end));
                match flat.last_mut() {
                    Some((last, owner)) if last.end == at && *owner == winner => last.end = end,
                    _ => flat.push((at..end, winner)),
                }
                at = end;
            }
        }
    }
}

/// The entries of an ascending, disjoint list that overlap `window`.
pub(crate) fn overlapping<'l, T>(
    list: &'l [(Range<u64>, T)],
    window: &Range<u64>,
) -> &'l [(Range<u64>, T)] {
    let from = &list[list.partition_point(|(range, _)| range.end <= window.start)..];
    &from[..from
        .iter()
        .take_while(|(range, _)| range.start < window.end)
        .count()]
}

/// The entry of an ascending, disjoint list that holds `address`.
pub(crate) fn holding<T>(list: &[(Range<u64>, T)], address: u64) -> Option<&T> {
    let (range, value) = list.get(list.partition_point(|(range, _)| range.end <= address))?;
    (range.start <= address).then_some(value)
}

/// Narrows a search of an ascending, disjoint list to the few entries near an address.
pub(crate) struct Directory {
    low: u64,
    /// Each slot covers two to the power of this many addresses.
    shift: u32,
    /// For each slot, the first entry that reaches into it or past it.
    firsts: Vec<u32>,
}

impl Directory {
    pub fn new<T>(list: &[(Range<u64>, T)]) -> Self {
        // The outermost entries may be catch-alls, which would leave one slot for all the others.
        let low = list.first().map_or(0, |(range, _)| range.end);
        let span = list
            .last()
            .map_or(0, |(range, _)| range.start.saturating_sub(low));
        let shift = (span / (list.len() as u64 + 1) + 1).ilog2();
        let mut first = 0;
        let firsts = (0..=span >> shift).map(|slot| {
            first += list[first..]
                .iter()
                .take_while(|(range, _)| range.end <= low + (slot << shift))
                .count();
            first as u32
        });
        Self {
            low,
            shift,
            firsts: firsts.collect(),
        }
    }

    /// The part of `list` that could hold `address`.
    pub fn near<'l, T>(&self, list: &'l [T], address: u64) -> &'l [T] {
        let slot = address
            .checked_sub(self.low)
            .and_then(|offset| usize::try_from(offset >> self.shift).ok());
        match slot.and_then(|slot| self.firsts.get(slot..)) {
            Some(&[first, next, ..]) => &list[first as usize..list.len().min(next as usize + 1)],
            _ => list,
        }
    }
}

/// The addresses in both ranges. It may be empty, with its start past its end.
pub(crate) fn intersection(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

pub(crate) fn overlaps(a: &Range<u64>, b: &Range<u64>) -> bool {
    !intersection(a, b).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outer_range_resumes_after_a_lesser_one_inside_it() {
        let flat = flatten(vec![
            (20..30, 2),
            (0..10, 1),
            (4..6, 0),
            (5..12, 3),
            (7..7, 0),
        ]);
        let expected = [(0..4, 1), (4..6, 0), (6..10, 1), (10..12, 3), (20..30, 2)];
        assert_eq!(flat, expected);
        assert_eq!(holding(&flat, 11), Some(&3));
        assert_eq!(holding(&flat, 12), None);
        let directory = Directory::new(&flat);
        for address in 0..35 {
            assert_eq!(
                holding(directory.near(&flat, address), address),
                holding(&flat, address)
            );
        }
        assert_eq!(overlapping(&flat, &(5..11)), &expected[1..4]);
    }
}
