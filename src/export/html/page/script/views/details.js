// One function's numbers, callers and callees.

import { h } from "../dom.js";
import { basisOfTotals } from "../doubts.js";
import { count, counted, percent, range, visible } from "../format.js";
import { partName } from "../narrowing.js";
import { empty, facts, gauge, inferred, link } from "../parts.js";
import { selecting } from "../state.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Row } from "../types.js" */

const MOST_NEIGHBOURS = 100;

/** @param {Report} report @param {Store} store */
export function details(report, store) {
  const { fn } = store.state;
  if (fn === null) return [empty("Select a function", "Its callers and callees will show here.")];
  const row = report.scope(store.state).rowOf[fn];
  if (!row) {
    const part = partName(report, store.state);
    return [empty("Not in this part", `${report.name(fn)} was not seen in ${part}.`)];
  }
  return [
    h("section", {}, h("h2", "name", report.fullName(fn)), numbers(report, store, row)),
    neighbours(report, store, row, "Callers"),
    neighbours(report, store, row, "Callees"),
  ];
}

/** @param {Report} report @param {Store} store @param {Row} row */
function numbers(report, store, row) {
  const whole = report.scope(store.state).samples;
  const { kind, address, size, place } = report.data.functions[row.id];
  /** @param {(string | false)[]} parts */
  const list = (...parts) => parts.filter(Boolean).join(" · ");
  /** @param {number} samples */
  const share = (samples) =>
    samples > 0 ? list(report.quantity(samples), percent(samples, whole)) : "0";
  const basis = report.hasStacks ? report.isMeasured && "measured" : "certain";
  const doubt = `${report.hasStacks ? "truly" : "a guess"} within ${range(row, whole)}`;
  const hasCalls = !!row.calls && row.total > 0;
  return facts({
    Self: list(share(row.self), row.self > 0 && `±${report.time(Math.sqrt(row.self))}`),
    Total: list(share(row.total), row.isOpen ? doubt : basis),
    Calls:
      !report.hasStacks &&
      list(
        count(row.calls) || "not counted",
        hasCalls && `${report.quantity(row.total / (row.calls ?? 1))} in total for each`,
      ),
    Code:
      kind === "inlined"
        ? "inlined into its callers"
        : size > 0 && list(address, counted(size, "byte")),
    Module: report.data.modules.length > 1 && report.module(row.id),
    Source: place && visible(`${report.data.paths[place[0]]}:${place[1]}`),
  });
}

/** @param {Report} report @param {Store} store @param {Row} row @param {"Callers" | "Callees"} title */
function neighbours(report, store, row, title) {
  const scope = report.scope(store.state);
  const far = title === "Callers" ? 0 : 1;
  const edges = scope.edges
    .filter((edge) => edge[1 - far] === row.id)
    .sort((a, b) => b[3] - a[3] || (b[2] ?? 0) - (a[2] ?? 0));
  const whole = Math.max(
    row.total,
    edges.reduce((sum, edge) => sum + edge[3], 0),
  );
  const rows = edges.slice(0, MOST_NEIGHBOURS).map((edge) => {
    const [id, [, , calls, samples, isInferred]] = [edge[far], edge];
    const share = scope.isRecursive(edge)
      ? h("span", "faint", "recursive")
      : gauge(0, samples, whole);
    const cells = [h("span", "number", count(calls)), h("span", "number", share)];
    if (id === null) return h("div", "row", h("span", "faint clip", "outside the image"), ...cells);
    const name = h("span", "named", ...report.named(id), isInferred && inferred());
    return link(store, selecting(id), "row", name, ...cells);
  });
  const more = edges.length - rows.length;
  const note =
    more > 0 ? `And ${count(more)} more, under Call paths.` : rows.length === 0 && "None seen.";
  const hint = `Of its total. ${basisOfTotals(report)}`;
  const heading = h(
    "div",
    "row heading",
    h("h3", {}, title),
    h("span", "number", !report.hasStacks && "Calls"),
    h("span", { class: "number", title: hint }, "Share"),
  );
  const attributes = { "aria-label": title, "--digits": report.callDigits };
  return h("section", attributes, heading, ...rows, note && h("p", "faint", note));
}
