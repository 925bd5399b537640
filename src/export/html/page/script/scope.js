// The numbers of the whole profile, or of a part of it.

import { INVISIBLE, tidy } from "./format.js";
import { Graph, ROOT } from "./graph.js";
import { reheated } from "./listings.js";

/** @import { Bounds, Data, Dumps, Edge, Row, ScopeData } from "./types.js" */

export class Scope {
  /** @type {Edge[] | undefined} */
  #edges;
  /** @type {Map<number, Edge[]> | undefined} */
  #byCallee;
  /** @type {Map<number, Edge[]> | undefined} */
  #byCycle;
  #listings;
  /** The samples at each spot of the code, for a part. @type {Map<number, number> | undefined} */
  spots;
  /** The page had no room for this profile's own. */
  lacksCalls = false;
  lacksCode = false;

  /** @param {Data} data @param {Omit<ScopeData, "graph">} numbers @param {Graph} graph */
  constructor(data, { samples, rows, edges, uncalled, inferred }, graph) {
    this.uncalled = uncalled;
    this.inferred = inferred;
    this.samples = samples;
    this.graph = graph;
    this.#edges = data.isMeasured ? undefined : edges;
    this.#listings = data.code.listings;
    this.hasPaths = graph.data.callers.at(-1) !== ROOT && (data.isMeasured || edges.length > 0);
    /** Hottest first. @type {Row[]} */
    this.rows = rows.map(([id, self, total, least, most, calls, cycle], rank) => {
      const isOpen = !this.confirms({ least, most }, total);
      return { id, rank, self, total, least, most, isOpen, calls, cycle };
    });
    /** @type {(Row | undefined)[]} */
    this.rowOf = new Array(data.functions.length);
    for (const row of this.rows) this.rowOf[row.id] = row;
  }

  /** Whether the bounds leave nothing but `estimate`, as far as a share could show. @param {Bounds} bounds @param {number} estimate */
  confirms({ least, most }, estimate) {
    return Math.max(most, estimate) - Math.min(least, estimate) <= this.samples * INVISIBLE;
  }

  get edges() {
    return (this.#edges ??= edgesOf(this.graph));
  }

  /** The calls to a function, or to any member of a cycle. @param {number} id */
  edgesInto(id) {
    if (id < 0) {
      this.#byCycle ??= Map.groupBy(this.edges, ([, callee]) => this.rowOf[callee]?.cycle ?? 0);
      return this.#byCycle.get(id) ?? [];
    }
    this.#byCallee ??= Map.groupBy(this.edges, ([, callee]) => callee);
    return this.#byCallee.get(id) ?? [];
  }

  /** A call to oneself or within a cycle, which carries no time. @param {Edge} edge */
  isRecursive([caller, callee]) {
    const cycle = this.rowOf[callee]?.cycle ?? null;
    return caller === callee || (cycle !== null && this.rowOf[caller ?? -1]?.cycle === cycle);
  }

  /** @param {number} id */
  listing(id) {
    const listing = this.#listings[id];
    return listing && this.spots ? reheated(listing, this.spots) : listing;
  }
}

/** @param {Data} data @param {Dumps["columns"][number]} column */
export function scopeOfDump(data, { samples, cells, spots, scope }) {
  const numbers = scope ?? withoutCalls(samples, cells);
  return Object.assign(new Scope(data, numbers, new Graph(numbers.graph)), {
    spots: spots ? new Map(spots) : undefined,
    lacksCalls: !scope,
    lacksCode: !spots,
  });
}

/** @param {number} samples @param {[id: number, self: number][]} cells @returns {ScopeData} */
function withoutCalls(samples, cells) {
  const ranked = cells.toSorted((a, b) => b[1] - a[1]);
  const ids = [0, ...ranked.map(([id]) => id)];
  return {
    samples,
    rows: ranked.map(([id, self]) => [id, self, self, self, samples, null, null]),
    edges: [],
    uncalled: [],
    inferred: [[], 0],
    graph: {
      ids,
      own: [0, ...ranked.map(([, self]) => self)],
      outermost: ids.map(() => 1),
      least: [],
      most: [],
      callers: ranked.map(() => ROOT),
      callees: ranked.map((_, at) => at + 1),
      shares: ranked.map(() => 1),
    },
  };
}

/** @param {Data} data @param {Graph} graph Of measured stacks. */
export function scopeOfStacks(data, graph) {
  const { ids, outermost } = graph.data;
  const [own, totals] = [0, 1].map(() => new Float64Array(data.functions.length));
  for (let node = ROOT + 1; node < ids.length; node++) {
    own[ids[node]] += graph.own[node];
    totals[ids[node]] += graph.totals[node] * outermost[node];
  }
  /** @type {ScopeData["rows"]} */
  const rows = [];
  totals.map(tidy).forEach((total, id) => {
    if (total > 0) rows.push([id, tidy(own[id]), total, total, total, null, null]);
  });
  rows.sort((a, b) => b[1] - a[1] || data.functions[a[0]].order - data.functions[b[0]].order);
  return new Scope(
    data,
    { samples: tidy(graph.totals[ROOT]), rows, edges: [], uncalled: [], inferred: [[], 0] },
    graph,
  );
}

/** @param {Graph} graph Of measured stacks. */
function edgesOf(graph) {
  const { ids, callers, callees, outermost } = graph.data;
  /** @type {Map<number, Edge>} */
  const edges = new Map();
  callers.forEach((caller, link) => {
    const [callee, samples] = [callees[link], graph.samplesOf(link)];
    if (caller === ROOT || samples === 0) return;
    const key = ids[caller] * ids.length + ids[callee];
    const edge = edges.get(key) ?? [ids[caller], ids[callee], null, 0, false];
    edge[3] += samples * outermost[callee];
    edges.set(key, edge);
  });
  return [...edges.values()];
}
