use super::*;
use crate::base::target::WordSize;
use crate::gmon::{Block, Container, Layout};

#[test]
fn every_layout_gives_the_same_profile_on_every_target() {
    for target in TARGETS {
        let layouts = [Layout::Tagged, Layout::Bsd44, Layout::OldBsd];
        for (bytes, layout) in samples(target).iter().zip(layouts) {
            let profile = read(bytes, target);
            let [histogram] = &profile.histograms[..] else {
                panic!("{profile:?}")
            };
            assert_eq!(histogram.shape(), (0x1000, 0x1960, 600));
            assert_eq!(
                bins_of(histogram),
                [(3, 10), (40, 7), (300, 10), (301, 0x6261), (599, 10)]
            );
            assert_eq!(profile.arcs[8], arc(0x1040, 0x1180, 28));
            assert_eq!((profile.rate, profile.unit.name()), (100, "seconds"));
            let source = &profile.sources[0];
            assert_eq!((source.layout, source.largest_counter), (layout, 0x6261));
            assert_eq!((source.histogram_records, source.arc_records), (1, 9));
        }
    }
}

#[test]
fn tagged_records_come_in_any_order() {
    let file = Builder::tagged(BE32)
        .arc(8, 16, 1)
        .raw(&[2])
        .int(1, 4)
        .words(&[24, 5]);
    let file = file
        .histogram([0, 8], 50, &[1, 0])
        .arc(8, 16, 2)
        .histogram([0, 8], 51, &[1, 4]);
    let profile = read(&file.bytes, BE32);
    assert_eq!(profile.arcs, [arc(8, 16, 1), arc(8, 16, 2)]);
    assert_eq!(
        profile.blocks,
        [Block {
            address: 24,
            count: 5
        }]
    );
    assert_eq!(bins_of(&profile.histograms[0]), [(0, 2), (1, 4)]);
    assert_eq!(
        (profile.rate, profile.sources[0].histogram_records),
        (50, 2)
    );
}

#[test]
fn a_header_alone_is_an_empty_profile() {
    assert_eq!(
        contents(read(&Builder::tagged(LE32).bytes, LE32)),
        Profile::default()
    );
}

#[test]
fn a_rate_of_zero_is_unknown_unless_the_layout_is_bsd() {
    let tagged = Builder::tagged(LE32).histogram([0, 4], 0, &[1]);
    assert_eq!(read(&tagged.bytes, LE32).rate, 0);
    let bsd = read(&Builder::bsd(LE32, Some(0), &[1]).bytes, LE32);
    assert_eq!((bsd.rate, bsd.has_arcs), (100, true));
}

#[test]
fn androids_stray_bytes_are_noted_and_left_out() {
    let mut bytes = Builder::tagged(LE32).histogram([0, 4], 100, &[1]).bytes;
    (bytes[9], bytes[47]) = (0xaa, 0xbb);
    let profile = read(&bytes, LE32);
    assert_eq!(
        (profile.unit.name(), profile.sources[0].dirty_spare),
        ("seconds", true)
    );
}

#[test]
fn blocks_are_read_with_gnus_sizes_or_the_targets() {
    let expected = [Block {
        address: 0x40,
        count: 7,
    }];
    for target in TARGETS {
        let glibc = Builder::tagged(target)
            .raw(&[2])
            .words(&[1, 0x40, 7])
            .arc(1, 2, 3);
        assert_eq!(read(&glibc.bytes, target).blocks, expected);
    }
    for target in [LE32, LE64, BE32] {
        let named = Builder::with_version(target, 0)
            .raw(&[2])
            .int(1, 4)
            .raw(b"a.c\0");
        let named = named.words(&[7, 0x40]).raw(b"a.c\0main\0").int(12, 4);
        assert_eq!(read(&named.bytes, target).blocks, expected);
    }
}

#[test]
fn ld_profile_arcs_count_from_the_range() {
    for (target, in_use) in TARGETS.into_iter().zip([2, 2, 2, 9999]) {
        let file = Builder::with_version(target, 0x1ffff).int(0, 4);
        let file = file
            .histogram_body([LOW, LOW + 8], 100, &[0, 3])
            .int(1, 4)
            .int(in_use, 4);
        let file = file
            .words(&[0, 4])
            .int(5, 4)
            .words(&[2, 6])
            .int(1, 4)
            .raw(&[0; 100]);
        let profile = read(&file.bytes, target);
        assert_eq!(profile.arcs, [arc(0, LOW + 4, 5), arc(LOW + 2, LOW + 6, 1)]);
        assert_eq!(
            (profile.total_samples(), profile.sources[0].layout),
            (3, Layout::LdProfile)
        );
    }
}

#[test]
fn win64_arc_padding_is_not_part_of_the_count() {
    let file = Builder::bsd(LE64, Some(100), &[0; 4]).words(&[LOW, LOW + 8, 0x5bc_0000_0002]);
    let windows = Target {
        windows: true,
        ..LE64
    };
    assert_eq!(read(&file.bytes, windows).arcs[0].count, 2);
    assert_eq!(read(&file.bytes, LE64).arcs[0].count, 0x5bc_0000_0002);
}

#[test]
fn openocd_writes_many_32_bit_histograms_for_a_64_bit_image() {
    let starts = (0..20_000).map(|n| 0x800_0001 + 64 * n);
    let file = starts.fold(Builder::tagged(LE32), |all, low| {
        all.histogram([low, low + 4], 90, &[1, 2])
    });
    let profile = read(&file.bytes, LE64);
    assert_eq!(
        (profile.histograms.len(), profile.total_samples()),
        (20_000, 60_000)
    );
    assert_eq!(profile.sources[0].word, WordSize::Bits32);
}

#[test]
fn a_forced_format_accepts_what_gnu_accepts() {
    let accepted = |format| {
        let options = ReadOptions {
            format,
            ..ReadOptions::default()
        };
        samples(LE32).map(|bytes| read_with(&[&bytes], LE32, options).is_ok())
    };
    assert_eq!(accepted(Format::Magic), [true, false, false]);
    assert_eq!(accepted(Format::Bsd), [false, true, true]);
    assert_eq!(accepted(Format::Bsd44), [false, true, false]);
}

#[test]
fn gzip_is_unpacked() {
    let [plain, ..] = samples(LE64);
    let profile = read(&gzip(&plain), LE64);
    assert_eq!(profile.sources[0].container, Container::Gzip);
    assert_eq!(contents(profile), contents(read(&plain, LE64)));
}

#[test]
fn small_and_mapped_files_are_read_alike() {
    for bin_count in [8, 100_000] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            Builder::bsd(LE32, Some(100), &vec![2; bin_count]).bytes,
        )
        .unwrap();
        let mut reader = Reader::new(LE32, ReadOptions::default());
        reader.add_file(file.path()).unwrap();
        assert_eq!(reader.finish().total_samples(), 2 * bin_count as u64);
    }
}
