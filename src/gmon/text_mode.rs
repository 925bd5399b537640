//! What happens to a profile that is copied as if it were text.
//!
//! A file that lost bytes cannot be salvaged, because the place of the loss is unknown.

use memchr::memchr_iter;

/// Bytes that show the same damage this often do not do so by chance.
const BEYOND_CHANCE: usize = 3;

fn follows_return(bytes: &[u8], at: usize) -> bool {
    bytes[..at].ends_with(b"\r")
}

/// The bytes as they were, if each `0a` may have been turned into `0d 0a`.
pub(super) fn without_added_returns(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut feeds = memchr_iter(b'\n', bytes).peekable();
    feeds.peek()?;
    if !feeds.all(|at| follows_return(bytes, at)) {
        return None;
    }
    let mut undone = Vec::with_capacity(bytes.len());
    let mut start = 0;
    for at in memchr_iter(b'\n', bytes) {
        undone.extend_from_slice(&bytes[start..at - 1]);
        start = at;
    }
    undone.extend_from_slice(&bytes[start..]);
    Some(undone)
}

pub(super) fn has_added_returns(bytes: &[u8]) -> bool {
    without_added_returns(bytes).is_some_and(|undone| bytes.len() - undone.len() >= BEYOND_CHANCE)
}

/// Binary data is hardly ever valid UTF-8 by chance, unless it is all ASCII.
pub(super) fn is_recoded_as_utf8(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| text.matches(|c: char| !c.is_ascii()).nth(1).is_some())
}

/// Whether each `0d 0a` may have been turned into `0a`, which leaves no trace of where.
pub(super) fn may_have_lost_returns(bytes: &[u8]) -> bool {
    let mut feeds = memchr_iter(b'\n', bytes).peekable();
    feeds.peek().is_some() && !feeds.any(|at| follows_return(bytes, at))
}

pub(crate) const RECODED_AS_UTF8: &str =
    "was re-encoded as UTF-8 text, as by PowerShell's `>` or an editor, which loses bytes";

pub(crate) const RECODED_AS_UTF16: &str =
    "was re-encoded as UTF-16 text, as by PowerShell's `>`, which loses bytes";

pub(super) const BEYOND_MENDING: &str =
    "was copied in text mode (0a became 0d 0a), and is still damaged after undoing that";
