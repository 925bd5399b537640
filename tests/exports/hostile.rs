//! Names and paths that try to be more than text.

use std::fs;

use regex::bytes::{Captures, NoExpand, Regex};
use tempfile::TempDir;

use super::read::{self, Pprof};
use super::support::{fixture, synthetic};
use super::{Case, FORMATS, folder_with, list};

const PATH: &[u8] = b"=<\"\n;\\\xff\x1b.c";

fn names() -> Vec<Vec<u8>> {
    let unescape = |found: &Captures| match &found[1] {
        b"n" => [b'\n'],
        b"r" => [b'\r'],
        b"t" => [b'\t'],
        [b'x', hex @ ..] => [u8::from_str_radix(str::from_utf8(hex).unwrap(), 16).unwrap()],
        other => [other[0]],
    };
    let escape = Regex::new(r"\\(x..|.)").unwrap();
    let text = fs::read_to_string(fixture("exports/hostile-names.txt")).unwrap();
    text.lines()
        .map(|line| escape.replace_all(line.as_bytes(), unescape).into())
        .collect()
}

/// Overwrites the string `old`, and as many bytes after it as `new` needs.
pub(super) fn overwrite(image: &mut [u8], old: &str, new: &[u8]) {
    let at = memchr::memmem::find(image, format!("{old}\0").as_bytes()).unwrap();
    image[at..][..=new.len()].copy_from_slice(&[new, b"\0"].concat());
}

/// A chain of calls through every name, each with ten samples.
pub(super) fn chain() -> TempDir {
    // The functions in between are unused, and give up their names' bytes.
    const STEP: u64 = 4;
    let count = names().len() as u64;
    let mut image = synthetic::image(count * STEP);
    for (function, name) in (0..).step_by(STEP as usize).zip(names()) {
        overwrite(&mut image, &synthetic::name(function), &name);
    }
    let calls = (1..count).map(|link| ((link - 1) * STEP, link * STEP, 1));
    let samples = (0..count).map(|link| (link * STEP, 10));
    folder_with(&image, &synthetic::profile(count * STEP, calls, samples))
}

fn with_hostile_path() -> TempDir {
    let [image, profile] =
        ["cpp/image", "cpp/gmon.out"].map(|file| fs::read(fixture(file)).unwrap());
    let image = Regex::new(r"shapes\.cpp")
        .unwrap()
        .replace_all(&image, NoExpand(PATH));
    folder_with(&image, &profile)
}

#[test]
fn no_format_passes_on_a_control_character() {
    let is_active = |c: char| c.is_control() || ['\u{202e}', '\u{2028}', '\u{ffff}'].contains(&c);
    for folder in [chain(), with_hostile_path()] {
        let case = Case::new(folder.path(), "");
        for format in FORMATS {
            let text = match format {
                "pprof" => Pprof::new(&case.bytes(format)).strings.concat(),
                _ => case.text(format).replace('\n', ""),
            };
            assert!(!text.contains(is_active), "{format}");
        }
    }
}

#[test]
fn json_keeps_names_and_paths_as_they_are() {
    let json = Case::new(chain().path(), "").json();
    for name in names() {
        let name = String::from_utf8_lossy(&name);
        assert!(
            list(&json, "functions")
                .iter()
                .any(|it| it["symbol"] == *name),
            "{name}"
        );
    }
    let json = Case::new(with_hostile_path().path(), "").json();
    assert_eq!(json["functions"][0]["file"], *String::from_utf8_lossy(PATH));
}

#[test]
fn no_cell_is_a_formula() {
    let text = Case::new(chain().path(), "").text("csv");
    let rows = read::csv(&text);
    assert_eq!(
        (rows.len(), text.lines().count()),
        (names().len(), names().len() + 1)
    );
    for name in ["'=cmd|' /C calc'!A0", "'+1;'-2;'@SUM(A1)"] {
        assert!(rows.iter().any(|row| {
            ["name", "symbol", "full_name"]
                .iter()
                .all(|&key| row[key] == name)
        }));
    }
    let rows = read::csv(&Case::new(with_hostile_path().path(), "").text("csv"));
    assert!(rows[0]["file"].starts_with("'=<\""));
}

#[test]
fn a_name_is_one_frame_and_one_function() {
    let (folder, count) = (chain(), names().len());
    let case = Case::new(folder.path(), "");
    let folded = case.text("folded");
    let depths = read::folded(&folded)
        .into_iter()
        .map(|(stack, _)| stack.len());
    assert!(depths.eq(1..=count));
    assert!(folded.ends_with(";(1) ends in_12 10\n"));
    let own = read::callgrind(&case.text("callgrind")).own;
    assert!(own.into_values().eq(vec![10.0; count]));
}

#[test]
fn pictures_escape_their_markup() {
    let folder = chain();
    let case = Case::new(folder.path(), "");
    let graph = case.text("dot");
    assert!(graph.contains(r#"label="a\"];x->y[label=\"\\N\\\n"#));
    assert!(graph.contains(r#"label="]]>&amp;amp;&amp;#10;<!--\n"#));
    let picture = case.text("flamegraph");
    assert_eq!(picture.matches("<script").count(), 1);
    assert!(picture.contains(">&lt;/text&gt;&lt;script&gt;alert(1)&lt;/script&gt;</text>"));
    assert!(picture.contains(">]]&gt;&amp;amp;&amp;#10;&lt;!--</text>"));
}
