//! Short names by `cpp_demangle`, for manglings that our parser does not read.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Its parser backtracks, so it gets only names that are too shallow to keep it busy.
const MOST_DEPTH: u32 = 24;
const LONGEST_NAME: usize = 1024;

pub(super) fn write_short(mangled: &[u8], out: &mut Vec<u8>) -> Option<()> {
    if !mangled.starts_with(b"_Z") || mangled.len() > LONGEST_NAME {
        return None;
    }
    let symbol = Symbol::new_with_options(
        mangled,
        &ParseOptions::default().recursion_limit(MOST_DEPTH),
    );
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut bounded = Bounded {
        out,
        room: LONGEST_NAME,
    };
    symbol
        .ok()?
        .structured_demangle(&mut bounded, &options)
        .ok()
}

struct Bounded<'o> {
    out: &'o mut Vec<u8>,
    room: usize,
}

impl fmt::Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.room = self.room.checked_sub(text.len()).ok_or(fmt::Error)?;
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_name_without_parameters() {
        let mut out = Vec::new();
        write_short(b"_ZN5space3fooEii", &mut out).unwrap();
        assert_eq!(out, b"space::foo");
        assert_eq!(write_short(b"_ZN5space", &mut out), None);
    }
}
