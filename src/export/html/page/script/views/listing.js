// The rows of the code view: a source line, an instruction, and the arrows of branches.

import { assign, h } from "../dom.js";
import { count, percent, visible } from "../format.js";
import { cell } from "../grid.js";
import { heated, link, tag } from "../parts.js";
import { selecting } from "../state.js";
import { highlight } from "../syntax.js";

/** @import { Listing } from "../types.js" */

const LANES = 4;

export class Rows {
  /** @param {import("../report.js").Report} report @param {import("../state.js").Store} store @param {number} fn @param {Listing} listing */
  constructor(report, store, fn, listing) {
    this.report = report;
    this.store = store;
    this.fn = fn;
    this.listing = listing;
    this.samples = report.whole.rows[fn].self;
    /** @param {{samples: number}[]} items */
    const most = (items) => items.reduce((most, { samples }) => Math.max(most, samples), 0);
    this.hottestLine = most(listing.lines);
    this.hottestInstruction = most(listing.instructions);
    this.indexOf = new Map(listing.instructions.map(({ address }, index) => [address, index]));
    this.functionAt = new Map(report.data.functions.map(({ address }, id) => [address, id]));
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

  /** @param {number} index */
  line(index) {
    const { lines } = this.listing;
    const { depth, inlined, place, text, samples } = lines[index];
    const before = lines.findLast((line, at) => at < index && line.depth === depth);
    const startsFile =
      inlined !== null || (before !== undefined && before.place?.[0] !== place?.[0]);
    const source =
      text === null
        ? [h("span", "faint", place ? this.report.place(place) : "code without a line")]
        : highlight(visible(text));
    const origin = [inlined && visible(inlined), this.report.place(place)]
      .filter(Boolean)
      .join(" · ");
    const body = cell(
      "text",
      h("span", {}, ...source),
      startsFile && place && tag(inlined ? `inlined ${origin}` : origin),
    );
    assign(body, { "--depth": depth, "data-inlined": depth > 0 ? "" : null });
    const row = h(
      "div",
      "row",
      this.#share(samples, false),
      cell("number faint", place && String(place[1])),
      body,
    );
    return heated(row, samples, this.hottestLine);
  }

  /** @param {number} index @param {number | null} selectedLine */
  instruction(index, selectedLine) {
    const { address, size, mnemonic, operands, target, samples, sharesBin, line } =
      this.listing.instructions[index];
    const to = this.#destination(target);
    const text = mnemonic ? visible(operands) : `${count(size)} bytes, not decoded`;
    const operand = to ? link(this.store, to, "", text) : text;
    if (typeof operand !== "string") operand.tabIndex = -1;
    const row = h(
      "div",
      this.listing.lines.length > 1 && this.isWithin(line, selectedLine) ? "row related" : "row",
      this.#share(samples, sharesBin),
      cell("number faint", address.slice(2)),
      this.#arrows(index),
      cell("text", h("span", {}, h("span", "mnemonic", mnemonic), operand)),
    );
    return heated(row, samples, this.hottestInstruction);
  }

  /** What following a branch or call selects. @param {string | null} target */
  #destination(target) {
    const instruction = this.indexOf.get(target ?? "");
    if (instruction !== undefined)
      return { fn: this.fn, instruction, line: this.listing.instructions[instruction].line };
    const callee = this.functionAt.get(target ?? "");
    return callee === undefined ? null : selecting(callee);
  }

  /** @param {number} index */
  follow(index) {
    const to = this.#destination(this.listing.instructions[index].target);
    if (to) this.store.go(to);
  }

  /** @param {number} samples @param {boolean} isShared */
  #share(samples, isShared) {
    const share = cell(
      "number share",
      samples > 0 && (isShared ? "≈" : "") + percent(samples, this.samples),
    );
    const hint = isShared ? ": an even part of a bin that also counts its neighbours" : "";
    if (samples > 0) share.title = `${count(samples)} samples, ${this.report.time(samples)}${hint}`;
    return share;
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
