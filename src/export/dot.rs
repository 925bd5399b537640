//! The costliest part of the call graph, for Graphviz.

use std::io::{self, Write};
use std::mem;

use super::text::{self, sanitize, shortened};
use crate::base::wording::plural;
use crate::model::{CostTable, Edge, Row, RowId, Samples};

const DEFAULT_MIN_PERCENT: f64 = 0.5;
/// Beyond these, layout takes long and nobody can read the result.
const MOST_NODES: usize = 80;
const MOST_EDGES: usize = 160;
const LONGEST_LABEL: usize = 48;
/// Graphviz refuses very long strings.
const LONGEST_TOOLTIP: usize = 500;

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (table, folded) = model.pruned(model.min_samples(DEFAULT_MIN_PERCENT), MOST_NODES);
    let (shown, folded_row) = table.rows.split_at(model.rows.len() - folded);
    let omitted_samples = folded_row.first().map_or(0.0, |rest| rest.self_samples);
    let mut edges = ranked_edges(&table, shown.len());
    let caption = [
        format!("{}: {}", text::image_name(model), text::extent(model)),
        text::paths_note(model).to_owned(),
        format!(
            "Shown: {} of {} functions, with {:.1}% of the self time, and {} of the {} edges among them.",
            shown.len(),
            model.rows.len(),
            model
                .percent(model.total_samples - omitted_samples)
                .max(0.0),
            edges.len().min(MOST_EDGES),
            edges.len(),
        ),
    ];
    edges.truncate(MOST_EDGES);

    let font = "fontname=Helvetica";
    writeln!(out, "digraph profile {{")?;
    writeln!(
        out,
        "  graph [{font}, labelloc=t, nodesep=0.25, ranksep=0.35];"
    )?;
    writeln!(
        out,
        "  node [{font}, fontsize=12, shape=box, style=\"filled,rounded\"];"
    )?;
    writeln!(out, "  edge [{font}, fontsize=10];")?;
    writeln!(out, "  label={};", quoted(&caption))?;
    writeln!(out, "  omitted_samples=\"{omitted_samples}\";")?;
    for (place, function) in shown.iter().enumerate() {
        writeln!(out, "  f{place} [{}];", node(model, function))?;
    }
    for (caller, arc) in edges {
        let look = edge(model, arc, table.is_recursive(arc));
        writeln!(out, "  f{} -> f{} [{look}];", caller.0, arc.callee.0)?;
    }
    writeln!(out, "}}")
}

/// First each function's costliest caller, so that pruning cuts none loose; then by cost.
fn ranked_edges(table: &CostTable, shown: usize) -> Vec<(RowId, &Edge)> {
    let edges = table
        .edges
        .iter()
        .filter_map(|arc| Some((arc.caller?, arc)));
    let mut edges: Vec<_> = edges
        .filter(|(caller, arc)| arc.callee.max(*caller).index() < shown)
        .collect();
    edges.sort_by(|(_, a), (_, b)| b.samples.total_cmp(&a.samples).then(b.calls.cmp(&a.calls)));
    let mut has_caller = vec![false; shown];
    let (first, others): (Vec<_>, Vec<_>) = edges.into_iter().partition(|&(caller, arc)| {
        caller != arc.callee && !mem::replace(&mut has_caller[arc.callee], true)
    });
    [first, others].concat()
}

fn node(model: &Samples<'_>, function: &Row) -> String {
    let own = model.percent(function.self_samples);
    let total = model.percent(function.total_samples);
    let mut label = vec![
        shortened(&function.label(), LONGEST_LABEL).into_owned(),
        format!("{own:.1}% self, {total:.1}% total"),
    ];
    if !model.is_certain(function) {
        let [least, most] =
            [function.bounds.least, function.bounds.most].map(|it| model.percent(it).min(100.0));
        label.push(format!("truly {least:.1}% to {most:.1}%"));
    }
    label.extend(function.calls.map(|count| plural(count, "call")));
    label.extend(
        function
            .cycle
            .map(|index| format!("in {}", text::cycle_name(index))),
    );
    format!(
        "label={}, tooltip={}, fillcolor={}, color={}, self_samples=\"{}\"",
        quoted(&label),
        quoted(&[shortened(&function.names().full, LONGEST_TOOLTIP)]),
        heat(own, [0xf7, 0xf7, 0xf5], [0xff, 0x70, 0x38]),
        line_colour(total),
        function.self_samples,
    )
}

fn edge(model: &Samples<'_>, arc: &Edge, is_recursive: bool) -> String {
    let share = model.percent(arc.samples);
    // The spaces keep a label off its line.
    let count = arc
        .calls
        .map(|count| plural(count, "call"))
        .or(arc.is_inferred.then(|| "inferred".into()));
    let count = Vec::from_iter(count.map(|text| format!("  {text}")));
    if is_recursive {
        let label = quoted(&count);
        return format!("label={label}, color={}, style=dashed", line_colour(0.0));
    }
    format!(
        "label={}, color={}, penwidth={:.1}",
        quoted(&[vec![format!("  {share:.1}%")], count].concat()),
        line_colour(share),
        1.0 + share / 25.0,
    )
}

fn line_colour(percent: f64) -> String {
    heat(percent, [0x9a, 0x9f, 0xa6], [0xb3, 0x1b, 0x0c])
}

/// The square root keeps small shares apart.
fn heat(percent: f64, cold: [u8; 3], hot: [u8; 3]) -> String {
    let warmth = (percent / 100.0).clamp(0.0, 1.0).sqrt();
    let [red, green, blue] = std::array::from_fn(|channel| {
        let (cold, hot) = (f64::from(cold[channel]), f64::from(hot[channel]));
        (cold + (hot - cold) * warmth) as u8
    });
    format!("\"#{red:02x}{green:02x}{blue:02x}\"")
}

/// Graphviz expands both backslash escapes and HTML entities within a quoted string.
fn quoted(lines: &[impl AsRef<str>]) -> String {
    let escaped = lines.iter().map(|line| {
        sanitize(line.as_ref())
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    });
    format!("\"{}\"", Vec::from_iter(escaped).join("\\n"))
}
