// The tree of call paths, top down or bottom up.

import { assign, button, fill, h, onKeys } from "../dom.js";
import { count, percent } from "../format.js";
import { Grid, cell, headingRow } from "../grid.js";
import { ESTIMATE, directionSwitch, empty, label, meter, profilePicker, tag } from "../parts.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */
/** @import { PathNode, Tree } from "../tree.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function pathsView(report, store) {
  /** @type {Tree} */
  let tree;
  /** @type {Set<PathNode>} */
  let opened = new Set();
  /** @type {PathNode[]} */
  let rows = [];

  /** @param {PathNode} node */
  const select = (node) =>
    store.adjust({ fn: tree.functionOf(node), path: node.path, line: null, instruction: null });

  /** @param {PathNode} node */
  function toggle(node) {
    if (!opened.delete(node)) opened.add(node);
    select(node);
  }

  /** @param {number} index */
  function draw(index) {
    const node = rows[index];
    const whole = tree.scope.samples;
    const isBranch = tree.hasChildren(node);
    const twisty = h("span", { class: isBranch ? "twisty branch" : "twisty", "aria-hidden": true });
    const name = cell(
      "named indented",
      twisty,
      label(tree.name(node), node.unit < 0 ? undefined : report.fullName(node.unit)),
      node.isMember && tag("self", "The function's own time within the cycle"),
    );
    assign(name, { "--depth": node.depth });
    const attributes = {
      class: "row",
      "aria-level": node.depth + 1,
      "aria-expanded": isBranch ? opened.has(node) : null,
    };
    return h(
      "div",
      attributes,
      name,
      cell("", meter(node.self, node.samples, whole)),
      cell("number", node.parent && percent(node.samples, node.parent.samples)),
      cell("number optional", percent(node.self, whole)),
      cell("number optional", node.samples > 0 && report.time(node.samples)),
      cell("number optional", count(node.calls)),
    );
  }

  const heading = headingRow([
    { title: "Function" },
    { title: "Of the whole" },
    { title: "Of parent", classes: "number" },
    { title: "Self", classes: "number optional" },
    { title: "Time", classes: "number optional" },
    {
      title: "Calls",
      classes: "number optional",
      hint: "Between the two functions, on all paths together",
    },
  ]);
  const grid = new Grid({
    id: "paths",
    label: "Call paths",
    role: "treegrid",
    heading,
    draw,
    pick: (index, target) => (target?.matches(".branch") ? toggle : select)(rows[index]),
    open: (index, target) =>
      target?.matches(".branch") ? toggle(rows[index]) : store.go({ view: "functions" }),
  });
  onKeys(grid.element, {
    ArrowRight() {
      const node = rows[grid.cursor];
      if (!node || !tree.hasChildren(node)) return;
      if (opened.has(node)) select(tree.children(node)[0]);
      else toggle(node);
    },
    ArrowLeft() {
      const node = rows[grid.cursor];
      if (opened.has(node) && tree.hasChildren(node)) toggle(node);
      else if (node?.parent) select(node.parent);
    },
  });

  function listRows() {
    const least = (tree.scope.samples * report.data.minPercent) / 100;
    const pending = tree.roots.toReversed();
    rows = [];
    for (let node; (node = pending.pop());) {
      if (node.samples < least) continue;
      rows.push(node);
      if (opened.has(node))
        for (const child of tree.children(node).toReversed()) pending.push(child);
    }
  }

  const direction = directionSwitch(store);
  const picker = profilePicker(report, store);
  const reroot = button("", () =>
    store.go({ root: store.state.root === null ? store.state.fn : null, path: "" }),
  );
  const note = h("span", { class: "aside", title: ESTIMATE });
  const nothing = empty(
    "No call paths",
    "This profile has neither samples nor calls. The summary says why.",
  );

  /** @param {State} state */
  function update(state) {
    if (tree !== report.tree(state)) {
      tree = report.tree(state);
      opened = new Set(tree.hotPath());
    }
    const selected = tree.selected(state);
    for (let node = selected?.parent; node; node = node.parent) opened.add(node);
    listRows();
    direction.update(state);
    picker.update(state);
    reroot.hidden = state.fn === null && state.root === null;
    fill(reroot, state.root === null ? "Start at the selection" : "Show all paths");
    const hasCalls = tree.scope.edges.length > 0;
    fill(
      note,
      hasCalls
        ? "Estimated: time is shared among callers by call count"
        : "No calls were counted; code built with -pg counts them",
    );
    grid.element.hidden = rows.length === 0;
    nothing.hidden = rows.length > 0;
    grid.show(rows.length, selected ? rows.indexOf(selected) : -1);
    grid.reveal(grid.cursor);
  }
  return {
    element: h(
      "div",
      "view paths",
      h("div", "toolbar", direction.element, picker.element, reroot, note),
      grid.element,
      nothing,
    ),
    focus: grid.element,
    update,
    onward: ({ fn }) => (fn === null ? null : { label: "Function", to: { view: "functions" } }),
    keys: { u: direction.toggle },
  };
}
