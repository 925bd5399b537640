//! Where an export goes, and where it may not.

use std::fs;
use std::process::Command;

use super::support::{run, scratch, stdout};
use super::{Case, FORMATS, busy};

#[test]
fn a_file_gets_the_bytes_of_standard_output() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    for format in FORMATS {
        assert_eq!(
            stdout(&folder, &format!("image --export {format} -o out")),
            ""
        );
        let printed = Case::new(&folder, "-o -").bytes(format);
        assert!(!printed.is_empty() && fs::read(folder.path().join("out")).unwrap() == printed);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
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
    assert_eq!(run(&folder, "image --export json -o out").status, 1);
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
