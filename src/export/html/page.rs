//! Joins the page's files and a report's data into one document.
//!
//! The page is plain HTML, CSS and JavaScript modules in `page/`, embedded at compile time. Add each
//! new file to the lists in this module. `page/script/types.d.ts` describes the data. The script turns
//! data only into text nodes, and the Content-Security-Policy admits the page's own script and style by
//! their hashes.

use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

macro_rules! files {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("page/", $folder, "/", $name)))),*]
    };
}

const TEMPLATE: &str = include_str!("page/index.html");

const STYLES: &[(&str, &str)] = files!("style":
    "theme.css" "base.css" "shell.css" "grid.css" "summary.css" "timeline.css" "tables.css"
    "flame.css" "code.css"
);

/// Each module comes after those that it imports.
const MODULES: &[(&str, &str)] = files!("script":
    "dom.js" "format.js" "bounds.js" "names.js" "state.js" "parts.js" "graph.js" "calls.js" "listings.js"
    "scope.js" "recording.js" "tree.js" "outline.js" "report.js" "narrowing.js" "doubts.js"
    "search.js" "steps.js" "gate.js" "views/neighbours.js"
    "grid.js" "table.js" "syntax.js" "help.js" "trail.js" "controls.js" "timeline/strip.js"
    "timeline/pointer.js" "timeline/dumps.js" "timeline/seconds.js" "views/changes.js"
    "views/hottest.js" "views/memory.js" "views/tasks.js"
    "views/summary.js" "views/timeline.js" "views/details.js"
    "views/functions.js" "views/paths.js" "views/flame.js" "views/costs.js" "views/listing.js"
    "views/callees.js" "views/captions.js" "views/code.js" "views/totals.js" "views/diff.js"
    "shell.js" "main.js"
);

pub(super) fn write(report: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // Browsers hash the text after they have turned every line end into a line feed.
    let style: String = STYLES
        .iter()
        .flat_map(|(_, text)| text.lines())
        .flat_map(|line| [line, "\n"])
        .collect();
    let script = bundle(MODULES);
    let page = TEMPLATE
        .replacen("{{policy}}", &policy(&style, &script), 1)
        .replacen("{{style}}", &style, 1)
        .replacen("{{script}}", &script, 1);
    let (before, after) = page.split_once("{{report}}").unwrap_or((&page, ""));
    out.write_all(before.as_bytes())?;
    pack(report, out)?;
    out.write_all(after.as_bytes())
}

/// Lets the page's own style and script run, and nothing load or be parsed as markup.
fn policy(style: &str, script: &str) -> String {
    let [style, script] = [style, script].map(|text| BASE64.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
}

/// JSON, gzipped, in base64: small, and without a character that means anything to HTML.
fn pack(report: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let text = EncoderWriter::new(out, &BASE64);
    let mut gzip = BufWriter::new(GzEncoder::new(text, Compression::new(4)));
    serde_json::to_writer(&mut gzip, report)?;
    gzip.into_inner()?.finish()?.finish().map(drop)
}

/// An inline script cannot import, so each module becomes a block that files its exports under its
/// file's name. This knows `import { a, b } from "path";` and `export KIND name`, at a line's start.
fn bundle(modules: &[(&str, &str)]) -> String {
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let mut script = String::from("const modules = {};\n");
    for (path, text) in modules {
        let mut exports = Vec::new();
        script += "{\n";
        for line in text.lines() {
            if let Some(declaration) = line.strip_prefix("export ") {
                let mut words = declaration.trim_start_matches("async ").split([' ', '(']);
                exports.extend(words.nth(1));
                script += declaration;
            } else {
                let line = match line.strip_prefix("import ") {
                    Some(names) => &format!("const {names}"),
                    None => line,
                };
                script += &match (line.strip_suffix("\";"))
                    .and_then(|it| it.split_once("} from \""))
                {
                    Some((names, from)) => format!("{names}}} = modules[\"{}\"];", file_name(from)),
                    None => line.to_owned(),
                };
            }
            script += "\n";
        }
        let (name, exports) = (file_name(path), exports.join(", "));
        script += &format!("modules[\"{name}\"] = {{ {exports} }};\n}}\n");
    }
    script
}
