use super::*;
use crate::image::twin::Reach;

fn open(name: &str) -> Image {
    Image::open(format!("testdata/names/{name}")).unwrap()
}

fn spelled(rows: Vec<Function<'_>>) -> Vec<String> {
    let row =
        |it: Function<'_>| format!("{:x}..{:x} {}", it.address, it.end, it.name.escape_ascii());
    rows.into_iter().map(row).collect()
}

fn has(image: &Image, row: &str) -> bool {
    spelled(functions(image)).iter().any(|it| it == row)
}

const HIDDEN: &str = "2d0..2ec hidden";

#[test]
fn a_static_function_beats_a_linkers_label() {
    assert!(has(&open("chip"), "8000030..8000040 toggle"));
}

#[test]
fn absolute_symbols_name_a_rom_unless_they_are_constants() {
    let image = open("chip");
    let mut rows = functions(&image);
    rows.retain(|row| image.place_of(row.address) == SymbolSection::Absolute);
    let expected = [
        "10000100..10000140 rom_delay",
        "10000140..10000340 rom_copy",
    ];
    assert_eq!(spelled(rows), expected);
}

#[test]
fn the_debug_information_names_what_has_lost_its_symbol() {
    let image = open("one-lost.so");
    assert!(has(&image, "2c0..2d0 bare") && has(&image, HIDDEN));
    assert!(spelled(listed_functions(&image).0).contains(&"2c0..2f0 bare".into()));
    let image = open("dwarf-only.so");
    assert!(has(&image, HIDDEN) && has(&image, "2f0..310 exported"));
}

#[test]
fn embedded_symbols_join_the_exported_ones() {
    let mut image = open("embedded.so");
    image.use_twin(Reach::Everywhere).unwrap();
    assert!(has(&image, HIDDEN) && has(&image, "2f0..310 exported"));
}

#[test]
fn stubs_for_a_processor_with_only_thumb_are_named() {
    let image = open("thumb-only.so");
    assert!(has(&image, "194..1a4 also_imported@plt") && has(&image, "1a4..1b4 imported@plt"));
}

#[test]
fn djgpps_images_are_read() {
    let image = open("dos.exe");
    assert!(has(&image, "10c0..10d0 _first") && has(&image, "10d0..10f0 _second_of_two"));
    assert_eq!(image.without_prefix(b"_first"), b"first");
    assert_eq!(
        image.call_before(0x10b5),
        crate::image::code::Before::Call(0x10d0)
    );
}
