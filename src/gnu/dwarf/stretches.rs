//! All described code, cut wherever its source line or innermost function changes.

use std::ops::Range;

use super::coverage;
use super::lines::UnitFiles;
use super::scopes::{NamedScope, UnitScopes};
use crate::base::ranges;
use crate::gnu::locations::{SourceFiles, SourceLocation};
use crate::image::Image;
use crate::image::dwarf::{CompilationUnit, LineTable, Position};

pub(crate) struct Stretches<'a> {
    /// Ascending and disjoint.
    pub list: Vec<(Range<u64>, Stretch)>,
    pub scopes: Vec<NamedScope<'a>>,
    pub files: SourceFiles,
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
            files: SourceFiles::default(),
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
            let scopes = ranges::overlapping(&innermost, window).iter().cloned();
            visit_with_gaps(window, scopes, |part, scope| {
                visit_with_gaps(&part, lines.overlapping(part.clone()), |range, position| {
                    let location = position.and_then(|it| files.locate(it));
                    let stretch = Stretch { location, scope };
                    match list.last_mut() {
                        Some((last, same)) if last.end == range.start && *same == stretch => {
                            last.end = range.end;
                        }
                        _ => list.push((range, stretch)),
                    }
                });
            });
        }
        Stretches {
            list,
            scopes,
            files: files.files,
        }
    }
}

/// Visits all of `window`: each of the ascending `parts` cut to it, and `None` between them.
fn visit_with_gaps<T>(
    window: &Range<u64>,
    parts: impl Iterator<Item = (Range<u64>, T)>,
    mut visit: impl FnMut(Range<u64>, Option<T>),
) {
    let mut reached = window.start;
    parts.for_each(|(part, value)| {
        let part = ranges::intersection(&part, window);
        if reached < part.start {
            visit(reached..part.start, None);
        }
        reached = part.end;
        visit(part, Some(value));
    });
    if reached < window.end {
        visit(reached..window.end, None);
    }
}
