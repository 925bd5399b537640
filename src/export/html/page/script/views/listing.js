// The rows of the code view: a source line, an instruction, and the arrows of branches.

import { assign, h, largest } from "../dom.js";
import { baseName, count, visible } from "../format.js";
import { cell } from "../grid.js";
import { heated, link } from "../parts.js";
import { selecting } from "../state.js";
import { highlight } from "../syntax.js";
import { Costs, heatOf } from "./costs.js";

/** @import { Listing, State } from "../types.js" */

const LANES = 4;

export class Rows {
  /** @param {import("../report.js").Report} report @param {import("../state.js").Store} store @param {number} fn @param {Listing} listing */
  constructor(report, store, fn, listing) {
    this.report = report;
    this.store = store;
    this.fn = fn;
    this.listing = listing;
    this.costs = new Costs(report, report.scope(store.state), listing);
    /** For each instruction, with what it calls. */
    this.heats = this.costs.instructions.map(heatOf);
    this.hottestLine = largest(this.costs.lines.map(heatOf));
    this.hottestInstruction = largest(this.heats);
    this.source = withCaptions(report, listing);
    this.indexOf = new Map(listing.instructions.map(({ address }, index) => [address, index]));
    this.branches = this.#assignLanes();
  }

  /** Whether `line` is the selected one, or was inlined at it. @param {number} line @param {number | null} selected */
  isWithin(line, selected) {
    if (selected === null || line < selected) return false;
    const { lines } = this.listing;
    for (let at = selected + 1; at <= line; at++)
      if (lines[at].depth <= lines[selected].depth) return false;
    return true;
  }

  /** The selected instruction, or else those of the selected line. @param {State} state */
  instructionsOf({ line, instruction }) {
    if (instruction !== null) return [instruction];
    const { instructions } = this.listing;
    return [...instructions.keys()].filter(
      (at) => line === null || this.isWithin(instructions[at].line, line),
    );
  }

  /** What those call, heaviest first. @param {State} state */
  callsOf(state) {
    const calls = this.instructionsOf(state).flatMap((at) => this.costs.calls[at]);
    return calls.sort((a, b) => b.samples - a.samples);
  }

  /** @param {number} index Into `source`. */
  line(index) {
    const { line, caption } = this.source[index];
    const { depth, inlined, place, text } = this.listing.lines[line];
    const body = cell("text");
    assign(body, { "--depth": depth, "data-inlined": depth > 0 ? "" : null });
    if (caption) {
      const name = inlined && visible(inlined.name);
      const id = inlined?.id ?? null;
      const named = id === null ? name : this.#link(selecting(id), name ?? "");
      body.append(h("span", {}, name && "inlined ", named, name && " ", caption));
      const blanks = this.costs.columns.map(({ classes = "" }) => cell(classes));
      return h("div", "row caption faint", ...blanks, cell(""), body);
    }
    const source =
      text === null
        ? [h("span", "faint", place ? this.report.place(place) : "code without a line")]
        : highlight(visible(text));
    body.append(h("span", {}, ...source));
    const number = cell("number faint", place && String(place[1]));
    const cost = this.costs.lines[line];
    const row = h("div", "row", ...this.costs.cells(cost), number, body);
    return heated(row, heatOf(cost), this.hottestLine);
  }

  /** @param {number} index @param {number | null} selectedLine */
  instruction(index, selectedLine) {
    const { address, size, mnemonic, operands, line } = this.listing.instructions[index];
    const to = this.destination(index);
    const text = mnemonic ? visible(operands) : `${count(size)} bytes, not decoded`;
    // Back returns to the branch or the call, so it is selected before it is followed.
    const select = () => this.store.adjust({ instruction: index, line });
    const operand = to ? this.#link(to, text, select) : text;
    const row = h(
      "div",
      this.listing.lines.length > 1 && this.isWithin(line, selectedLine) ? "row related" : "row",
      ...this.costs.cells(this.costs.instructions[index]),
      cell("number faint", address.slice(2)),
      this.#arrows(index),
      cell("text", h("span", {}, h("span", "mnemonic", mnemonic), operand)),
    );
    return heated(row, this.heats[index], this.hottestInstruction);
  }

  /** What following a branch or call selects: of several callees, the heaviest. @param {number} index */
  destination(index) {
    const { target, callee } = this.listing.instructions[index];
    const instruction = this.indexOf.get(target ?? "");
    if (instruction !== undefined)
      return { fn: this.fn, instruction, line: this.listing.instructions[instruction].line };
    const id = this.costs.calls[index][0]?.callee ?? callee;
    return id === null ? null : selecting(id);
  }

  /** @param {Partial<State>} to @param {string} text @param {() => void} [first] */
  #link(to, text, first) {
    const element = link(this.store, to, "", text);
    element.tabIndex = -1;
    if (first) element.addEventListener("click", first, true);
    return element;
  }

  /** Short branches get the inner lanes; those that find none free are not drawn. */
  #assignLanes() {
    const branches = this.listing.instructions.flatMap(({ target }, from) => {
      const to = this.indexOf.get(target ?? "");
      return to === undefined || to === from
        ? []
        : [{ to, first: Math.min(from, to), last: Math.max(from, to) }];
    });
    /** For each lane, the branch that passes each instruction. @type {(typeof branches)[]} */
    const lanes = Array.from({ length: LANES }, () => new Array(this.listing.instructions.length));
    for (const branch of branches.sort((a, b) => a.last - a.first - (b.last - b.first))) {
      const isFree = (/** @type {typeof branches} */ lane) =>
        !lane.slice(branch.first, branch.last + 1).some(Boolean);
      lanes.find(isFree)?.fill(branch, branch.first, branch.last + 1);
    }
    return lanes;
  }

  /** @param {number} index */
  #arrows(index) {
    const pieces = this.branches.map((lane, depth) => {
      if (!lane[index]) return null;
      const { first, last, to } = lane[index];
      const shape = index === first ? "first" : index === last ? "last" : "";
      return h("span", { class: `${shape} ${index === to ? "target" : ""}`, "--depth": depth });
    });
    return cell("arrows", ...pieces);
  }
}

/**
 * The rows of the source: each line, after a caption if an inlined function or a file starts there.
 * @param {import("../report.js").Report} report @param {Listing} listing
 */
function withCaptions(report, { lines }) {
  /** The latest file at each depth. @type {(number | undefined)[]} */
  const files = [];
  return lines.flatMap(({ depth, inlined, place }, line) => {
    const startsFile = place && depth < files.length && files[depth] !== place[0];
    files.length = depth;
    files[depth] = place?.[0];
    const file = place ? visible(baseName(report.data.paths[place[0]])) : "an unknown file";
    const caption = inlined ? `from ${file}` : startsFile ? `in ${file}` : "";
    return [...(caption ? [{ line, caption }] : []), { line, caption: "" }];
  });
}
