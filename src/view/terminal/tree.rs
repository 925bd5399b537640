//! `--call-paths` and `--callers`.

use rustc_hash::FxHashMap;

use super::Page;
use super::table::Content::{Name, Number, Text};
use super::table::{Cell, Tone};
use super::text::{bar, count, percent};
use crate::view::Unit;
use crate::view::tree::{Limits, Node, Start, Step, Tree};

/// Of the time of the tree's start, unless `--min-percent` is given.
const DEFAULT_MIN_PERCENT: f64 = 0.5;
const MOST_NODES: usize = 80;
const MOST_NODES_ON_REQUEST: usize = 20_000;
const LOST_IN_ROUNDING: f64 = 0.0005;
const MOST_MEMBERS: usize = 8;

impl Page<'_> {
    pub fn call_paths(&mut self, start: Start) {
        let model = self.model;
        let (title, samples) = match start {
            Start::Roots => ("Call paths".to_owned(), model.total_samples),
            Start::Below(id) | Start::Above(id) => {
                let title = if start == Start::Below(id) {
                    "Call paths from"
                } else {
                    "Callers of"
                };
                let (_, total) = model.samples_of(model.unit_of(id));
                (format!("{title} {}", model.rows[id].name), total)
            }
        };
        self.title(&format!("{title}: {}", self.whole()));
        let limits = match model.options.min_percent {
            None => Limits {
                min_samples: samples * DEFAULT_MIN_PERCENT / 100.0,
                most_nodes: MOST_NODES,
            },
            Some(_) => Limits {
                min_samples: model.min_samples(0.0).min(samples),
                most_nodes: MOST_NODES_ON_REQUEST,
            },
        };
        let tree = Tree::new(model, start, limits);
        if tree.nodes.is_empty() {
            return self
                .notes(&["There are no calls or samples; --check looks for the cause.".into()]);
        }
        let goes_up = matches!(start, Start::Above(_));
        let columns = [
            ("Total", Number, 0),
            ("", Text, 2),
            ("Of parent", Number, 5),
            ("Self", Number, 4),
            (self.time_heading(), Number, 1),
            ("Calls", Number, 3),
            ("Function", Name, 0),
        ];
        self.table(columns, self.tree_rows(&tree, samples, goes_up));
        let mut notes = vec![
            "Paths are an estimate: a function's time is shared among its callers by calls."
                .to_owned(),
        ];
        if tree
            .nodes
            .iter()
            .any(|node| matches!(node.step, Step::Remainder(_)))
        {
            notes.push("A lower --min-percent unfolds more.".to_owned());
        }
        self.notes(&notes);
    }

    fn tree_rows(&self, tree: &Tree, whole: f64, goes_up: bool) -> Vec<[Cell; 7]> {
        let mut rows = Vec::new();
        // For each level down to the latest node: whether a sibling is still to come.
        let mut continues: Vec<bool> = Vec::new();
        // A remainder that rounding would lose says nothing.
        let is_idle = |node: &Node| {
            let parent = node
                .parent
                .map_or(whole, |parent| tree.nodes[parent].samples);
            matches!(node.step, Step::Remainder(_)) && node.samples < parent * LOST_IN_ROUNDING
        };
        let shown = tree
            .nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| !is_idle(node));
        let last_child: FxHashMap<_, _> =
            shown.clone().map(|(at, node)| (node.parent, at)).collect();
        for (at, node) in shown {
            continues.truncate(node.depth);
            continues.push(last_child.get(&node.parent) != Some(&at));
            let (tone, name) = match node.step {
                Step::Unit(Unit::Function(id)) => (Tone::Plain, self.model.rows[id].name.clone()),
                Step::Unit(Unit::Cycle(index)) => (Tone::Plain, format!("<cycle {}>", index + 1)),
                Step::Remainder(more) => (Tone::Faint, format!("({} more)", count(more as u64))),
            };
            let shows_self = !goes_up && tone == Tone::Plain;
            let of_parent = node
                .parent
                .map(|parent| percent(node.samples, tree.nodes[parent].samples));
            rows.push([
                tone.of(self.share(node.samples)),
                Tone::Heat.of(bar(node.samples, whole)),
                tone.of(of_parent.unwrap_or_default()),
                self.share(if shows_self { node.self_samples } else { 0.0 })
                    .into(),
                tone.of(if node.samples > 0.0 {
                    self.time(node.samples)
                } else {
                    String::new()
                }),
                node.calls.map(count).unwrap_or_default().into(),
                tone.of(name).after(self.branches(&continues, true)),
            ]);
            let stem = if last_child.contains_key(&Some(at)) {
                "│ "
            } else {
                "  "
            };
            for (name, samples) in self.members(node) {
                let mut row: [Cell; 7] = Default::default();
                row[3] = Tone::Faint.of(self.share(if goes_up { 0.0 } else { samples }));
                row[6] = Tone::Faint
                    .of(name)
                    .after(self.branches(&continues, false) + stem + "↻ ");
                rows.push(row);
            }
        }
        rows
    }

    fn members(&self, node: &Node) -> Vec<(String, f64)> {
        let mut members = node.members(self.model);
        let named = members.by_ref().take(MOST_MEMBERS);
        let named = named.map(|(id, samples)| (self.model.rows[id].name.clone(), samples));
        let mut listed: Vec<_> = named.collect();
        let (more, samples) = members.fold((0, 0.0), |sum, (_, own)| (sum.0 + 1, sum.1 + own));
        if more > 0 {
            listed.push((format!("({} more in the cycle)", count(more)), samples));
        }
        listed
    }

    /// The lines left of a node, or of a row under it. Where they would crowd out the names, the
    /// number of levels that are left out stands in for them.
    fn branches(&self, continues: &[bool], is_node: bool) -> String {
        let levels = continues.get(1..).unwrap_or_default();
        let most = (self.screen.width / 5).max(4);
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
