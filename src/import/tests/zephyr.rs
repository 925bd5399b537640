use super::{address, gzip, modules, read, refusal, returns_in, try_read};
use crate::base::finding::FindingCode;

const IMAGE: &str = "testdata/riscv64/image";

/// The title, then the words.
fn lines(stacks: &[&[u64]]) -> Vec<String> {
    let words = stacks
        .iter()
        .flat_map(|it| [&[it.len() as u64], *it].concat());
    let mut lines = Vec::from_iter(words.map(|it| format!("{it:016x}")));
    lines.insert(0, format!("Perf buf length {}", lines.len()));
    lines
}

/// Two samples in `checksum`, which `ping` called, which `main` called.
fn dump() -> Vec<String> {
    let [in_ping, in_main] = ["ping", "main"].map(|it| *returns_in(IMAGE, it).last().unwrap());
    let stack = [address(IMAGE, "checksum"), in_ping, in_main];
    lines(&[&stack, &stack])
}

#[test]
fn a_dump_is_found_in_whatever_a_terminal_saved() {
    let prompt = "\x1b[1;32muart:~$ \x1b[m";
    let message =
        format!("\r\n{prompt}\x1b[8D\x1b[J[00:00:01.201,000] <inf> app: id 0000000000000700\r\n");
    let before = |start: &str| String::from_iter(dump().iter().map(|it| format!("{start}{it}\n")));
    let plain = before("");
    let utf16 = "\u{feff}".encode_utf16().chain(plain.encode_utf16());
    let logs = [
        format!(
            "{prompt}perf printbuf\r\n{}\r\n{prompt}",
            dump().join("\r\n")
        ),
        dump().join(&message),
        dump().join("\r"),
        before(prompt),
        before("[2026-03-01T12:00:01.5Z] "),
        before("Mar 01 12:00:01 board: "),
        format!("Perf buf length 0\n{plain}0000000000000700\n"),
    ];
    let others = [
        gzip(plain.as_bytes()),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ];
    for bytes in logs.map(String::into_bytes).into_iter().chain(others) {
        let found = read(&bytes, modules(IMAGE, &[]));
        found.assert_stacks(&[("main;ping;checksum", 2.0)]);
        assert_eq!(found.recording.findings, []);
    }
    let twice = read(plain.repeat(2).as_bytes(), modules(IMAGE, &[]));
    twice.assert_stacks(&[("main;ping;checksum", 4.0)]);
}

#[test]
fn the_link_register_is_a_frame_only_where_it_holds_the_caller() {
    let [in_ping, in_main] = ["ping", "main"].map(|it| *returns_in(IMAGE, it).last().unwrap());
    let [ping, shuffle] = ["ping", "shuffle"].map(|it| address(IMAGE, it));
    for (stack, expected) in [
        (&[ping + 2, in_main, in_main][..], "main;ping"),
        (&[in_ping, in_ping, in_main], "main;ping"),
        (&[ping, 0, in_main], "main;ping"),
        // What `main` called has ended in a jump.
        (&[shuffle, in_main], "main;shuffle"),
    ] {
        let found = read(lines(&[stack]).join("\n").as_bytes(), modules(IMAGE, &[]));
        found.assert_stacks(&[(expected, 1.0)]);
    }
}

#[test]
fn a_dump_that_lost_a_line_gives_only_the_stacks_before_it() {
    for lost in [5, 7, 8] {
        let mut lines = dump();
        lines.remove(lost);
        let log = [lines, dump()].concat().join("\n");
        let error = refusal(log.as_bytes(), modules(IMAGE, &[]));
        assert!(
            error.contains("only 7 of the 8 words of the dump at line 1"),
            "{error}"
        );
        let found = try_read(log.as_bytes(), modules(IMAGE, &[]), true)
            .unwrap()
            .unwrap();
        found.assert_stacks(&[("main;ping;checksum", 3.0)]);
        assert!(found.message(FindingCode::Truncated).contains("line 1"));
    }
}

#[test]
fn a_dump_needs_its_own_image() {
    let log = dump().join("\n");
    assert!(refusal(log.as_bytes(), modules("", &[])).contains("needs its image"));
    let other = modules("testdata/i686/image", &[]);
    assert!(refusal(log.as_bytes(), other).contains("is not the build that ran"));
}
