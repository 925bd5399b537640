use super::*;
use crate::gmon::{Block, Layout};

fn sum(files: &[&Builder]) -> Result<Profile, Error> {
    let files: Vec<&[u8]> = files.iter().map(|file| &file.bytes[..]).collect();
    read_with(&files, LE32, ReadOptions::default())
}

#[test]
fn equal_ranges_and_arcs_add_up_in_order_of_first_appearance() {
    let first = Builder::tagged(LE32)
        .histogram([0, 8], 100, &[0, 2])
        .arc(4, 6, 1)
        .arc(2, 6, 1);
    let second = Builder::tagged(LE32)
        .histogram([0, 8], 97, &[5, 1])
        .arc(1, 6, 1)
        .arc(4, 6, 7);
    let profile = sum(&[&first, &second, &second]).unwrap();
    assert_eq!(bins_of(&profile.histograms[0]), [(0, 10), (1, 4)]);
    assert_eq!(profile.arcs, [arc(4, 6, 15), arc(2, 6, 1), arc(1, 6, 2)]);
    assert_eq!((profile.rate, profile.sources.len()), (100, 3));
}

#[test]
fn bsd_rates_and_tagged_units_must_agree() {
    let [slow, fast] = [100, 1000].map(|rate| Builder::bsd(LE32, Some(rate), &[1]));
    assert!(
        sum(&[&slow, &fast])
            .unwrap_err()
            .to_string()
            .contains("at 1000 Hz")
    );
    let mut cycles = Builder::tagged(LE32).histogram([0, 4], 1, &[1]);
    cycles.bytes[37..44].copy_from_slice(b"cycles\0");
    assert!(
        sum(&[&slow, &cycles])
            .unwrap_err()
            .to_string()
            .contains("counts \"cycles\"")
    );
}

#[test]
fn the_writer_gives_back_the_bytes_of_each_layout() {
    for target in TARGETS {
        let formats = [Format::Auto, Format::Bsd44, Format::Bsd];
        for (bytes, format) in samples(target).iter().zip(formats) {
            assert_eq!(&written(&read(bytes, target), target, format), bytes);
        }
    }
}

#[test]
fn large_counts_are_written_as_repeated_tagged_records() {
    let file = Builder::bsd(LE32, Some(100), &[40_000, 1]).words(&[LOW, LOW + 4, 3_000_000_000]);
    let mut profile = sum(&[&file, &file]).unwrap();
    profile.blocks.push(Block {
        address: LOW,
        count: 1 << 32,
    });
    let back = read(&written(&profile, LE32, Format::Bsd), LE32);
    assert_eq!(back.histograms, profile.histograms);
    assert_eq!(
        back.arcs.iter().map(|arc| arc.count).sum::<u64>(),
        6_000_000_000
    );
    assert_eq!(
        back.blocks.iter().map(|block| block.count).sum::<u64>(),
        1 << 32
    );
    assert_eq!(
        (back.sources[0].layout, back.sources[0].histogram_records),
        (Layout::Tagged, 2)
    );
}

#[test]
fn a_count_that_would_take_gigabytes_is_not_written() {
    let mut profile = Profile::default();
    profile.arcs.push(arc(4, 8, u64::MAX));
    assert!(profile.write(LE64, Format::Auto, &mut Vec::new()).is_err());
}

#[test]
fn histograms_that_gnu_refuses_together_are_written_on_one_grid() {
    let fine = Builder::tagged(LE32).histogram([0, 16], 100, &[1, 0, 0, 2]);
    let coarse = Builder::tagged(LE32)
        .histogram([8, 24], 100, &[6, 1])
        .histogram([64, 72], 100, &[4]);
    let profile = sum(&[&fine, &coarse]).unwrap();
    assert_eq!(profile.histograms.len(), 3);
    let back = read(&written(&profile, LE32, Format::Auto), LE32);
    let shapes: Vec<_> = back.histograms.iter().map(Histogram::shape).collect();
    assert_eq!(shapes, [(0, 24, 6), (64, 72, 2)]);
    assert_eq!(
        bins_of(&back.histograms[0]),
        [(0, 1), (2, 3), (3, 5), (5, 1)]
    );
    assert_eq!(bins_of(&back.histograms[1]), [(0, 2), (1, 2)]);
}

#[test]
fn shifting_leaves_an_outside_caller_alone() {
    let file = Builder::bsd(LE32, Some(100), &[1, 1]).words(&[0, LOW + 4, 1, LOW + 2, LOW + 4, 1]);
    let mut profile = read(&file.bytes, LE32);
    profile.shift(LOW);
    assert_eq!(profile.histograms[0].shape(), (0, 8, 2));
    assert_eq!(profile.arcs, [arc(0, 4, 1), arc(2, 4, 1)]);
}

#[test]
fn minus_gives_what_came_later_or_nothing() {
    let run = |bins: &[u16], calls| {
        read(
            &Builder::bsd(LE32, Some(100), bins)
                .words(&[LOW, LOW + 4, calls])
                .bytes,
            LE32,
        )
    };
    let rest = run(&[5, 2], 9).minus(&run(&[1, 2], 4)).unwrap();
    assert_eq!(bins_of(&rest.histograms[0]), [(0, 4)]);
    assert_eq!(rest.arcs, [arc(LOW, LOW + 4, 5)]);
    assert_eq!(run(&[5, 0], 9).minus(&run(&[1, 2], 4)), None);
    assert_eq!(run(&[5, 2], 3).minus(&run(&[1, 2], 4)), None);
    assert_eq!(run(&[5, 2], 9).minus(&run(&[1, 2, 0], 4)), None);
}
