// A function's callers and callees: the first level of `--callers` and of `--call-paths`.

import { h } from "../dom.js";
import { basisOfTotals } from "../doubts.js";
import { count, percent } from "../format.js";
import { cycleTag, gauge, inferred, link } from "../parts.js";
import { selecting } from "../state.js";
import { Tree } from "../tree.js";

/** @import { Report } from "../report.js" */
/** @import { Scope } from "../scope.js" */
/** @import { PathNode } from "../tree.js" */
/** @import { Edge, Row } from "../types.js" */
/**
 * @typedef {object} Neighbour
 * @property {number | null} id Null for a caller outside the image.
 * @property {number | null} calls
 * @property {PathNode} [node] None where calls are counted, but no time follows them.
 * @property {boolean} [isRecursive]
 */

const MOST_NEIGHBOURS = 100;

/** The most frequent first. @param {Scope} scope @param {Edge[]} edges @param {0 | 1} end @returns {Neighbour[]} */
function countedOnly(scope, edges, end) {
  const all = edges.map((edge) => ({
    id: edge[end],
    calls: edge[2],
    isRecursive: scope.isRecursive(edge),
  }));
  return all.sort((a, b) => (b.calls ?? 0) - (a.calls ?? 0));
}

/** A cycle is timed as one, so the callers of a member have only their counts. @param {Tree} tree @param {Row} row */
function callersOf(tree, { id, cycle }) {
  const nodes = cycle === null && tree.roots[0] ? tree.children(tree.roots[0]) : [];
  const timed = new Set(nodes.map((node) => node.id));
  const others = tree.scope
    .edgesInto(id)
    .filter(([caller]) => caller === null || !timed.has(caller));
  const neighbours = nodes.map((node) => ({ id: node.id, calls: node.calls, node }));
  return [...neighbours, ...countedOnly(tree.scope, others, 0)];
}

/** A call into a cycle is named after the member that gets most of them. @param {Tree} tree @param {Row} row */
function calleesOf(tree, { id, cycle }) {
  const { scope } = tree;
  const edges = scope.edges.filter(([caller]) => caller === id);
  const called = countedOnly(scope, edges, 1);
  const own = cycle === null ? tree.roots[0] : tree.selected({ fn: id, path: "" });
  const cycleOf = (/** @type {number | null} */ id) => scope.rowOf[id ?? -1]?.cycle;
  const nodes = (own ? tree.children(own) : []).filter(
    (it) => cycle === null || cycleOf(it.id) !== cycle,
  );
  const neighbours = nodes.map((node) => {
    const member = node.id < 0 ? called.find((it) => cycleOf(it.id) === node.id) : undefined;
    return { id: member?.id ?? tree.functionOf(node), calls: node.calls, node };
  });
  return [...neighbours, ...called.filter((it) => it.isRecursive)];
}

/** Its share of the whole or the range of that, and its share of its parent. @param {Tree} tree @param {PathNode} node */
function shares(tree, node) {
  const ofParent = node.parent?.samples ?? 0;
  if (tree.isCertain(node) && node.parent && tree.isCertain(node.parent))
    return [tree.share(node), gauge(0, node.samples, ofParent)];
  return [tree.share(node), node.samples > 0 && `≈${percent(node.samples, ofParent)}`];
}

/** @param {Report} report @param {import("../state.js").Store} store @param {Row} row @param {"Callers" | "Callees"} title */
export function neighbours(report, store, row, title) {
  const up = title === "Callers";
  const tree = new Tree(report.scope(store.state), report.hasStacks, { up, root: row.id });
  /** @type {Neighbour[]} */
  const all = up ? callersOf(tree, row) : calleesOf(tree, row);
  const rows = all.slice(0, MOST_NEIGHBOURS).map(({ id, calls, node, isRecursive }) => {
    const figures = node
      ? shares(tree, node)
      : ["", isRecursive && h("span", "faint", "recursive")];
    const cells = [count(calls), ...figures].map((it) => h("span", "number", it));
    if (id === null) return h("div", "row", h("span", "faint clip", "outside the image"), ...cells);
    const cycle = node && node.id < 0 && cycleTag(node.id);
    const name = h("span", "named", ...report.named(id), cycle, node?.isInferred && inferred());
    return link(store, selecting(id), "row", name, ...cells);
  });
  const more = all.length - rows.length;
  const note =
    more > 0 ? `And ${count(more)} more, under Call paths.` : rows.length === 0 && "None seen.";
  const heading = h(
    "div",
    "row heading",
    h("h3", {}, title),
    h("span", "number", !report.hasStacks && "Calls"),
    h("span", { class: "number", title: `Of the whole. ${basisOfTotals(report)}` }, "Total"),
    h("span", { class: "number", title: "Of the selected function's total" }, "Share"),
  );
  const attributes = {
    "aria-label": title,
    class: report.hasStacks ? "measured" : null,
    "--digits": report.callDigits,
  };
  return h("section", attributes, heading, ...rows, note && h("p", "faint", note));
}
