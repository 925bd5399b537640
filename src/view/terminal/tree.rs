//! `--call-paths` and `--callers`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Terminal;
use super::table::ColumnKind::{Name, Number, Text};
use super::table::{Cell, LAST, Tone};
use super::text::{SHARED_COUNTER, bar, calls};
use crate::model::diff::PATH_ARROW;
use crate::model::sites::Through;
use crate::model::tree::{CallingLine, Fold, Label, Limits, PathNode, Start, Tree};
use crate::model::{RowId, Vertex, cycle_name, sum_of_calls};
use crate::view::format::{count, counted, percent};

/// Of the time of the tree's start, unless `--min-percent` is given.
const DEFAULT_MIN_PERCENT: f64 = 0.5;
const MOST_NODES: usize = 80;
const MOST_NODES_ON_REQUEST: usize = 20_000;
const LOST_IN_ROUNDING: f64 = 0.0005;
const MOST_OWN_CALLERS: usize = 8;

impl Terminal<'_, '_> {
    pub fn call_paths(&mut self, start: Start) {
        let model = self.model;
        let (title, samples) = match start {
            Start::Roots => ("Call paths".to_owned(), model.total_samples),
            Start::Below(id) => {
                let row = &model.rows[id];
                let cycle = row
                    .cycle
                    .map(|index| model.cycles[index as usize].total_samples);
                (
                    format!("Call paths from {}", row.label()),
                    cycle.unwrap_or(row.total_samples),
                )
            }
            Start::Above(id) => (
                format!("Callers of {}", model.rows[id].label()),
                model.rows[id].total_samples,
            ),
        };
        self.title(&format!("{title}: {}", self.whole()));
        let (min_samples, most_nodes) = match model.options.min_percent {
            None => (samples * DEFAULT_MIN_PERCENT / 100.0, MOST_NODES),
            Some(_) => (model.min_samples(0.0).min(samples), MOST_NODES_ON_REQUEST),
        };
        let noticeable = min_samples.min(samples * DEFAULT_MIN_PERCENT / 100.0);
        let tree = Tree::new(
            model,
            start,
            Limits {
                min_samples,
                most_nodes,
                unfolds_cycles_once: true,
                needs_bounds: true,
                folds_below: Some(noticeable).filter(|&it| it > 0.0 && self.screen.is_for_reading),
            },
        );
        if tree.nodes.is_empty() {
            return self.nothing_to("unfold");
        }
        let goes_up = matches!(start, Start::Above(_));
        let columns = [
            ("Total", Number, 0),
            ("", Text, 2),
            ("Range", Number, 0),
            ("Of parent", Number, 4),
            ("Self", Number, LAST),
            (self.time_heading(), Number, 1),
            ("Calls", Number, 3),
            ("Function", Name, 0),
            ("Line", Text, 5),
        ];
        self.table(columns, self.tree_rows(&tree, samples, goes_up));

        let any = |test: &dyn Fn(&PathNode) -> bool| tree.nodes.iter().any(test);
        let is_open = any(&|node| {
            node.bounds
                .is_some_and(|it| !it.confirm(node.samples, model.total_samples))
        });
        let is_open = is_open || !model.is_measured() && any(&|node| node.lines.len() > 1);
        let mut notes = self.accuracy_notes("Paths are", is_open);
        if any(&|node| matches!(node.vertex(), Some(Vertex::Cycle(_)))) {
            notes.push(match goes_up {
                true => "↻ marks a recursive caller. Recursive calls are counted, but no time is \
                     attributed to them."
                    .to_owned(),
                false => "↻ marks the members of a cycle: functions that call each other. One is \
                     shown under another only if all calls to it pass through that other \
                     function."
                    .to_owned(),
            });
        }
        if any(&|node| {
            node.lines.len() > 1 && node.lines.iter().any(|it| it.through.shares_counter)
        }) {
            notes.push(SHARED_COUNTER.to_owned());
        }
        if any(&|node| node.fold.is_some()) {
            notes.push(
                "⋮ replaces frames that only pass time on to a callee, or the deeper \
                 levels of a recursion. --min-percent 0 shows them."
                    .to_owned(),
            );
        }
        if any(&|node| matches!(node.label, Label::Pruned(_))) {
            notes.push("A lower --min-percent shows more.".to_owned());
        }
        self.notes(&notes);
    }

