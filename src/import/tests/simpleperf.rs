use prost::encoding::{bytes, string, uint32, uint64};

use super::builder::{Builder, CYCLES, FAULTS, KERNEL, USER, record, words};
use super::{SQUASH, address, modules, read};
use crate::image::Image;

const IN_APK: &str = "/data/app/demo/base.apk!/lib/x86_64/libsquash.so";
pub(super) const ELF: u32 = 2;
pub(super) const DEX: u32 = 3;

/// Each symbol has 16 bytes. The code of an ELF file lies 0x400 further on than in the file.
pub(super) fn embed(
    builder: &mut Builder,
    is_new_form: bool,
    path: &str,
    kind: u32,
    symbol: (u64, &str),
) {
    let (vaddr, name) = (symbol.0, symbol.1.to_owned());
    let bytes = if is_new_form {
        let mut file = Vec::new();
        let mut symbol = Vec::new();
        uint64::encode(1, &vaddr, &mut symbol);
        uint32::encode(2, &16, &mut symbol);
        string::encode(3, &name, &mut symbol);
        string::encode(1, &path.to_owned(), &mut file);
        uint32::encode(2, &kind, &mut file);
        uint64::encode(3, &0x400, &mut file);
        bytes::encode(4, &symbol, &mut file);
        bytes::encode(if kind == ELF { 6 } else { 5 }, &Vec::new(), &mut file);
        file
    } else {
        let half = |number: u32| number.to_le_bytes();
        let file = [
            path.as_bytes(),
            b"\0",
            &half(kind),
            &words(&[0x400]),
            &half(1),
        ]
        .concat();
        let symbol = [&words(&[vaddr]), &half(16)[..], name.as_bytes(), b"\0"].concat();
        [file, symbol, words(&[0])].concat()
    };
    let section = builder
        .features
        .entry(if is_new_form { 132 } else { 128 })
        .or_default();
    section.extend((bytes.len() as u32).to_le_bytes());
    section.extend(bytes);
}

#[test]
fn both_forms_of_symbols_name_native_java_compiled_and_kernel_code() {
    let text = 0xffff_ff80_0000_0000;
    for is_new_form in [false, true] {
        let mut builder = Builder::new(&[CYCLES]);
        embed(
            &mut builder,
            is_new_form,
            "[kernel.kallsyms]",
            0,
            (text + 64, "schedule"),
        );
        embed(&mut builder, is_new_form, IN_APK, ELF, (0x1400, "native"));
        embed(
            &mut builder,
            is_new_form,
            "/data/classes.dex",
            DEX,
            (0x20, "a.B.run"),
        );
        embed(
            &mut builder,
            is_new_form,
            "/data/cache:1-2",
            ELF,
            (0x3_0000, "a.B.hot"),
        );
        builder
            .map_kernel("_stext", text)
            .map_as(1, [0x1_0000, 0x1000, 0x1000], IN_APK, 5);
        builder.map_as(1, [0x2_0000, 0x1000, 0], "/data/classes.dex", 1);
        builder.map_as(1, [0x3_0000, 16, 999], "/data/cache:1-2", 0x4004);
        // The callers are at their first bytes, which only holds if nothing is taken off.
        builder.sample(
            1,
            7,
            &[KERNEL, text + 70, USER, 0x1_0004, 0x3_0000, 0x2_0020],
        );
        let found = read(&builder.file(), modules("", &[]));
        found.assert_stacks(&[("a.B.run;a.B.hot;native;schedule", 7.0)]);
        assert_eq!(found.recording.origin, "simpleperf, cycles");
    }
}

#[test]
fn a_library_in_an_apk_gets_the_lines_of_the_file_with_its_build_id() {
    let mix = address(SQUASH, "_ZN6squash3mixEjj");
    let mut builder = Builder::new(&[CYCLES]);
    embed(&mut builder, true, IN_APK, ELF, (mix, "embedded"));
    builder.build_id(IN_APK, Image::open(SQUASH).unwrap().build_id().unwrap());
    builder
        .map(1, 0x9000, "/system/bin/app_process64")
        .map(1, 0x1_0000, IN_APK);
    let bytes = builder
        .sample(1, 1, &[USER, 0x1_0000 + mix - 0x400, 0x9000])
        .file();

    read(&bytes, modules("", &[])).assert_stacks(&[("app_process64;embedded", 1.0)]);
    let found = read(&bytes, modules("", &["testdata/perf"]));
    found.assert_stacks(&[("app_process64;_ZN6squash3mixEjj", 1.0)]);
    assert!(found.modules.main_image().unwrap().has_lines());
}

#[test]
fn an_id_that_comes_late_still_names_its_event() {
    let mut builder = Builder::new(&[CYCLES, FAULTS]);
    embed(&mut builder, true, IN_APK, ELF, (0, "unused"));
    builder
        .sample(1, 1, &[KERNEL, 1])
        .records
        .extend(record(32774, 0, &words(&[1, 1, 77])));
    builder.event = 77;
    let bytes = builder.sample(1, 10, &[KERNEL, 1]).file();
    read(&bytes, modules("", &[])).assert_stacks(&[("[kernel]", 1.0)]);
}
