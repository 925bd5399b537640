// Every function, sortable and searchable, beside the selected one's callers and callees.

import { fill, h } from "../dom.js";
import { count, ratio } from "../format.js";
import { ESTIMATE, label, meter, profilePicker, tag } from "../parts.js";
import { selecting } from "../state.js";
import { Table } from "../table.js";
import { details } from "./details.js";

/** @import { Report, Row } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function functionsView(report, store) {
  const whole = () => report.scope(store.state.profile).samples;
  const perCall = (/** @type {Row} */ row) => ratio(row.total, row.calls ?? 0);
  const place = (/** @type {Row} */ row) => report.place(report.data.functions[row.id].place);
  const time = (/** @type {number} */ samples) => [samples > 0 && report.time(samples)];

  /** @type {import("../table.js").TableColumn<Row>[]} */
  const columns = [
    {
      title: "Function",
      classes: "named",
      key: ({ id }) => report.name(id).toLowerCase(),
      draw: ({ id, cycle }) => [
        label(report.name(id), report.fullName(id)),
        cycle !== null && tag(`cycle ${cycle + 1}`),
      ],
    },
    {
      title: "Self",
      hint: "Time in the function itself",
      classes: "",
      key: (row) => row.self,
      draw: (row) => [meter(row.self, row.self, whole())],
    },
    {
      title: "Self time",
      classes: "number optional",
      key: (row) => row.self,
      draw: (row) => time(row.self),
    },
    {
      title: "Total (est.)",
      hint: ESTIMATE,
      classes: "",
      key: (row) => row.total,
      draw: (row) => [meter(row.self, row.total, whole())],
    },
    {
      title: "Calls",
      classes: "number optional",
      key: (row) => row.calls ?? -1,
      draw: (row) => [count(row.calls)],
    },
    {
      title: "Per call",
      hint: "Total time over calls",
      classes: "number optional wide",
      key: perCall,
      draw: (row) => time(perCall(row)),
    },
    {
      title: "Source",
      classes: "clip faint optional wide",
      key: place,
      draw: (row) => [place(row)],
    },
  ];
  const table = new Table(store, {
    id: "functions",
    label: "Functions",
    columns,
    sortedBy: "Self",
    pick: ({ id }) => store.adjust(selecting(id)),
    open: () => store.go({ view: "code" }),
  });
  const picker = profilePicker(report, store);
  const aside = h("aside", { class: "details", "aria-label": "Selected function" });

  /** @param {State} state */
  function update(state) {
    const matches = report.matcher(state.search);
    const { rows } = report.scope(state.profile);
    picker.update(state);
    aside.hidden = rows.length === 0;
    fill(aside, ...details(report, store));
    table.update(
      rows,
      state,
      ({ id }) => matches(id),
      ({ id }) => id === state.fn,
    );
  }
  const toolbar = h("div", "toolbar", table.search, picker.element, table.status);
  return {
    element: h("div", "view functions", toolbar, h("div", "split", table.element, aside)),
    focus: table.grid.element,
    update,
    onward: ({ fn }) => (fn === null ? null : { label: "Code", to: { view: "code" } }),
  };
}
