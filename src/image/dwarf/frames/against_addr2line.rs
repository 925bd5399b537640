//! Holds our frames against those of the `addr2line` crate, and shows why it does not serve.

use std::path::Path;
use std::sync::Arc;

use addr2line::{LookupContinuation, LookupResult};

use super::super::{Dwarf, Slice, fixtures};
use super::*;
use crate::base::input::Input;

/// Both readers of one image. They share only the search for its files.
struct BothReaders<'a> {
    ours: DebugInfo<'a>,
    theirs: addr2line::Context<Slice<'a>>,
}

impl<'a> BothReaders<'a> {
    fn new(image: &'a Image) -> Self {
        let ours = DebugInfo::new(image);
        let dwarf = copy(ours.units.get(0).unwrap().entries.dwarf);
        let theirs = addr2line::Context::from_dwarf(dwarf).unwrap();
        Self { ours, theirs }
    }

    /// The frames outermost first, as `PATH:LINE` for the function and `NAME PATH:LINE` for those inlined.
    fn our_frames(&self, address: u64) -> Vec<String> {
        let place = |line: &Option<Line>| place(line.as_ref().map(|it| (&*it.path, it.number)));
        let frames = self.ours.unit_at(address).map(|it| it.frames(address));
        let Frames { line, inlined } = frames.unwrap_or_default();
        let inlined = (inlined.iter()).map(|it| named(it.name, &place(&it.line)));
        [place(&line)].into_iter().chain(inlined).collect()
    }

    fn their_frames(&self, address: u64) -> Vec<String> {
        let mut lookup = self.theirs.find_frames(address);
        let mut frames = loop {
            lookup = match lookup {
                LookupResult::Output(frames) => break frames.unwrap(),
                LookupResult::Load { load, continuation } => {
                    let units = &self.ours.units;
                    let mut units = (0..units.len()).filter_map(|number| units.get(number));
                    let unit = units.find(|it| it.entries.dwo_id == Some(load.dwo_id));
                    let split = unit.unwrap().with_split_entries().entries.dwarf;
                    continuation.resume(Some(Arc::new(copy(split))))
                }
            }
        };
        let mut frames: Vec<_> = std::iter::from_fn(|| frames.next().unwrap()).collect();
        let place = |frame: &addr2line::Frame<'_, Slice<'a>>| {
            let location = frame.location.as_ref();
            place(location.and_then(|it| Some((it.file?.as_bytes(), it.line?))))
        };
        let outermost = frames.pop().map_or("-".to_owned(), |it| place(&it));
        let inlined = (frames.iter().rev())
            .map(|it| named(it.function.as_ref().unwrap().name.slice(), &place(it)));
        [outermost].into_iter().chain(inlined).collect()
    }
}

fn copy<'a>(dwarf: &Dwarf<'a>) -> Dwarf<'a> {
    Dwarf {
        sup: dwarf.sup.clone(),
        abbreviations_cache: gimli::AbbreviationsCache::new(),
        ..*dwarf
    }
}

/// `addr2line` keeps a path's `.` steps, and joins a Windows path with `\`.
fn place(line: Option<(&[u8], u32)>) -> String {
    line.map_or("-".to_owned(), |(path, number)| {
        let steps = path.split(|byte| b"/\\".contains(byte));
        let steps: Vec<_> = steps.filter(|&step| step != b".").collect();
        format!("{}:{number}", steps.join(&b'/').escape_ascii())
    })
}

fn named(name: &[u8], place: &str) -> String {
    format!("{} {place}", name.escape_ascii())
}

fn function(image: &Image, name: &str) -> Range<u64> {
    let symbol = image.symbols().find(|it| it.name() == name.as_bytes());
    symbol.map(|it| it.address..it.address + it.size).unwrap()
}

/// Split DWARF and `dwz` are among the fixtures. The two exceptions have tests of their own below.
#[test]
fn frames_differ_only_where_the_linker_discarded_or_folded_code() {
    let (mut compared, mut differing) = (0, Vec::new());
    for (path, image) in fixtures::with_dwarf() {
        let both = BothReaders::new(&image);
        let code = image.sections().iter().filter(|it| it.is_code);
        for address in code.flat_map(|it| it.addresses.clone()) {
            compared += 1;
            if both.our_frames(address) != both.their_frames(address) {
                let mut symbols = image.symbols();
                let holder =
                    symbols.find(|it| (it.address..it.address + it.size).contains(&address));
                differing.push((path.clone(), holder.map(|it| it.address)));
            }
        }
    }
    differing.dedup();
    let known = [("frames/zero", "hot"), ("habits/twins/image", "left")].map(|(path, name)| {
        let image = Image::open(Path::new("testdata").join(path)).unwrap();
        (PathBuf::from(path), Some(function(&image, name).start))
    });
    assert_eq!(differing, known);
    assert!(compared > 30_000, "{compared}");
}

/// It gives one answer for an address, and cannot be told to pass over a function or a sequence.
#[test]
fn addr2line_lets_discarded_code_answer_for_a_function_at_zero() {
    let image = Image::open("testdata/frames/zero").unwrap();
    let both = BothReaders::new(&image);
    assert_eq!(both.our_frames(0), ["zero.c:11"]);
    assert_eq!(both.their_frames(0), ["zero.c:7", "rotate zero.c:16"]);
    assert_eq!(both.our_frames(6), ["zero.c:12", "rotate bits.h:5"]);
    assert_eq!(both.their_frames(6), ["zero.c:16"]);
}

#[test]
fn addr2line_takes_the_lines_of_another_of_the_folded_functions() {
    let image = Image::open("testdata/habits/twins/image").unwrap();
    let (both, entry) = (BothReaders::new(&image), function(&image, "left").start);
    assert_eq!(both.our_frames(entry), ["src/twins.c:4"]);
    assert_eq!(both.their_frames(entry), ["src/twins.c:6"]);
}

#[test]
fn addr2line_replaces_the_bytes_of_a_path_that_are_not_text() {
    let mut bytes = std::fs::read("testdata/frames/riscv64-gcc").unwrap();
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"bits.h")) {
        bytes[at + 1] = 0xef;
    }
    let image = Image::parse("image".as_ref(), Input::read(&*bytes).unwrap()).unwrap();
    let both = BothReaders::new(&image);
    let is_in_header = |&at: &u64| both.our_frames(at).concat().contains(r"b\xefts.h");
    let theirs = both.their_frames(image.text().find(is_in_header).unwrap());
    assert!(theirs.concat().contains(r"b\xef\xbf\xbdts.h"), "{theirs:?}");
}

/// Of the rows at an address it keeps only the last, which at an entry may be of the body.
#[test]
fn addr2line_does_not_keep_the_line_at_which_a_function_opens() {
    let image = Image::open("testdata/frames/riscv64-gcc").unwrap();
    let (both, entry) = (BothReaders::new(&image), function(&image, "checksum").start);
    let opening = both.ours.opening_lines(&[entry]).remove(0);
    assert_eq!(opening.unwrap().number, 10);
    assert_eq!(both.their_frames(entry), ["sum.c:12"]);
}
