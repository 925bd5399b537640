//! Demangles standard input, one name a line, like `c++filt -i`. `--short` gives short names, and
//! `--gnat` reads Ada's.

use std::io::{self, BufRead, BufWriter, Write};

use rgprof::demangle::{Demangler, Style};

fn main() -> io::Result<()> {
    let (mut write, mut style) = (Demangler::write_full as fn(&mut _, &_, &mut _), Style::Auto);
    for flag in std::env::args().skip(1) {
        match flag.as_str() {
            "--short" => write = Demangler::write_short,
            "--gnat" => style = Style::Gnat,
            _ => {
                return Err(io::Error::other(
                    "usage: demangle [--short] [--gnat] < NAMES",
                ));
            }
        }
    }
    let mut demangler = Demangler::new(style);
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
