//! Each form of dump, in the surroundings that logs give it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::printers::*;
use super::*;
use crate::gmon::{Container, DumpForm};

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
        [b"\xff\xfe\0\x80\xf8", log.as_bytes()].concat(),
        [&[0; 4][..], &[0xff; 4], b"\x0c\0\0\0", log.as_bytes()].concat(),
        format!("Profile of run 3\n=====\n\n{log}").into_bytes(),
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
        let profiles = read_each(&log, LE32, ReadOptions::default());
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
fn an_image_in_the_same_log_is_no_dump_that_lost_its_start() {
    let [_, bytes, _] = samples(LE32);
    let image = [b"\x7fELF", &[0; 300][..]].concat();
    let rows = |bytes: &[u8]| {
        log(&Vec::from_iter(
            bytes.chunks(57).map(|it| BASE64_STANDARD.encode(it)),
        ))
    };
    assert_eq!(
        contents(read((rows(&image) + &rows(&bytes)).as_bytes(), LE32)),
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
    assert_refused(log.as_bytes(), LE32, "line 3: a dump continues here");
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

#[test]
fn a_dump_in_another_form_is_not_called_damaged() {
    let [tagged, bsd, _] = samples(LE32);
    for bytes in [tagged, bsd] {
        let words = |row: &[u8], size| {
            let turn = |word: &[u8]| hex(&Vec::from_iter(word.iter().rev().copied()), size);
            Vec::from_iter(row.chunks(size).map(turn)).join(" ")
        };
        let mut folded = rows(&bytes, |at, row, _| {
            match at > 0 && row == &bytes[at - 16..at] {
                true => "*".to_owned(),
                false => format!(" {}", hex(row, 1)),
            }
        });
        folded.dedup();
        for dump in [
            rows(&bytes, |at, row, text| {
                format!("{at:08x}: {:37}{text}", words(row, 4))
            }),
            rows(&bytes, |at, row, _| format!("{at:07o} {}", words(row, 4))),
            rows(&bytes, |at, row, _| format!("{at:07o} {}", words(row, 8))),
            rows(&bytes, |at, row, _| {
                format!(":10{at:04x}00{}ff", hex(row, 16))
            }),
            folded,
        ] {
            assert_refused(
                log(&dump).as_bytes(),
                LE32,
                "form that rgprof does not read",
            );
        }
    }
}

#[test]
fn a_dump_is_unverified_without_a_text_column_a_checksum_or_a_copy() {
    let [_, bytes, _] = samples(LE32);
    let is_unverified = |log: String| read(log.as_bytes(), LE32).sources[0].unverified;
    assert!(is_unverified(log(&base64(&bytes, 57))));
    assert!(is_unverified(log(&od(&bytes))));
    assert!(!is_unverified(log(&od(&bytes)).repeat(2)));
    assert!(!is_unverified(log(&base64(&gzip(&bytes), 57))));
    assert!(!is_unverified(log(&xxd(&bytes))));
}
