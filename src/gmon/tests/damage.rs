use std::path::Path;

use super::*;

fn with_returns(bytes: &[u8]) -> Vec<u8> {
    bytes
        .split(|&byte| byte == b'\n')
        .collect::<Vec<_>>()
        .join(&b"\r\n"[..])
}

#[test]
fn a_cut_arc_is_an_error_in_every_layout_and_can_be_salvaged() {
    for target in TARGETS {
        for bytes in samples(target) {
            let cut = &bytes[..bytes.len() - 3];
            let message = format!(
                "cut off at byte {}, inside an arc (3 more expected)",
                cut.len()
            );
            assert_refused(cut, target, &message);
            assert_refused(cut, target, "--salvage");
            let profile = read_with(&[cut], target, SALVAGE).unwrap();
            assert_eq!(
                (
                    profile.arcs.len(),
                    profile.sources[0].salvaged.unwrap().missing
                ),
                (8, 3)
            );
        }
    }
}

#[test]
fn salvage_keeps_the_whole_bins_of_a_cut_histogram() {
    for bytes in samples(LE32) {
        assert_refused(&bytes[..301], LE32, "inside the histogram");
        let profile = read_with(&[&bytes[..301]], LE32, SALVAGE).unwrap();
        assert_eq!(bins_of(&profile.histograms[0]), [(3, 10), (40, 7)]);
        assert_eq!(profile.histograms[0].bin_count, 600);
        assert!(read_with(&[&bytes[..11]], LE32, SALVAGE).is_err());
    }
}

#[test]
fn a_cut_gzip_file_can_be_salvaged() {
    let packed = gzip(&samples(LE32)[0]);
    let cut = &packed[..packed.len() - 4];
    assert_refused(cut, LE32, "gzip file that is cut off");
    let profile = read_with(&[cut], LE32, SALVAGE).unwrap();
    assert!(profile.arcs.len() == 9 && profile.sources[0].salvaged.is_some());
}

#[test]
fn another_targets_profile_is_named_as_such() {
    let names = ["32-bit little", "64-bit little", "32-bit big", "64-bit big"];
    for (written_for, name) in TARGETS.into_iter().zip(names) {
        for image in TARGETS.into_iter().filter(|&image| image != written_for) {
            for bytes in samples(written_for) {
                assert_refused(&bytes, image, &format!("is a {name}-endian profile"));
            }
        }
    }
}

