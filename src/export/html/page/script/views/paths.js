// The tree of call paths, top down or bottom up.

import { assign, button, clamp, fill, h, onKeys } from "../dom.js";
import { doubts } from "../doubts.js";
import { count, percent, range } from "../format.js";
import { Grid, cell, headingRow, setWidths } from "../grid.js";
import { partPicker } from "../narrowing.js";
import { Outline } from "../outline.js";
import { NOTHING, directionSwitch, empty, inferred, meter, searchBox, tag } from "../parts.js";
import { searchResult } from "../search.js";
import { toFunction } from "../steps.js";

/** @import { Line } from "../outline.js" */
/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */
/** @import { PathNode } from "../tree.js" */

/** A path is indented by a level for so many pixels of the window's width. */
const PIXELS_FOR_A_LEVEL = 56;

/** @param {Report} report @param {Store} store @returns {View} */
export function pathsView(report, store) {
  /** @type {Outline} */
  let outline;
  /** @type {Line[]} */
  let lines = [];

  /** @param {PathNode} node */
  function select(node) {
    const fn = outline.tree.functionOf(node);
    store.adjust({ fn, path: node.path, line: null, instruction: null });
  }

  /** @param {Line} line */
  function toggle(line) {
    const node = outline.toggle(line);
    if (node) select(node);
  }

  /** A deep path starts again at the left, and says how many levels that leaves out. @param {Line} line */
  function nameOf({ depth, node, folded, edge }) {
    const levels = clamp(Math.floor(innerWidth / PIXELS_FOR_A_LEVEL), 4, 40);
    const skipped = depth - (depth % levels);
    const isBranch = folded || (node && outline.isBranch(node));
    const name = cell(
      "named indented",
      h("span", { class: isBranch ? "twisty branch" : "twisty", "aria-hidden": true }),
      folded && h("span", "label", `(${count(folded.length)} more)`),
      ...(node ? report.named(node.id) : edge ? report.named(edge[0] ?? edge[1]) : []),
      node?.isInferred && inferred(),
      edge &&
        tag("own caller", `Recursive calls are counted, but no ${report.noun} is attributed to them`),
      skipped > 0 && tag(`level ${depth + 1}`),
    );
    assign(name, { "--depth": depth - skipped });
    return name;
  }

  const hasCalls = report.whole.rows.some((row) => row.calls !== null);
  const whole = () => outline.tree.scope.samples;
  /** @type {(import("../grid.js").Column & {draw(line: Line): import("../dom.js").Child})[]} */
  const columns = [
    {
      title: "Total",
      hint: "Of the whole",
      width: "clamp(64px, 11vw, 160px)",
      draw: ({ node, samples }) => meter(node?.self ?? 0, samples, whole()),
    },
    {
      title: "Range",
      hint: "The lowest and highest possible value of an estimated total",
      classes: "number faint",
      width: "76px",
      draw: ({ node }) => node && !outline.tree.isCertain(node) && range(node.bounds, whole()),
    },
    {
      title: "Of parent",
      classes: "number optional",
      width: "56px",
      draw: ({ parent, samples }) => parent && percent(samples, parent.samples),
    },
    {
      title: "Self",
      classes: "number optional",
      width: "48px",
      draw: ({ node }) => percent(node?.self ?? 0, whole()),
    },
    {
      title: report.timeTitle,
      classes: "number optional",
      width: "60px",
      draw: ({ samples }) => samples > 0 && report.time(samples),
    },
    {
      title: "Calls",
      hint: "Calls between the two functions, summed over all paths",
      classes: "number optional",
      width: `max(48px, ${report.callDigits * 7.5}px)`,
      draw: ({ node, edge }) => count(node?.calls ?? edge?.[2] ?? null),
    },
  ];
  const isNeeded = { Range: !report.hasStacks && hasCalls, Calls: hasCalls };
  const shown = columns.filter(({ title }) => Reflect.get(isNeeded, title) ?? true);
  const headings = [...shown, { title: "Function", width: "minmax(0, 1fr)" }];

  /** @param {number} index */
  function draw(index) {
    const line = lines[index];
    const isBranch = line.node && outline.isBranch(line.node);
    const attributes = {
      class: line.node ? "row" : line.folded ? "row remainder" : "row faint",
      "data-match": outline.isMatch(line) ? "" : null,
      "aria-level": line.depth + 1,
      "aria-expanded": line.folded ? false : isBranch ? outline.isOpen(line) : null,
    };
    const cells = shown.map(({ classes = "", draw }) => cell(classes, draw(line)));
    return h("div", attributes, ...cells, nameOf(line));
  }

  /** @type {Grid} */
  const grid = new Grid({
    id: "paths",
    label: "Call paths",
    role: "treegrid",
    heading: headingRow(headings),
    draw,
    pick(index, click) {
      const line = lines[index];
      const isToggle =
        click?.target instanceof Element && click.target.closest(".branch, .remainder");
      if (isToggle) toggle(line);
      else if (line.node) select(line.node);
      else grid.show(lines.length, index);
    },
  });
  setWidths(grid.element, headings);
  onKeys(grid.element, {
    ArrowRight() {
      const line = lines[grid.cursor];
      const next = lines[grid.cursor + 1];
      if (line && !outline.isOpen(line)) toggle(line);
      else if (next?.node && next.parent === line?.node) select(next.node);
    },
    ArrowLeft() {
      const line = lines[grid.cursor];
      if (line?.node && outline.isOpen(line) && outline.isBranch(line.node)) toggle(line);
      else if (line?.parent) select(line.parent);
    },
  });

  const search = searchBox(store, () => {
    grid.element.focus();
    const first = lines.find((line) => outline.isMatch(line))?.node;
    if (first) select(first);
  });
  const status = h("span", { class: "faint", role: "status" });
  const direction = directionSwitch(store);
  const picker = partPicker(report, store);
  const reroot = button("", () =>
    store.go({ root: store.state.root === null ? store.state.fn : null, path: "" }),
  );
  const basis = report.hasStacks
    ? report.isMeasured && "Measured stacks"
    : hasCalls
      ? "From the counts of calls"
      : "No calls were counted; code built with -pg counts them";
  const note = h("span", "aside", basis);
  const nothing = h("div");
  const footer = h("div", "notes");

  /** @param {State} state */
  function update(state) {
    const tree = report.tree(state);
    const isNew = outline?.tree !== tree || outline.search !== state.search;
    if (isNew) {
      outline = new Outline(tree, report, state);
      fill(status, searchResult(report, tree.scope, state.search));
    }
    search.value = state.search;
    note.hidden = state.search !== "";
    const selected = tree.selected(state);
    lines = outline.lines(selected);
    direction.update(state);
    picker.update(state);
    reroot.hidden = state.fn === null && state.root === null;
    fill(reroot, state.root === null ? "Start at the selection" : "Show all paths");
    fill(footer, doubts(report, tree.scope));
    grid.element.hidden = lines.length === 0;
    const reason = state.root === null ? NOTHING : `${report.name(state.root)} did not run here.`;
    fill(nothing, lines.length === 0 && empty("No call paths", reason));
    const cursor = selected ? lines.findIndex(({ node }) => node === selected) : -1;
    const isFinding = isNew && state.search && !outline.isMatch({ node: selected });
    grid.show(
      lines.length,
      cursor,
      isFinding ? lines.findIndex((it) => outline.isMatch(it)) : cursor,
    );
  }
  const toolbar = h(
    "div",
    "toolbar",
    search,
    direction.element,
    picker.element,
    reroot,
    status,
    note,
  );
  return {
    element: h("div", "view paths", toolbar, grid.element, nothing, footer),
    focus: grid.element,
    update,
    onward: (state) => toFunction(report, state),
    keys: { u: direction.toggle },
  };
}
