// The report's data, with the indexes that the views look things up by.

import { amount, baseName, visible } from "./format.js";
import { Tree } from "./tree.js";

/** @import { Data, Place, ScopeData, State } from "./types.js" */
/** @typedef {{id: number, self: number, total: number, calls: number | null, cycle: number | null}} Row */

/** The numbers of all profiles together, or of one. */
export class Scope {
  /** @param {ScopeData} data @param {boolean} [lacksCalls] The page had no room for them. */
  constructor({ samples, rows, edges, cycles }, lacksCalls = false) {
    this.samples = samples;
    this.edges = edges;
    this.cycles = cycles;
    this.lacksCalls = lacksCalls;
    /** Hottest first. @type {Row[]} */
    this.rows = rows.map(([id, self, total, calls]) => ({ id, self, total, calls, cycle: null }));
    /** @type {(Row | undefined)[]} */
    this.rowOf = [];
    for (const row of this.rows) this.rowOf[row.id] = row;
    cycles.forEach(([members], cycle) => {
      for (const id of members) Object.assign(this.rowOf[id] ?? {}, { cycle });
    });
  }
}

export class Report {
  /** @type {Map<number, Scope>} */
  #parts = new Map();
  /** @type {string[]} */
  #searchable = [];
  /** @type {{key: string, tree: Tree} | undefined} */
  #latest;

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.whole = new Scope(data.whole);
  }

  /** @param {number | null} profile */
  scope(profile) {
    const column = this.data.timeline?.columns[profile ?? -1];
    if (profile === null || !column) return this.whole;
    let scope = this.#parts.get(profile);
    if (!scope) {
      /** @type {ScopeData["rows"]} */
      const rows = column.cells.map(([id, self]) => [id, self, self, null]);
      const selfOnly = {
        samples: column.samples,
        rows: rows.sort((a, b) => b[1] - a[1]),
        edges: [],
        cycles: [],
      };
      scope = new Scope(column.scope ?? selfOnly, !column.scope);
      this.#parts.set(profile, scope);
    }
    return scope;
  }

  /** The same tree for as long as the same is asked for. @param {Pick<State, "profile" | "up" | "root">} state */
  tree(state) {
    const key = [state.profile, state.up, state.root].join();
    if (this.#latest?.key !== key) this.#latest = { key, tree: new Tree(this, state) };
    return this.#latest.tree;
  }

  /** @param {number} id */
  name(id) {
    return visible(this.data.functions[id].name);
  }

  /** @param {number} id */
  fullName(id) {
    return visible(this.data.functions[id].fullName ?? this.name(id));
  }

  /** @param {Place | null} place */
  place(place) {
    return place ? `${visible(baseName(this.data.paths[place[0]]))}:${place[1]}` : "";
  }

  /** @param {number} samples */
  time(samples) {
    return amount(samples / this.data.rate, this.data.unit);
  }

  /** Tests a function's names and file for every word of a search. @param {string} search */
  matcher(search) {
    const matches = matcherOf(search);
    /** @param {number} id */
    const text = (id) => {
      const { name, fullName, place } = this.data.functions[id];
      return `${name} ${fullName ?? ""} ${this.place(place)}`.toLowerCase();
    };
    return (/** @type {number} */ id) => !search || matches((this.#searchable[id] ??= text(id)));
  }
}

/** Tests lower-case text for every word of a search. @param {string} search */
export function matcherOf(search) {
  const words = search.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.includes(word));
}

/** The index of the first item with the most samples, or null if none has any. @param {{samples: number}[]} items */
export function hottest(items) {
  const index = items.reduce(
    (best, item, at) => (item.samples > items[best].samples ? at : best),
    0,
  );
  return items[index]?.samples > 0 ? index : null;
}

/** The sampled lines, hottest first, by their own instructions. @param {import("./types.js").Listing} listing */
export function linesByHeat({ lines, instructions }) {
  const own = lines.map(() => ({ samples: 0 }));
  for (const { line, samples } of instructions) own[line].samples += samples;
  const ranked = [...own.keys()].filter((line) => own[line].samples > 0);
  return ranked.sort((a, b) => own[b].samples - own[a].samples);
}

/** @param {string} packed Gzipped JSON in base64. */
export async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Report(await new Response(json).json());
}
