use super::builder::{Builder, CYCLES, USER};
use super::{MILL, SQUASH, address, modules, read, refusal};
use crate::base::finding::FindingCode;
use crate::modules::Modules;
use crate::recording::save::names;

/// The function and the line at a run-time address.
fn source_at(modules: &Modules, running: u64) -> (String, u32) {
    let at = modules.address_of(running);
    let frame = names::of(&modules[at.module], &[at.offset]).frames[0][0].clone();
    (frame.function, frame.line.unwrap().1)
}

fn of_another_build() -> Vec<u8> {
    let mut builder = Builder::new(&[CYCLES]);
    builder.build_id(SQUASH, b"other").map(1, 0x1_0000, SQUASH);
    builder.sample(1, 1, &[USER, 0x1_0600, 0x1_0700]).file()
}

#[test]
fn a_library_lies_at_its_address() {
    let modules = modules(MILL, &[&format!("{SQUASH}@0x7f0000000000")]);
    let mix = 0x7f00_0000_0000 + address(SQUASH, "_ZN6squash3mixEjj");
    assert_eq!(
        source_at(&modules, mix),
        ("_ZN6squash3mixEjj".to_owned(), 5)
    );
}

#[test]
fn a_relocatable_object_gets_addresses_and_lines() {
    // By objdump, `.text` comes first with `driver_poll`, and `.text.irq` follows it.
    for (main, object) in [("firmware", "thumb"), ("riscv64", "riscv")] {
        let given = format!("testdata/perf/driver-{object}.o@60001000");
        let modules = modules(&format!("testdata/{main}/image"), &[&given]);
        let places = (0x6000_1000..0x6000_1100)
            .step_by(2)
            .filter(|&it| modules.has_code_at(it));
        let sources: Vec<_> = places.map(|it| source_at(&modules, it)).collect();
        assert_eq!(sources[0].0, "driver_poll");
        assert_eq!(sources.last(), Some(&("driver_irq".to_owned(), 5)));
        assert!(
            sources.contains(&("driver_poll".to_owned(), 10)),
            "{sources:?}"
        );
    }
}

#[test]
fn what_cannot_be_a_module_is_refused_with_its_cause() {
    for (argument, cause) in [
        ("testdata/perf/driver-thumb.o", "@ADDRESS"),
        ("testdata/perf/driver-thumb.o@0xfffffff0", "does not fit"),
        ("testdata/perf/libsquash.so@high", "not an address"),
        ("testdata/perf@0x10", "is a folder"),
        ("testdata/firmware/image", "a different architecture"),
        ("testdata/perf/nothing@0x10", "no such file"),
    ] {
        let error = modules(MILL, &[]).add_given(argument.as_ref()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn another_build_is_refused_if_named_and_passed_over_if_found() {
    for given in [modules(SQUASH, &[]), modules("", &[SQUASH])] {
        assert!(refusal(&of_another_build(), given).contains("is not the build in file"));
    }
    let found = read(&of_another_build(), modules("", &[]));
    found.assert_stacks(&[("libsquash.so;libsquash.so", 1.0)]);
    assert!(
        found
            .message(FindingCode::TimeElsewhere)
            .contains("is another build")
    );
}

#[test]
fn a_main_image_without_a_part_in_the_recording_is_refused() {
    assert!(refusal(&of_another_build(), modules(MILL, &[])).contains("its build id or its name"));
}

#[cfg(unix)]
#[test]
fn only_regular_files_are_opened() {
    use crate::modules::Identity;
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("libpipe.so");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    let mut modules = modules("", &[folder.path().to_str().unwrap()]);
    for path in [&pipe, folder.path()] {
        let id = modules.locate(&Identity {
            path: path.display().to_string(),
            ..Identity::default()
        });
        assert!(modules[id].image.is_none());
    }
}

#[test]
fn a_stale_library_among_others_only_loses_its_names() {
    let recording = |stale_samples| {
        let mut builder = Builder::new(&[CYCLES]);
        builder.build_id(SQUASH, b"other").map(1, 0x1_0000, SQUASH);
        builder
            .map(1, 0x2_0000, "/absent")
            .sample(1, 10, &[USER, 0x2_0600]);
        builder.sample(1, stale_samples, &[USER, 0x1_0600]).file()
    };
    for (stale_samples, given) in [(0, &[SQUASH][..]), (4, &[SQUASH]), (90, &[SQUASH, MILL])] {
        let found = read(&recording(stale_samples), modules("", given));
        assert!(!found.recording.findings.iter().any(|it| it.refuses()));
        assert!(found.folded().keys().all(|name| !name.contains("mix")));
    }
}

#[test]
fn a_file_that_is_found_by_name_must_be_of_the_recordings_machine() {
    let folder = tempfile::tempdir().unwrap();
    for (abi, file) in [
        ("arm", "android/image"),
        ("i686", "i686/image"),
        ("x64", "perf/libsquash.so"),
    ] {
        std::fs::create_dir(folder.path().join(abi)).unwrap();
        std::fs::copy(
            format!("testdata/{file}"),
            folder.path().join(abi).join("libx.so"),
        )
        .unwrap();
    }
    let mut builder = Builder::new(&[CYCLES]);
    builder
        .state(6, "x86_64")
        .map(1, 0x7f00_0000_0000, "/absent/libx.so");
    builder.sample(
        1,
        1,
        &[
            USER,
            0x7f00_0000_0000 + address(SQUASH, "_ZN6squash3mixEjj"),
        ],
    );
    let found = read(
        &builder.file(),
        modules("", &[folder.path().to_str().unwrap()]),
    );
    assert!(found.folded().keys().all(|name| name.contains("mix")));

    let only_arm = folder.path().join("arm");
    let found = read(&builder.file(), modules("", &[only_arm.to_str().unwrap()]));
    assert!(
        found
            .message(FindingCode::TimeElsewhere)
            .contains("not the recording's architecture")
    );
}
