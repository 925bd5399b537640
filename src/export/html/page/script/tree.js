// Call paths, unfolded on demand as `model::tree` does: the nodes of each function are merged.

import { ROUNDING, atMost, exactly, ofFraction, sum, total } from "./bounds.js";
import { percent, range, ratio, tidy } from "./format.js";
import { ROOT } from "./graph.js";

/** @import { Scope } from "./scope.js" */
/** @import { Bounds, Edge, State } from "./types.js" */
/**
 * What one node of the graph gives to one path.
 * @typedef {object} Part
 * @property {number} node
 * @property {number} fraction Of the node's total.
 * @property {Bounds} [bounds] Of the time that comes this way, where the node's own say less.
 */
/**
 * @typedef {object} PathNode
 * @property {number} id Of a function or a cycle.
 * @property {string} path The ids from the root, joined by dots.
 * @property {PathNode | null} parent
 * @property {number} depth
 * @property {Required<Part>[]} parts
 * @property {number} samples
 * @property {number} self Upwards, only a root has any.
 * @property {Bounds} bounds
 * @property {number | null} calls
 * @property {boolean} isInferred
 * @property {PathNode[]} [children]
 */

/** A path with less of its root's time than this is no longer the hot one. */
const SCATTERED = 0.05;

export class Tree {
  #hasStacks;

  /** @param {Scope} scope @param {boolean} hasStacks @param {Pick<State, "up" | "root">} state */
  constructor(scope, hasStacks, { up, root }) {
    this.scope = scope;
    this.graph = scope.graph;
    this.up = up;
    this.#hasStacks = hasStacks;
    const { ids, outermost } = this.graph.data;
    /** @type {Part[]} */
    const parts = [];
    if (root !== null) {
      const start = up ? root : (scope.rowOf[root]?.cycle ?? root);
      ids.forEach((id, node) => {
        if (id === start && node !== ROOT && outermost[node] > 0)
          parts.push({ node, fraction: outermost[node] });
      });
    } else if (up) {
      for (let node = ROOT + 1; node < ids.length; node++) {
        const [own, total] = [this.graph.own[node], this.graph.totals[node]];
        const isLeaf = !hasStacks && this.graph.linksFrom(node).length === 0;
        const fraction = total > 0 ? own / total : 1;
        if (own > 0 || isLeaf) parts.push({ node, fraction, bounds: this.graph.ownBoundsAt(node) });
      }
    }
    const isFromTop = root === null && !up;
    const first = isFromTop ? this.#callees([{ node: ROOT, fraction: 1 }]) : parts;
    this.roots = this.#branches(null, first);
    for (const node of this.roots) {
      if (!isFromTop) this.#countCalls(node, this.#entering(node.id));
      if (up) node.self = scope.rowOf[node.id]?.self ?? 0;
    }
    this.#rank(this.roots);
  }

  /** Heaviest first. @param {PathNode} node */
  children(node) {
    if (node.children) return node.children;
    const onward = this.up ? this.#callers(node.parts) : this.#callees(node.parts);
    return (node.children = this.#rank(this.#branches(node, onward)));
  }

  /** @param {PathNode} node */
  isCertain({ bounds, samples }) {
    return this.scope.confirms(bounds, samples);
  }

  /** Of the whole, or the range of that if it is an estimate. @param {PathNode} node */
  share(node) {
    const whole = this.scope.samples;
    return this.isCertain(node) ? percent(node.samples, whole) : range(node.bounds, whole);
  }

  /** @param {string} path */
  find(path) {
    /** @type {PathNode | undefined} */
    let node;
    for (const step of path.split(".")) {
      node = (node ? this.children(node) : this.roots).find(({ id }) => String(id) === step);
      if (!node) break;
    }
    return node;
  }

  /** The node at `path` if that is the function's, or else a heavy one that is. @param {Pick<State, "fn" | "path">} state */
  selected({ fn, path }) {
    if (fn === null) return undefined;
    const named = this.find(path);
    if (named && this.functionOf(named) === fn) return named;
    return this.up ? this.find(String(fn)) : this.#heaviest(fn);
  }

  /** Each step takes the branch with most of the function's self time, or of its total if it has none. @param {number} id */
  #heaviest(id) {
    const towards = this.towards((other) => other === id, (this.scope.rowOf[id]?.self ?? 0) > 0);
    let [node] = towards(this.roots);
    while (node && node.id !== id) [node] = towards(this.children(node));
    return node;
  }

