//! What `--help` and the man page say beyond the flags.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, italic, roman};

const EXAMPLES: [(&str, &str); 7] = [
    ("nuttx gmon.out -b", "gprof's flat profile and call graph"),
    (
        "libfoo.so -PprofCount -Q__gnu_mcount_nc",
        "the same, less the profiler's own functions",
    ),
    (
        "nuttx console.log --check",
        "whether a profile can be trusted",
    ),
    ("nuttx gmon.out --top", "the hottest functions"),
    (
        "nuttx gmon.out --code=delay",
        "a function's hot lines and instructions",
    ),
    ("app new.out --diff old.out --fail-above 5", "a gate for CI"),
    (
        "nuttx gmon.out --export html -o out.html",
        "all views in one file",
    ),
];

const SECTIONS: [(&str, &str); 4] = [
    (
        "Values",
        "An optional value must be attached: -Pfoo or --no-flat-profile=foo. A SYMSPEC is \
         FILE:FUNCTION, FILE:LINE or one part alone; a dot makes it a file name. A NAME is raw, \
         demangled or short. @FILE stands for the arguments in FILE.",
    ),
    (
        "Environment",
        "GPROF_PATH adds to -I. NO_COLOR turns colour off.",
    ),
    (
        "Exit status",
        "0 done; 1 error; 2 --check found a warning, or --fail-above tripped.",
    ),
    (
        "Messages",
        "Standard error names whatever makes a report mislead. For a healthy profile it stays empty.",
    ),
];

pub(super) fn after_help() -> String {
    let examples =
        EXAMPLES.map(|(arguments, purpose)| format!("  rgprof {arguments:43}{purpose}\n"));
    let sections = SECTIONS.map(|(title, text)| format!("\n{title}: {text}\n"));
    format!("Examples:\n{}{}", examples.concat(), sections.concat())
}

pub(super) fn write_man_page(command: Command, out: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(command);
    man.render_title(out)?;
    man.render_name_section(out)?;
    let operands = [
        bold("rgprof"),
        roman(" ["),
        italic("OPTIONS"),
        roman("] ["),
        italic("IMAGE"),
        roman(" ["),
        italic("PROFILE"),
        roman("...]]"),
    ];
    Roff::new()
        .control("SH", ["SYNOPSIS"])
        .text(operands)
        .to_writer(out)?;
    man.render_options_section(out)?;

    let mut rest = Roff::new();
    rest.control("SH", ["EXAMPLES"]);
    for (arguments, purpose) in EXAMPLES {
        rest.control("TP", [])
            .text([bold(format!("rgprof {arguments}"))])
            .text([roman(purpose)]);
    }
    for (title, text) in SECTIONS {
        rest.control("SH", [title.to_uppercase().as_str()])
            .text([roman(text)]);
    }
    rest.to_writer(out)
}
