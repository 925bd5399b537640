//! The shorter forms of names, among which the page takes the longest that it has room for.

use rayon::prelude::*;
use serde::Serialize;

use crate::view::names::Name;

/// In characters. The last gives the shortest form there is.
const ROOMS: [usize; 6] = [120, 80, 56, 40, 28, 0];

#[derive(Default, Serialize)]
pub(super) struct HtmlLabel {
    /// The function's own word, unless that is the whole name.
    #[serde(skip_serializing_if = "Option::is_none")]
    own: Option<String>,
    /// The longest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shorter: Vec<String>,
}

/// One for each of the names that are shown together.
pub(super) fn labels(texts: &[&str]) -> Vec<HtmlLabel> {
    let names = Name::among(texts.iter().copied());
    let label = |(name, &text): (&Name<'_>, &&str)| {
        let rooms = ROOMS.into_iter().filter(|&room| room < text.len());
        let mut shorter = Vec::from_iter(rooms.map(|room| name.within(room)));
        shorter.dedup();
        shorter.retain(|it| it.chars().count() < text.chars().count());
        HtmlLabel {
            own: Some(name.own_word()).filter(|own| own != text),
            shorter,
        }
    };
    names.par_iter().zip(texts).map(label).collect()
}
