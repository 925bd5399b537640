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
    &from[..from.partition_point(|(range, _)| range.start < window.end)]
}

/// The entry of an ascending, disjoint list that holds `address`.
pub(crate) fn holding<T>(list: &[(Range<u64>, T)], address: u64) -> Option<&T> {
    let (range, value) = list.get(list.partition_point(|(range, _)| range.end <= address))?;
    (range.start <= address).then_some(value)
}

/// The addresses in both ranges. It may be empty, with its start past its end.
pub(crate) fn intersection(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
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
        assert_eq!(overlapping(&flat, &(5..11)), &expected[1..4]);
    }
}