#[test]
fn foreign_files_are_named() {
    let prose = "It was a dark and stormy night.\n".repeat(50);
    let cases: [(&[u8], &str); 9] = [
        (b"", "is empty"),
        (b"gmo", "is cut off"),
        (
            b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0",
            "pass the image first",
        ),
        (b"PERFILE2h\0\0\0\0\0\0\0", "perf.data"),
        (b"PK\x03\x04\x14\0\0\0", "zip"),
        (prose.as_bytes(), "is text"),
        (b"gmon.out: No such file or directory\n", "is text"),
        (&[0; 4096], "not a profile"),
        (b"gmon\x07\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "version 7"),
    ];
    for (bytes, expected) in cases {
        for target in [LE32, LE64] {
            assert_refused(bytes, target, expected);
        }
    }
}

#[test]
fn a_bad_tag_is_reported_with_its_offset() {
    let file = Builder::tagged(LE32).arc(4, 8, 1).raw(&[9; 13]);
    assert_refused(&file.bytes, LE32, "damaged at byte 33");
}

#[test]
fn four_billion_bins_are_refused_even_for_salvage() {
    let mut bytes = Builder::tagged(LE32).histogram([0, 8], 100, &[1, 1]).bytes;
    bytes[29..33].fill(0xff);
    let error = read_with(&[&bytes], LE32, SALVAGE).unwrap_err();
    assert!(
        error.to_string().contains("claims 4294967295 bins"),
        "{error}"
    );
}

#[test]
fn missing_and_endless_inputs_are_refused() {
    let mut reader = Reader::new(LE32, ReadOptions::default());
    let missing = reader.add_file(Path::new("no/gmon.out")).unwrap_err();
    assert!(
        missing
            .to_string()
            .starts_with("no/gmon.out: no such file; build with -pg")
    );
}

#[test]
fn added_returns_are_undone() {
    for target in TARGETS {
        for bytes in samples(target) {
            let profile = read(&with_returns(&bytes), target);
            assert!(profile.sources[0].text_mode_undone);
            assert_eq!(contents(profile), contents(read(&bytes, target)));
        }
    }
}

#[test]
fn added_returns_are_undone_when_they_amount_to_a_whole_bsd_arc() {
    let bins = [[10, 0]; 12].concat();
    let bytes = Builder::bsd(LE32, Some(100), &bins)
        .words(&[LOW, LOW + 8, 1])
        .bytes;
    assert_eq!(
        contents(read(&with_returns(&bytes), LE32)),
        contents(read(&bytes, LE32))
    );
}

#[test]
fn a_sound_file_keeps_its_own_0d_0a() {
    let bytes = Builder::bsd(LE32, Some(100), &[0x0a0d; 12])
        .words(&[LOW, LOW + 8, 1])
        .bytes;
    assert_eq!(read(&bytes, LE32).total_samples(), 12 * 0x0a0d);
}

#[test]
fn a_lost_return_is_named_and_not_salvaged() {
    for mut bytes in samples(LE32) {
        bytes.remove(100);
        let error = read_with(&[&bytes], LE32, SALVAGE).unwrap_err();
        assert!(error.to_string().contains("turns 0d 0a into 0a"), "{error}");
    }
}

#[test]
fn re_encoding_is_named() {
    for bytes in samples(LE32) {
        let text: String = bytes.iter().map(|&byte| char::from(byte)).collect();
        let marked = format!("\u{feff}{text}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_refused(&utf16, LE32, "UTF-16");
        assert_refused(marked.as_bytes(), LE32, "UTF-8");
    }
    let file = Builder::bsd(LE32, Some(1000), &[200; 11]).words(&[LOW, LOW + 8, 1]);
    let text: String = file.bytes.iter().map(|&byte| char::from(byte)).collect();
    assert_refused(text.as_bytes(), LE32, "UTF-8");
}

#[test]
fn padding_is_passed_over() {
    for target in TARGETS {
        for bytes in samples(target) {
            let clean = contents(read(&bytes, target));
            for (zeros, fill) in [
                (0, 1),
                (0, 24),
                (0, 1023),
                (9, 0),
                (24, 0),
                (1915, 0),
                (40, 9),
            ] {
                let padding = [vec![0; zeros], vec![0x1a; fill]].concat();
                for file in [bytes.clone(), gzip(&bytes)] {
                    let padded = read(&[file, padding.clone()].concat(), target);
                    assert_eq!(contents(padded), clean);
                }
            }
        }
    }
}

#[test]
fn the_zero_that_starts_a_cut_arc_is_no_padding() {
    let bytes = Builder::bsd(LE32, Some(100), &[1; 12]).words(&[LOW, LOW + 8, 1]);
    let length = bytes.bytes.len() - 11;
    assert_refused(&bytes.bytes[..length], LE32, "inside an arc");
}

#[test]
fn a_range_that_wraps_costs_no_other_record() {
    let good = Builder::tagged(LE32).histogram([8, 12], 100, &[7, 1]);
    let clean = contents(read(&good.bytes, LE32));
    let wrapped = good.histogram([0xffff_ffff, 1], 100, &[0]);
    assert_eq!(contents(read(&wrapped.bytes, LE32)), clean);
    let sampled = wrapped.histogram([0xffff_fffe, 0], 100, &[3]);
    assert_eq!(read(&sampled.bytes, LE32).total_samples(), 11);
    let backwards = Builder::tagged(LE32).histogram([12, 8], 100, &[7, 1]);
    assert_refused(&backwards.bytes, LE32, "ends before it starts");
}
