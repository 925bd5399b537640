//! Puts source text beside a listing's lines.

use std::ops::Range;

use super::{AnnotatedCode, Caveat, SourceLine};
use crate::image::dwarf::Line;
use crate::view::sources::{SourceCache, SourceFile};

/// Up to this many lines without code are shown between two that have some.
const LONGEST_GAP: u32 = 12;

impl AnnotatedCode {
    /// Reads each line's text, and adds the lines without code between them.
    pub(super) fn add_text(&mut self, sources: &mut SourceCache<'_>) {
        // The latest line at each depth.
        let mut latest: Vec<Option<Line>> = Vec::new();
        for mut line in std::mem::take(&mut self.lines) {
            latest.resize(line.depth + 1, None);
            let before = std::mem::replace(&mut latest[line.depth], line.location.clone());
            if let Some(at @ Line { path, number }) = &line.location {
                let file = sources.get(path);
                let caveat = match file {
                    None => Some(Caveat::SourceNotFound(at.path_text().into())),
                    Some(file) => (file.is_newer_than_image)
                        .then(|| Caveat::SourceIsNewer(at.path_text().into())),
                };
                (self.caveats).extend(caveat.filter(|caveat| !self.caveats.contains(caveat)));
                let heading = file
                    .filter(|_| self.lines.is_empty())
                    .and_then(|file| heading(file, *number));
                let gap = before
                    .filter(|before| before.path == *path && line.starts_inlined.is_none())
                    .map(|before| before.number.saturating_add(1)..*number)
                    .filter(|gap| gap.len() as u32 <= LONGEST_GAP)
                    .or(heading);
                self.lines
                    .extend(gap.into_iter().flatten().filter_map(|number| {
                        Some(SourceLine {
                            depth: line.depth,
                            location: Some(Line {
                                path: path.clone(),
                                number,
                            }),
                            text: Some(file?.line(number)?),
                            ..SourceLine::default()
                        })
                    }));
                line.text = file.and_then(|file| file.line(*number));
            }
            self.lines.push(line);
        }
    }
}

/// A function's code starts at its opening brace. If that stands alone, its signature is above.
fn heading(file: &SourceFile, first: u32) -> Option<Range<u32>> {
    const LONGEST_HEADING: u32 = 6;
    file.line(first)
        .filter(|text| text.trim_start().starts_with('{'))?;
    let is_part = |&number: &u32| {
        file.line(number).is_some_and(|text| {
            !text.trim().is_empty() && !text.trim_end().ends_with([';', '}', '/'])
        })
    };
    Some(
        (first.saturating_sub(LONGEST_HEADING)..first)
            .rev()
            .take_while(is_part)
            .last()?..first,
    )
}
