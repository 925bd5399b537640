//! An image that was built on Windows gives the reports of the same code built on Linux.

mod support;

use std::fs;

use support::{fixture, scratch, stdout};
use tempfile::TempDir;

/// The image and its profile, with the sources in `app/` as they were in `C:\work\app`.
fn project() -> TempDir {
    let project = scratch("firmware", &["gmon.out"]);
    fs::copy(fixture("windows/image"), project.path().join("image")).unwrap();
    for (folder, name) in [("src", "main.c"), ("dsp", "sensor.c"), ("net", "link.c")] {
        let folder = project.path().join("app").join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::copy(fixture("firmware").join(name), folder.join(name)).unwrap();
    }
    project
}

#[test]
fn a_symspec_names_a_file_by_any_end_of_its_path() {
    let project = project();
    let expected = fs::read_to_string(fixture("firmware/golden/039.txt")).unwrap();
    assert_eq!(stdout("firmware", "-b -psensor.c image"), expected);
    for file in [
        "sensor.c",
        r"dsp\sensor.c",
        r"c:\WORK\app\dsp\sensor.c",
        "C:/work/app/dsp/sensor.c",
    ] {
        assert_eq!(stdout(&project, &format!("-b -p{file} image")), expected);
        let one = stdout(&project, &format!("-b -p{file}:fir_filter image"));
        assert_eq!(one, stdout("firmware", "-b -pfir_filter image"));
        let without_call = stdout(&project, &format!("-b -k {file}/fir_filter image"));
        assert_eq!(without_call, stdout(&project, "-b -k /fir_filter image"));
    }
    let graph = stdout(&project, "-b -qC:/work/app/dsp/sensor.c image");
    assert_eq!(graph, stdout(&project, "-b -qsensor.c image"));
}

#[test]
fn annotated_sources_are_found_and_written_under_their_own_names() {
    let linux = scratch(
        "firmware",
        &["image", "gmon.out", "main.c", "sensor.c", "link.c"],
    );
    stdout(&linux, "-A -y image");
    for search in [
        r"--source-map=c:\work\app=app",
        "-Iapp/src -Iapp/dsp -Iapp/net",
    ] {
        let project = project();
        stdout(&project, &format!("-A -y image {search}"));
        for name in ["main.c-ann", "sensor.c-ann", "link.c-ann"] {
            let read = |folder: &TempDir| fs::read_to_string(folder.path().join(name)).unwrap();
            assert_eq!(read(&project), read(&linux), "{search}");
        }
    }
}

#[test]
fn the_views_show_file_names_and_find_the_sources() {
    let project = project();
    for view in ["--top", "--by line", "--code=fir_filter", "--code=crc32"] {
        let shown = stdout(&project, &format!("image -Iapp {view}"));
        assert_eq!(shown, stdout("firmware", &format!("image {view}")));
    }
}

#[test]
fn text_that_powershell_saved_is_read_like_any_other() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let save = |name: &str, text: &str| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        fs::write(folder.path().join(name), bytes).unwrap();
    };
    let map = fs::read_to_string(fixture("cycles/objects.map")).unwrap();
    let in_folder =
        |text: &str| String::from_iter(text.lines().map(|it| format!("C:\\out\\{it}\n")));
    save("map", &in_folder(&map));
    save("flags", "--gnu -R map\nimage\n");
    let expected = stdout("cycles", "--gnu -R objects.map image");
    assert_eq!(stdout(&folder, "@flags"), in_folder(&expected));
}
