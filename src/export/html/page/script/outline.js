// The lines that a tree of call paths shows: what is open, and what is too small or does not match.

import { ROUNDING, sum } from "./bounds.js";

/** @import { PathNode, Tree } from "./tree.js" */
/**
 * A line stands for one of three things.
 * @typedef {object} Line
 * @property {PathNode | null} parent
 * @property {number} depth
 * @property {number} samples
 * @property {PathNode} [node]
 * @property {PathNode[]} [folded] The branches below `--min-percent`, or that lead to no match.
 * @property {import("./types.js").Edge} [edge] Upwards, a call to oneself or to a member of a cycle.
 */

/** A search opens so many nodes, beginning with the way to its heaviest match. */
const MOST_OPENED = 500;

export class Outline {
  #opened;
  /** The nodes whose small branches were asked for; null stands for the top. @type {Set<PathNode | null>} */
  #unfolded = new Set();
  #least;
  #listsOwnCallers;
  /** Both are undefined without a search. */
  #matches;
  #towardsMatches;

  /** @param {Tree} tree @param {import("./report.js").Report} report @param {import("./types.js").State} state */
  constructor(tree, report, { root, search }) {
    this.tree = tree;
    this.search = search;
    this.#matches = search ? report.matcher(search) : undefined;
    this.#towardsMatches = this.#matches && tree.towards(this.#matches);
    this.#opened = new Set(search ? this.#waysToMatches() : tree.hotPath());
    const least = (tree.scope.samples * report.data.minPercent) / 100;
    const start = root !== null ? tree.roots[0] : undefined;
    this.#least = Math.min(least, start?.samples ?? least) * (1 - ROUNDING);
    this.#listsOwnCallers = tree.up && !report.hasStacks;
  }

  /** @param {Pick<Line, "node">} line */
  isMatch({ node }) {
    return node !== undefined && (this.#matches?.(node.id) ?? false);
  }

  #waysToMatches() {
    /** @param {PathNode[]} nodes */
    const onTheWay = (nodes) =>
      (this.#towardsMatches?.(nodes) ?? []).filter((node) => !this.isMatch({ node })).reverse();
    const [opened, pending] = [/** @type {PathNode[]} */ ([]), onTheWay(this.tree.roots)];
    for (let node; opened.length < MOST_OPENED && (node = pending.pop());) {
      opened.push(node);
      for (const child of onTheWay(this.tree.children(node))) pending.push(child);
    }
    return opened;
  }

  /** Whether a search still chooses among what hangs below a node. @param {PathNode | null} node */
  #isAboveMatches(node) {
    for (; node && this.search; node = node.parent) if (this.isMatch({ node })) return false;
    return this.search !== "";
  }

  /** @param {PathNode} node */
  isBranch(node) {
    return this.tree.children(node).length + this.#ownCallers(node).length > 0;
  }

  /** @param {Line} line */
  isOpen({ node }) {
    return node !== undefined && this.#opened.has(node);
  }

  /** Opens or closes a line, and gives the node to select. @param {Line} line */
  toggle({ node, parent, folded }) {
    if (folded) this.#unfolded.add(parent);
    if (node && !this.#opened.delete(node)) this.#opened.add(node);
    return node ?? folded?.[0];
  }

  /** @param {PathNode} [selected] It is listed, however small. */
  lines(selected) {
    const way = new Set();
    for (let node = selected ?? null; node; node = node.parent) {
      way.add(node);
      if (node.parent) this.#opened.add(node.parent);
    }
    const lines = [];
    const pending = this.#below(null, way).reverse();
    for (let line; (line = pending.pop());) {
      lines.push(line);
      if (line.node && this.isOpen(line))
        for (const next of this.#below(line.node, way).reverse()) pending.push(next);
    }
    return lines;
  }

  /** @param {PathNode | null} parent @param {Set<PathNode>} way @returns {Line[]} */
  #below(parent, way) {
    const place = { parent, depth: parent ? parent.depth + 1 : 0 };
    const nodes = parent ? this.tree.children(parent) : this.tree.roots;
    const found = this.#isAboveMatches(parent) ? this.#towardsMatches?.(nodes) : undefined;
    const listed = new Set([
      ...(found ?? nodes.filter((node) => node.samples >= this.#least)),
      ...nodes.filter((node) => way.has(node) || this.#unfolded.has(parent)),
    ]);
    const folded = nodes.filter((node) => !listed.has(node));
    const samples = sum(folded, (node) => node.samples);
    return [
      ...(parent ? this.#ownCallers(parent) : []).map((edge) => ({ ...place, edge, samples: 0 })),
      ...[...listed].map((node) => ({ ...place, node, samples: node.samples })),
      ...(folded.length > 0 ? [{ ...place, folded, samples }] : []),
    ];
  }

  /** A path passes through a cycle as a whole, and so hides who calls a member. @param {PathNode} node */
  #ownCallers({ id }) {
    const { scope } = this.tree;
    if (!this.#listsOwnCallers || id < 0) return [];
    const isMember = scope.rowOf[id]?.cycle !== null;
    const edges = scope
      .edgesInto(id)
      .filter(([caller]) => caller === id || (isMember && caller !== null));
    return edges.sort((a, b) => (b[2] ?? 0) - (a[2] ?? 0));
  }
}
