// Call paths, unfolded on demand from the samples that each call carries, as `view::tree` does.
// A unit is a function that is in no cycle, by its id, or a whole cycle, as -1 - its index.

import { counted, ratio } from "./format.js";

/** @import { Report, Scope } from "./report.js" */
/** @import { State } from "./types.js" */
/** @typedef {{unit: number, calls: number | null, samples: number}} Link */
/**
 * @typedef {object} PathNode
 * @property {number} unit
 * @property {string} path The units from the root, joined by dots.
 * @property {PathNode | null} parent
 * @property {number} depth
 * @property {number} samples
 * @property {number} self
 * @property {number | null} calls
 * @property {boolean} isMember It stands for a function's own time within the cycle above it.
 * @property {PathNode[]} [children]
 */

/** Below this fraction of a unit's samples, a difference is rounding. */
const ROUNDING = 1e-9;
const DEEPEST_HOT_PATH = 40;

export class Tree {
  /** @type {Map<number, Link[]>} */
  #callees = new Map();
  /** @type {Map<number, Link[]>} */
  #callers = new Map();

  /** @param {Report} report @param {Pick<State, "profile" | "up" | "root">} state */
  constructor(report, { profile, up, root }) {
    this.report = report;
    this.scope = report.scope(profile);
    this.up = up;
    /** @type {Map<number, number>} */
    const entries = new Map();
    for (const [caller, callee, calls, samples] of this.scope.edges) {
      const [from, to] = [caller === null ? null : this.#unitOf(caller), this.#unitOf(callee)];
      if (from === to) continue;
      if (from === null || up || root !== null) entries.set(to, (entries.get(to) ?? 0) + calls);
      if (from === null) continue;
      append(this.#callees, from, { unit: to, calls, samples });
      append(this.#callers, to, { unit: from, calls, samples });
    }

    const starts = root === null ? this.scope.rows.map((row) => row.id) : [root];
    const links = [...new Set(starts.map((id) => this.#unitOf(id)))].flatMap((unit) => {
      const { self, total } = this.#cost(unit);
      const samples = root !== null ? total : up ? self : this.#uncalled(unit);
      const isRoot =
        samples > 0 || root !== null || !(up ? this.#callees : this.#callers).has(unit);
      return isRoot ? [{ unit, calls: entries.get(unit) ?? null, samples }] : [];
    });
    this.roots = ranked(links).map((link) => this.#node(null, link, link.samples));
  }

  /** @param {PathNode} node */
  hasChildren({ unit, isMember }) {
    return !isMember && (this.up ? this.#callers.has(unit) : unit < 0 || this.#callees.has(unit));
  }

  /** Heaviest first. @param {PathNode} node */
  children(node) {
    if (node.children) return node.children;
    const scale = ratio(node.samples, this.#cost(node.unit).total);
    const links = node.isMember ? [] : (this.up ? this.#callers : this.#callees).get(node.unit);
    const called = ranked(links ?? []).map((link) => this.#node(node, link, scale * link.samples));
    const members = (this.up ? [] : this.#members(node.unit)).map((unit) => {
      const self = scale * this.#cost(unit).self;
      return { ...this.#node(node, { unit, calls: null }, self), self, isMember: true };
    });
    node.children = [...called, ...members].sort((a, b) => b.samples - a.samples);
    return node.children;
  }

  /** @param {string} path */
  find(path) {
    /** @type {PathNode | undefined} */
    let node;
    for (const step of path.split(".")) {
      node = (node ? this.children(node) : this.roots).find(({ unit }) => String(unit) === step);
      if (!node) break;
    }
    return node;
  }

  /** The node at `path` if that is the function's, or else a heavy one that is. @param {State} state */
  selected({ fn, path }) {
    if (fn === null) return undefined;
    const named = this.find(path);
    if (named && this.functionOf(named) === fn) return named;
    const way = [this.#unitOf(fn)];
    if (this.up) return this.find(way.join("."));
    const isStart = (/** @type {number} */ unit) =>
      this.roots.length === 1 && this.roots[0].unit === unit;
    for (let [unit] = way; !isStart(unit);) {
      const [heaviest] = ranked(this.#callers.get(unit) ?? []);
      if (!heaviest || this.#uncalled(unit) > heaviest.samples) break;
      way.push((unit = heaviest.unit));
    }
    return this.find([...way.reverse(), ...(this.#unitOf(fn) < 0 ? [fn] : [])].join("."));
  }

  /** From the heaviest root, by the heaviest child, to where a function itself outweighs it. */
  hotPath() {
    const path = [];
    for (
      let [node] = this.roots;
      node?.samples > 0 && path.length < DEEPEST_HOT_PATH;
      [node] = this.children(node)
    ) {
      path.push(node);
      if (!this.up && node.unit >= 0 && node.self > (this.children(node)[0]?.samples ?? 0)) break;
    }
    return path;
  }

  /** For a cycle, its hottest member. @param {PathNode} node */
  functionOf({ unit }) {
    return this.#members(unit)[0] ?? unit;
  }

  /** @param {PathNode} node */
  name(node) {
    if (node.unit >= 0) return this.report.name(node.unit);
    return `cycle ${-node.unit} (${counted(this.#members(node.unit).length, "function")})`;
  }

  /** @param {number} id */
  #unitOf(id) {
    const cycle = this.scope.rowOf[id]?.cycle ?? null;
    return cycle === null ? id : -1 - cycle;
  }

  /** @param {number} unit */
  #members(unit) {
    return unit < 0 ? this.scope.cycles[-1 - unit][0] : [];
  }

  /** @param {number} unit */
  #cost(unit) {
    if (unit >= 0) return this.scope.rowOf[unit] ?? { self: 0, total: 0 };
    const [, self, total] = this.scope.cycles[-1 - unit];
    return { self, total };
  }

  /** The samples that no known caller accounts for. @param {number} unit */
  #uncalled(unit) {
    const { total } = this.#cost(unit);
    const rest = (this.#callers.get(unit) ?? []).reduce((rest, link) => rest - link.samples, total);
    return rest > total * ROUNDING ? rest : 0;
  }

  /** @param {PathNode | null} parent @param {Omit<Link, "samples">} link @param {number} samples @returns {PathNode} */
  #node(parent, { unit, calls }, samples) {
    const { self, total } = this.#cost(unit);
    const ownUpwards = parent ? 0 : self;
    return {
      unit,
      calls,
      samples,
      parent,
      path: parent ? `${parent.path}.${unit}` : String(unit),
      depth: parent ? parent.depth + 1 : 0,
      self: this.up ? ownUpwards : self * ratio(samples, total),
      isMember: false,
    };
  }
}

/** @param {Map<number, Link[]>} lists @param {number} unit @param {Link} link */
function append(lists, unit, link) {
  if (!lists.get(unit)?.push(link)) lists.set(unit, [link]);
}

/** One link for each unit, heaviest first. @param {Link[]} links */
function ranked(links) {
  /** @type {Map<number, Link>} */
  const merged = new Map();
  for (const link of links) {
    const { unit, calls, samples } = link;
    const seen = merged.get(unit);
    merged.set(
      unit,
      seen
        ? { unit, calls: (seen.calls ?? 0) + (calls ?? 0), samples: seen.samples + samples }
        : link,
    );
  }
  return [...merged.values()].sort(
    (a, b) => b.samples - a.samples || (b.calls ?? 0) - (a.calls ?? 0),
  );
}
