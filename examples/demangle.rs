//! Demangles standard input, one name a line, like `c++filt -i`. `--short` gives short names.

use std::io::{self, BufRead, BufWriter, Write};

use rgprof::demangle::{Demangler, Style};

fn main() -> io::Result<()> {
    let write = match std::env::args().nth(1).as_deref() {
        None => Demangler::write_full,
        Some("--short") => Demangler::write_short,
        Some(_) => return Err(io::Error::other("usage: demangle [--short] < NAMES")),
    };
    let mut demangler = Demangler::new(Style::Auto);
    let (mut input, mut output) = (
        io::stdin().lock(),
        BufWriter::with_capacity(1 << 16, io::stdout().lock()),
    );
    let (mut raw, mut name) = (Vec::new(), Vec::new());
    while input.read_until(b'\n', &mut raw)? > 0 {
        write(&mut demangler, raw.trim_ascii_end(), &mut name);
        name.push(b'\n');
        output.write_all(&name)?;
        raw.clear();
        name.clear();
    }
    output.flush()
}
