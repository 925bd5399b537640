//! All described code, cut wherever its source line or innermost function changes.

use std::ops::Range;

use super::lines::{Line, LineTable, Paths};
use super::scopes::{Scope, Scopes};
use super::{DebugInfo, Files, SourceLocation, Unit, coverage};
use crate::base::ranges;

pub(crate) struct Stretches<'a> {
    /// Ascending and disjoint.
    pub list: Vec<(Range<u64>, Stretch)>,
    pub scopes: Vec<Scope<'a>>,
    pub files: Files,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub location: Option<SourceLocation>,
    /// An index into [`Stretches::scopes`].
    pub scope: Option<u32>,
}

impl<'a> DebugInfo<'a> {
    pub fn stretches(&self) -> Stretches<'a> {
        let (coverages, parts) = self.map_units(
            |_| true,
            |unit, lines, claimed| self.cut_up(unit, lines.of(unit), claimed),
        );
        let mut all = Stretches {
            list: Vec::with_capacity(parts.iter().map(|part| part.list.len()).sum()),
            scopes: Vec::with_capacity(parts.iter().map(|part| part.scopes.len()).sum()),
            files: Files::default(),
        };
        let mut renumberings = Vec::with_capacity(parts.len());
        for part in &parts {
            let paths = (0..part.files.len()).map(|file| part.files.path(file));
            let files: Vec<_> = paths.map(|path| all.files.intern(path)).collect();
            renumberings.push((files, all.scopes.len() as u32));
            all.scopes.extend(&part.scopes);
        }
        for (owned, unit) in coverage::owners(&coverages, coverage::lost_bytes(&coverages)) {
            let (files, first_scope) = &renumberings[unit];
            all.list
                .extend(ranges::overlapping(&parts[unit].list, &owned).iter().map(
                    |(range, stretch)| {
                        let location = stretch.location.map(|at| SourceLocation {
                            file: files[at.file as usize],
                            ..at
                        });
                        let scope = stretch.scope.map(|scope| scope + first_scope);
                        (
                            ranges::intersection(range, &owned),
                            Stretch { location, scope },
                        )
                    },
                ));
        }
        all
    }

    fn cut_up(
        &self,
        unit: Unit<'_, 'a>,
        lines: &LineTable,
        claimed: &[Range<u64>],
    ) -> Stretches<'a> {
        let Scopes { scopes, innermost } = Scopes::read(self, unit);
        let mut paths = Paths::new(unit);
        let mut list: Vec<(Range<u64>, Stretch)> = Vec::new();
        for window in claimed {
            let scopes = ranges::overlapping(&innermost, window).iter();
            let scopes = scopes.map(|(range, scope)| (ranges::intersection(range, window), *scope));
            for (part, scope) in with_gaps(window.clone(), scopes) {
                for (range, line) in with_gaps(part.clone(), lines.within(part)) {
                    let location = paths.locate(line.unwrap_or(Line::default()));
                    let stretch = Stretch { location, scope };
                    match list.last_mut() {
                        Some((last, same)) if last.end == range.start && *same == stretch => {
                            last.end = range.end;
                        }
                        _ => list.push((range, stretch)),
                    }
                }
            }
        }
        Stretches {
            list,
            scopes,
            files: paths.files,
        }
    }
}

/// Covers all of `window`, with `None` between the `parts` that lie in it.
fn with_gaps<T>(
    mut window: Range<u64>,
    parts: impl Iterator<Item = (Range<u64>, T)>,
) -> impl Iterator<Item = (Range<u64>, Option<T>)> {
    let mut parts = parts.peekable();
    std::iter::from_fn(move || {
        let (range, value) = match parts.next_if(|(range, _)| range.start <= window.start) {
            Some((range, value)) => (range, Some(value)),
            None if window.is_empty() => return None,
            None => (
                window.start..parts.peek().map_or(window.end, |(next, _)| next.start),
                None,
            ),
        };
        window.start = range.end;
        Some((range, value))
    })
}
