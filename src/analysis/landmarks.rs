//! The symbols by which a profile can be held against an image.

use crate::Image;
use crate::image::Place;

#[derive(Debug, Default)]
pub(crate) struct Landmarks {
    /// Where the linker says that the code ends. Scripts define several such names.
    pub etexts: Vec<u64>,
    /// The image defines or imports the function that `-pg` makes the compiler call.
    pub has_mcount: bool,
}

impl Landmarks {
    pub fn of(image: &Image) -> Self {
        let mut landmarks = Self::default();
        for symbol in image.symbols() {
            // Few names get past this, which spares finding the ends of the others.
            if !matches!(
                symbol.strings,
                [b'_', b'_' | b'e' | b'm', ..] | [b'e' | b'm' | b'.', ..]
            ) {
                continue;
            }
            match stem(symbol.name()) {
                b"etext" if symbol.place != Place::Undefined => {
                    landmarks.etexts.push(symbol.address);
                }
                name => landmarks.has_mcount |= is_mcount(name),
            }
        }
        landmarks
    }
}

/// A name without its leading underscores and its version.
pub(crate) fn stem(name: &[u8]) -> &[u8] {
    let end = memchr::memchr(b'@', name).unwrap_or(name.len());
    let start = name.iter().take_while(|b| matches!(b, b'_' | b'.')).count();
    name.get(start..end).unwrap_or_default()
}

pub(crate) fn is_mcount(stem: &[u8]) -> bool {
    matches!(
        stem,
        b"mcount" | b"gnu_mcount_nc" | b"fentry__" | b"cyg_profile_func_enter"
    )
}

/// Whether `high` is `end`, rounded up to a bin of `bin` bytes or to a word.
pub(crate) fn ends_at(high: u64, end: u64, bin: u64) -> bool {
    high.wrapping_sub(end) < bin.max(4)
}
