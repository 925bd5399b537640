//! The manual is true: it names every flag, and its examples are real output.

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use support::{Run, rgprof, stdout};

fn root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(root().join("docs")).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    pages.chain([root().join("README.md")])
}

/// Every spelling that `--help` lists.
fn flags() -> Vec<String> {
    let listed = Regex::new(r"(?m)^ {2,6}(-\w)?(?:, )?(--[a-z-]+)?").unwrap();
    let help = stdout("", "--help");
    let spellings = listed
        .captures_iter(&help)
        .flat_map(|found| [found.get(1), found.get(2)]);
    let flags: Vec<_> = spellings
        .flatten()
        .map(|flag| flag.as_str().to_owned())
        .collect();
    assert!(flags.len() > 100, "{flags:?}");
    flags
}

fn names(text: &str, flag: &str) -> bool {
    Regex::new(&format!(r"(^|[^\w-]){flag}($|[^\w-])"))
        .unwrap()
        .is_match(text)
}

#[test]
fn the_man_page_is_current_and_names_every_flag() {
    let page = read("man/rgprof.1");
    assert!(
        page == stdout("", "--generate man"),
        "run: rgprof --generate man > man/rgprof.1"
    );
    let text = page.replace("\\-", "-").replace("\\fB", " ");
    for flag in flags() {
        assert!(names(&text, &flag), "{flag}");
    }
}

#[test]
fn the_compatibility_page_has_a_row_for_every_gnu_flag() {
    let page = read("docs/compatibility.md");
    let rows = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `-")?.split(" | ").next());
    let first_cells: String = rows.map(|cell| format!(" -{cell}")).collect();
    for letter in "aAbBcCdDeEfFhiIJklLmnNOpPqQrRsStTvwxyzZ".chars() {
        assert!(names(&first_cells, &format!("-{letter}")), "-{letter}");
    }
}

/// In a `console` block, `$ [NAME=VALUE] rgprof ARGS` is followed by its output. A line of `...` skips lines.
#[test]
fn examples_are_real_output() {
    let mut checked = 0;
    for page in pages() {
        let text = read(&page);
        let blocks = text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let (variables, arguments) = command
                .split_once("rgprof ")
                .unwrap_or_else(|| panic!("{page:?}: {command}"));
            let variables = variables
                .split_whitespace()
                .map(|it| it.split_once('=').unwrap());
            let mut rgprof = rgprof(root());
            rgprof
                .envs(variables)
                .args(arguments.replace('\'', "").split_whitespace());
            let run = Run::from(rgprof.output().unwrap());
            let output = run.out + &run.err;
            assert!(
                shows(shown, &output),
                "{page:?}: {command} prints\n{output}"
            );
            checked += 1;
        }
    }
    assert!(checked > 10);
}

fn shows(shown: &str, output: &str) -> bool {
    let line_pattern = |line: &str| match line.trim_end() {
        "..." => "(?s:.*\n)?".to_owned(),
        line => regex::escape(line) + "\n",
    };
    let pattern: String = shown.trim_end().lines().map(line_pattern).collect();
    let output: String = output
        .trim_end()
        .lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect();
    Regex::new(&format!("^{pattern}$"))
        .unwrap()
        .is_match(&output.replace('\\', if cfg!(windows) { "/" } else { "\\" }))
}

/// The anchors of a page's headings, as GitHub makes them.
fn anchors(text: &str) -> Vec<String> {
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase();
        let kept = title.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for page in pages().chain([root().join("CHANGELOG.md")]) {
        for found in link.captures_iter(&read(&page)) {
            let target = match &found[1] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            let has_anchor =
                |anchor: regex::Match| anchors(&read(&target)).contains(&anchor.as_str().into());
            let is_there = target.exists() && found.get(2).is_none_or(has_anchor);
            assert!(is_there, "{page:?}: {}", &found[0]);
        }
    }
}
