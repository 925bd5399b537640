//! Bars and names as text of a known width.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::numbers::ratio;
use crate::base::sanitize::is_unprintable;
use crate::model::sites::Through;
use crate::view::format::count;

const TAB_STOP: usize = 4;

/// `text` with its tabs as spaces, and without anything that could steer a terminal.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown += &" ".repeat(TAB_STOP - shown.len() % TAB_STOP),
            _ if is_unprintable(c) => shown.push('\u{fffd}'),
            _ => shown.push(c),
        }
    }
    shown
}

/// The characters that fit in `room` columns.
fn fitting(chars: impl Iterator<Item = char>, mut room: usize) -> impl Iterator<Item = char> {
    chars.take_while(move |c| {
        let left = room.checked_sub(c.width().unwrap_or(0));
        room = left.unwrap_or(0);
        left.is_some()
    })
}

pub(super) fn cut_end(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    (fitting(text.chars(), room.saturating_sub(1)).chain(['…'])).collect()
}

/// Keeps more of the end, where a qualified name or a path says most.
pub(super) fn cut_middle(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let head = cut_end(text, room / 3 + 1);
    let tail: Vec<_> = fitting(text.chars().rev(), room.saturating_sub(head.width())).collect();
    head.chars().chain(tail.into_iter().rev()).collect()
}

/// Breaks a name after a space or before a part that was left out, if it can.
pub(super) fn wrap_name(name: &str, room: usize) -> Vec<String> {
    let words = textwrap::WordSeparator::Custom(|name| {
        let breaks = name
            .match_indices([' ', '…'])
            .map(|(at, it)| at + usize::from(it == " "));
        let ends = Vec::from_iter([0].into_iter().chain(breaks).chain([name.len()]));
        let words = ends
            .windows(2)
            .map(|it| textwrap::core::Word::from(&name[it[0]..it[1]]));
        Box::new(Vec::from_iter(words).into_iter())
    });
    let options = textwrap::Options::new(room)
        .word_separator(words)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .subsequent_indent("  ");
    let lines = textwrap::wrap(name, options).into_iter();
    lines.map(Cow::into_owned).collect()
}

/// Breaks lines only at spaces, so that a path or a flag stays whole and can be copied.
pub(crate) fn wrap(text: &str, room: usize) -> Vec<String> {
    let options = textwrap::Options::new(room)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    let lines = textwrap::wrap(text, options).into_iter();
    lines.map(Cow::into_owned).collect()
}

/// Explains the mark that [`calls`] may give.
pub(super) const SHARED_COUNTER: &str = "~ before a call count: the profiler counted neighbouring \
     call sites together, so the count is split evenly among them.";

/// Blank if none were counted.
pub(super) fn calls(through: Through) -> String {
    let mark = if through.shares_counter { "~" } else { "" };
    (through.calls).map_or(String::new(), |calls| format!("{mark}{}", count(calls)))
}

pub(super) const BAR_WIDTH: usize = 8;

/// To an eighth of a column.
pub(super) fn bar(part: f64, whole: f64) -> String {
    let eighths = (ratio(part, whole).min(1.0) * (8 * BAR_WIDTH) as f64).round() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    "█".repeat(eighths / 8) + tip
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_flags_and_paths_whole() {
        let lines = wrap("give --source-map or /a/long/path/name.c to it", 12);
        let expected = ["give", "--source-map", "or", "/a/long/path/name.c", "to it"];
        assert_eq!(lines, expected);
    }

    #[test]
    fn wide_characters_are_cut_by_columns() {
        assert_eq!(cut_middle("名前空間::関数の名前", 10), "名…の名前");
        assert_eq!(cut_end("名前空間", 6), "名前…");
    }
}
