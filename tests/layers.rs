//! The folders of `src/` have an order, and each imports only from those before it.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use walkdir::WalkDir;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The order is that of the table in the documentation, so the two cannot differ.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let (_, section) = page.split_once("## Layers").unwrap();
    let rows = section.lines().take_while(|line| !line.starts_with("## "));
    let folders = rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once("/`")?.0));
    folders.map(String::from).collect()
}

/// The names that code takes from the crate's root, when it is `depth` modules below that.
fn taken_from_root(code: TokenStream, depth: usize) -> Vec<String> {
    let tokens: Vec<_> = code.into_iter().collect();
    let is = |at: usize, text: &str| tokens.get(at).is_some_and(|it| it.to_string() == text);
    let starts_path = |at, word| is(at + 1, ":") && is(at + 2, ":") && is(at, word);
    let mut names = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is(at - 2, "mod");
            // Each name in `super::{..}` starts one module further up.
            let ups = (1..=at / 3).take_while(|n| starts_path(at - 3 * n, "super"));
            let depth = (depth + usize::from(is_module)).saturating_sub(ups.count());
            names.extend(taken_from_root(group.stream(), depth));
        }
        let ups = (0..)
            .take_while(|n| starts_path(at + 3 * n, "super"))
            .count();
        let next = match starts_path(at, "crate") {
            true => at + 3,
            false if ups > 0 && ups == depth => at + 3 * ups,
            false => continue,
        };
        match &tokens[next] {
            TokenTree::Group(list) => {
                let items: Vec<_> = list.stream().into_iter().map(|it| it.to_string()).collect();
                let firsts = items.split(|it| it == ",").filter_map(<[_]>::first);
                names.extend(firsts.cloned());
            }
            name => names.push(name.to_string()),
        }
    }
    names
}

/// What the file at `path` in `src/` takes from a later folder, or from the root's re-exports.
fn back_imports(path: &Path, code: &str) -> Vec<String> {
    let folder = path.iter().next().unwrap();
    let layers = layers();
    let position = layers.iter().position(|it| folder == it.as_str());
    let position = position.unwrap_or_else(|| panic!("{path:?} is in no layer"));
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let mut names = taken_from_root(code.parse().unwrap(), depth);
    names.retain(|name| !layers[..=position].contains(name));
    names
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let source = root().join("src");
    let mut faults = Vec::new();
    for file in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&source).unwrap();
        if path.extension().is_some_and(|it| it == "rs") && path != "lib.rs" && path != "main.rs" {
            let names = back_imports(path, &fs::read_to_string(file.path()).unwrap());
            faults.extend(names.iter().map(|it| format!("{path:?} imports {it}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(layers().iter().all(|it| source.join(it).is_dir()));
}

#[test]
fn a_back_import_is_found_however_it_is_written() {
    let found = |path: &str, code| back_imports(Path::new(path), code);
    for code in [
        "use crate::session::Session;",
        "use crate::{base::error::Error, session::{Session, Overview}};",
        "fn f() { g(crate::session::open()) }",
        "use super::super::session;",
        "use super::{super::session, cursor};",
        "mod tests { use super::super::super::session::*; }",
    ] {
        assert_eq!(found("gmon/bsd.rs", code), ["session"], "{code}");
    }
    assert_eq!(found("gmon/mod.rs", "use super::session;"), ["session"]);
    assert_eq!(found("gmon/mod.rs", "use crate::Session;"), ["Session"]);
    let harmless = "// crate::cli\npub(crate) use {crate::base::ids, super::session};";
    assert_eq!(found("gmon/bsd.rs", harmless), [""; 0]);
}
