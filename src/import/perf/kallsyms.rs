//! A copy of `/proc/kallsyms`. Of its hundred thousand functions, a recording meets a few hundred.

use std::ops::{Deref, Range};

use rustc_hash::FxHashSet;

pub(super) struct Kallsyms<T> {
    text: T,
    /// Ascending: each function's distance from the reference, and its name in `text`.
    functions: Vec<(u64, Range<usize>)>,
    /// The addresses that were asked about.
    met: FxHashSet<u64>,
}

impl<T: Deref<Target = [u8]>> Kallsyms<T> {
    /// `None` without the reference, or if the addresses were hidden from the user who recorded.
    pub fn new(text: T, reference: &[u8]) -> Option<Self> {
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', &text).filter_map(|end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            let (digits, rest) = line.split_at(memchr::memchr(b' ', line)?);
            let [b' ', b't' | b'T' | b'w' | b'W', b' ', name @ ..] = rest else {
                return None;
            };
            let address = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
            // A loadable module's symbols end in `[its name]`, and move by themselves.
            (!name.ends_with(b"]")).then_some((address, end - name.len()..end))
        });
        let mut functions: Vec<_> = lines.collect();
        let is_reference =
            |it: &&(u64, Range<usize>)| it.0 != 0 && text[it.1.clone()] == *reference;
        let (base, _) = *functions.iter().find(is_reference)?;
        functions.retain(|it| it.0 >= base);
        functions.iter_mut().for_each(|it| it.0 -= base);
        functions.sort_by_key(|it| it.0);
        let met = FxHashSet::default();
        Some(Self {
            text,
            functions,
            met,
        })
    }

    /// The function at a distance from the reference, the first time that this is asked.
    pub fn meet(&mut self, offset: u64) -> Option<(Range<u64>, Vec<u8>)> {
        if !self.met.insert(offset) {
            return None;
        }
        let next = self.functions.partition_point(|it| it.0 <= offset);
        let (before, after) = self.functions.split_at(next);
        let (start, end) = (before.last()?.0, after.first()?.0);
        let aliases = before.iter().rev().take_while(|it| it.0 == start);
        let names = aliases.map(|it| &self.text[it.1.clone()]);
        let plainest = names.min_by_key(|it| it.iter().take_while(|&&byte| byte == b'_').count());
        Some((start..end, plainest?.to_vec()))
    }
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
