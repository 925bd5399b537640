//! Any registers and memory, unwound by the tables of a damaged image of each machine.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{self, Arbitrary};

#[derive(Debug, Arbitrary)]
struct Case {
    image: u8,
    damage: [Option<(u16, u8)>; 8],
    memory: Vec<[Word; 8]>,
}

#[derive(Debug, Clone, Copy, Arbitrary)]
enum Word {
    /// An address near the image's entry point, where its code is.
    Code(i16),
    Small(u8),
    Any(u64),
}

static IMAGES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let files = fs::read_dir(rgprof_fuzz::testdata("recorded/steps")).unwrap();
    let mut images = Vec::from_iter(files.filter_map(|it| fs::read(it.unwrap().path()).ok()));
    images.retain(|bytes| bytes.starts_with(b"\x7fELF"));
    images.sort();
    images
});

libfuzzer_sys::fuzz_target!(|case: Case| {
    let mut image = IMAGES[usize::from(case.image) % IMAGES.len()].clone();
    // The images are little-endian, and ELF's class is 1 or 2.
    let size = 4 * usize::from(image[4]);
    let mut entry = [0; 8];
    entry[..size].copy_from_slice(&image[24..24 + size]);
    for (place, byte) in case.damage.into_iter().flatten() {
        let place = usize::from(place) % image.len();
        image[place] = byte;
    }
    let value = |word: &Word| match *word {
        Word::Code(offset) => u64::from_le_bytes(entry).wrapping_add_signed((offset / 16).into()),
        Word::Small(value) => value.into(),
        Word::Any(value) => value,
    };
    let words = case.memory.as_flattened().iter().map(value);
    let memory = Vec::from_iter(words.flat_map(|it| it.to_le_bytes().into_iter().take(size)));
    rgprof::cli::fuzzing::unwinder(&image, &memory);
});
