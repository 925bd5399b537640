use std::fs;
use std::path::Path;

use super::*;
use crate::image::dwarf::Line;

const FOLDER: &str = "testdata/frames";

fn place(line: Option<&Line>) -> String {
    let spelled = |line: &Line| format!("{}:{}", line.path.escape_ascii(), line.number);
    line.map_or("-".to_owned(), spelled)
}

/// As `record.py` does.
fn spelled(frames: &Frames<'_>) -> String {
    let inlined = frames.inlined.iter().flat_map(|it| {
        let name = String::from_utf8_lossy(it.name).into_owned();
        [name, place(it.start.as_ref()), place(it.line.as_ref())]
    });
    let words = [place(frames.line.as_ref())].into_iter().chain(inlined);
    words.collect::<Vec<_>>().join("\t")
}

/// llvm-symbolizer gives no file for a definition whose file is a constant of its abbreviation.
fn agrees(ours: &str, theirs: &str) -> bool {
    let same = |(a, b): (&str, &str)| a == b || b.starts_with(':') && a.ends_with(b);
    let (ours, theirs) = (ours.split('\t'), theirs.split('\t'));
    ours.clone().count() == theirs.clone().count() && ours.zip(theirs).all(same)
}

fn text_of(info: &DebugInfo<'_>, image: &Image) -> Vec<String> {
    let addresses: Vec<_> = image.text().collect();
    info.frames(&addresses).iter().map(spelled).collect()
}

