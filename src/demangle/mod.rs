//! Mangled C++, Rust and Ada names to readable ones, spelt as GNU gprof spells them.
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
mod fortran;
mod gnat;
mod parse;
mod print;
mod rust;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use clones::clone_origin;

/// Which languages' names to demangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Rust, then C++. Short names are also given to gfortran's symbols.
    #[default]
    Auto,
    /// C++ alone. Rust's legacy names are valid C++ names, and are read as such.
    GnuV3,
    /// Rust alone.
    Rust,
    /// Every name stays as it is.
    None,
    /// Ada, as GNAT encodes it.
    Gnat,
    /// GNU gprof demangles D with this. Here every name stays as it is.
    Dlang,
    /// GNU gprof demangles GCJ's Java with this. Here every name stays as it is.
    Java,
}

impl Style {
    /// A warning, if GNU gprof would demangle one of `names` in this style and we cannot.
    pub(crate) fn shortfall<'n>(
        self,
        mut names: impl Iterator<Item = &'n [u8]>,
    ) -> Option<&'static str> {
        match self {
            Self::Dlang => names
                .any(|name| matches!(name, [b'_', b'D', b'1'..=b'9', ..] | b"_Dmain"))
                .then_some("D names stay mangled; pipe the output through `c++filt -s dlang`"),
            Self::Java => names
                .any(|name| name.starts_with(b"_Z"))
                .then_some("Java names stay mangled; pipe the output through `c++filt -s java`"),
            _ => None,
        }
    }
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
        let dots = raw.iter().take_while(|byte| matches!(byte, b'.' | b'$'));
        let (prefix, rest) = raw.split_at(dots.count());
        let (mangled, suffix) = rest.split_at(memchr::memchr(b'@', rest).unwrap_or(rest.len()));
        out.extend_from_slice(prefix);
        let is_mangled = matches!(mangled, [b'_', b'Z' | b'R' | b'G', ..]);
        match self.style {
            Style::Gnat => gnat::write(mangled, form, out),
            Style::Auto if !is_mangled && form == Form::Short => fortran::write_short(mangled, out),
            Style::Auto if is_mangled => {
                rust::write(mangled, form, out).or_else(|| self.write_cpp(mangled, form, out))
            }
            Style::GnuV3 if is_mangled => self.write_cpp(mangled, form, out),
            Style::Rust => rust::write(mangled, form, out),
            _ => None,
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
