//! The files of other tools that rgprof does not read: how each starts, and what to do with it.

use std::fmt::Display;

use regex::bytes::RegexSet;

use super::contents;
use super::error::{Error, ErrorKind};

struct Kind {
    /// A pattern for its first bytes, in which `.` is any byte.
    start: &'static str,
    name: &'static str,
    cure: &'static str,
}

const NAME_PERF_DATA: &str = "pass the perf.data that it was made from";

const KINDS: &[Kind] = &[
    Kind {
        start: "SIMPLEPERF",
        name: "simpleperf's protobuf report (report-sample --protobuf)",
        cure: "pass the perf.data that it was made from, or open it in Android Studio",
    },
    Kind {
        start: "PERFFILE",
        name: "a perf.data in perf's first format (PERFFILE)",
        cure: "read it with perf report, or record again with a newer perf",
    },
    Kind {
        start: r"DTiJ.\x00\x00\x00|JiTD\x00\x00\x00",
        name: "a jitdump file of generated code",
        cure: "merge it into its recording with perf inject --jit -i perf.data -o jit.data, and \
             pass jit.data",
    },
    Kind {
        start: r"# ========\r?\n# captured on|[^\n]* \d+ +(\[\d+\] +)?\d+\.\d{6,9}: +(\d+ +)?[\w:/=,.-]+:( |\r?\n)",
        name: "the text of perf script",
        cure: NAME_PERF_DATA,
    },
    Kind {
        start: r"# To display the perf.data header info",
        name: "the text of perf report",
        cure: NAME_PERF_DATA,
    },
    Kind {
        // A letter that is no digit tells names from a list's addresses.
        start: r"([^\n;]* \d+\r?\n)*[^\n;#]*[g-wyzG-WYZ_][^\n;]*(;[^\n;]*[^\s;])+ \d+\r?\n([^\n]*[^\s;] \d+\r?\n|[^\n]*$)",
        name: "a file of folded stacks",
        cure: "pass the recording that it was made from, or open it in speedscope",
    },
    Kind {
        // Stacks that each start with a small depth would pass for a list of addresses.
        start: r"([^\n]*\n){0,64}(0{15}[2-9a-f]\r?\n([0-9a-f]{16}\r?\n){2,15}){3}",
        name: "a dump of Zephyr's perf without its first line",
        cure: "save the shell's output from the line `Perf buf length` on",
    },
    Kind {
        start: "heap profile: ",
        name: "a heap profile of gperftools or Go, in text",
        cure: "convert it with go tool pprof -proto PROGRAM FILE > heap.pb.gz, and pass heap.pb.gz",
    },
    Kind {
        start: "# callgrind format",
        name: "a callgrind profile",
        cure: "read it with callgrind_annotate or KCachegrind",
    },
    Kind {
        start: "desc: I1 cache:",
        name: "a Cachegrind profile",
        cure: "read it with cg_annotate",
    },
    Kind {
        start: r"desc: [^\n]*\ncmd: [^\n]*\ntime_unit: ",
        name: "a Massif heap profile",
        cure: "read it with ms_print",
    },
    Kind {
        start: r"SLOW.\x00|\*version\r?\n",
        name: "an Android method trace",
        cure: "open it in ui.perfetto.dev, or record with simpleperf record -g and pass that \
             perf.data",
    },
    Kind {
        start: "JAVA PROFILE ",
        name: "a Java heap dump (HPROF)",
        cure: "open one from Android in ui.perfetto.dev",
    },
    Kind {
        start: r"FLR\x00\x00",
        name: "a Java Flight Recorder file",
        cure: "convert it with async-profiler's jfrconv -o pprof FILE out.pprof, and pass \
             out.pprof",
    },
    Kind {
        start: r"\x17\x08\x44tracing",
        name: "a trace of trace-cmd",
        cure: "read it with trace-cmd report",
    },
    Kind {
        start: r"(TRACE:\r?\n)?# tracer: ",
        name: "the text of ftrace or systrace",
        cure: "open it in ui.perfetto.dev",
    },
    Kind {
        start: r#"\s*\{\s*"(nodes|head)"\s*:"#,
        name: "a profile of Chrome or Node.js (.cpuprofile)",
        cure: "open it in speedscope",
    },
    Kind {
        start: r#"\s*\{\s*"(meta|libs)"\s*:"#,
        name: "a profile for the Firefox Profiler",
        cure: "open it in profiler.firefox.com, or pass the perf.data that it was made from",
    },
    Kind {
        start: r#"\s*\{.*speedscope\.app/file-format-schema"#,
        name: "a profile for speedscope",
        cure: "open it in speedscope",
    },
    Kind {
        start: r#"\s*(\{.*"traceEvents"\s*:|\[\s*\{.*"ph"\s*:)"#,
        name: "a trace in Chrome's JSON format",
        cure: "open it in ui.perfetto.dev",
    },
    Kind {
        // It has no magic number: this is a packet, its length, a usual first field, and no text.
        start: r"\n[\x80-\xff]{0,3}[\x00-\x7f][\x12\x18\x32\x40\x50\x80-\xff].{0,64}[\x01-\x08]",
        name: "a Perfetto trace",
        cure: "open it in ui.perfetto.dev, or convert its stack samples with traceconv profile \
             --perf FILE and pass the result",
    },
];

/// The error for a file of one of these kinds, gzipped or not.
pub(crate) fn refusal(name: impl Display, stored: &[u8]) -> Option<Error> {
    let kind = kind_of(&contents::start(stored))?;
    let cause = format!("is {}, which rgprof does not read", kind.name);
    Some(Error::new(ErrorKind::Profile, name, cause, kind.cure))
}

/// Whether a file that starts so, once it is unpacked, is of one of these kinds.
pub(crate) fn wrote(start: &[u8]) -> bool {
    kind_of(start).is_some()
}

fn kind_of(start: &[u8]) -> Option<&'static Kind> {
    let patterns = KINDS.iter().map(|it| format!("(?s-u)^(?:{})", it.start));
    let set = RegexSet::new(patterns).expect("the patterns are valid");
    KINDS.get(set.matches(start).into_iter().next()?)
}
