//! Mangled C++ and Rust names to readable ones, spelt as GNU gprof spells them.
//!
//! ```
//! use rgprof::demangle::{Demangler, Style};
//!
//! let raw = b"_ZNSt6vectorIiSaIiEE9push_backERKi";
//! let mut demangler = Demangler::new(Style::Auto);
//! let (mut full, mut short) = (Vec::new(), Vec::new());
//! demangler.write_full(raw, &mut full);
//! demangler.write_short(raw, &mut short);
//! assert_eq!(full, b"std::vector<int, std::allocator<int> >::push_back(int const&)");
//! assert_eq!(short, b"std::vector::push_back");
//! ```

mod budget;
mod clones;
mod fallback;
mod parse;
mod print;
mod rust;
mod tree;

pub use clones::clone_origin;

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Full,
    Short,
}

/// Demangles names one after another, reusing its memory.
#[derive(Debug, Default)]
pub struct Demangler {
    style: Style,
    tree: tree::Tree,
    parser: parse::Buffers,
    printer: print::Buffers,
}

impl Demangler {
    /// A demangler for the languages of `style`.
    pub fn new(style: Style) -> Self {
        Self {
            style,
            ..Self::default()
        }
    }

    /// Appends GNU's spelling of `raw`, which is `raw` itself if GNU does not demangle it.
    pub fn write_full(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        self.write(raw, Form::Full, out);
    }

    /// Appends the qualified name alone, without return type, parameters, template arguments or
    /// ABI tags. A clone's suffix stays. This reads many names that GNU leaves mangled.
    pub fn write_short(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        self.write(raw, Form::Short, out);
    }

    fn write(&mut self, raw: &[u8], form: Form, out: &mut Vec<u8>) {
        let start = out.len();
        if self.write_decorated(raw, form, out).is_none() {
            out.truncate(start);
            out.extend_from_slice(raw);
        }
    }

    /// Keeps what linkers put around a name: dots or `$` before it, `@plt` or a version after.
    fn write_decorated(&mut self, raw: &[u8], form: Form, out: &mut Vec<u8>) -> Option<()> {
        let (prefix, rest) =
            raw.split_at(raw.iter().position(|byte| !matches!(byte, b'.' | b'$'))?);
        if !matches!(rest, [b'_', b'Z' | b'R' | b'G', ..]) {
            return None;
        }
        let (mangled, suffix) = rest.split_at(memchr::memchr(b'@', rest).unwrap_or(rest.len()));
        out.extend_from_slice(prefix);
        match self.style {
            Style::Auto => {
                rust::write(mangled, form, out).or_else(|| self.write_cpp(mangled, form, out))
            }
            Style::GnuV3 => self.write_cpp(mangled, form, out),
            Style::Rust => rust::write(mangled, form, out),
            Style::None => None,
        }?;
        out.extend_from_slice(suffix);
        Some(())
    }

    fn write_cpp(&mut self, mangled: &[u8], form: Form, out: &mut Vec<u8>) -> Option<()> {
        let Some(root) = parse::parse(mangled, form, &mut self.tree, &mut self.parser) else {
            // A full name that we cannot read is one that GNU leaves mangled.
            return (form == Form::Short).then(|| fallback::write_short(mangled, out))?;
        };
        print::print(mangled, form, &self.tree, root, &mut self.printer, out)
    }
}