/// `scripts/compare-frames` names a folder of its own.
#[test]
fn frames_are_those_of_llvm_symbolizer() {
    let folder = std::env::var("RGPROF_FRAMES").unwrap_or(FOLDER.to_owned());
    let table = fs::read_to_string(Path::new(&folder).join("frames.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table
        .lines()
        .map(|it| it.splitn(4, '\t').collect())
        .collect();
    let (mut images, mut all, mut inlined, mut wrong) = (0, 0, 0, Vec::new());
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let name = rows[0][0];
        let image = Image::open(Path::new(&folder).join(name)).unwrap();
        let hex = |text| u64::from_str_radix(text, 16).unwrap();
        let each = rows
            .iter()
            .flat_map(|row| (hex(row[1])..hex(row[2])).map(|at| (at, row[3])));
        let (addresses, expected): (Vec<_>, Vec<_>) = each.unzip();
        let info = DebugInfo::new(&image);
        for ((frames, expected), at) in info.frames(&addresses).iter().zip(expected).zip(&addresses)
        {
            inlined += usize::from(!frames.inlined.is_empty());
            if !agrees(&spelled(frames), expected) {
                wrong.push(format!(
                    "{name} {at:#x}\n  {}\n  {expected}",
                    spelled(frames)
                ));
            }
        }
        assert_eq!(info.missing_files(), [] as [PathBuf; 0], "{name}");
        (images, all) = (images + 1, all + addresses.len());
    }
    println!("{}", wrong.join("\n"));
    println!(
        "{images} images, {all} addresses, {inlined} inlined, {} differ",
        wrong.len()
    );
    assert!(all > 0 && wrong.is_empty());
}

#[test]
fn a_row_has_the_same_frames_throughout() {
    for name in ["inlined/image", "frames/aarch64-clang-lto", "rust/image"] {
        let image = Image::open(format!("testdata/{name}")).unwrap();
        let (info, text) = (DebugInfo::new(&image), image.text());
        let rows = info.rows(std::slice::from_ref(&text));
        assert!(rows.is_sorted_by(|a, b| a.0.end <= b.0.start));
        let addresses: Vec<_> = text.clone().collect();
        let frames = info.frames(&addresses);
        for (&address, here) in addresses.iter().zip(&frames) {
            assert_eq!(ranges::holding(&rows, address), here.innermost_line());
            if let [(row, _)] = ranges::overlapping(&rows, &(address..address + 1)) {
                assert_eq!(*here, frames[(row.start - text.start) as usize]);
            }
        }
        // Rows do not depend on how they were asked for.
        let pieces: Vec<_> = text.step_by(6).map(|at| at..at + 3).collect();
        let touched = |row: &&(Range<u64>, Line)| {
            (pieces.iter()).any(|it| !ranges::intersection(it, &row.0).is_empty())
        };
        assert!(info.rows(&pieces).iter().eq(rows.iter().filter(touched)));
    }
}

#[test]
fn only_the_units_that_are_asked_about_are_read() {
    let image = Image::open("testdata/firmware/image").unwrap();
    let info = DebugInfo::new(&image);
    let main = image.symbols().find(|it| it.name() == b"main").unwrap();
    let opening = info.opening_lines(&[main.address]);
    assert_eq!(place(opening[0].as_ref()), "main.c:53");
    assert_eq!((info.units.kept().count(), info.units.len()), (1, 5));
}

#[test]
fn discarded_code_claims_nothing_of_a_function_at_zero() {
    let image = Image::open(format!("{FOLDER}/zero")).unwrap();
    let hot = image.symbols().find(|it| it.name() == b"hot").unwrap();
    let addresses: Vec<_> = (0..0x100).collect();
    let frames = DebugInfo::new(&image).frames(&addresses);
    let (inside, outside) = frames.split_at(hot.size as usize);
    assert!(outside.iter().all(|it| *it == Frames::default()));
    let mut seen: Vec<_> = inside.iter().map(spelled).collect();
    seen.sort();
    seen.dedup();
    let expected = [
        "zero.c:11",
        "zero.c:12",
        "zero.c:12\trotate\tbits.h:3\tbits.h:5",
        "zero.c:12\trotate\tbits.h:3\tbits.h:6",
        "zero.c:13",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn companions_move_with_the_image_and_are_missed_when_gone() {
    let cases: [(_, &[_], &[_]); 3] = [
        (
            "split",
            &["split-main.dwo", "split-sum.dwo"],
            &["split-main.dwo", "split-sum.dwo"],
        ),
        ("packaged", &["packaged.dwp"], &["main.dwo", "sum.dwo"]),
        (
            "shared",
            &["shared.debug"],
            &["/usr/lib/debug/.dwz/shared.debug"],
        ),
    ];
    for (name, companions, missed) in cases {
        let folder = tempfile::tempdir().unwrap();
        let copy = |from, to| fs::copy(Path::new(FOLDER).join(from), folder.path().join(to));
        let read = |folder: &Path| {
            let image = Image::open(folder.join(name)).unwrap();
            let info = DebugInfo::new(&image);
            (text_of(&info, &image), info.missing_files())
        };
        copy(name, name).unwrap();
        // A file of the right name and another build is no better than none.
        copy("riscv64-gcc", companions[0]).unwrap();
        let (without, missing) = read(folder.path());
        assert_eq!(
            missing,
            missed.iter().map(PathBuf::from).collect::<Vec<_>>()
        );
        assert!(!without.iter().any(|it| it.contains("rotate")), "{name}");
        companions.iter().for_each(|it| _ = copy(it, it).unwrap());
        let with = read(folder.path());
        assert!(with.0.iter().any(|it| it.contains("rotate")), "{name}");
        assert_eq!(with, read(FOLDER.as_ref()));
    }
}

#[test]
fn a_path_keeps_bytes_that_are_not_text() {
    let mut bytes = fs::read(format!("{FOLDER}/riscv64-gcc")).unwrap();
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"bits.h")) {
        bytes[at + 1] = 0xef;
    }
    let input = crate::base::input::Input::read(&*bytes).unwrap();
    let image = Image::parse("image".as_ref(), input).unwrap();
    let frames = text_of(&DebugInfo::new(&image), &image);
    assert!(
        frames
            .iter()
            .any(|it| it.ends_with("b\\xefts.h:3\tb\\xefts.h:5"))
    );
}

#[test]
fn damage_costs_only_answers() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in [
        "thumb-gcc-lto",
        "aarch64-clang-lto",
        "packaged",
        "shared",
        "zero",
    ] {
        let path = Path::new(FOLDER).join(name);
        let whole = Image::open(&path).unwrap();
        let debug = whole
            .sections
            .iter()
            .filter(|it| it.name.starts_with(".debug"));
        let places: Vec<_> = debug.flat_map(|it| it.file_range.clone()).collect();
        for _ in 0..60 {
            let mut bytes = whole.bytes().to_vec();
            for _ in 0..4 {
                bytes[places[random.usize(..places.len())]] = random.u8(..);
            }
            let image =
                Image::parse(&path, crate::base::input::Input::read(&*bytes).unwrap()).unwrap();
            let (info, everywhere) = (DebugInfo::new(&image), 0..u64::MAX);
            let rows = info.rows(std::slice::from_ref(&everywhere));
            assert!(rows.iter().all(|(row, _)| !row.is_empty()), "{name}");
            assert!(rows.is_sorted_by(|a, b| a.0.end <= b.0.start), "{name}");
            let starts: Vec<_> = rows.iter().map(|(row, _)| row.start).collect();
            assert_eq!(
                info.frames(&starts).len(),
                info.opening_lines(&starts).len()
            );
            info.functions(&[everywhere]);
        }
    }
}
