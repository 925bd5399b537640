//! The suffixes by which compilers name copies and pieces of a function.

/// Words that compilers put after a function's name, behind a dot, to name a copy or piece of it.
const CLONE_KINDS: [&[u8]; 12] = [
    b"clone",
    b"cold",
    b"constprop",
    b"isra",
    b"llvm",
    b"localalias",
    b"lto_priv",
    b"part",
    b"specialized",
    b"__part",
    b"__uniq",
    b"argprom",
];

/// `raw` without the suffixes that mark a compiler's clone: `f` for `f.isra.0.cold`.
pub(crate) fn clone_origin(raw: &[u8]) -> &[u8] {
    let mut origin = raw;
    let mut rest = raw;
    while let Some(dot) = memchr::memrchr(b'.', rest).filter(|&dot| dot > 0) {
        let word = &rest[dot + 1..];
        rest = &rest[..dot];
        if CLONE_KINDS.contains(&word) {
            origin = rest;
        } else if word.is_empty() || !word.iter().all(u8::is_ascii_digit) {
            break;
        }
    }
    origin
}
