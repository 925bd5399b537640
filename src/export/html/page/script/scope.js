// The numbers of the whole profile, or of a part of it.

import { atMost, total } from "./bounds.js";
import { INVISIBLE, tidy } from "./format.js";
import { Graph, ROOT } from "./graph.js";
import { reheated } from "./listings.js";

/** @import { Bounds, Call, Data, Dumps, Edge, Outgoing, Row, ScopeData } from "./types.js" */

/** @type {Pick<ScopeData, "edges" | "outgoing" | "callerNotes">} */
const NO_CALLS = { edges: [], outgoing: [], callerNotes: [] };

export class Scope {
  /** @type {Map<number, Edge[]> | undefined} */
  #byCallee;
  /** @type {Map<number, Edge[]> | undefined} */
  #byCycle;
  /** @type {Map<number, Outgoing[]> | undefined} */
  #bySite;
  #listings;
  /** Only the code view needs them, so a part of a recording finds them late. @type {() => Outgoing[]} */
  findOutgoing;
  /** The samples at each spot of the code, for a part. @type {Map<number, number> | undefined} */
  spots;
  /** The page had no room for this profile's own. */
  lacksCalls = false;
  lacksCode = false;

  /** @param {Data} data @param {Omit<ScopeData, "graph">} numbers @param {Graph} graph */
  constructor(data, { samples, bounds, rows, edges, outgoing, callerNotes, notes }, graph) {
    this.notes = notes;
    this.findOutgoing = () => outgoing;
    this.callerNotes = callerNotes;
    this.samples = samples;
    /** Of what the filters keep. */
    this.bounds = { least: bounds[0], most: bounds[1] };
    this.graph = graph;
    this.edges = edges;
    this.#listings = data.code.listings;
    this.hasPaths = graph.data.callers.at(-1) !== ROOT && (data.hasStacks || edges.length > 0);
    /** Hottest first. @type {Row[]} */
    this.rows = rows.map(([id, self, total, least, most, calls, cycle], rank) => {
      const isOpen = !this.confirms({ least, most }, total);
      return { id, rank, self, selfBounds: null, total, least, most, isOpen, calls, cycle };
    });
    /** @type {(Row | undefined)[]} */
    this.rowOf = new Array(data.functions.length);
    for (const row of this.rows) this.rowOf[row.id] = row;
    if (graph.data.ownBounds.length > 0) this.#boundSelfTimes();
  }

  #boundSelfTimes() {
    const { ids } = this.graph.data;
    const nodesOf = Map.groupBy([...ids.keys()].slice(ROOT + 1), (node) => ids[node]);
    for (const row of this.rows) {
      const parts = (nodesOf.get(row.id) ?? []).map((node) => this.graph.ownBoundsAt(node));
      const bounds = atMost(total(parts), row.most);
      row.selfBounds = this.confirms(bounds, row.self) ? null : bounds;
    }
  }

  /** Whether the bounds leave nothing but `estimate`, as far as a share could show. @param {Bounds} bounds @param {number} estimate */
  confirms({ least, most }, estimate) {
    return Math.max(most, estimate) - Math.min(least, estimate) <= this.samples * INVISIBLE;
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

  /** The calls that are made at some sites, heaviest first. @param {number[]} sites @returns {Call[]} */
  callsAt(sites) {
    const bySite = (this.#bySite ??= Map.groupBy(this.findOutgoing(), ([site]) => site));
    return sites
      .flatMap((site) => bySite.get(site) ?? [])
      .map(([, callee, samples, least, most, calls, sharesCounter]) => {
        return { callee, samples, least, most, calls, sharesCounter };
      })
      .sort((a, b) => b.samples - a.samples);
  }

  /** @param {number} id */
  listing(id) {
    const listing = this.#listings[id];
    return listing && this.spots ? reheated(listing, this.spots) : listing;
  }
}

/** @param {Data} data @param {Dumps["columns"][number]} column */
export function scopeOfDump(data, { samples, cells, spots, scope }) {
  const numbers = scope ?? withoutCalls(data, samples, cells);
  // Without its own lines the profile is shown with the sum's, to which its calls do not add.
  const outgoing = spots ? numbers.outgoing : [];
  return Object.assign(new Scope(data, { ...numbers, outgoing }, new Graph(numbers.graph)), {
    spots: spots ? new Map(spots) : undefined,
    lacksCalls: !scope,
    lacksCode: !spots,
  });
}

/** @param {Data} data @param {number} samples @param {[id: number, self: number][]} cells @returns {ScopeData} */
function withoutCalls(data, samples, cells) {
  const ranked = cells.toSorted((a, b) => b[1] - a[1]);
  const ids = [0, ...ranked.map(([id]) => id)];
  const isKeptByEstimate = data.whole.bounds[0] < data.whole.bounds[1];
  return {
    samples,
    bounds: [isKeptByEstimate ? 0 : samples, isKeptByEstimate ? data.whole.bounds[1] : samples],
    rows: ranked.map(([id, self]) => [id, self, self, self, samples, null, null]),
    ...NO_CALLS,
    notes: data.whole.notes.map((note) => `In all profiles together: ${note}`),
    graph: {
      ids,
      own: [0, ...ranked.map(([, self]) => self)],
      outermost: ids.map(() => 1),
      least: [],
      most: [],
      ownBounds: [],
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
  const samples = tidy(graph.totals[ROOT]);
  totals.map(tidy).forEach((total, id) => {
    // Where the stacks lack what a function calls, any sample of a part may be of that too.
    const [, , wholeTotal, , wholeMost] = data.whole.rows[id];
    const most = wholeMost > wholeTotal ? samples : total;
    if (total > 0) rows.push([id, tidy(own[id]), total, total, most, null, null]);
  });
  rows.sort((a, b) => b[1] - a[1] || data.functions[a[0]].order - data.functions[b[0]].order);
  const { notes } = data.whole;
  return new Scope(data, { samples, bounds: [samples, samples], rows, ...NO_CALLS, notes }, graph);
}
