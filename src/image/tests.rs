//! Holds the reading of code against objdump's, as recorded in `testdata/`.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use super::code::{Before, Code};
use super::decode::{Decoder, Flow, Instruction};
use super::{Image, SymbolKind};

fn open(name: &str) -> Image {
    Image::open(format!("testdata/{name}")).unwrap()
}

/// The addresses of the function symbols, ascending. One without a size reaches to the next.
fn functions(image: &Image) -> Vec<Range<u64>> {
    let symbols = image.symbols().filter(|it| it.kind == SymbolKind::Function);
    let ends = symbols.filter_map(|it| match it.size {
        0 => Some((it.address, image.section_of(&it)?.addresses.end)),
        size => Some((it.address, it.address + size)),
    });
    let ends: BTreeMap<_, _> = ends.collect();
    let nexts = ends.keys().copied().skip(1).chain([u64::MAX]);
    (ends.iter().zip(nexts))
        .map(|((&start, &end), next)| start..end.min(next))
        .collect()
}

fn all_code(image: &Image) -> Vec<Instruction<'_>> {
    image
        .disassemble(&functions(image), image.objdump())
        .unwrap()
        .concat()
}

fn target(flow: Flow) -> Option<u64> {
    match flow {
        Flow::Call(target) | Flow::Jump(target) => target,
        Flow::Plain | Flow::Data => None,
    }
}

