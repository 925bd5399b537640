// What a reader should know of estimated totals and paths, as the terminal says it under its views.

import { h } from "./dom.js";
import { visible } from "./format.js";

/** Where the totals come from, in a sentence. @param {import("./report.js").Report} report */
export function basisOfTotals({ data, noun }) {
  if (data.hasStacks) return data.flaw ?? "Measured, from stacks.";
  return `A gmon.out records callers and callees, not stacks. A function's ${noun} is split among its callers by call count.`;
}

/** What the filters did to the numbers of every view. @param {import("./report.js").Report} report @param {import("./scope.js").Scope} scope */
export function filterNotes(report, scope) {
  const { kept } = report.data;
  return [scope === report.whole && kept && `Shares are of ${kept}.`, ...scope.notes];
}

/** @param {(string | false | null)[]} notes */
export function footnote(notes) {
  const text = notes.filter(Boolean).join(" ");
  return text && h("p", "footnote", visible(text));
}

/** @param {import("./report.js").Report} report @param {import("./scope.js").Scope} scope */
export function doubts(report, scope) {
  return footnote([
    report.data.flaw,
    scope.rows.some((row) => row.isOpen) &&
      !report.hasStacks &&
      !scope.lacksCalls &&
      `A total with a range is an estimate: a function's ${report.noun} is split among its callers by call count. The true value lies in the range; --record measures it.`,
    ...scope.callerNotes,
    ...filterNotes(report, scope),
  ]);
}
