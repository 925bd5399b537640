// What the selected line or instruction calls, each with a link into it.

import { assign, fill, h } from "../dom.js";
import { cell, setWidths } from "../grid.js";
import { link } from "../parts.js";
import { selecting } from "../state.js";

const MOST_CALLEES = 100;

/** @param {import("../report.js").Report} report @param {import("../state.js").Store} store */
export function calleeList(report, store) {
  const element = h("section", { class: "callees", "aria-label": "Called from here" });

  /** @param {import("./listing.js").Rows | undefined} rows */
  function update(rows) {
    // It stays while the selection moves through a function, so that the listing keeps its size.
    element.hidden = !rows?.costs.calls.some((calls) => calls.length > 0);
    if (!rows || element.hidden) return;
    const { costs } = rows;
    const columns = costs.columns.filter(({ title }) => title !== "Share");
    const calls = rows.callsOf(store.state);
    const lines = calls.slice(0, MOST_CALLEES).map((call) => {
      const cells = columns.map((column) => column.draw({ own: 0, through: call }));
      const name = cell("named", h("span", "faint", "→"), ...report.named(call.callee));
      for (const it of [...cells, name]) assign(it, { role: null });
      return link(store, selecting(call.callee), "row", ...cells, name);
    });
    const more = calls.length - lines.length;
    const subject = store.state.instruction === null ? "line" : "instruction";
    const note =
      more > 0 ? `(${more} more)` : !calls.length && `No call was seen at this ${subject}.`;
    setWidths(element, [...columns, { title: "Callee", width: "minmax(0, 1fr)" }]);
    fill(element, ...lines, note && h("p", "faint", note));
  }
  return { element, update };
}
