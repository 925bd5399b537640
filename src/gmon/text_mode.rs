//! What happens to a profile that is copied as if it were text.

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

/// The damage that these bytes surely have, if they are a profile that does not parse.
pub(super) fn evident_damage(bytes: &[u8]) -> Option<&'static str> {
    let is_recoded = |text: &str| text.matches(|c: char| !c.is_ascii()).nth(1).is_some();
    if str::from_utf8(bytes).is_ok_and(is_recoded) {
        return Some(RECODED_AS_UTF8);
    }
    let added = bytes.len() - without_added_returns(bytes)?.len();
    (added >= BEYOND_CHANCE)
        .then_some("was copied in text mode (0a became 0d 0a), and undoing that does not mend it")
}

/// Whether each `0d 0a` may have been turned into `0a`, which leaves no trace of where.
pub(super) fn may_have_lost_returns(bytes: &[u8]) -> bool {
    let mut feeds = memchr_iter(b'\n', bytes).peekable();
    feeds.peek().is_some() && !feeds.any(|at| follows_return(bytes, at))
}

pub(super) const RECODED_AS_UTF8: &str =
    "was re-encoded as UTF-8 text, as by PowerShell's `>` or an editor, which loses bytes";

pub(super) const RECODED_AS_UTF16: &str =
    "was re-encoded as UTF-16 text, as by PowerShell's `>`, which loses bytes";
