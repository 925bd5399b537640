//! Mangled C++ and Rust names to readable ones, spelt as GNU gprof spells them.

use std::io::Write;

/// Which languages' names to demangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Rust, then C++.
    #[default]
    Auto,
    /// C++ alone. Rust's legacy names are valid C++ names, and are read as such.
    GnuV3,
    /// Rust alone.
    Rust,
    /// Every name stays as it is.
    None,
}

/// Demangles names one after another.
#[derive(Debug)]
pub struct Demangler {
    style: Style,
}

impl Demangler {
    /// A demangler for the languages of `style`.
    pub fn new(style: Style) -> Self {
        Self { style }
    }

    /// Appends GNU's spelling of `raw`, or `raw` itself if it is not mangled.
    pub fn write_full(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        self.write(raw, cpp_demangle::DemangleOptions::new(), out);
    }

    /// Appends the qualified name alone, without return type or parameters.
    pub fn write_short(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        let options = cpp_demangle::DemangleOptions::new();
        self.write(raw, options.no_params().no_return_type(), out);
    }

    fn write(&self, raw: &[u8], options: cpp_demangle::DemangleOptions, out: &mut Vec<u8>) {
        if matches!(self.style, Style::Auto | Style::Rust)
            && (raw.starts_with(b"_R") || raw.ends_with(b"E") && raw.len() > 20)
            && let Ok(text) = str::from_utf8(raw)
            && (text.starts_with("_R") || text.contains("17h"))
            && let Ok(name) = rustc_demangle::try_demangle(text)
            && write!(out, "{name:#}").is_ok()
        {
            return;
        }
        if matches!(self.style, Style::Auto | Style::GnuV3)
            && raw.starts_with(b"_Z")
            && let Ok(symbol) = cpp_demangle::Symbol::new(raw)
            && let Ok(name) = symbol.demangle_with_options(&options)
        {
            return out.extend_from_slice(name.as_bytes());
        }
        out.extend_from_slice(raw);
    }
}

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
pub fn clone_origin(raw: &[u8]) -> &[u8] {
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
