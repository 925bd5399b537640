//! Rust's v0 mangling, as the rustc book defines it, printed while it is read.
//!
//! `rustc_demangle` takes three times as long, and spells some constants otherwise than GNU.

use std::io::Write;
use std::mem;

use super::primitives::{basic_type, write_constant};
use super::write_with_rustc_demangle;
use crate::demangle::budget::{Budget, MAX_OUTPUT};

/// Appends the name whose text after `_R` is `input`. After a failure, `out` may hold a part of it.
pub(super) fn write(input: &[u8], out: &mut Vec<u8>) -> Option<()> {
    // No early exit, so that this is vectorised.
    if !input.iter().fold(true, |valid, &byte| {
        valid & (byte.is_ascii_alphanumeric() | (byte == b'_'))
    }) {
        return None;
    }
    let mut reader = Reader {
        input,
        rest: input,
        max_length: out.len() + MAX_OUTPUT,
        out,
        budget: Budget::default(),
        skipping: false,
        bound_lifetimes: 0,
    };
    reader.path("::<")?;
    if !reader.rest.is_empty() {
        // The crate that instantiated it.
        reader.skip_path()?;
    }
    reader.rest.is_empty().then_some(())
}

struct Reader<'a> {
    input: &'a [u8],
    rest: &'a [u8],
    out: &'a mut Vec<u8>,
    max_length: usize,
    budget: Budget,
    skipping: bool,
    bound_lifetimes: u64,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.next().is_some()
    }

    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget
            .descend()
            .filter(|()| self.out.len() <= self.max_length)?;
        let result = production(self);
        self.budget.ascend();
        result
    }

    /// `_` is 0, and base 62 digits before it are one more than their value.
    fn index(&mut self) -> Option<u64> {
        if self.eat(b'_') {
            return Some(0);
        }
        let mut value = 0_u64;
        loop {
            let digit = match self.next()? {
                b'_' => return Some(value.wrapping_add(1)),
                byte @ ..=b'9' => byte - b'0',
                byte @ ..=b'Z' => byte - b'A' + 36,
                byte => byte - b'a' + 10,
            };
            value = value.wrapping_mul(62).wrapping_add(digit.into());
        }
    }

    /// 0 without `tag`, and from 1 with it.
    fn tagged_index(&mut self, tag: u8) -> Option<u64> {
        if self.eat(tag) {
            self.index()?.checked_add(1)
        } else {
            Some(0)
        }
    }

    /// Reads `production` at the earlier place that the index after `B` gives.
    fn back_reference<T: Default>(
        &mut self,
        production: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let target = usize::try_from(self.index()?).ok()?;
        if self.skipping {
            return Some(T::default());
        }
        let earlier = self.input.get(target..)?;
        let resume = mem::replace(&mut self.rest, earlier);
        let result = self.nested(production);
        self.budget.spend(earlier.len() - self.rest.len());
        self.rest = resume;
        result
    }

    /// Reads items up to `E`, and counts them.
    fn list(&mut self, separator: &str, item: impl Fn(&mut Self) -> Option<()>) -> Option<usize> {
        let mut count = 0;
        while !self.eat(b'E') {
            if count > 0 {
                self.text(separator);
            }
            self.nested(&item)?;
            count += 1;
        }
        Some(count)
    }

    fn counted_bytes(&mut self) -> Option<&'a [u8]> {
        let mut length = usize::from(self.next().filter(u8::is_ascii_digit)? - b'0');
        while let (1.., [digit @ b'0'..=b'9', rest @ ..]) = (length, self.rest) {
            length = length
                .checked_mul(10)?
                .checked_add(usize::from(digit - b'0'))?;
            self.rest = rest;
        }
        self.eat(b'_');
        self.rest.split_off(..length)
    }

    /// Writes `separator` and an identifier, unless that is empty.
    fn identifier(&mut self, separator: &str) -> Option<()> {
        let start = self.rest;
        let is_punycode = self.eat(b'u');
        let name = self.counted_bytes()?;
        if name.is_empty() || self.skipping {
            return Some(());
        }
        self.text(separator);
        if is_punycode {
            let as_crate = [b"_RC", &start[..start.len() - self.rest.len()]].concat();
            return write_with_rustc_demangle(&as_crate, self.out);
        }
        self.out.extend_from_slice(name);
        Some(())
    }

    /// Generic arguments open with `::<` in a value and with `<` in a type.
    fn path(&mut self, open: &str) -> Option<()> {
        match self.next()? {
            b'C' => {
                self.tagged_index(b's')?;
                self.identifier("")
            }
            b'N' => self.nested(|reader| reader.nested_path(open)),
            b'I' => {
                self.unclosed_generics(open)?;
                self.text(">");
                Some(())
            }
            tag @ (b'M' | b'X' | b'Y') => self.nested(|reader| reader.impl_path(tag)),
            b'B' => self.back_reference(|reader| reader.path(open)),
            _ => None,
        }
    }

    fn skip_path(&mut self) -> Option<()> {
        let (length, outer) = (self.out.len(), mem::replace(&mut self.skipping, true));
        self.path("")?;
        self.skipping = outer;
        self.out.truncate(length);
        Some(())
    }

    fn nested_path(&mut self, open: &str) -> Option<()> {
        let namespace = self.next().filter(u8::is_ascii_alphabetic)?;
        self.path(open)?;
        let number = self.tagged_index(b's')?;
        match namespace {
            b'a'..=b'z' => return self.identifier("::"),
            b'C' => self.text("::{closure"),
            b'S' => self.text("::{shim"),
            _ => self.out.extend_from_slice(&[b':', b':', b'{', namespace]),
        }
        self.identifier(":")?;
        write!(self.out, "#{number}}}").ok()
    }

    fn impl_path(&mut self, tag: u8) -> Option<()> {
        if tag != b'Y' {
            // Where the `impl` stands.
            self.tagged_index(b's')?;
            self.skip_path()?;
        }
        self.text("<");
        self.ty()?;
        if tag != b'M' {
            self.text(" as ");
            self.path("<")?;
        }
        self.text(">");
        Some(())
    }

    fn unclosed_generics(&mut self, open: &str) -> Option<()> {
        self.nested(|reader| reader.path(open))?;
        self.text(open);
        self.list(", ", Self::generic_argument).map(drop)
    }

    fn generic_argument(&mut self) -> Option<()> {
        if self.eat(b'L') {
            self.index().and_then(|index| self.lifetime(index))
        } else if self.eat(b'K') {
            self.constant()
        } else {
            self.ty()
        }
    }

    /// Lifetimes count back from the latest that was bound; 0 is an erased one.
    fn lifetime(&mut self, index: u64) -> Option<()> {
        match self.bound_lifetimes.checked_sub(index)? {
            _ if index == 0 => self.text("'_"),
            letter @ 0..26 => self.out.extend_from_slice(&[b'\'', b'a' + letter as u8]),
            number => write!(self.out, "'_{number}").ok()?,
        }
        Some(())
    }

    /// Writes `for<'a, 'b> `, if lifetimes are bound here, and then `body`.
    fn binder(&mut self, body: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let count = self.tagged_index(b'G')?;
        for n in 0..count {
            self.text(if n == 0 { "for<" } else { ", " });
            self.bound_lifetimes += 1;
            self.nested(|reader| reader.lifetime(1))?;
        }
        if count > 0 {
            self.text("> ");
        }
        body(self)?;
        self.bound_lifetimes -= count;
        Some(())
    }

    fn ty(&mut self) -> Option<()> {
        match *self.rest.first()? {
            b'C' | b'I' | b'M' | b'N' | b'X' | b'Y' => self.path("<"),
            b'A'..=b'Z' => self.nested(Self::compound_type),
            _ => basic_type(self.next()?).map(|name| self.text(name)),
        }
    }

    fn compound_type(&mut self) -> Option<()> {
        match self.next()? {
            b'B' => self.back_reference(Self::ty)?,
            tag @ (b'R' | b'Q') => {
                self.text("&");
                if let index @ 2.. = self.tagged_index(b'L')? {
                    self.lifetime(index - 1)?;
                    self.text(" ");
                }
                self.text(if tag == b'Q' { "mut " } else { "" });
                self.ty()?;
            }
            tag @ (b'P' | b'O') => {
                self.text(if tag == b'P' { "*const " } else { "*mut " });
                self.ty()?;
            }
            tag @ (b'A' | b'S') => {
                self.text("[");
                self.ty()?;
                if tag == b'A' {
                    self.text("; ");
                    self.constant()?;
                }
                self.text("]");
            }
            b'T' => {
                self.text("(");
                let count = self.list(", ", Self::ty)?;
                self.text(if count == 1 { ",)" } else { ")" });
            }
            b'F' => self.binder(Self::function_type)?,
            b'D' => {
                self.text("dyn ");
                self.binder(|reader| reader.list(" + ", Self::dyn_trait).map(drop))?;
                if let index @ 1.. = self.tagged_index(b'L')?.checked_sub(1)? {
                    self.text(" + ");
                    self.lifetime(index)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn function_type(&mut self) -> Option<()> {
        if self.eat(b'U') {
            self.text("unsafe ");
        }
        if self.eat(b'K') {
            let abi = if self.eat(b'C') {
                b"C"
            } else {
                self.counted_bytes()?
            };
            self.text("extern \"");
            self.out.extend(
                abi.iter()
                    .map(|&byte| if byte == b'_' { b'-' } else { byte }),
            );
            self.text("\" ");
        }
        self.text("fn(");
        self.list(", ", Self::ty)?;
        self.text(")");
        if self.eat(b'u') {
            return Some(());
        }
        self.text(" -> ");
        self.ty()
    }

    /// Associated types share the brackets of the generic arguments: `Fn<(u8,), Output = u8>`.
    fn dyn_trait(&mut self) -> Option<()> {
        let mut open = self.trait_path()?;
        while self.eat(b'p') {
            self.text(if open { ", " } else { "<" });
            open = true;
            self.identifier("")?;
            self.text(" = ");
            self.ty()?;
        }
        self.text(if open { ">" } else { "" });
        Some(())
    }

    /// Tells whether it has left a bracket open.
    fn trait_path(&mut self) -> Option<bool> {
        if self.eat(b'B') {
            self.back_reference(Self::trait_path)
        } else if self.eat(b'I') {
            self.unclosed_generics("<").map(|()| true)
        } else {
            self.path("<").map(|()| false)
        }
    }

    fn constant(&mut self) -> Option<()> {
        let ty = match self.next()? {
            b'B' => return self.back_reference(Self::constant),
            code => basic_type(code)?,
        };
        if ty == "_" {
            self.text(ty);
            return Some(());
        }
        if ty.starts_with('i') && self.eat(b'n') {
            self.text("-");
        }
        let digits = self.rest.split_off(..=memchr::memchr(b'_', self.rest)?)?;
        write_constant(ty, digits, self.out)
    }
}
