// The lesser tables of the Diff view: changes in totals, in paths and in calls.

import { button, fill, h } from "../dom.js";
import { count, counted, fixed, ratio, signed, tidy, visible } from "../format.js";
import { label } from "../names.js";
import { WHOLE } from "../narrowing.js";
import { link, tag } from "../parts.js";
import { selecting } from "../state.js";
import { costOf, ofBase } from "./changes.js";

/** @import { Change, Comparison } from "../types.js" */
/** The text of each column, by its title. @typedef {Record<string, (change: Change) => string>} Numbers */

const FIRST_ROWS = 8;
/** A narrow window leaves these columns out. */
const DETAILS = ["Base", "Now"];

/** Rounded outward. Empty where the change is certain. @param {Change} change */
function growthRange({ bounds }) {
  const [least, most] = bounds.map((percent) => tidy(10 * percent));
  const write = (/** @type {number} */ tenths) =>
    signed(tenths / 10, (size) => fixed(size, 1)) || "+0.0";
  return most - least < 0.5 ? "" : `${write(Math.floor(least))} to ${write(Math.ceil(most))}%`;
}

/** @type {Numbers} */
const CALLS = {
  Change: ({ moreCalls }) => signed(moreCalls, count),
  "Of own": ({ calls: [before, after] }) =>
    signed(100 * ratio(after - before, before), (size) => `${fixed(size, 1)}%`),
  Base: ({ calls }) => count(calls[0]),
  Now: ({ calls }) => count(calls[1]),
  Noise: ({ callsNoise }) => (callsNoise > 0 ? `±${count(Math.ceil(callsNoise))}` : ""),
};

/** @param {import("../report.js").Report} report @param {import("../state.js").Store} store @param {Comparison} diff */
export function lesserTables(report, store, { quantity, whole, totals, paths, byCalls }) {
  /** @type {Numbers} */
  const costs = {
    Change: ofBase,
    Range: growthRange,
    Base: ({ before }) => costOf(report, before),
    Now: ({ after }) => costOf(report, after),
  };

  /** A path opens to all its functions. @param {Change} change @param {boolean} isMarked */
  function nameOf(change, isMarked) {
    const { id, mark, steps } = change;
    if (steps) {
      const list = h("ol", "name", ...steps.map((step) => h("li", {}, visible(step))));
      return h("details", {}, h("summary", "named", label(change)), list);
    }
    const name = [label(change), isMarked && mark && tag(mark)];
    if (id === null) return h("span", "named", ...name);
    return link(store, { view: "functions", ...WHOLE, ...selecting(id) }, "named", ...name);
  }

  /** A column with nothing in it is left out. @param {string} title @param {Change[]} changes @param {Numbers} numbers */
  function table(title, changes, numbers, subject = "Function") {
    if (changes.length === 0) return null;
    const columns = Object.entries(numbers).filter(([, write]) => changes.some(write));
    const classesOf = (/** @type {string} */ title) =>
      DETAILS.includes(title) ? "number optional" : "number";
    /** @param {Change} change */
    const row = (change) => {
      const cells = columns.map(([title, write]) => h("td", classesOf(title), write(change)));
      const tone = numbers.Change(change).startsWith("+") ? "slower" : "faster";
      return h("tr", tone, ...cells, h("td", "subject", nameOf(change, numbers === CALLS)));
    };
    const titles = columns.map(([title]) => h("th", classesOf(title), title));
    const head = h("thead", {}, h("tr", {}, ...titles, h("th", {}, subject)));
    const body = h("tbody", {}, ...changes.slice(0, FIRST_ROWS).map(row));
    const more = button(`Show ${count(changes.length - FIRST_ROWS)} more`, () => {
      fill(body, ...changes.map(row));
      more.remove();
    });
    const isEstimate = columns.some(([title]) => title === "Range");
    const note = "A change with a range is an estimate. The true value lies in the range.";
    return h(
      "section",
      { "data-subject": subject },
      h("h2", {}, visible(title)),
      h("table", {}, head, body),
      changes.length > FIRST_ROWS && more,
      isEstimate && h("p", "footnote", note),
    );
  }

  const [grown, shrunk] = [1, -1].map((sign) => paths.filter((it) => sign * it.growth > 0));
  return [
    table(`Changes in total ${quantity}, including callees`, totals, costs),
    table(`The paths whose total ${quantity} grew`, grown, costs, "Path"),
    table(`The paths whose total ${quantity} shrank`, shrunk, costs, "Path"),
    byCalls &&
      table(
        `Changes in calls, to ${counted(byCalls.length, "function")}`,
        [{ ...whole, name: "(all)" }, ...byCalls],
        CALLS,
      ),
  ];
}
