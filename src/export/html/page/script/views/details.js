// One function's numbers, callers and callees.

import { h } from "../dom.js";
import { count, counted, percent, range, visible } from "../format.js";
import { partName } from "../narrowing.js";
import { empty, facts } from "../parts.js";
import { neighbours } from "./neighbours.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Row } from "../types.js" */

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
  const hasCalls = !!row.calls && row.total > 0 && !row.isOpen;
  const error = row.self > 0 && report.data.countsSamples && `±${report.time(Math.sqrt(row.self))}`;
  return facts({
    Self: list(
      share(row.self),
      row.selfBounds ? `a guess within ${range(row.selfBounds, whole)}` : error,
    ),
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
