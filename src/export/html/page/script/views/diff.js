// What got slower or faster since the base profile.

import { h } from "../dom.js";
import { visible } from "../format.js";
import { gateBox } from "../gate.js";
import { WHOLE } from "../narrowing.js";
import { findingBoxes } from "../parts.js";
import { matcherOf } from "../report.js";
import { selecting } from "../state.js";
import { Table } from "../table.js";
import { changeColumns, costOf, ofBase, verdict } from "./changes.js";
import { lesserTables } from "./totals.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Comparison, State, View } from "../types.js" */
/** @import { Entry } from "./changes.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function diffView(report, store) {
  const diff = /** @type {Comparison} */ (report.data.diff);
  const { whole } = diff;
  const time = (/** @type {number} */ cost) => costOf(report, cost);
  const entries = diff.functions.flatMap((holder) =>
    [holder, ...holder.inlined].map((change) => ({ change, holder })),
  );
  const idOf = (/** @type {Entry} */ { change, holder }) => change.id ?? holder.id;
  /** Two entries may lead to one function, and one that is gone leads to none. @type {Entry | undefined} */
  let picked;

  const table = new Table(store, {
    id: "diff",
    label: "Changes",
    columns: changeColumns(report, entries),
    order: "diffSort",
    sortedBy: "Verdict",
    placeholder: "Search names",
    pick: (entry) => store.adjust(selecting(idOf((picked = entry)))),
  });
  // Seconds come with their symbol, and no other cost does.
  const name = diff.isLoad ? "load" : report.data.unit;
  const unit = visible((name === "seconds" ? "" : ` ${name}`) + diff.perUnit);
  const overall = h(
    "span",
    "named",
    h("span", {}, `The whole: ${time(whole.before)} → `, h("strong", {}, time(whole.after)), unit),
    h("span", "faint", ofBase(whole) + (whole.noise ? ` (noise ±${time(whole.noise)})` : "")),
    verdict(report, whole),
  );
  const preamble = h(
    "div",
    "preamble",
    ...findingBoxes(report.findings().filter(({ isWarning }) => isWarning)),
  );
  const title = h("div", "preamble", h("h2", {}, visible(diff.title)));
  const notes = h("div", "notes", h("p", "footnote", diff.notes.join(" ")));
  const lesser = h("div", "lesser", ...lesserTables(report, store, diff));

  /** @param {State} state */
  function update(state) {
    const matches = matcherOf(state.search);
    if (!picked || idOf(picked) !== state.fn)
      picked = entries.find((entry) => state.fn !== null && idOf(entry) === state.fn);
    /** @param {Entry} entry */
    const isFound = ({ change, holder }) => matches(`${holder.name} ${change.name}`.toLowerCase());
    table.update(entries, state, isFound, (entry) => entry === picked);
  }
  const toolbar = h("div", "toolbar", table.search, overall, table.status);
  return {
    element: h(
      "div",
      "view diff",
      gateBox(report),
      toolbar,
      preamble,
      title,
      table.element,
      notes,
      lesser,
    ),
    focus: table.grid.element,
    update,
    onward: ({ fn }) =>
      report.whole.rowOf[fn ?? -1]
        ? { label: "Function", to: { view: "functions", ...WHOLE } }
        : null,
  };
}