  /**
   * Picks the nodes that are of a chosen function or lead to one, those with most of its time first.
   * @param {(id: number) => boolean} isChosen @param {boolean} [bySelf] Downwards, only self time counts.
   * @returns {(nodes: PathNode[]) => PathNode[]}
   */
  towards(isChosen, bySelf = false) {
    const { graph } = this;
    const { data, own, totals } = graph;
    /** @param {number} node */
    const weightOf = (node) => {
      if (!isChosen(data.ids[node]) || (this.#hasStacks && totals[node] === 0)) return null;
      return bySelf ? own[node] : totals[node] * data.outermost[node];
    };
    const weights = this.up
      ? graph.within(isChosen).map((part, node) => (part > 0 ? part * totals[node] : -1))
      : graph.below(weightOf);
    const leads = (/** @type {PathNode} */ { parts }) => parts.some((it) => weights[it.node] >= 0);
    /** @param {PathNode} node */
    const weight = ({ parts }) => sum(parts, (it) => it.fraction * Math.max(0, weights[it.node]));
    return (nodes) => nodes.filter(leads).sort((a, b) => weight(b) - weight(a));
  }

  /** Whether the profile proves that no other way on from its parent has more time. @param {PathNode} node */
  isSurelyHeaviest(node) {
    const { parent, bounds } = node;
    const siblings = (parent ? this.children(parent) : this.roots).filter((it) => it !== node);
    const rivals = [parent?.self ?? 0, ...siblings.map((it) => it.bounds.most)];
    const outweighs = (/** @type {number} */ rival) => rival <= bounds.least * (1 + ROUNDING);
    return bounds.least > 0 && rivals.every(outweighs);
  }

  /** From the heaviest root, by the heaviest child, to where the time is spent or has scattered. */
  hotPath() {
    const path = [];
    const least = SCATTERED * (this.roots[0]?.samples ?? 0);
    for (let [node] = this.roots; node?.samples > least; [node] = this.children(node)) {
      path.push(node);
      if (!this.up && node.self > (this.children(node)[0]?.samples ?? 0)) break;
    }
    return path;
  }

  /** For a cycle, its hottest member. @param {PathNode} node */
  functionOf({ id }) {
    return id >= 0 ? id : (this.scope.rows.find(({ cycle }) => cycle === id)?.id ?? null);
  }

  /** @param {Part[]} parts @returns {Part[]} */
  #callees(parts) {
    const { callees, shares } = this.graph.data;
    return parts.flatMap(({ node, fraction }) =>
      Array.from(this.graph.linksFrom(node), (link) => ({
        node: callees[link],
        fraction: fraction * shares[link],
      })),
    );
  }

  /** @param {Required<Part>[]} parts @returns {Part[]} */
  #callers(parts) {
    const { graph } = this;
    const { callers, shares } = graph.data;
    const onward = [];
    for (const { node, fraction, bounds } of parts) {
      for (const [caller, links] of Map.groupBy(graph.linksTo(node), (link) => callers[link])) {
        if (caller === ROOT) continue;
        const share = sum(links, (link) => shares[link]);
        onward.push({
          node: caller,
          fraction: ratio(fraction * share * graph.totals[node], graph.totals[caller]),
          bounds: ofFraction(bounds, share),
        });
      }
    }
    return onward;
  }

  /** One for each function, by id. @param {PathNode | null} parent @param {Part[]} onward */
  #branches(parent, onward) {
    const { graph } = this;
    // A part of a recording keeps the nodes of the whole.
    const kept = onward.filter(({ node }) => !this.#hasStacks || graph.totals[node] > 0);
    const byNode = Map.groupBy(
      kept.sort((a, b) => a.node - b.node),
      ({ node }) => node,
    );
    const parts = Array.from(byNode, ([node, same]) => {
      const fraction = sum(same, (part) => part.fraction);
      const own = ofFraction(graph.boundsAt(node), fraction);
      const carried = same.flatMap((part) => part.bounds ?? []);
      return { node, fraction, bounds: carried.length ? atMost(total(carried), own.most) : own };
    });
    const byId = Map.groupBy(parts, ({ node }) => graph.data.ids[node]);
    return Array.from(byId, ([id, parts]) => this.#node(parent, id, parts));
  }

  /** @param {PathNode | null} parent @param {number} id @param {Required<Part>[]} parts */
  #node(parent, id, parts) {
    const { graph } = this;
    const samples = tidy(sum(parts, ({ node, fraction }) => fraction * graph.totals[node]));
    /** @type {PathNode} */
    const node = {
      id,
      path: parent ? `${parent.path}.${id}` : String(id),
      parent,
      depth: parent ? parent.depth + 1 : 0,
      parts,
      samples,
      self: this.up ? 0 : sum(parts, ({ node, fraction }) => fraction * graph.own[node]),
      bounds: this.#hasStacks
        ? exactly(samples)
        : atMost(total(parts.map((part) => part.bounds)), parent?.bounds.most ?? Infinity),
      calls: null,
      isInferred: false,
    };
    if (this.#hasStacks || (this.up && !parent)) return node;
    const [caller, callee] = this.up ? [id, parent?.id ?? id] : [parent?.id ?? null, id];
    this.#countCalls(
      node,
      this.scope.edgesInto(callee).filter((edge) => edge[0] === caller),
    );
    return node;
  }

  /** The calls that reach a function or a cycle from outside it. @param {number} id */
  #entering(id) {
    if (this.#hasStacks) return [];
    const isInside = (/** @type {number | null} */ caller) =>
      caller === id || this.scope.rowOf[caller ?? -1]?.cycle === id;
    return this.scope.edgesInto(id).filter(([caller]) => !isInside(caller));
  }

  /** @param {PathNode} node @param {Edge[]} edges */
  #countCalls(node, edges) {
    const counted = edges.flatMap(([, , calls]) => calls ?? []);
    node.calls = counted.length > 0 ? counted.reduce((a, b) => a + b) : null;
    node.isInferred = node.parent !== null && edges.some((edge) => edge[3]);
  }

  /** Ties go as in the terminal: by calls, then functions by rank, then cycles. @param {PathNode[]} nodes */
  #rank(nodes) {
    const { rows, rowOf } = this.scope;
    const rank = (/** @type {PathNode} */ { id }) => rowOf[id]?.rank ?? rows.length - id;
    return nodes.sort(
      (a, b) => b.samples - a.samples || (b.calls ?? -1) - (a.calls ?? -1) || rank(a) - rank(b),
    );
  }
}
