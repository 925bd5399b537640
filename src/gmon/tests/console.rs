use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::gmon::{Container, DumpForm};

fn hex(bytes: &[u8], group: usize) -> String {
    let digits = |group: &[u8]| {
        group
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    bytes
        .chunks(group)
        .map(digits)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Rows of 16 bytes, each formatted from its offset, its bytes and their text.
fn rows(bytes: &[u8], format: impl Fn(usize, &[u8], String) -> String) -> Vec<String> {
    let shown = |&byte: &u8| {
        if (32..127).contains(&byte) {
            char::from(byte)
        } else {
            '.'
        }
    };
    let row = |(n, row): (usize, &[u8])| format(16 * n, row, row.iter().map(shown).collect());
    bytes.chunks(16).enumerate().map(row).collect()
}

fn nsh_block(heading: &str, bytes: &[u8]) -> Vec<String> {
    let rows = rows(bytes, |at, row, text| {
        format!("{at:04x}: {:48}{text}", hex(row, 1))
    });
    [vec![format!("{heading:.31}:")], rows].concat()
}

fn nsh(bytes: &[u8], path: &str, size: usize) -> Vec<String> {
    let block = |(n, block)| nsh_block(&format!("{path} at {:08x}", n * size), block);
    bytes.chunks(size).enumerate().flat_map(block).collect()
}

fn xxd(bytes: &[u8]) -> Vec<String> {
    rows(bytes, |at, row, text| {
        format!("{at:08x}: {:41}{text}", hex(row, 2))
    })
}

fn hexdump(bytes: &[u8]) -> Vec<String> {
    let mut lines = rows(bytes, |at, row, text| {
        if at > 0 && row == &bytes[at - 16..at] {
            return "*".to_owned();
        }
        let (left, right) = row.split_at(row.len().min(8));
        format!("{at:08x}  {:25}{:25}|{text}|", hex(left, 1), hex(right, 1))
    });
    lines.dedup();
    lines.push(format!("{:08x}", bytes.len()));
    lines
}

fn base64(bytes: &[u8]) -> Vec<String> {
    bytes
        .chunks(57)
        .map(|row| BASE64_STANDARD.encode(row))
        .collect()
}

pub(super) fn all_forms(bytes: &[u8]) -> Vec<(DumpForm, Vec<String>)> {
    let plain = |width, group| bytes.chunks(width).map(|row| hex(row, group)).collect();
    vec![
        (DumpForm::Nsh, nsh(bytes, "/tmp/gmon.out", 512)),
        (
            DumpForm::Nsh,
            nsh(bytes, "/data/a/path/that/is/long/gmon.out", 257),
        ),
        (DumpForm::Nsh, nsh_block("Hex dump", bytes)),
        (DumpForm::Xxd, xxd(bytes)),
        (DumpForm::Hexdump, hexdump(bytes)),
        (DumpForm::PlainHex, plain(30, 30)),
        (DumpForm::PlainHex, plain(16, 1)),
        (DumpForm::Base64, base64(bytes)),
        (DumpForm::Base64, base64(&gzip(bytes))),
        (DumpForm::Base64, vec![BASE64_STANDARD.encode(bytes)]),
    ]
}

/// A log whose dump starts on line 3.
fn log(dump: &[String]) -> String {
    format!(
        "NuttShell (NSH)\nnsh> \x1b[Kdump gmon.out\n{}\nnsh> echo done\ndone\n",
        dump.join("\n")
    )
}

fn variants(log: &str) -> Vec<Vec<u8>> {
    let each_line = |change: fn(usize, &str) -> String| {
        let lines = log.lines().enumerate().map(|(n, line)| change(n, line));
        lines.collect::<String>().into_bytes()
    };
    let marked = format!("\u{feff}{log}");
    vec![
        each_line(|_, line| format!("{line}\r")),
        each_line(|_, line| format!("{line} \r\r\n\r\n")),
        each_line(|_, line| format!("\x1b[0;32m{line}\x1b[0m\r\n")),
        each_line(|n, line| format!("[{:5}.{:06}] {line}\n", n / 5, n * 137)),
        each_line(|n, line| {
            format!(
                "12-25 11:47:{:02}.123  1234  1250 I gmon    : {line}\n",
                n % 60
            )
        }),
        each_line(|n, line| {
            format!(
                "{line}\n{}",
                ["", "", "wdog: pid=4,TCB=0x60006a20\n", "ok\n"][n % 4]
            )
        }),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        log.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ]
}

#[test]
fn every_form_and_variant_gives_the_file() {
    for (target, layout) in [(LE32, 0), (LE32, 1), (LE64, 1), (BE32, 2)] {
        let bytes = &samples(target)[layout];
        let expected = contents(read(bytes, target));
        for (form, dump) in all_forms(bytes) {
            let mut logs = variants(&log(&dump));
            if form != DumpForm::Base64 {
                logs.push(log(&dump).to_uppercase().into_bytes());
            }
            for log in logs {
                let profile = read(&log, target);
                let container = profile.sources[0].container;
                assert!(matches!(container, Container::ConsoleLog { form: f, .. } if f == form));
                assert_eq!(contents(profile), expected, "{}", log.escape_ascii());
            }
        }
    }
}

#[test]
fn distinct_dumps_are_kept_apart_and_a_repeat_counts_once() {
    let [_, first, _] = samples(LE32);
    let mut second = first.clone();
    second[200] = 5;
    for ((form, a), (_, b)) in all_forms(&first).into_iter().zip(all_forms(&second)) {
        let log = [log(&a), log(&b), log(&a)].concat();
        let profiles = Profile::parse_each("log", log.as_bytes(), LE32, ReadOptions::default());
        let [one, two] = &profiles.unwrap()[..] else {
            panic!("{log}")
        };
        assert_eq!(one.total_samples() + 5, two.total_samples());
        let line = 3 + usize::from(form == DumpForm::Nsh);
        assert_eq!(
            one.sources[0].container,
            Container::ConsoleLog {
                form,
                line,
                repeats: 1
            }
        );
    }
}

#[test]
fn dumps_of_other_things_and_previews_are_skipped() {
    let [_, bytes, _] = samples(LE32);
    let other = Builder::bsd(LE32, None, &[1; 512]).bytes[..64].to_vec();
    let log = [
        log(&xxd(&other)),
        log(&xxd(&bytes[..160])),
        log(&xxd(&bytes)),
        log(&xxd(&other)),
    ];
    assert_eq!(
        contents(read(log.concat().as_bytes(), LE32)),
        contents(read(&bytes, LE32))
    );
}

#[test]
fn a_text_column_that_looks_like_hex_is_not_read_as_cells() {
    let bytes = Builder::tagged(LE32).histogram([0, 28], 100, &[0; 7]).bytes;
    let bytes = [&bytes[..64], b"0ab"].concat();
    for dump in [nsh_block("Hex dump", &bytes), xxd(&bytes), hexdump(&bytes)] {
        let collapsed = log(&dump)
            .split(' ')
            .filter(|w| !w.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        assert_eq!(
            contents(read(collapsed.as_bytes(), LE32)),
            contents(read(&bytes, LE32))
        );
    }
}

#[test]
fn a_board_may_start_a_row_with_each_write() {
    let [_, bytes, _] = samples(LE32);
    let writes = [&bytes[..32], &bytes[32..1232]]
        .into_iter()
        .chain(bytes[1232..].chunks(12));
    let dump: Vec<_> = writes
        .flat_map(|write| write.chunks(20))
        .map(|row| hex(row, 20))
        .collect();
    assert_eq!(
        contents(read(log(&dump).as_bytes(), LE32)),
        contents(read(&bytes, LE32))
    );
}

#[test]
fn a_lost_row_is_an_error_with_the_line_after_it() {
    let [_, bytes, _] = samples(LE32);
    for dump in [nsh(&bytes, "/tmp/gmon.out", 512), xxd(&bytes)] {
        for lost in (0..dump.len() - 1).filter(|&n| !dump[n].ends_with(':')) {
            let mut dump = dump.clone();
            dump.remove(lost);
            let line = lost + 3 + usize::from(dump[lost].ends_with(':'));
            assert_refused(log(&dump).as_bytes(), LE32, &format!("line {line}: "));
        }
    }
}

#[test]
fn a_lost_row_without_an_offset_shows_in_the_lengths_or_the_last_bins() {
    let [_, bytes, _] = samples(LE32);
    for (width, expected) in [(57, "is damaged"), (48, "has lost rows")] {
        let mut dump: Vec<_> = bytes
            .chunks(width)
            .map(|row| BASE64_STANDARD.encode(row))
            .collect();
        dump.remove(5);
        assert_refused(log(&dump).as_bytes(), LE32, expected);
    }
}

#[test]
fn a_dump_without_its_start_is_not_passed_over() {
    let [bytes, ..] = samples(LE32);
    let log = [log(&xxd(&bytes)[1..]), log(&xxd(&bytes))].concat();
    assert_refused(log.as_bytes(), LE32, "line 3: a dump goes on here");
}

#[test]
fn a_garbled_row_is_an_error_with_its_line() {
    let [_, bytes, _] = samples(LE32);
    for (_, dump) in all_forms(&bytes)
        .into_iter()
        .filter(|(_, dump)| dump.len() > 5)
    {
        for garbled in (3..dump.len()).filter(|&n| dump[n].len() > 45) {
            let mut dump = dump.clone();
            dump[garbled].replace_range(12..13, "#");
            assert_refused(
                log(&dump).as_bytes(),
                LE32,
                &format!("line {}: ", garbled + 3),
            );
        }
    }
}

#[test]
fn a_digit_that_disagrees_with_the_text_is_garbled() {
    let dump = log(&xxd(&samples(LE32)[1])).replace("6162", "6163");
    assert_refused(dump.as_bytes(), LE32, "line 42: ");
}

#[test]
fn a_star_is_not_trusted_beyond_reason() {
    let [_, bytes, _] = samples(LE32);
    let mut dump = hexdump(&bytes);
    let star = dump.iter().rposition(|line| line == "*").unwrap();
    let mut bomb = dump.clone();
    bomb[star + 1].replace_range(..1, "f");
    assert_refused(log(&bomb).as_bytes(), LE32, "limit of 256 MiB");
    let mut doubled = dump.clone();
    doubled.remove(star - 2);
    assert_refused(
        log(&doubled).as_bytes(),
        LE32,
        &format!("line {}: ", star + 1),
    );
    dump.remove(star - 1);
    assert_refused(log(&dump).as_bytes(), LE32, &format!("line {}: ", star + 2));
}

#[test]
fn a_log_that_ends_early_can_be_salvaged() {
    let [_, bytes, _] = samples(LE32);
    for (_, dump) in all_forms(&bytes).into_iter().take(4) {
        let cut = dump[..20].join("\n");
        assert_refused(cut.as_bytes(), LE32, "--salvage");
        assert_eq!(
            read_with(&[cut.as_bytes()], LE32, SALVAGE)
                .unwrap()
                .total_samples(),
            17
        );
    }
}
