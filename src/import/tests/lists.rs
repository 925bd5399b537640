use super::{address, gzip, modules, read, refusal, try_read};
use crate::base::finding::{FindingCode, Severity};
use crate::image::code::Before;
use crate::modules::Modules;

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
        assert_eq!(codes, [FindingCode::NoArcs]);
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
    assert!(
        found
            .message(FindingCode::LostSamples)
            .contains("from line 3")
    );
    assert!(
        found
            .message(FindingCode::TimeElsewhere)
            .starts_with("25% ")
    );
}

#[test]
fn a_damaged_count_is_an_error_even_on_the_first_line() {
    let (a, _) = places();
    for count in ["NaN", "1.5", "-3", "about 7", "６", "(7)", "n=7", "12.000"] {
        let text = format!("{a:#08x} {count}\n") + &format!("{a:#08x} 2\n").repeat(30);
        assert!(
            refusal(text.as_bytes(), image()).contains("line 1, column "),
            "{count}"
        );
        let salvaged = try_read(text.as_bytes(), image(), true).unwrap().unwrap();
        salvaged.assert_stacks(&[("main", 60.0)]);
        assert!(
            salvaged
                .message(FindingCode::LostSamples)
                .contains("from line 1 ")
        );
        assert_eq!(salvaged.recording.findings[0].severity, Severity::Warning);
    }
}

#[test]
fn a_heading_says_what_each_column_holds() {
    let (a, b) = places();
    for text in [
        format!("Function,PC,Count\nmain,{a:#x},\"12,500\"\n_start,{b:#x},7\nTotal,,12507\n"),
        format!("sep=;\nRun 3;;\n;;\nSamples;%;Address\n12.500;99,9;{a:x}\n7;0,1;{b:x}\n"),
        format!("\tpc\thits\n0\t{a:#x}\t12500\n1\t{b:#x}\t7\n"),
        format!("# pc count\n{a:x} 012500\n{b:x} 000007\n"),
        format!(
            "Address   Samples  Name\n-------   -------  ----\n{a:#x}     12500    main\n{b:#x} 7 _start\n"
        ),
        format!(
            "Time (us),PC,Sample count\n5,{a:#x},12000\nTime (us),PC,Sample count\n9,{a:#x},500\n9,{b:#x},7\n"
        ),
        format!("{a:#x};12500\n{b:#x};7\n"),
        format!("{a:#x}: 12500\n{b:#x}: 7\n"),
    ] {
        let found = read(text.as_bytes(), image());
        found.assert_stacks(&[("main", 12_500.0), ("_start", 7.0)]);
        assert_eq!(found.recording.findings.len(), 1, "{text}");
    }
    let timed = format!("time,pc\n100,{a:#x}\n250,{a:#x}\n");
    read(timed.as_bytes(), image()).assert_stacks(&[("main", 2.0)]);
    let stacks = format!("PC;Caller;Count\n{a:#x};{b:#x};3\n{a:#x};;1\n");
    read(stacks.as_bytes(), image()).assert_stacks(&[("_start;main", 3.0), ("main", 1.0)]);
}

#[test]
fn a_link_register_gives_the_caller_only_while_it_holds_that() {
    const FIRMWARE: &str = "testdata/firmware/image";
    let image = crate::image::Image::open(FIRMWARE).unwrap();
    let (callee, caller) = (
        address(FIRMWARE, "adc_read"),
        address(FIRMWARE, "sensor_poll"),
    );
    let after = |target| {
        let mut ends = caller..caller + 200;
        ends.find(|&it| image.call_before(it) == Before::Call(target))
            .unwrap()
            | 1
    };
    let (true_link, stale) = (after(callee), after(address(FIRMWARE, "fir_filter")));
    let text = format!(
        "PC;LR\n{callee:#x};{true_link:#x}\n{callee:#x};{stale:#x}\n{callee:#x};0xfffffff9\n"
    );
    let found = read(text.as_bytes(), modules(FIRMWARE, &[]));
    found.assert_stacks(&[("sensor_poll;adc_read", 1.0), ("adc_read", 2.0)]);
}

#[test]
fn what_the_grammar_leaves_open_is_named_by_line_and_column() {
    let (a, b) = places();
    for (text, place) in [
        (format!("PC,Anzahl\n{a:#x},3\n"), "line 2, column 2"),
        (format!("Zeit;Adresse\n5;{a:#x}\n"), "line 1, column 1"),
        (format!("PC,Count,Hits\n{a:#x},3,4\n"), "line 1, column 3"),
        (format!("PC,Count\n{a:#x},12,500\n"), "line 2, column 3"),
        (
            format!("PC,Count\r\r{a:#x},1\r{b:#x},\r"),
            "line 4, column 2",
        ),
        (
            format!("PC,Count\n{a:#x},\"1\n{b:#x},2\n"),
            "line 2, column 2",
        ),
        (format!("PC\n{a:x}\n8.00E+35\n"), "line 3, column 1"),
        (format!("{a:#x} main (3)\n"), "line 1, column 3"),
        (format!("3 {a:#x} 4\n"), "line 1, column 3"),
        (format!("main {a:#x} 3\n"), "line 1, column 2"),
        (
            format!("{a:#x}\nsample at {b:#x}\n{a:#x}\n"),
            "line 2, column 3",
        ),
        (format!("{a:x} {b:x}\n{a:x} {b:x} 3\n"), "line 2, column 3"),
        ("latency_us\n720\n731\n".to_owned(), "line 2, column 1"),
        ("12 34\n56 78\n".to_owned(), "line 1, column 2"),
    ] {
        let error = refusal(text.as_bytes(), image());
        assert!(
            error.starts_with(&format!("file: {place}: ")),
            "{text}{error}"
        );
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
    assert!(refusal(coarse.as_bytes(), image()).contains("column 1: this column only increases"));
    let cycles: String = (1..=20)
        .map(|cycle| format!("{a:#x},{}\n", cycle * 7))
        .collect();
    assert!(refusal(cycles.as_bytes(), image()).contains("column 2: this column only increases"));
    let sorted: String = (0..20)
        .map(|at| format!("{} {:#x}\n", 1 + at / 4, a + at))
        .collect();
    read(sorted.as_bytes(), image()).assert_stacks(&[("main", 60.0)]);
    assert!(refusal(b"0x70000000\n0x70000004\n", image()).contains("only 0 of its 2 lines"));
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

#[test]
fn a_line_with_a_prefix_and_no_digits_is_no_sample() {
    let found = try_read(b"0xXX=X0\n", modules("testdata/firmware/image", &[]), false);
    assert!(!matches!(found, Ok(Some(_))));
}

#[test]
fn shares_without_counts_are_refused() {
    let (a, b) = places();
    for name in ["Percent", "Samples %", "Time (%)", "share"] {
        let text = format!("PC,{name}\n{a:#x},95.0\n{b:#x},5.0\n");
        let found = refusal(text.as_bytes(), image());
        assert!(found.contains(&format!("`{name}` are shares")), "{found}");
    }
}

#[test]
fn counts_beyond_32_bits_stay_whole() {
    let (a, b) = places();
    let count = |first: u64| {
        let text = format!("PC,Count\n{a:#x},{first}\n{b:#x},5000000000\n");
        read(text.as_bytes(), image()).recording.count()
    };
    assert_eq!(count(20_000_000_000), 25_000_000_000);
    assert_eq!(count(u64::MAX), u64::MAX);
}
