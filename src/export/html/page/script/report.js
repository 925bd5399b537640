// The report's data, with the indexes that the views look things up by.

import { h, largest } from "./dom.js";
import { amount, baseName, count, visible } from "./format.js";
import { Graph } from "./graph.js";
import { label, within } from "./names.js";
import { tag } from "./parts.js";
import { Recording } from "./recording.js";
import { Scope, scopeOfDump } from "./scope.js";
import { Tree } from "./tree.js";

/** @import { Data, Part, Place, State } from "./types.js" */
/**
 * What a search sees of a function: its short name, as `--focus` does; also its file and library; or
 * all that its row in Functions shows.
 * @typedef {"name" | "place" | "row"} Reach
 */

/** The narrowest list of functions has room for so many characters of a name. */
const BRIEF = 40;

export class Report {
  /** @type {{key: string, scope: Scope} | undefined} */
  #part;
  /** @type {{scope: Scope, key: string, tree: Tree} | undefined} */
  #paths;
  /** For each function, in lower case, what a search sees at each reach. @type {Record<Reach, string>[]} */
  #searchable = [];

  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.hasStacks = data.hasStacks;
    this.isMeasured = data.hasStacks && !data.flaw;
    /** What the samples are of, for a title: `time`, or an event such as `cycles`. */
    this.cost = visible(data.quantity);
    /** The same for a sentence, where the name of an event would not fit. */
    this.noun = data.isTime ? "time" : "cost";
    this.whole = new Scope(data, data.whole, new Graph(data.whole.graph));
    this.recording = data.recording && new Recording(data, data.recording, this.whole.graph);
    /** The heading for a column of `time`. */
    this.timeTitle = { seconds: "Time", samples: "Samples" }[data.unit] ?? "Amount";
    /** The length of the longest count of calls. */
    this.callDigits = count(largest(this.whole.rows.map(({ calls }) => calls ?? 0))).length;
  }

  /** The same scope for as long as the same is asked for. @param {Part} part */
  scope(part) {
    const { profile, thread, span } = part;
    if (profile === null && thread === null && !span) return this.whole;
    const key = [profile, thread, span].join();
    if (this.#part?.key !== key) {
      const column = this.data.dumps?.columns[profile ?? -1];
      const scope = column ? scopeOfDump(this.data, column) : this.recording?.scope(part);
      this.#part = { key, scope: scope ?? this.whole };
    }
    return this.#part.scope;
  }

  /** Likewise. @param {Part & Pick<State, "up" | "root">} state */
  tree(state) {
    const [scope, key] = [this.scope(state), [state.up, state.root].join()];
    if (this.#paths?.scope !== scope || this.#paths.key !== key)
      this.#paths = { scope, key, tree: new Tree(scope, this.hasStacks, state) };
    return this.#paths.tree;
  }

  /** Of the profile and of a comparison, warnings first. */
  findings() {
    const all = [...this.data.findings, ...(this.data.diff?.doubts ?? [])];
    return all.sort((a, b) => Number(b.isWarning) - Number(a.isWarning));
  }

  /** @param {number} id */
  kind(id) {
    return id < 0 ? "cycle" : this.data.functions[id].kind;
  }

  /** @param {number} id */
  isFunction(id) {
    return this.kind(id) === "function" || this.kind(id) === "inlined";
  }

  /** Whether the page has anything to list for it. @param {number} id */
  hasCode(id) {
    const listing = this.data.code.listings[id];
    return listing !== undefined && listing.instructions.length + listing.lines.length > 0;
  }

  /** @param {number} id */
  name(id) {
    return id < 0 ? `<cycle ${-id}>` : visible(this.data.functions[id].name);
  }

  /** For plain text, which cannot fit itself to its room as a label does. @param {number} id */
  briefName(id) {
    return within(this.data.functions[id], BRIEF);
  }

  /** @param {number} id */
  fullName(id) {
    return visible(this.data.functions[id]?.fullName ?? this.name(id));
  }

  /** @param {number} id */
  module(id) {
    return visible(this.data.modules[this.data.functions[id]?.module ?? -1] ?? "");
  }

  /** @param {number} id @param {string} [hint] */
  label(id, hint = this.fullName(id)) {
    return label(this.data.functions[id] ?? { name: this.name(id) }, hint);
  }

  /** Its label, with tags if it is inlined or outside the main image. @param {number} id */
  named(id, withModule = true) {
    const module = withModule && this.data.functions[id]?.module ? this.module(id) : "";
    return [
      this.label(id),
      this.kind(id) === "inlined" && tag("inlined"),
      !this.name(id).includes(module) && h("span", "module", tag(module)),
    ];
  }

  /** @param {Place | null} place */
  place(place) {
    return place ? `${visible(baseName(this.data.paths[place[0]]))}:${place[1]}` : "";
  }

  /** For a column under `timeTitle`. @param {number} samples */
  time(samples) {
    return amount(samples / this.data.rate, this.data.unit);
  }

  /** With its unit, whatever that is. @param {number} samples */
  quantity(samples) {
    const { unit } = this.data;
    return this.time(samples) + (unit === "seconds" ? "" : ` ${visible(unit)}`);
  }

  /** Tests a function for every word of a search. @param {string} search @param {Reach} [reach] */
  matcher(search, reach = "place") {
    const matches = matcherOf(search);
    /** @param {number} id */
    const texts = (id) => {
      const { functions, modules } = this.data;
      const { name, shortName = name, place, module } = functions[id];
      const [file, moduleName] = [this.place(place), modules.length > 1 ? this.module(id) : ""];
      return {
        name: shortName.toLowerCase(),
        place: `${shortName} ${file} ${module ? moduleName : ""}`.toLowerCase(),
        row: `${name} ${file} ${moduleName}`.toLowerCase(),
      };
    };
    return (/** @type {number} */ id) =>
      !search || (id >= 0 && matches((this.#searchable[id] ??= texts(id))[reach]));
  }
}

/** Tests lower-case text for every word of a search. @param {string} search */
export function matcherOf(search) {
  const words = search.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.includes(word));
}

/** @param {string} packed Gzipped JSON in base64. */
export async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Report(await new Response(json).json());
}
