//! Where an export goes, and where it may not.

use std::fs;
use std::io::Read;
use std::process::Command;

use super::support::{fixture, run, scratch, stdout};
use super::{Case, FORMATS, busy};

#[test]
fn a_file_gets_the_bytes_of_standard_output() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    for format in FORMATS {
        // The second replaces the first.
        for flags in ["-Pcrc32", ""] {
            let printed = stdout(
                &folder,
                &format!("image {flags} --export {format} -o {format}"),
            );
            assert_eq!(printed, "");
        }
        let printed = Case::new(&folder, "-o -").bytes(format);
        assert!(!printed.is_empty() && fs::read(folder.path().join(format)).unwrap() == printed);
    }
    // Wine keeps an alternate data stream as a file, with a colon in its name.
    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|it| it.unwrap().file_name());
    let files = names.filter(|name| !name.as_encoded_bytes().ends_with(b"user.rgprof"));
    assert_eq!(files.count(), 2 + FORMATS.len());
}

#[test]
fn only_an_export_of_the_same_format_is_replaced_unless_forced() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let path = folder.path().join("out");
    let others = [
        "int main;\n",
        "0x5cc 3\n",
        "main;crc32 7\n",
        "{}",
        "<!doctype html>",
        "digraph profile {\n}",
    ];
    let mut olds = Vec::from(others.map(Vec::from));
    olds.extend(FORMATS.map(|format| Case::new(&folder, "").bytes(format)));
    for (format, own) in FORMATS.into_iter().zip(others.len()..) {
        for (old, position) in olds.iter().zip(0..) {
            fs::write(&path, old).unwrap();
            let run = run(&folder, &format!("image --export {format} -o out"));
            assert_eq!(
                run.status,
                i32::from(position != own),
                "{format} {position}"
            );
            assert!(fs::read(&path).unwrap() == *old);
        }
        fs::write(&path, "precious").unwrap();
        stdout(&folder, &format!("image --export {format} -o out --force"));
        assert!(fs::read(&path).unwrap() == olds[own]);
    }
}

#[test]
fn force_replaces_nothing_that_the_run_reads() {
    let folder = scratch("firmware", &["image", "gmon.out", "sensor.c"]);
    fs::copy(fixture("inlined/image"), folder.path().join("rom")).unwrap();
    fs::write(folder.path().join("flags"), "--module rom").unwrap();
    for name in ["image", "gmon.out", "sensor.c", "rom", "flags"] {
        let old = fs::read(folder.path().join(name)).unwrap();
        let run = run(
            &folder,
            &format!("image @flags --force --export html -o {name}"),
        );
        assert!(
            run.status == 1 && run.err.contains("-o would overwrite"),
            "{name}"
        );
        assert!(fs::read(folder.path().join(name)).unwrap() == old);
    }
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let path = |name| folder.path().join(name);
    // It would be refused as any of these inputs, so the message shows which check came first.
    fs::write(path("input"), "precious").unwrap();
    fs::hard_link(path("input"), path("hard")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("input", path("soft")).unwrap();
    let outputs = ["input", "./input", "hard", "soft"];
    for arguments in [
        "input",
        "image gmon.out input",
        "image --diff input",
        "image --diff gmon.out --diff-image input",
        "image --debug-file input",
        "image -S input",
    ] {
        for output in outputs.into_iter().filter(|name| path(name).exists()) {
            let run = run(&folder, &format!("{arguments} --export json -o {output}"));
            assert_eq!(run.status, 1);
            assert!(
                run.err.contains(&format!("{output}: -o would overwrite")),
                "{}",
                run.err
            );
        }
    }
    assert_eq!(fs::read(path("input")).unwrap(), b"precious");
}

#[test]
fn nor_are_inputs_that_the_command_does_not_name() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    fs::copy(
        folder.path().join("image"),
        folder.path().join("image.debug"),
    )
    .unwrap();
    for arguments in [
        "image -o gmon.out",
        "image - -o gmon.out",
        "image -o image.debug",
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command
            .current_dir(&folder)
            .args(arguments.split(' '))
            .arg("--export=csv");
        command.stdin(fs::File::open(folder.path().join("gmon.out")).unwrap());
        let complaint = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(complaint.contains("-o would overwrite"), "{arguments}");
    }
}

