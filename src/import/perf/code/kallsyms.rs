//! A copy of `/proc/kallsyms`. Of its hundred thousand functions, a recording meets a few hundred.

use std::ops::{Deref, Range};

use rustc_hash::FxHashSet;

/// An address that has more symbols of data than this before a function is not in code.
const MOST_NEIGHBOURS: usize = 256;

/// Its lines ascend, so they are searched where they stand.
pub(super) struct Kallsyms<T> {
    text: T,
    /// The address of the reference.
    base: u64,
    /// The addresses that were asked about.
    met: FxHashSet<u64>,
}

#[derive(Default)]
struct Symbol<'t> {
    address: u64,
    is_function: bool,
    name: &'t [u8],
}

impl<T: Deref<Target = [u8]>> Kallsyms<T> {
    /// `None` without the reference, or if the addresses were hidden from the user who recorded.
    pub fn new(text: T, reference: &[u8]) -> Option<Self> {
        let found = memchr::memmem::find(&text, &[b" ", reference, b"\n"].concat())?;
        let base = symbols(&text[line_start(&text, found)..]).next()?.address;
        let met = FxHashSet::default();
        (base != 0).then_some(Self { text, base, met })
    }

    /// The function at a distance from the reference, the first time that this is asked.
    pub fn meet(&mut self, offset: u64) -> Option<(Range<u64>, Vec<u8>)> {
        if !self.met.insert(offset) {
            return None;
        }
        let (before, after) = self
            .text
            .split_at(self.line_after(self.base.checked_add(offset)?));
        let end = symbols(after)
            .take(MOST_NEIGHBOURS)
            .find(|it| it.is_function)?;
        let earlier = symbols(before).rev().take(MOST_NEIGHBOURS);
        let mut earlier = earlier.filter(|it| it.is_function).peekable();
        let start = earlier.peek()?.address;
        let aliases = earlier.take_while(|it| it.address == start);
        let underscores = |it: &Symbol<'_>| it.name.iter().take_while(|&&it| it == b'_').count();
        let plainest = aliases.min_by_key(underscores)?.name;
        let extent = start.checked_sub(self.base)?..end.address.checked_sub(self.base)?;
        Some((extent, plainest.to_vec()))
    }

    /// Where the first line starts that is past `address`.
    fn line_after(&self, address: u64) -> usize {
        let (mut low, mut high) = (0, self.text.len());
        while low < high {
            let middle = line_start(&self.text, low.midpoint(high));
            let mut lines = self.text[middle..].split_inclusive(|&it| it == b'\n');
            let line = lines.next().unwrap_or_default();
            match symbol(line).is_some_and(|it| it.address <= address) {
                true => low = middle + line.len(),
                false => high = middle,
            }
        }
        low
    }
}

fn line_start(text: &[u8], within: usize) -> usize {
    memchr::memrchr(b'\n', &text[..within]).map_or(0, |it| it + 1)
}

/// A line that is none of the kernel's own stands for data.
fn symbols(text: &[u8]) -> impl DoubleEndedIterator<Item = Symbol<'_>> {
    let lines = text.split_inclusive(|&it| it == b'\n');
    lines.map(|line| symbol(line).unwrap_or_default())
}

/// `None` for a loadable module's, which end in `[its name]`, come last, and move by themselves.
fn symbol(line: &[u8]) -> Option<Symbol<'_>> {
    let (digits, rest) = line.split_at(memchr::memchr(b' ', line)?);
    let [b' ', kind, b' ', name @ .., b'\n'] = rest else {
        return None;
    };
    let address = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    (!name.ends_with(b"]")).then_some(Symbol {
        address,
        is_function: b"tTwW".contains(kind),
        name,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_counts_from_the_landmark_and_has_its_plainest_name() {
        let text = b"00 A fixed\n1000 T _text\n1040 T read\n1040 t __read\n1060 d table\n\
                     1080 T _etext\n9000 t probe\t[driver]\n";
        let mut symbols = Kallsyms::new(&text[..], b"_text").unwrap();
        assert_eq!(symbols.meet(0x70), Some((0x40..0x80, b"read".to_vec())));
        assert_eq!(symbols.meet(0x8004), None);
        assert!(Kallsyms::new(&b"0000 T _text\n"[..], b"_text").is_none());
    }
}
