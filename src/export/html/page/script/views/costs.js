// What the lines and instructions of a listing cost, by themselves and through their calls.

import { sum } from "../bounds.js";
import { together } from "../calls.js";
import { count, percent, range } from "../format.js";
import { cell } from "../grid.js";

/** @import { Column } from "../grid.js" */
/** @import { Listing, Through } from "../types.js" */
/**
 * @typedef {object} Cost
 * @property {number} own
 * @property {Through} through
 * @property {boolean} [sharesBin]
 * @property {boolean} [isLine] As in the terminal, only a line's total has its own samples in it.
 */

/** @param {Cost} cost */
export const heatOf = ({ own, through }) => own + through.samples;

/** @param {Cost} cost */
function totalOf({ own, through, isLine }) {
  const certain = isLine ? own : 0;
  return together([through, { samples: certain, least: certain, most: certain, calls: null }]);
}

/** @param {Through} through */
const callsText = ({ calls, sharesCounter }) =>
  (sharesCounter && calls !== null ? "≈" : "") + count(calls);

export class Costs {
  #report;
  #scope;

  /** @param {import("../report.js").Report} report @param {import("../scope.js").Scope} scope @param {Listing} listing */
  constructor(report, scope, { lines, instructions }) {
    this.#report = report;
    this.#scope = scope;
    /** For each instruction, heaviest first. */
    this.calls = instructions.map(({ sites }) => (sites ? scope.callsAt(sites) : []));
    /** @type {Cost[]} */
    this.instructions = instructions.map(({ samples, sharesBin }, at) => ({
      own: samples,
      through: together(this.calls[at]),
      sharesBin,
    }));
    /** @type {Cost[]} */
    this.lines = lines.map(({ samples }) => ({
      own: samples,
      through: together([]),
      isLine: true,
    }));
    // A line also counts the calls of all that was inlined at it.
    const byLine = Map.groupBy(instructions.keys(), (at) => instructions[at].line);
    /** @type {Cost[]} */
    const way = [];
    lines.forEach(({ depth }, line) => {
      way.splice(depth, Infinity, this.lines[line]);
      const through = together(byLine.get(line)?.flatMap((at) => this.calls[at]) ?? []);
      for (const outer of way) outer.through = together([outer.through, through]);
    });
    this.own = sum(instructions, ({ samples }) => samples);
    this.through = together(this.calls.flat());

    const hasTotals = this.through.samples > 0;
    const all = [...this.lines, ...this.instructions];
    this.hasEstimates = hasTotals && all.some((it) => this.#range(it));
    const digits = callsText(this.through).length;
    /** @type {((Column & {draw(cost: Cost): HTMLElement}) | false)[]} */
    const columns = [
      hasTotals && {
        title: "Total",
        hint: "Percentage of the whole profile, including the functions called there",
        classes: "number",
        width: "48px",
        draw: (cost) => this.#total(cost),
      },
      this.hasEstimates && {
        title: "Range",
        hint: "The lowest and highest possible value of an estimated total",
        classes: "number",
        width: "84px",
        draw: (cost) => cell("number faint", this.#range(cost)),
      },
      (this.own > 0 || !hasTotals) && {
        title: "Share",
        hint: `Of the function's self ${report.cost}`,
        classes: "number",
        width: "48px",
        draw: (cost) => this.#share(cost),
      },
      this.through.calls !== null && {
        title: "Calls",
        classes: "number optional",
        width: `${Math.max(5, digits) * 7.6}px`,
        draw: ({ through }) => cell("number optional", callsText(through)),
      },
    ];
    /** Those that have anything in them, as in the terminal. */
    this.columns = columns.filter((column) => column !== false);
  }

  /** @param {Cost} cost */
  cells(cost) {
    return this.columns.map((column) => column.draw(cost));
  }

  /** Empty where the total is certain. @param {Cost} cost */
  #range(cost) {
    const total = totalOf(cost);
    return this.#scope.confirms(total, total.samples) ? "" : range(total, this.#scope.samples);
  }

  /** @param {Cost} cost */
  #total(cost) {
    const total = totalOf(cost).samples;
    if (total === 0) return cell("");
    const mark = this.#range(cost) ? "≈" : "";
    const element = cell("number share", mark + percent(total, this.#scope.samples));
    element.title = this.#report.quantity(total);
    return element;
  }

  /** @param {Cost} cost */
  #share({ own, sharesBin }) {
    const share = cell("number share", own > 0 && (sharesBin ? "≈" : "") + percent(own, this.own));
    const hint = sharesBin ? ": split evenly from a histogram bin that also covers its neighbours" : "";
    if (own > 0) share.title = `${count(own)} samples, ${this.#report.quantity(own)}${hint}`;
    return share;
  }
}
