use super::{address, gzip, modules, read, refusal, try_read};
use crate::findings::Severity;
use crate::program::modules::Modules;

const IMAGE: &str = "testdata/cycles/image";

fn image() -> Modules {
    modules(IMAGE, &[])
}

/// Addresses inside `main` and `_start`.
fn places() -> (u64, u64) {
    (address(IMAGE, "main") + 10, address(IMAGE, "_start") + 11)
}

#[test]
fn every_form_of_a_flat_list_gives_the_same_counts() {
    let (a, b) = places();
    let plain = format!("{a:#x}\n{a:#x}\n{b:#x}\n{a:#x}\n");
    let utf16 = "\u{feff}".encode_utf16().chain(plain.encode_utf16());
    let texts = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.to_uppercase(),
        format!("\u{feff}{}", plain.trim()),
        format!("PC samples\n\n# from SWO\n{plain}done\n"),
        plain.replace("0x", "[12:00:01.5] PC: 0x"),
        format!("{a:016x}\n{a:016x}\n{a:016x}\n{b:016x}\n"),
        format!("PC Histogram size:2\n{a:x} 3\n{b:x} 1\n"),
        format!("      3 {a:#x}\n      1 {b:#x}\n"),
        format!("{a:#08x},3.0,main\n{b:#08x},1E+00,<_start+11>\n"),
        format!("{a:#x} 2\n{b:#x}\n{a:#x}\n"),
        format!("pc,count\n{a:#x},3\n\"{b:#x}\",\"1\"\n"),
    ];
    let others = [
        gzip(plain.as_bytes()),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let found = read(&bytes, image());
        found.assert_stacks(&[("main", 3.0), ("_start", 1.0)]);
        let codes: Vec<_> = found.recording.findings.iter().map(|it| it.code).collect();
        assert_eq!(codes, ["no-arcs"]);
    }
}

#[test]
fn a_stack_starts_at_its_leaf_unless_it_is_folded() {
    let (a, b) = places();
    for text in [
        format!("{a:#x} {b:#x}\n{a:#x} {b:#x}\n{b:#x}\n"),
        format!("{b:#x};{a:#x} 2\n{b:#x} 1\n"),
        format!("2 {a:#x} {b:#x}\n1 {b:#x}\n"),
    ] {
        read(text.as_bytes(), image()).assert_stacks(&[("_start;main", 2.0), ("_start", 1.0)]);
    }
}

#[test]
fn a_return_address_counts_for_the_call_before_it() {
    let (a, _) = places();
    let found = read(
        format!("{a:#x} {:#x}\n", address(IMAGE, "main")).as_bytes(),
        image(),
    );
    assert!(!found.folded().contains_key("main;main"));
}

#[test]
fn stray_lines_and_addresses_are_reported() {
    let (a, _) = places();
    let found = read(
        format!("{a:#x}\n{a:#x}\noverflow\n0x70000000\n{a:#x}\n").as_bytes(),
        image(),
    );
    assert!(found.message("lost-samples").contains("from line 3"));
    assert!(found.message("time-elsewhere").starts_with("25% "));
}

#[test]
fn a_damaged_count_is_a_warning_even_on_the_first_line() {
    let (a, _) = places();
    for count in ["", "NaN", "1.5", "-3", "about 7", "６"] {
        let text = format!("{a:#08x} {count}\n") + &format!("{a:#08x} 2\n").repeat(30);
        let found = read(text.as_bytes(), image());
        assert!(
            found.message("lost-samples").contains("from line 1 "),
            "{count}"
        );
        assert_eq!(found.recording.findings[0].severity, Severity::Warning);
    }
}

#[test]
fn a_list_that_could_mean_two_things_is_refused() {
    let (a, _) = places();
    let stamped: String = (1..=200).map(|time| format!("{time} {a:#x}\n")).collect();
    assert!(refusal(stamped.as_bytes(), image()).contains("like a time"));
    let coarse: String = (1..=200)
        .map(|time| format!("{} {a:#x}\n", time / 8))
        .collect();
    assert!(refusal(coarse.as_bytes(), image()).contains("first column only rises"));
    let cycles: String = (1..=20)
        .map(|cycle| format!("{a:#x},{}\n", cycle * 7))
        .collect();
    assert!(refusal(cycles.as_bytes(), image()).contains("last column only rises"));
    let sorted: String = (0..20)
        .map(|at| format!("{} {:#x}\n", 1 + at / 4, a + at))
        .collect();
    read(sorted.as_bytes(), image()).assert_stacks(&[("main", 60.0)]);
    assert!(refusal(b"0x70000000\n0x70000004\n", image()).contains("only 0 of its 2 lines"));
    assert!(refusal(b"12 34\n56 78\n", image()).contains("cannot be told"));
}

#[test]
fn no_hex_dump_of_a_profile_is_taken_for_a_list() {
    // This firmware has code at zero, so offsets, counts and arcs all look like its addresses.
    let firmware = || modules("testdata/firmware/image", &[]);
    let profile = std::fs::read("testdata/firmware/gmon.out").unwrap();
    for (word, per_line, has_offsets) in [(4, 1, false), (2, 8, true), (4, 4, true), (1, 16, false)]
    {
        for (skipped, is_swapped) in [(0, false), (0, true), (64, false), (64, true)] {
            let mut text = String::new();
            for (row, number) in profile[skipped..].chunks(word * per_line).zip(0..) {
                if has_offsets {
                    text += &format!("{:07x}", number * 16);
                }
                for bytes in row.chunks(word) {
                    let mut digits: Vec<_> = bytes.iter().map(|it| format!("{it:02x}")).collect();
                    if is_swapped {
                        digits.reverse();
                    }
                    text += &format!(" {}", digits.concat());
                }
                text += "\n";
            }
            let found = try_read(text.as_bytes(), firmware(), false);
            assert!(
                !matches!(found, Ok(Some(_))),
                "{word} {per_line} {skipped} {is_swapped}"
            );
        }
    }
}

#[test]
fn offsets_from_zero_are_no_program_counters() {
    let rows: [fn(u32) -> String; 3] = [
        |at| format!("{:08x}: 00000040  @...\n", 4 * at),
        |at| format!("{:07o} 000100 000000 000000\n", 16 * at),
        |at| format!("{:08x}:\u{fffd}4000\u{fffd}0000\n", 16 * at),
    ];
    for row in rows {
        let text: String = (0..100).map(row).collect();
        let found = try_read(
            text.as_bytes(),
            modules("testdata/firmware/image", &[]),
            false,
        );
        assert!(matches!(found, Ok(None)), "{}", row(1));
    }
}
