//! A flame graph in one SVG file, with the roots on top.
//!
//! Each frame is an `svg` element, which clips its own label at whatever width the window has.

use std::io::{self, Write};

use super::frames::{FlameFrame, FrameKind, frames};
use super::text::{self, rounded, sanitize, shortened};
use crate::model::Samples;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");
const HELP: &str = "Click or Enter zooms, Backspace zooms out, Esc resets. Arrows move. \
                    / searches, n and N go to the next and previous match.";

/// In pixels. The script widens the picture to its window.
const WIDTH: usize = 1200;
const HEADER_HEIGHT: usize = 92;
const ROW_HEIGHT: usize = 18;
/// In a narrower frame, the picture without its script shows no label.
const NARROWEST_LABEL_PERCENT: f64 = 2.0;
const LONGEST_NAME: usize = 300;

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let frames: Vec<_> = frames(model).collect();
    let rows = frames.iter().map(|frame| frame.depth + 2).max();
    let height = HEADER_HEIGHT + (rows.unwrap_or(1) + 1) * ROW_HEIGHT;
    let kind = match model.lacks_stacks() {
        true => "flame graph without call stacks".to_owned(),
        false => format!("{} flame graph", text::paths_word(model)),
    };
    let title = escaped(&format!("{}: {kind}", text::image_name(model)));
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}">
<title>{title}</title>
<style><![CDATA[
{STYLE}]]></style>
<rect class="paper" width="100%" height="100%"/>
<svg id="graph" x="1%" y="{HEADER_HEIGHT}" width="98%">"#
    )?;

    let whole = FlameFrame {
        name: "all".into(),
        kind: FrameKind::Aggregate,
        depth: 0,
        samples: model.total_samples,
        self_samples: 0.0,
    };
    write_frame(model, &whole, 0, 0.0, out)?;
    // For each level of the current path: where its next frame starts.
    let mut starts = vec![0.0];
    for frame in &frames {
        starts.resize(frame.depth + 1, 0.0);
        let start = starts[frame.depth];
        write_frame(model, frame, frame.depth + 1, start, out)?;
        starts[frame.depth] += frame.samples;
        starts.push(start);
    }

    let (extent, estimate) = (escaped(&text::extent(model)), text::paths_note(model));
    writeln!(
        out,
        r#"</svg>
<g id="header">
<rect class="paper" width="100%" height="{HEADER_HEIGHT}"/>
<text id="heading" x="1%" y="24">{title}</text>
<text x="1%" y="45">{extent}. {estimate}</text>
<text class="scripted" x="1%" y="62">{HELP}</text>
<text id="status" x="1%" y="84" aria-hidden="true"/>
<foreignObject class="scripted" y="4" width="99%" height="32">
<div id="controls" xmlns="http://www.w3.org/1999/xhtml">
<output id="matched"/>
<input id="search" type="search" placeholder="Search: text or regex" aria-label="Search"/>
<button id="reset" type="button">Reset zoom</button>
</div>
</foreignObject>
</g>
<script><![CDATA[
(() => {{
"use strict";
{SCRIPT}}})();
]]></script>
</svg>"#
    )
}

/// `start` is the number of samples to its left.
fn write_frame(
    model: &Samples<'_>,
    frame: &FlameFrame<'_>,
    row: usize,
    start: f64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mark = if frame.kind == FrameKind::Inlined {
        " (inlined)"
    } else {
        ""
    };
    let name = escaped(&shortened(&frame.name, LONGEST_NAME)) + mark;
    let (x, y) = (rounded(model.percent(start), 4), row * ROW_HEIGHT);
    let width = match row {
        0 => 100.0,
        _ => rounded(model.percent(frame.samples), 4),
    };
    let class = match width < NARROWEST_LABEL_PERCENT {
        true => "frame narrow",
        false => "frame",
    };
    let (samples, own) = (frame.samples, model.percent(frame.self_samples));
    writeln!(
        out,
        "<svg class=\"{class}\" x=\"{x}%\" y=\"{y}\" width=\"{width}%\" height=\"{ROW_HEIGHT}\" \
         data-depth=\"{row}\" data-start=\"{start}\" data-samples=\"{samples}\">\
         <title>{width:.2}% ({} samples), {own:.2}% self: {name}</title>\
         <rect width=\"100%\" height=\"100%\" fill=\"{}\"/><text x=\"4\" y=\"13\">{name}</text></svg>",
        rounded(samples, 1),
        colour(frame),
    )
}

/// A function has the same colour wherever it appears: a warm one, or if inlined a cool one.
fn colour(frame: &FlameFrame<'_>) -> String {
    let [green, blue, ..] = crc32fast::hash(frame.name.as_bytes()).to_le_bytes();
    match frame.kind {
        FrameKind::Function => format!("#f8{:02x}{:02x}", 0x94 + green / 3, 0x50 + blue / 5),
        FrameKind::Inlined => format!("#{:02x}d8{:02x}", 0x78 + green / 6, 0xc8 + blue / 8),
        FrameKind::Cycle => "#cdb8ee".to_owned(),
        FrameKind::Aggregate => "#d3d7dc".to_owned(),
    }
}

/// For the content of an element.
fn escaped(text: &str) -> String {
    sanitize(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
