//! How the files that a recording names are found: in archives, and among very many.

mod archives;
mod many;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use object::{Object, ObjectSymbol};
use prost::encoding::{bytes, uint64};
use support::fixture;
use tempfile::TempDir;

/// A library for 32-bit ARM, as the NDK's build leaves it before and after stripping.
const WHOLE: &str = "stripped/obj/local/armeabi-v7a/libfoo.so";
const STRIPPED: &str = "stripped/libs/armeabi-v7a/libfoo.so";

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

fn folder_of<Name: AsRef<str>>(files: impl IntoIterator<Item = (Name, Vec<u8>)>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn build_id(image: &[u8]) -> Vec<u8> {
    let file = object::File::parse(image).unwrap();
    file.build_id().unwrap().unwrap().to_vec()
}

/// The same image with a build id that ends in `number`.
fn rebuilt(image: &[u8], number: u32) -> Vec<u8> {
    let (id, mut image) = (build_id(image), image.to_vec());
    let end = memchr::memmem::find(&image, &id).unwrap() + id.len();
    image[end - 4..end].copy_from_slice(&number.to_be_bytes());
    image
}

/// An address early in the function whose name contains `name`.
fn address(image: &[u8], name: &str) -> u64 {
    let file = object::File::parse(image).unwrap();
    let mut symbols = file.symbols();
    let symbol = symbols.find(|it| it.name().unwrap().contains(name));
    (symbol.unwrap().address() & !1) + 4
}

/// A pprof file without names. Each mapping has a path, a build id, and one sample at an address.
fn pprof(mappings: &[(impl AsRef<str>, Vec<u8>, u64)]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut add = |tag, numbers: &[(u32, u64)]| {
        let mut message = Vec::new();
        (numbers.iter()).for_each(|(tag, value)| uint64::encode(*tag, value, &mut message));
        bytes::encode(tag, &message, &mut file);
    };
    let mut strings = ["", "samples", "count"].map(String::from).to_vec();
    add(1, &[(1, 1), (2, 2)]);
    for ((path, build_id, address), id) in mappings.iter().zip(1..) {
        let text = strings.len() as u64;
        strings.extend([path.as_ref().to_owned(), hex::encode(build_id)]);
        add(3, &[(1, id), (3, 1 << 20), (5, text), (6, text + 1)]);
        add(4, &[(1, id), (2, id), (3, *address)]);
        add(2, &[(1, id), (2, 1)]);
    }
    (strings.iter()).for_each(|it| prost::encoding::string::encode(6, it, &mut file));
    file
}
