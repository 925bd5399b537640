//! Bad input ends in one message with the file, the cause and the cure, and in exit status 1.

mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use support::{fixture, run, scratch, synthetic};

#[track_caller]
fn refuses(folder: impl AsRef<Path>, arguments: &str, words: &[&str]) {
    let run = run(folder, arguments);
    assert_eq!((run.status, run.out.as_str()), (1, ""), "{}", run.err);
    assert_eq!(run.err.lines().count(), 1, "{}", run.err);
    for word in words {
        assert!(run.err.contains(word), "no {word:?} in {}", run.err);
    }
}

#[test]
fn missing_files_are_named_even_when_they_are_the_defaults() {
    refuses(
        "cycles",
        "",
        &["rgprof: a.out: no such file", "first argument"],
    );
    refuses("cycles", "image lost.out", &["lost.out: no such file"]);
    refuses("cycles", "image slow", &["slow: is a directory"]);
    refuses(
        "cycles",
        "image -S lost.nm",
        &["lost.nm: no such file", "nm -n"],
    );
    refuses("cycles", "image -R lost.map", &["lost.map: no such file"]);
}

#[test]
fn swapped_operands_are_recognized() {
    refuses(
        "cycles",
        "gmon.out image",
        &["gmon.out: this is a profile", "image comes first"],
    );
    refuses(
        "firmware",
        "gmon.out image",
        &["gmon.out: this is a profile"],
    );
}

#[test]
fn foreign_files_are_refused_in_every_role() {
    refuses(
        "cycles",
        "main.c gmon.out",
        &["main.c: not in executable format"],
    );
    refuses("cycles", "image main.c", &["main.c: "]);
    refuses("cycles", "image -S main.c", &["main.c: ", "has no symbols"]);
    refuses("cycles", "image -R main.c", &["main.c: line 1 "]);
}

#[test]
fn empty_and_cut_files_say_so() {
    for name in ["cycles", "firmware"] {
        let folder = scratch(name, &["image", "gmon.out"]);
        for file in ["image", "gmon.out"] {
            let bytes = fs::read(folder.path().join(file)).unwrap();
            fs::write(
                folder.path().join(format!("cut-{file}")),
                &bytes[..bytes.len() - 3],
            )
            .unwrap();
        }
        fs::write(folder.path().join("nothing"), b"").unwrap();
        refuses(&folder, "nothing", &["nothing: ", "empty"]);
        refuses(&folder, "image nothing", &["nothing: ", "empty"]);
        refuses(&folder, "cut-image", &["cut-image: ", "cut off"]);
        refuses(
            &folder,
            "image cut-gmon.out",
            &["cut-gmon.out: ", "--salvage"],
        );
    }
}

#[test]
fn an_image_of_the_wrong_word_size_is_refused() {
    refuses(
        "cycles",
        "image ../firmware/gmon.out",
        &["gmon.out: ", "32-bit", "64-bit"],
    );
    refuses(
        "firmware",
        "image ../cycles/gmon.out",
        &["gmon.out: ", "32-bit", "64-bit"],
    );
}

#[test]
fn a_header_that_claims_four_billion_bins_allocates_nothing() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let mut bytes = fs::read(folder.path().join("gmon.out")).unwrap();
    bytes[37..41].fill(0xff);
    fs::write(folder.path().join("gmon.out"), bytes).unwrap();
    refuses(&folder, "image", &["gmon.out: ", "4294967295"]);
}

#[test]
fn a_report_without_its_data_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.out"), synthetic::image(2)).unwrap();
    fs::write(
        folder.path().join("gmon.out"),
        synthetic::profile(2, [], [(0, 500)]),
    )
    .unwrap();
    let run = run(&folder, "-q");
    assert_eq!((run.status, run.out.as_str()), (1, ""));
    for words in [
        "gmon.out: the file is missing call-graph data",
        "no-arcs",
        "-pg",
    ] {
        assert!(run.err.contains(words), "{}", run.err);
    }
}

#[test]
fn an_argument_file_that_includes_itself_ends() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("flags"), "-b @flags @flags").unwrap();
    refuses(&folder, "@flags", &["flags: ", "includes itself"]);
}

#[test]
fn flaws_in_the_command_line_exit_1() {
    for arguments in [
        "-g",
        "--nonsense",
        "-w",
        "-r -R objects.map",
        "--demangle=cobol",
        "-O prof",
        "--rate 0",
    ] {
        let run = run("cycles", &format!("image {arguments}"));
        assert_eq!((run.status, run.out.as_str()), (1, ""), "{arguments}");
        assert!(run.err.starts_with("rgprof: "), "{}", run.err);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_in_silence() {
    for arguments in [&["image"][..], &["--help"], &["--generate", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command.current_dir(fixture("firmware")).args(arguments);
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(0), Vec::new()),
            "{arguments:?}"
        );
    }
}

/// The profile comes through a pipe, so the run waits for it with its image open.
#[cfg(unix)]
#[test]
fn an_image_that_is_overwritten_during_the_run_gives_the_right_report_or_a_message() {
    use std::io::Write;

    for (functions, is_read_whole) in [(100, true), (30_000, false)] {
        let image = synthetic::image(functions);
        let profile = synthetic::profile(functions, [(0, 1, 5)], [(1, 500)]);
        let mut renamed = image.clone();
        let places = Vec::from_iter(memchr::memmem::find_iter(&image, b"_step"));
        places.into_iter().for_each(|at| renamed[at] = b'X');
        for (rebuilt, flags) in [&[][..], &renamed]
            .into_iter()
            .flat_map(|it| [(it, "-b"), (it, "--top")])
        {
            let folder = tempfile::tempdir().unwrap();
            let path = |name| folder.path().join(name);
            fs::write(path("image"), &image).unwrap();
            let file = fs::File::options().write(true).open(path("image")).unwrap();
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
            assert!(
                Command::new("mkfifo")
                    .arg(path("pipe"))
                    .status()
                    .unwrap()
                    .success()
            );

            let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
            command.current_dir(&folder).args([flags, "image", "pipe"]);
            let child = command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn();
            let mut pipe = fs::File::create(path("pipe")).unwrap();
            fs::write(path("image"), rebuilt).unwrap();
            pipe.write_all(&profile).unwrap();
            drop(pipe);

            let run = support::Run::from(child.unwrap().wait_with_output().unwrap());
            if is_read_whole {
                assert!(
                    run.status == 0 && run.out.contains(&synthetic::name(1)),
                    "{}",
                    run.err
                );
            } else {
                assert!(
                    run.status == 1 && run.err.contains("was overwritten"),
                    "{}",
                    run.err
                );
            }
        }
    }
}