#[test]
fn a_failed_run_leaves_the_old_export() {
    let folder = scratch("firmware", &["image"]);
    fs::write(folder.path().join("out"), "old").unwrap();
    assert_eq!(run(&folder, "image --export json -o out --force").status, 1);
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
}

#[test]
fn a_closed_pipe_ends_the_run_in_silence() {
    let folder = busy();
    for format in FORMATS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command
            .current_dir(&folder)
            .args(["image", "--quiet", "--export", format]);
        let output = command.stdout(writer).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{format}: {output:?}"
        );
    }
}

/// Opening `/dev/ptmx` makes a new terminal.
#[cfg(target_os = "linux")]
#[test]
fn pprof_is_not_written_to_a_terminal() {
    for output in ["-", "/dev/ptmx"] {
        let terminal = fs::File::options().write(true).open("/dev/ptmx").unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command.args(["missing", "--export", "pprof", "-o", output]);
        let complaint = String::from_utf8(command.stdout(terminal).output().unwrap().stderr);
        assert!(complaint.unwrap().contains("the output is a terminal"));
    }
}

#[test]
fn no_measurement_is_overwritten_in_any_form() {
    let read = |name| fs::read(fixture(name)).unwrap();
    let gzipped = |bytes: Vec<u8>| {
        let mut packed = Vec::new();
        let mut encoder = flate2::read::GzEncoder::new(&bytes[..], Default::default());
        encoder.read_to_end(&mut packed).unwrap();
        packed
    };
    let log = String::from_utf8(read("firmware/console.log")).unwrap();
    let folder = scratch("firmware", &["image", "gmon.out"]);
    for bytes in [
        read("firmware/gmon.1"),
        read("cycles/gmon.out")[..99].to_vec(),
        gzipped(read("cycles/gmon.out")),
        gzipped(log.into_bytes()),
        read("perf/chains.data"),
        read("perf/stored.pb.gz"),
        read("mingw64/image"),
    ] {
        fs::write(folder.path().join("old"), &bytes).unwrap();
        let run = run(&folder, "image --export pprof -o old");
        assert!(run.err.contains("old: -o would overwrite"), "{}", run.err);
        assert!(run.status == 1 && fs::read(folder.path().join("old")).unwrap() == bytes);
    }
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    for (name, arguments) in [
        ("out", "image --export csv -o out"),
        ("gmon.sum", "image -s"),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, "old").unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        let run = run(&folder, arguments);
        assert!(run.err.contains("is read-only"), "{}", run.err);
        assert_eq!((run.status, fs::read(path).unwrap()), (1, b"old".to_vec()));
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_to_a_file_that_is_not_there_yet() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let path = |name| folder.path().join(name);
    fs::create_dir(path("inner")).unwrap();
    std::os::unix::fs::symlink("inner/second", path("first")).unwrap();
    std::os::unix::fs::symlink("new", path("inner/second")).unwrap();
    for flags in ["-Pcrc32", ""] {
        stdout(&folder, &format!("image --export csv {flags} -o first"));
        let printed = stdout(&folder, &format!("image --export csv {flags}"));
        assert_eq!(fs::read_to_string(path("inner/new")).unwrap(), printed);
        assert!(path("first").is_symlink() && path("inner/second").is_symlink());
    }
}

#[cfg(unix)]
#[test]
fn a_descriptor_is_written_where_the_shell_left_it() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let csv = stdout(&folder, "image --export csv");
    for script in [
        "echo a > all; $RUN /dev/stdout >> all; echo z >> all",
        "{ echo a; $RUN /dev/stdout; echo z; } > all",
        "echo a > all; $RUN /dev/fd/3 3>> all; echo z >> all",
    ] {
        let mut shell = Command::new("sh");
        let script = script.replace("$RUN", r#""$0" image --export csv -o"#);
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_rgprof")]);
        shell.current_dir(&folder).output().unwrap();
        let all = fs::read_to_string(folder.path().join("all")).unwrap();
        assert_eq!(all, format!("a\n{csv}z\n"), "{script}");
    }
}
