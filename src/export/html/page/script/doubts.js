// What a reader should know of estimated totals and paths, as the terminal says it under its views.

import { h } from "./dom.js";
import { count, percent, ratio, visible } from "./format.js";

/** Less of the time than this is not worth a word. */
const LEAST_SHARE = 0.02;

/** Where the totals come from, in a sentence. @param {import("./report.js").Report} report */
export function basisOfTotals({ data, noun }) {
  if (data.hasStacks) return data.flaw ?? "Measured, from stacks.";
  return `A profile records callers and callees, not stacks. A function's ${noun} is shared among its callers by call count.`;
}

/** @param {import("./report.js").Report} report @param {import("./scope.js").Scope} scope */
export function doubts(report, scope) {
  /** `f and 2 more (12.5%) have`, and the rest. @param {number[]} ids @param {number} samples @param {string} rest */
  function having([first, ...others], samples, rest) {
    if (ratio(samples, scope.samples) < LEAST_SHARE) return false;
    const [more, verb] = others.length
      ? [` and ${count(others.length)} more`, "have"]
      : ["", "has"];
    return `${report.name(first)}${more} (${percent(samples, scope.samples)}) ${verb} ${rest}`;
  }

  const open = scope.rows.filter((row) => row.isOpen);
  const uncalled = scope.uncalled.reduce((sum, id) => sum + (scope.rowOf[id]?.total ?? 0), 0);
  const notes = [
    report.data.flaw,
    open.length > 0 &&
      !report.hasStacks &&
      !scope.lacksCalls &&
      `An estimate where a range is shown: a function's ${report.noun} is shared among its callers by calls. The truth lies in the range; --record measures it.`,
    having(
      scope.uncalled,
      uncalled,
      `no recorded caller, as is usual for code built without -pg, so that ${report.noun} is in no caller's total or range.`,
    ),
    having(
      ...scope.inferred,
      "an inferred caller, as code that was not built with -pg does if only one function calls it. A call through a pointer would not be seen.",
    ),
    ...scope.notes,
  ];
  const text = notes.filter(Boolean).join(" ");
  return text && h("p", "footnote", visible(text));
}
