//! Shortens a demangled Rust name.

/// Without the `<T>` of `Vec<T>` and the `::<T>` of `f::<T>`.
pub(super) fn without_arguments(name: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let (mut depth, mut previous) = (0_usize, b' ');
    for (at, &byte) in name.iter().enumerate() {
        let is_quoted = previous == b'\'' && name.get(at + 1) == Some(&b'\'');
        if depth > 0 && !is_quoted {
            // Legacy names spell the arrow of `fn() -> T` as `.>`.
            let closes = byte == b'>' && !matches!(previous, b'-' | b'.');
            depth = depth + usize::from(byte == b'<') - usize::from(closes);
        } else if depth == 0 && byte == b'<' && opens_arguments(&kept, &name[at + 1..]) {
            kept.truncate(kept.strip_suffix(b"::").unwrap_or(&kept).len());
            depth = 1;
        } else if depth == 0 {
            kept.push(byte);
        }
        previous = byte;
    }
    kept
}

/// Not so the `<` of `<Vec as Drop>::drop`, `ptr::<impl *const T>::add` or `for<'a> fn(&'a T)`.
fn opens_arguments(before: &[u8], after: &[u8]) -> bool {
    match before.last() {
        Some(b':') => !after.starts_with(b"impl "),
        Some(b'r') => !(before.ends_with(b"for") && after.starts_with(b"'a")),
        Some(&last) => last.is_ascii_alphanumeric() || last == b'_' || !last.is_ascii(),
        None => false,
    }
}