/// Each instruction's address and mnemonic, and the address that it names last.
fn recorded(name: &str) -> Vec<(u64, String, Option<u64>)> {
    let text = fs::read_to_string(format!("testdata/machines/{name}.txt")).unwrap();
    let hex = |digits: &str| u64::from_str_radix(digits.trim(), 16).unwrap();
    let rows = text.lines().filter_map(|line| {
        let (address, rest) = line.split_once(":\t")?;
        let labelled = rest.split_once(" <").filter(|_| !rest.starts_with("ldr"));
        let target = labelled.and_then(|(before, _)| before.rsplit([' ', '\t', ',']).next());
        Some((
            hex(address),
            rest.split_whitespace().next()?.into(),
            target.map(hex),
        ))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    rows
}

#[test]
fn an_instruction_is_objdumps_or_is_shown_as_its_bytes() {
    let cases = [
        ("helium", 9),
        ("be32", 0),
        ("be8", 0),
        ("rv32", 2),
        ("x86", 4),
    ];
    for (name, raw) in cases {
        let image = open(&format!("machines/{name}"));
        let (ours, theirs) = (all_code(&image), recorded(name));
        assert_eq!(ours.len(), theirs.len(), "{name}");
        for (ours, (address, mnemonic, leads_to)) in ours.iter().zip(theirs) {
            assert_eq!(
                (ours.address, target(ours.flow)),
                (address, leads_to),
                "{name}"
            );
            let stem = ours.mnemonic.trim_start_matches("c.");
            let is_alias = matches!((stem, &*mnemonic), ("jr", "ret") | ("jalr", "jr"));
            assert!(
                ours.is_raw || is_alias || stem.starts_with(&mnemonic),
                "{name}: {ours:?}"
            );
        }
        assert_eq!(ours.iter().filter(|it| it.is_raw).count(), raw, "{name}");
    }
}

#[test]
fn a_literal_keeps_the_order_of_data() {
    for name in ["machines/be32", "machines/be8"] {
        let image = open(name);
        let literal = all_code(&image)
            .into_iter()
            .find(|it| it.flow == Flow::Data);
        assert_eq!(literal.unwrap().operands, "0x11223344");
    }
}

#[test]
fn a_call_is_the_same_read_forwards_or_backwards() {
    let built = [
        "cpp", "i686", "mingw64", "firmware", "android", "aarch64", "riscv64", "powerpc",
    ];
    let written = ["machines/be32", "machines/rv32", "machines/x86"].map(String::from);
    for name in built.map(|it| format!("{it}/image")).iter().chain(&written) {
        let image = open(name);
        let code = Code::new(&image).unwrap();
        let branches = functions(&image)
            .into_iter()
            .flat_map(|it| code.branches(it));
        let calls: Vec<_> = branches
            .filter(|it| matches!(it.flow, Flow::Call(_)))
            .collect();
        assert!(calls.len() >= 2, "{name}");
        for call in calls {
            let expected = target(call.flow).map_or(Before::IndirectCall, Before::Call);
            assert_eq!(image.call_before(call.end), expected, "{name}: {call:?}");
        }
    }
}

#[test]
fn any_bytes_are_covered_once_and_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["cpp", "i686", "firmware", "android", "aarch64", "riscv64"] {
        let (whole, mut bytes) = (open(&format!("{name}/image")), Vec::new());
        bytes.extend_from_slice(whole.bytes());
        random.fill(&mut bytes[whole.own_section(".text").unwrap().file_range.clone()]);
        let input = crate::base::input::Input::read(&*bytes).unwrap();
        let image = Image::parse(name.as_ref(), input).unwrap();
        let mut next = image.text().start;
        for instruction in Decoder::new(&image).unwrap().decode(image.text()) {
            assert_eq!(instruction.address, next);
            next += instruction.bytes.len() as u64;
            image.call_before(next);
        }
        assert_eq!(next, image.text().end);
    }
}

#[test]
fn only_the_instruction_that_unmasks_interrupts_is_taken_for_one() {
    let image = open("machines/xtensa");
    let all = functions(&image).into_iter().flatten();
    let found: Vec<_> = all.filter(|&end| image.unmasks_before(end)).collect();
    assert_eq!(found, [0x4014_0003]);
}

#[cfg(unix)]
mod objdump {
    use super::*;
    use crate::base::error::ErrorKind;

    const REPLAY: &str = "testdata/machines/replay";

    fn copied(files: &[&str]) -> (tempfile::TempDir, Image) {
        let folder = tempfile::tempdir().unwrap();
        for name in files {
            fs::copy(
                format!("testdata/machines/{name}"),
                folder.path().join(name),
            )
            .unwrap();
        }
        let image = Image::open(folder.path().join(files[0])).unwrap();
        (folder, image)
    }

    #[test]
    fn it_spells_everything_in_few_starts() {
        for (name, starts) in [("helium", 1), ("rv32", 2), ("x86", 1), ("xtensa", 2)] {
            let (folder, mut image) = copied(&[name, &format!("{name}.txt")]);
            image.use_objdump(REPLAY).unwrap();
            let many = vec![functions(&image); 50].concat();
            let all = image.disassemble(&many, image.objdump()).unwrap();
            let ours = all[..all.len() / 50].iter().flatten();
            let ours = ours.map(|it| (it.address, it.mnemonic.clone(), target(it.flow)));
            assert_eq!(ours.collect::<Vec<_>>(), recorded(name));
            let runs = fs::read_to_string(folder.path().join(format!("{name}.runs"))).unwrap();
            assert_eq!(runs.lines().count(), 1 + starts, "{runs}");
            assert_eq!(runs.contains("-marmv8.1-m.main"), name == "helium");
        }
    }

    #[test]
    fn a_program_that_is_missing_or_fails_is_named() {
        let (_folder, mut image) = copied(&["xtensa"]);
        let cases = [
            (
                "testdata/no-objdump",
                ErrorKind::NotFound,
                "no such program",
            ),
            ("testdata/README.md", ErrorKind::Usage, "could not be run"),
            (REPLAY, ErrorKind::Usage, "failed (cat: "),
            ("true", ErrorKind::Usage, "printed no instructions"),
        ];
        for (program, kind, cause) in cases {
            let error = image.use_objdump(program).unwrap_err();
            assert_eq!(error.kind(), kind);
            assert!(
                error
                    .to_string()
                    .starts_with(&format!("{program}: {cause}")),
                "{error}"
            );
        }
        assert_eq!(all_code(&image), []);
    }

    #[test]
    fn thumb_code_without_symbols_is_not_given_to_it() {
        let mut image = open("stripped/libs/armeabi-v7a/libfoo.so");
        let error = image.use_objdump(REPLAY).unwrap_err();
        assert!(error.to_string().contains("mark the Thumb code"), "{error}");
    }
}