    fn tree_rows(&self, tree: &Tree, whole: f64, goes_up: bool) -> Vec<[Cell; 9]> {
        let mut rows = Vec::new();
        // For each level down to the latest node: whether a sibling is still to come.
        let mut continues: Vec<bool> = Vec::new();
        // Pruned branches get no row if their share would be rounded to zero.
        let is_negligible = |node: &PathNode| {
            let parent = node
                .parent
                .map_or(whole, |parent| tree.nodes[parent].samples);
            matches!(node.label, Label::Pruned(_)) && node.samples < parent * LOST_IN_ROUNDING
        };
        let shown = tree
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| !is_negligible(node));
        let last_child: FxHashMap<_, _> =
            shown.clone().map(|(at, node)| (node.parent, at)).collect();
        let mut explained = FxHashSet::default();
        for (at, node) in shown {
            continues.truncate(node.depth);
            continues.push(last_child.get(&node.parent) != Some(&at));
            let tone = if matches!(node.label, Label::Vertex(_)) {
                Tone::Plain
            } else {
                Tone::Faint
            };
            let shows_self = !goes_up && tone == Tone::Plain;
            let of_parent = node
                .parent
                .map(|parent| percent(node.samples, tree.nodes[parent].samples));
            let branches = self.branches(&continues, true);
            rows.push([
                tone.of(self.share(node.samples)),
                Tone::Heat.of(bar(node.samples, whole)),
                Tone::Faint.of(node
                    .bounds
                    .map(|it| self.range(it, node.samples))
                    .unwrap_or_default()),
                tone.of(of_parent.unwrap_or_default()),
                self.share(if shows_self { node.self_samples } else { 0.0 })
                    .into(),
                tone.of(if node.samples > 0.0 {
                    self.time(node.samples)
                } else {
                    String::new()
                }),
                node.calls.map(count).unwrap_or_default().into(),
                match &node.fold {
                    Some(fold) => self.fold_name(fold, goes_up, branches),
                    None => tone.of(self.node_name(node, goes_up)).after(branches),
                },
                Tone::Faint.of(match &node.lines[..] {
                    [
                        CallingLine {
                            line: Some(only), ..
                        },
                    ] => self.place(only),
                    _ => String::new(),
                }),
            ]);
            let stem = if last_child.contains_key(&Some(at)) {
                "│ "
            } else {
                "  "
            };
            let lead = self.branches(&continues, false) + stem;
            rows.extend(self.line_rows(node, &lead));
            if let Label::Vertex(Vertex::Function(id)) = node.label
                && goes_up
                && self.model.rows[id].cycle.is_some()
                && explained.insert(id)
            {
                rows.extend(self.own_callers(id).into_iter().map(|(name, calls)| {
                    let mut row: [Cell; 9] = Default::default();
                    row[6] = calls.map(count).unwrap_or_default().into();
                    row[7] = Tone::Plain.of(name).after(format!("{lead}↻ "));
                    row
                }));
            }
        }
        rows
    }

    /// A row for each line of a caller that calls from several, in order of line.
    fn line_rows(&self, node: &PathNode, lead: &str) -> Vec<[Cell; 9]> {
        if node.lines.len() < 2 {
            return Vec::new();
        }
        let least = node.samples
            * self
                .model
                .options
                .min_percent
                .unwrap_or(DEFAULT_MIN_PERCENT)
            / 100.0;
        let row = |name: String, through: Through| {
            let (mut row, samples): ([Cell; 9], _) = (Default::default(), through.samples);
            let bounds = through
                .bounds
                .at_most(node.bounds.map_or(f64::INFINITY, |it| it.most));
            row[0] = self.share(samples).into();
            row[2] = Tone::Faint.of(self.range(bounds, samples));
            row[5] = Cell::from(if samples > 0.0 {
                self.time(samples)
            } else {
                String::new()
            });
            row[6] = calls(through).into();
            row[7] = Tone::Faint.of(format!("at {name}")).after(lead.to_owned());
            row
        };
        let (shown, small): (Vec<_>, Vec<_>) = node
            .lines
            .iter()
            .partition(|it| it.through.samples >= least);
        let place = |it: &CallingLine| {
            it.line
                .as_ref()
                .map_or("an unknown line".to_owned(), |line| self.place(line))
        };
        let mut rows: Vec<_> = shown.iter().map(|it| row(place(it), it.through)).collect();
        if !small.is_empty() {
            rows.push(row(
                counted(small.len() as u64, "more line"),
                small.iter().map(|it| it.through).sum(),
            ));
        }
        rows
    }

    fn node_name(&self, node: &PathNode, goes_up: bool) -> String {
        match node.label {
            Label::Vertex(Vertex::Function(id)) => {
                let row = &self.model.rows[id];
                let member = if row.cycle.is_some() && !goes_up {
                    "↻ "
                } else {
                    ""
                };
                let inferred = if node.is_inferred { " (inferred)" } else { "" };
                format!("{member}{}{inferred}", row.label())
            }
            Label::Vertex(Vertex::Cycle(index)) => cycle_name(index),
            Label::Repeat(index) => cycle_name(index) + " (expanded elsewhere)",
            Label::Pruned(more) => format!("({} more)", count(more as u64)),
        }
    }

    /// Says how many frames, and names as many as fit, each caller before its callee.
    fn fold_name(&self, fold: &Fold, goes_up: bool, branches: String) -> Cell {
        let (functions, what) = match fold {
            Fold::Chain(functions) => (functions, counted(functions.len() as u64, "frame")),
            Fold::Recursion { functions, frames } => {
                (functions, counted(*frames as u64, "recursive frame"))
            }
        };
        let mut names = Vec::from_iter(functions.iter().map(|&id| &*self.model.rows[id].name));
        if goes_up {
            names.reverse();
        }
        (Tone::Faint.of(names.join(PATH_ARROW)).mention()).after(format!("{branches}⋮ {what}: "))
    }

    /// The most frequent first.
    fn own_callers(&self, callee: RowId) -> Vec<(String, Option<u64>)> {
        let model = self.model;
        let edges = model.edges.iter().filter(|edge| edge.callee == callee);
        let mut callers: Vec<_> = edges
            .filter_map(|edge| Some((model.rows[edge.caller?].label(), edge.calls)))
            .collect();
        callers.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
        if model.options.min_percent.is_none() && callers.len() > MOST_OWN_CALLERS + 1 {
            let rest = callers.split_off(MOST_OWN_CALLERS);
            let calls = rest.iter().fold(None, |sum, it| sum_of_calls(sum, it.1));
            callers.push((format!("({} more)", count(rest.len() as u64)), calls));
        }
        callers
    }

    /// The lines left of a node, or of a row under it. Where they would crowd out the names, the
    /// number of levels that are left out stands in for them.
    fn branches(&self, continues: &[bool], is_node: bool) -> String {
        let levels = continues.get(1..).unwrap_or_default();
        let most = (self.screen.width / 4).saturating_sub(8).max(4);
        let skipped = levels.len().saturating_sub(1) / most * most;
        let mut lead = match skipped {
            0 => String::new(),
            _ => format!("+{skipped} "),
        };
        for (level, &continues) in levels.iter().enumerate().skip(skipped) {
            lead += match (is_node && level + 1 == levels.len(), continues) {
                (true, true) => "├ ",
                (true, false) => "└ ",
                (false, true) => "│ ",
                (false, false) => "  ",
            };
        }
        lead
    }
}
