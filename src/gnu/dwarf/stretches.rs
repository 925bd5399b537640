//! All described code, cut wherever its source line or innermost function changes.

use std::ops::Range;

use super::coverage;
use super::lines::UnitFiles;
use super::scopes::{NamedScope, UnitScopes};
use crate::base::ranges;
use crate::gnu::locations::{Files, SourceLocation};
use crate::image::Image;
use crate::image::dwarf::{CompilationUnit, LineTable, Position};

pub(crate) struct Stretches<'a> {
    /// Ascending and disjoint.
    pub list: Vec<(Range<u64>, Stretch)>,
    pub scopes: Vec<NamedScope<'a>>,
    pub files: Files,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub location: Option<SourceLocation>,
    /// An index into [`Stretches::scopes`].
    pub scope: Option<u32>,
}

impl<'a> Stretches<'a> {
    pub fn of_image(image: &'a Image) -> Self {
        let (coverages, parts) = coverage::map_units(image, |_| true, Self::of_unit);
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

    fn of_unit(
        unit: CompilationUnit<'_, 'a>,
        lines: &LineTable<Position>,
        claimed: &[Range<u64>],
    ) -> Self {
        let UnitScopes { scopes, innermost } = UnitScopes::read(unit);
        let mut files = UnitFiles::new(unit);
        let mut list: Vec<(Range<u64>, Stretch)> = Vec::new();
        for window in claimed {
            let scopes = ranges::overlapping(&innermost, window).iter();
            let scopes = scopes.map(|(range, scope)| (ranges::intersection(range, window), *scope));
            for (part, scope) in with_gaps(window.clone(), scopes) {
                let rows = lines.overlapping(part.clone());
                let rows =
                    rows.map(|(row, position)| (ranges::intersection(&row, &part), position));
                for (range, position) in with_gaps(part.clone(), rows) {
                    let location = position.and_then(|it| files.locate(it));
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
            files: files.files,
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
