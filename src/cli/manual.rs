//! What `--help` and the man page say beyond the flags.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, italic, roman};

const EXAMPLES: [(&str, &str); 14] = [
    ("IMAGE gmon.out -b", "gprof's flat profile and call graph"),
    ("IMAGE gmon.out --check", "check if the profile is reliable"),
    ("IMAGE gmon.out --top=10", "the hottest functions"),
    ("IMAGE gmon.out --by line", "the hottest lines"),
    ("IMAGE gmon.out --call-paths", "the call tree"),
    ("IMAGE gmon.out --callers NAME", "who calls a function"),
    (
        "IMAGE gmon.out --code=NAME",
        "a function's lines and instructions",
    ),
    (
        "IMAGE gmon.1 gmon.2 --timeline",
        "several profiles side by side",
    ),
    (
        "IMAGE new.out --diff old.out",
        "what changed between two profiles",
    ),
    (
        "IMAGE --export html -o report.html",
        "all views in one web page",
    ),
    (
        "IMAGE console.log --hide-profiler",
        "a hex dump, without mcount's time",
    ),
    (
        "IMAGE --record localhost:3333",
        "sample stacks through a GDB server",
    ),
    (
        "IMAGE --record ADDRESS --all-tasks",
        "what each RTOS task waits for",
    ),
    ("perf.data", "a recording from perf or simpleperf"),
];

const SECTIONS: [(&str, &str); 5] = [
    (
        "Profiles",
        "A program that was compiled and linked with -pg writes gmon.out when it exits. NuttX \
         writes it when you run `gprof dump`. A gmon.out holds PC samples and call counts, but \
         no stacks. A recording holds sampled stacks and needs no -pg: --record makes one from \
         any target that has a GDB server. rgprof also reads the recordings of perf, simpleperf, \
         pprof and gperftools.",
    ),
    (
        "Values",
        "Attach an optional value to its flag: -Pfoo or --no-flat-profile=foo. A SYMSPEC selects \
         functions or lines. Write FILE:FUNCTION, FILE:LINE, or just one of those parts; a \
         single part with a dot is read as a file name. A function's NAME can be mangled, \
         demangled, or shortened as the views print it. @FILE reads more arguments from FILE.",
    ),
    (
        "Environment",
        "GPROF_PATH lists more folders to search for source files, like -I. NO_COLOR turns colour \
         off. PAGER is the program that shows output too long for the terminal; the default is \
         less, and PAGER=cat turns paging off.",
    ),
    (
        "Exit status",
        "0 on success. 1 on an error, such as an image that is not the build that ran. 2 if \
         --check found a warning, or --fail-above found a regression.",
    ),
    (
        "Messages",
        "rgprof writes to standard error when it corrects a profile, or when a report may be \
         misleading. Such a problem is called a finding, and has a code such as no-samples. For \
         a healthy profile, standard error stays empty. --check lists all findings, including \
         minor ones.",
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
