//! Very many recordings, modules and stacks.

use serde_json::Value;

use crate::support::recording::{Recording, in_process};
use crate::support::stdout;
use crate::{STRIPPED, WHOLE, address, build_id, folder_of, pprof, read, rebuilt};

#[test]
fn recordings_follow_each_other_and_share_the_threads_that_they_have_in_common() {
    let names = Vec::from_iter((0..200).map(|number| number.to_string()));
    let folder = folder_of(names.iter().map(|name| {
        let samples = [
            in_process(4, "running", "shared", "main;poll"),
            in_process(
                2,
                "running",
                &format!("worker{name}"),
                &format!("lib{name}/job{name}"),
            ),
        ];
        (name, Recording::of(samples).bytes())
    }));
    let all = |flags| stdout(&folder, &format!("{} {flags}", names.join(" ")));
    let report: Value = serde_json::from_str(&all("--export json")).unwrap();
    let threads = report["threads"].as_array().unwrap();
    assert_eq!((threads.len(), &threads[0]["samples"]), (201, &800.into()));
    // Each lasts 4 ms.
    assert_eq!(
        all("--between 0.6,0.604 --export folded"),
        "main;poll 4\njob150 2\n"
    );
    assert!(all("--check").contains("0, 1, 2, 3, 4 and 195 more\n"));
}

#[test]
fn namesakes_are_told_apart_by_their_build_ids() {
    let (whole, functions) = (read(WHOLE), ["box_blur", "equalize", "histogram"]);
    let builds = Vec::from_iter((0..30).map(|it| (format!("{it}/libfoo.so"), rebuilt(&whole, it))));
    let mappings = (builds.iter().zip(functions.iter().cycle()))
        .map(|((_, image), name)| ("/absent/libfoo.so", build_id(image), address(image, name)));
    let recording = ("recording".to_owned(), pprof(&Vec::from_iter(mappings)));
    let one_by_one = String::from_iter(builds.iter().map(|it| format!("--module {} ", it.0)));
    let folder = folder_of(builds.into_iter().chain([recording]));
    for flags in ["--module .", &one_by_one] {
        let folded = stdout(
            &folder,
            &format!("recording {flags} --no-inlines --export folded"),
        );
        assert_eq!(
            functions.map(|it| folded.matches(it).count()),
            [10; 3],
            "{folded}"
        );
    }
}

#[test]
fn each_library_of_a_project_finds_its_own_twin() {
    let (whole, stripped) = (read(WHOLE), read(STRIPPED));
    let (mut files, mut mappings) = (Vec::new(), Vec::new());
    for number in 0..5 {
        let (path, image) = (format!("libs/lib{number}.so"), rebuilt(&stripped, number));
        mappings.push((path.clone(), build_id(&image), address(&whole, "add_noise")));
        files.push((path, image));
        files.push((
            format!("obj/local/{number}/lib{number}.so"),
            rebuilt(&whole, number),
        ));
    }
    files.push(("recording".to_owned(), pprof(&mappings)));
    let folder = folder_of(files);
    let folded = stdout(&folder, "recording --no-inlines --export folded");
    assert_eq!(folded.matches("add_noise").count(), 5, "{folded}");
}

#[cfg(unix)]
#[test]
fn large_libraries_may_outnumber_the_files_that_can_be_open() {
    let mut whole = read(WHOLE);
    whole.resize(1 << 20, 0);
    let files = Vec::from_iter((0..40).map(|it| (format!("lib{it}.so"), rebuilt(&whole, it))));
    let mappings = (files.iter()).map(|(path, it)| (path, build_id(it), address(it, "box_blur")));
    let recording = ("recording".to_owned(), pprof(&Vec::from_iter(mappings)));
    let folder = folder_of(files.into_iter().chain([recording]));
    let script = "ulimit -n 20 && exec \"$0\" recording --no-inlines --export folded";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_rgprof")]);
    let ran = crate::support::Run::from(shell.current_dir(&folder).output().unwrap());
    assert_eq!(ran.out.matches("box_blur").count(), 40, "{}", ran.err);
}

#[test]
fn folded_stacks_go_heaviest_first_with_what_is_pruned_last() {
    let stacks = [
        (1, "a;x"),
        (30, "a;b;c"),
        (2, "a;y"),
        (10, "a"),
        (40, "d"),
        (7, "a;b"),
    ];
    let samples = stacks.map(|(count, stack)| in_process(count, "running", "main", stack));
    let folder = folder_of([("recording", Recording::of(samples).bytes())]);
    let folded = |flags| stdout(&folder, &format!("recording --export folded {flags}"));
    assert_eq!(folded(""), "a 10\na;b 7\na;b;c 30\na;y 2\na;x 1\nd 40\n");
    assert_eq!(
        folded("--min-percent 5"),
        "a 10\na;b 7\na;b;c 30\na;<2 more> 3\nd 40\n"
    );
}
