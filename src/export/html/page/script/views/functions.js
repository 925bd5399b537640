// Every function, sortable and searchable, beside the selected one's callers and callees.

import { fill, h } from "../dom.js";
import { basisOfTotals, doubts } from "../doubts.js";
import { count, ratio } from "../format.js";
import { partPicker } from "../narrowing.js";
import { cycleTag, gauge } from "../parts.js";
import { selecting } from "../state.js";
import { toCode, toFunction } from "../steps.js";
import { Table } from "../table.js";
import { details } from "./details.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Row, State, View } from "../types.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function functionsView(report, store) {
  const scope = () => report.scope(store.state);
  const perCall = (/** @type {Row} */ row) => ratio(row.self, row.calls ?? 0);
  const place = (/** @type {Row} */ row) => report.place(report.data.functions[row.id].place);
  /** @param {Row} row @param {number} samples */
  const time = (row, samples) => (samples > 0 ? [row.selfBounds && "≈", report.time(samples)] : []);
  const { rows } = report.whole;
  const hasCalls = rows.some((row) => row.calls !== null);

  /** @type {(import("../table.js").TableColumn<Row> | false)[]} */
  const columns = [
    {
      title: "Function",
      classes: "named",
      width: "minmax(0, 4fr)",
      key: ({ id }) => report.name(id).toLowerCase(),
      draw: ({ id, cycle }) => [...report.named(id, false), cycle !== null && cycleTag(cycle)],
    },
    {
      title: "Self",
      hint: "In the function itself",
      classes: "number",
      width: rows.some((row) => row.selfBounds) ? "96px" : "56px",
      key: (row) => row.self,
      draw: (row) => [gauge(row.self, row.self, scope().samples, row.selfBounds ?? undefined)],
    },
    {
      title: report.timeTitle,
      hint: `Self ${report.cost}`,
      classes: "number optional",
      width: "60px",
      key: (row) => row.self,
      draw: (row) => time(row, row.self),
    },
    {
      title: "Total",
      hint: `Including callees. ${basisOfTotals(report)}`,
      classes: "number",
      width: rows.some((row) => row.isOpen) ? "96px" : "56px",
      key: (row) => row.total,
      draw: (row) => [gauge(row.self, row.total, scope().samples, row.isOpen ? row : undefined)],
    },
    hasCalls && {
      title: "Calls",
      classes: "number optional",
      width: `max(48px, ${report.callDigits * 7.5}px)`,
      key: (row) => row.calls ?? -1,
      draw: (row) => [count(row.calls)],
    },
    hasCalls && {
      title: "Per call",
      hint: `Self ${report.cost} divided by the number of calls`,
      classes: "number optional",
      width: "60px",
      key: perCall,
      draw: (row) => time(row, perCall(row)),
    },
    report.data.modules.length > 1 && {
      title: "Module",
      classes: "clip faint optional",
      width: "minmax(100px, 1fr)",
      key: ({ id }) => report.module(id) || "\uffff",
      draw: ({ id }) => [h("span", { title: report.module(id) }, report.module(id))],
    },
    rows.some(place) && {
      title: "Source",
      classes: "faint optional",
      width: "minmax(120px, 1fr)",
      key: (row) => place(row).replace(/\d+$/, (line) => line.padStart(10)) || "\uffff",
      draw: (row) => {
        const [file, line] = place(row).split(/(?=:\d+$)/);
        return [h("span", { class: "place", title: place(row) }, h("span", "clip", file), line)];
      },
    },
  ];
  const table = new Table(store, {
    id: "functions",
    label: "Functions",
    columns: columns.filter((column) => column !== false),
    order: "sort",
    sortedBy: "Self",
    pick: ({ id }) => store.adjust(selecting(id)),
  });
  const picker = partPicker(report, store);
  const footer = h("div", "notes");
  const aside = h("aside", { class: "details", "aria-label": "Selected function" });
  /** @type {{scope?: import("../scope.js").Scope, fn?: number | null}} */
  let detailed = {};

  /** @param {State} state */
  function update(state) {
    const matches = report.matcher(state.search, "row");
    picker.update(state);
    aside.hidden = scope().rows.length === 0;
    fill(footer, doubts(report, scope()));
    // Callers and callees take a pass over the graph, which a sort or a search does not need.
    if (detailed.scope !== scope() || detailed.fn !== state.fn)
      fill(aside, ...details(report, store));
    detailed = { scope: scope(), fn: state.fn };
    table.update(
      scope().rows,
      state,
      ({ id }) => matches(id),
      ({ id }) => id === state.fn,
    );
  }
  const toolbar = h("div", "toolbar", table.search, picker.element, table.status);
  return {
    element: h("div", "view functions", toolbar, h("div", "split", table.element, aside), footer),
    focus: table.grid.element,
    update,
    onward: (state) => (state.fn === null ? toFunction : toCode)(report, state),
  };
}
