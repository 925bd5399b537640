// The stacks as `src/stacks/` has them: a graph in which every path from the root is one.

/** @import { Bounds, GraphData } from "./types.js" */

export const ROOT = 0;

/** The links that have each node at one of their ends. */
class Ends {
  /** @param {number[]} ends For each link. @param {number} nodes */
  constructor(ends, nodes) {
    this.starts = new Uint32Array(nodes + 1);
    for (const node of ends) this.starts[node + 1]++;
    for (let node = 0; node < nodes; node++) this.starts[node + 1] += this.starts[node];
    const next = this.starts.slice();
    this.links = new Uint32Array(ends.length);
    ends.forEach((node, link) => (this.links[next[node]++] = link));
  }

  /** @param {number} node */
  of(node) {
    return this.links.subarray(this.starts[node], this.starts[node + 1]);
  }
}

export class Graph {
  /** Made when first needed, and shared by all parts of a recording. @type {{from?: Ends, to?: Ends}} */
  #ends;

  /** @param {GraphData} data @param {ArrayLike<number>} [own] @param {Graph} [alike] */
  constructor(data, own = data.own, alike) {
    const { callers, callees, shares } = data;
    this.data = data;
    this.#ends = alike ? alike.#ends : {};
    this.own = own;
    this.totals = new Float64Array(own);
    for (let link = callers.length - 1; link >= 0; link--)
      this.totals[callers[link]] += shares[link] * this.totals[callees[link]];
  }

  /** The same stacks with other samples. @param {ArrayLike<number>} own */
  reweighed(own) {
    return new Graph(this.data, own, this);
  }

  /** @param {number} node */
  linksFrom(node) {
    return (this.#ends.from ??= new Ends(this.data.callers, this.totals.length)).of(node);
  }

  /** @param {number} node */
  linksTo(node) {
    return (this.#ends.to ??= new Ends(this.data.callees, this.totals.length)).of(node);
  }

  /** @param {number} node @returns {Bounds} */
  boundsAt(node) {
    const total = this.totals[node];
    return { least: this.data.least[node] ?? total, most: this.data.most[node] ?? total };
  }

  /** @param {number} node @returns {Bounds} */
  ownBoundsAt(node) {
    const [least, most] = this.data.ownBounds[node] ?? [this.own[node], this.own[node]];
    return { least, most };
  }

  /** For each node, the fraction of its time that is in or under a chosen function. @param {(id: number) => boolean} isChosen */
  within(isChosen) {
    const { ids, callers, callees, shares } = this.data;
    const within = Float64Array.from(ids, (id, node) => Number(node !== ROOT && isChosen(id)));
    callers.forEach((caller, link) => {
      within[callees[link]] = Math.min(1, within[callees[link]] + shares[link] * within[caller]);
    });
    return within;
  }

  /**
   * For each node, the weight of the chosen nodes at or below it, or -1 if it leads to none.
   * @param {(node: number) => number | null} weightOf Null for a node that is not chosen.
   */
  below(weightOf) {
    const { ids, callers, callees, shares } = this.data;
    const below = Float64Array.from(
      ids,
      (_, node) => (node === ROOT ? null : weightOf(node)) ?? -1,
    );
    for (let link = callers.length - 1; link >= 0; link--) {
      const [caller, weight] = [callers[link], below[callees[link]]];
      if (weight >= 0) below[caller] = Math.max(0, below[caller]) + shares[link] * weight;
    }
    return below;
  }
}
