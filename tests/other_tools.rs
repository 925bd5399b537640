//! A file of another tool is named for what it is, wherever it stands on the command line.

mod support;

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use support::{run, scratch};

#[test]
fn each_kind_is_named_with_its_cure() {
    let perf_script = "app 41 [002] 266.010969:     250000 cpu-clock: \n".to_owned()
        + &"\t     144 main+0x4 (/app)\n".repeat(200);
    let headless = "0000000000000002\n0000000000000144\n0000000000000161\n".repeat(9);
    let cases: [(&[u8], &str, &str); 23] = [
        (
            b"SIMPLEPERF\x01\0\x10\0\0\0",
            "simpleperf's protobuf",
            "perf.data",
        ),
        (b"PERFFILE\x68\0\0\0\0\0\0\0", "first format", "perf report"),
        (b"DTiJ\x01\0\0\0\x28\0\0\0", "jitdump", "perf inject --jit"),
        (perf_script.as_bytes(), "perf script", "perf.data"),
        (
            b"# ========\n# captured on    : Fri\n",
            "perf script",
            "perf.data",
        ),
        (
            b"# To display the perf.data header info, please\n",
            "perf report",
            "perf.data",
        ),
        (
            b"main 2\nmain;parse 12\nmain;a::b(int, char) 7\n",
            "folded stacks",
            "speedscope",
        ),
        (
            headless.as_bytes(),
            "without its first line",
            "Perf buf length",
        ),
        (
            b"heap profile:  1:  8 [ 1: 8] @ heapprofile\n 1: 8 [ 1: 8] @ 0x144\n",
            "heap profile",
            "pprof -proto",
        ),
        (
            b"# callgrind format\nversion: 1\n",
            "callgrind",
            "callgrind_annotate",
        ),
        (b"desc: I1 cache: 32768 B\n", "Cachegrind", "cg_annotate"),
        (
            b"desc: (none)\ncmd: app\ntime_unit: i\n",
            "Massif",
            "ms_print",
        ),
        (
            b"*version\n3\nclock=dual\n",
            "method trace",
            "simpleperf record",
        ),
        (b"SLOW\xf3\0\x20\0", "method trace", "simpleperf record"),
        (b"JAVA PROFILE 1.0.3\0", "heap dump", "perfetto"),
        (b"FLR\0\0\x02\0\x01", "Flight Recorder", "jfrconv"),
        (b"\x17\x08\x44tracing6\0", "trace-cmd", "trace-cmd report"),
        (b"# tracer: nop\n#\n", "ftrace", "perfetto"),
        (br#"{"nodes":[{"id":1}]}"#, ".cpuprofile", "speedscope"),
        (b"{\n  \"meta\": {}}", "Firefox", "profiler.firefox.com"),
        (
            br#"{"$schema":"https://www.speedscope.app/file-format-schema.json"}"#,
            "for speedscope",
            "open it",
        ),
        (br#"[{"name":"a","ph":"X"}]"#, "Chrome's JSON", "perfetto"),
        (
            b"\n\x08\x32\x06\n\x04\x08\x06\x10\x01\n\x02\x50\x01",
            "Perfetto trace",
            "traceconv",
        ),
    ];
    let folder = scratch("firmware", &["image"]);
    for (index, (bytes, kind, cure)) in cases.into_iter().enumerate() {
        let mut packed = GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(bytes).unwrap();
        fs::write(folder.path().join("plain"), bytes).unwrap();
        fs::write(folder.path().join("packed"), packed.finish().unwrap()).unwrap();
        for arguments in [
            "plain",
            "image plain",
            ["packed", "image packed"][index % 2],
        ] {
            let run = run(folder.path(), arguments);
            let parts = run.err.split_once("which rgprof does not read;");
            let is_named = parts.is_some_and(|it| it.0.contains(kind) && it.1.contains(cure));
            assert!(
                run.status == 1 && is_named,
                "{kind}, {arguments}: {}",
                run.err
            );
        }
    }
}
