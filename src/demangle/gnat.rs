//! Ada names, in the encoding that GNAT documents in `exp_dbug.ads`.
//!
//! Names are lower case and joined by `__`. Capitals mark what the compiler adds.

use super::{Form, clone_origin};

const OPERATORS: [(&str, &str); 19] = [
    ("Oabs", "\"abs\""),
    ("Oadd", "\"+\""),
    ("Oand", "\"and\""),
    ("Oconcat", "\"&\""),
    ("Odivide", "\"/\""),
    ("Oeq", "\"=\""),
    ("Oexpon", "\"**\""),
    ("Oge", "\">=\""),
    ("Ogt", "\">\""),
    ("Ole", "\"<=\""),
    ("Olt", "\"<\""),
    ("Omod", "\"mod\""),
    ("Omultiply", "\"*\""),
    ("One", "\"/=\""),
    ("Onot", "\"not\""),
    ("Oor", "\"or\""),
    ("Orem", "\"rem\""),
    ("Osubtract", "\"-\""),
    ("Oxor", "\"xor\""),
];
const STREAM_ATTRIBUTES: [(&str, &str); 4] = [
    ("SI", "'Input"),
    ("SO", "'Output"),
    ("SR", "'Read"),
    ("SW", "'Write"),
];
/// GNU ignores whatever follows one of these or of [`IMPLICIT`].
const CONTROLLED: [(&str, &str); 2] = [("DA", ".Adjust"), ("DF", ".Finalize")];
const IMPLICIT: [(&str, &str); 5] = [
    ("___alignment", "'Alignment"),
    ("___assign", ".\":=\""),
    ("___elabb", "'Elab_Body"),
    ("___elabs", "'Elab_Spec"),
    ("___size", "'Size"),
];
/// A task's body, and a protected subprogram with and without its lock.
const BODIES: [&[u8]; 3] = [b"TKB", b"P", b"N"];

/// In full, a name that is not Ada's stands in angle brackets, as it would for GDB.
pub(super) fn write(raw: &[u8], form: Form, out: &mut Vec<u8>) -> Option<()> {
    let name = raw.strip_prefix(b"_ada_").unwrap_or(raw);
    match form {
        Form::Short => {
            let (origin, clone) = name.split_at(clone_origin(name).len());
            out.extend(decode(origin)?.iter().chain(clone));
        }
        Form::Full => out.extend(decode(name).unwrap_or_else(|| match name {
            [b'<', ..] => name.to_vec(),
            _ => [b"<", name, b">"].concat(),
        })),
    }
    Some(())
}

fn decode(name: &[u8]) -> Option<Vec<u8>> {
    name.first().filter(|first| first.is_ascii_lowercase())?;
    let mut decoder = Decoder {
        rest: name,
        text: Vec::new(),
    };
    while decoder.component()? == Next::Component {
        decoder.text.push(b'.');
    }
    Some(decoder.text)
}

#[derive(PartialEq)]
enum Next {
    Component,
    End,
}

struct Decoder<'n> {
    rest: &'n [u8],
    text: Vec<u8>,
}

impl Decoder<'_> {
    fn component(&mut self) -> Option<Next> {
        if !self.spell(&OPERATORS) {
            self.identifier()?;
        }
        if BODIES.contains(&self.rest) {
            return Some(Next::End);
        }
        if self.skip("TK__") {
            return Some(Next::Component);
        }
        self.skip_body_nesting();
        if self.spell(&CONTROLLED) {
            return Some(Next::End);
        }
        if matches!(self.rest, [_, _] | [_, _, b'_', ..]) {
            self.spell(&STREAM_ATTRIBUTES);
        }
        if self.spell(&IMPLICIT) {
            return Some(Next::End);
        }
        if !matches!(self.rest, [b'_', b'_', b'0'..=b'9', ..]) && self.skip("__") {
            return Some(Next::Component);
        }
        self.is_at_unprinted_ending().then_some(Next::End)
    }

    fn identifier(&mut self) -> Option<()> {
        self.rest.first().filter(|it| it.is_ascii_lowercase())?;
        let length = word_length(self.rest, |it| matches!(it, b'a'..=b'z' | b'0'..=b'9'));
        self.text.extend(self.rest.split_off(..length)?);
        Some(())
    }

    /// An entry's body or barrier (`_E3s`), or the numbers that tell namesakes apart (`__2.5`).
    fn is_at_unprinted_ending(&mut self) -> bool {
        if let [b'_', b'E' | b'B', number @ .., b's'] = self.rest {
            return number.iter().all(u8::is_ascii_digit);
        }
        if self.skip("__") {
            self.rest = &self.rest[word_length(self.rest, |it| it.is_ascii_digit())..];
            self.skip_body_nesting();
        }
        match self.rest {
            [b'.', number @ ..] => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
            rest => rest.is_empty(),
        }
    }

    /// `X`, then a letter for each package body (`b`) or other scope (`n`) around the name.
    fn skip_body_nesting(&mut self) {
        if self.skip("X") {
            while self.skip("b") || self.skip("n") {}
        }
    }

    fn spell(&mut self, codes: &[(&str, &str)]) -> bool {
        let found = codes.iter().find(|(code, _)| self.skip(code));
        found
            .map(|(_, text)| self.text.extend(text.bytes()))
            .is_some()
    }

    fn skip(&mut self, code: &str) -> bool {
        let rest = self.rest.strip_prefix(code.as_bytes());
        rest.map(|rest| self.rest = rest).is_some()
    }
}

/// That of the run of `is_letter` bytes, with single underscores between them, that `text` starts with.
fn word_length(text: &[u8], is_letter: impl Fn(u8) -> bool) -> usize {
    let continues = |&at: &usize| match text[at..] {
        [b'_', next, ..] => is_letter(next),
        _ => is_letter(text[at]),
    };
    (0..text.len()).take_while(continues).count()
}
