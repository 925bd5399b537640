//! What `--help` and the man page say beyond the flags.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, italic, roman};

const EXAMPLES: [(&str, &str); 14] = [
    ("IMAGE gmon.out -b", "gprof's flat profile and call graph"),
    (
        "IMAGE gmon.out --check",
        "whether the profile can be trusted",
    ),
    ("IMAGE gmon.out --top=10", "the hottest functions"),
    ("IMAGE gmon.out --by line", "the hottest lines"),
    ("IMAGE gmon.out --call-paths", "the tree of calls"),
    ("IMAGE gmon.out --callers NAME", "who calls a function"),
    (
        "IMAGE gmon.out --code=NAME",
        "its hot lines and instructions",
    ),
    (
        "IMAGE gmon.1 gmon.2 --timeline",
        "several profiles side by side",
    ),
    (
        "IMAGE new.out --diff old.out",
        "what changed; --fail-above gates CI",
    ),
    (
        "IMAGE --export html -o report.html",
        "all views in one file",
    ),
    (
        "IMAGE console.log --hide-profiler",
        "a hex dump, less mcount's own time",
    ),
    (
        "IMAGE --record localhost:3333",
        "real stacks, through a GDB server",
    ),
    (
        "IMAGE --record ADDRESS --all-tasks",
        "why each task of an RTOS waits",
    ),
    ("perf.data", "a recording of perf or simpleperf"),
];

const SECTIONS: [(&str, &str); 5] = [
    (
        "Profiles",
        "A program that was compiled and linked with -pg writes gmon.out when it exits; NuttX \
         writes it on `gprof dump`. Without -pg, --record samples any target that has a GDB \
         server, and the files of perf, simpleperf, pprof and gperftools are read too.",
    ),
    (
        "Values",
        "An optional value must be attached: -Pfoo or --no-flat-profile=foo. A SYMSPEC is \
         FILE:FUNCTION, FILE:LINE or one part alone; a dot makes it a file name. A NAME is raw, \
         demangled or short. @FILE stands for the arguments in FILE.",
    ),
    (
        "Environment",
        "GPROF_PATH adds to -I. NO_COLOR turns colour off. PAGER shows what is too long for the terminal; the default is less, and PAGER=cat turns that off.",
    ),
    (
        "Exit status",
        "0 done; 1 no answer could be given, as for an image of another build; 2 --check found a warning, or --fail-above tripped.",
    ),
    (
        "Messages",
        "Standard error names what was corrected, and whatever makes a report mislead. For a healthy profile it stays empty.",
    ),
];

/// `-h`: one screen.
pub(super) fn summary(program: &str) -> String {
    format!(
        "Usage: {program} [OPTIONS] [IMAGE [PROFILE...]]\n\n{}\n\
         IMAGE is the unstripped program or library. To get a gmon.out, compile and\n\
         link it with -pg and run it; --record and perf need no such build.\n\
         All of GNU gprof's flags work. --help lists every flag.\n",
        examples()
    )
}

fn examples() -> String {
    (EXAMPLES.map(|(arguments, purpose)| format!("  rgprof {arguments:36}{purpose}\n"))).concat()
}

pub(super) fn after_help() -> String {
    let sections = SECTIONS.map(|(title, text)| format!("\n{title}: {text}\n"));
    format!("Examples:\n{}{}", examples(), sections.concat())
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
