//! Phrases that several findings share.

use crate::gmon::Source;

/// The first of `sources`, and words that name it and count the rest.
pub(super) fn first_of<'s>(
    mut sources: impl Iterator<Item = &'s Source>,
) -> Option<(&'s Source, String)> {
    let first = sources.next()?;
    let subject = match sources.count() {
        0 => first.name.clone(),
        more => format!("{} (and {more} more)", first.name),
    };
    Some((first, subject))
}
