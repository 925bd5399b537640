// The steps that the bar can offer. Each is null unless there is something to see where it leads.

import { selecting } from "./state.js";

/** @import { Report } from "./report.js" */
/** @import { State, Step } from "./types.js" */

/** @param {Report} report @param {State} state @returns {Step | null} */
export function toPath(report, state) {
  const { rows, rowOf } = report.scope(state);
  const hasRun = state.fn === null ? rows.length > 0 : rowOf[state.fn] !== undefined;
  return hasRun ? { label: "Call path", to: { view: "paths", up: false, root: null } } : null;
}

/** To the selected function, or else to the one with most self time. @param {Report} report @param {State} state @returns {Step | null} */
export function toFunction(report, state) {
  const { rows, rowOf } = report.scope(state);
  if (state.fn !== null)
    return rowOf[state.fn] ? { label: "Function", to: { view: "functions" } } : null;
  if (!(rows[0]?.self > 0)) return null;
  return { label: "Hottest function", to: { view: "functions", ...selecting(rows[0].id) } };
}

/** @param {Report} report @param {State} state @returns {Step | null} */
export function toCode(report, { fn }) {
  return fn !== null && report.hasCode(fn) ? { label: "Code", to: { view: "code" } } : null;
}

/** To its code, or else to its numbers. @param {Report} report @param {State} state @param {number} callee @returns {Step | null} */
export function toCallee(report, state, callee) {
  const view = report.hasCode(callee) ? "code" : report.scope(state).rowOf[callee] && "functions";
  return view ? { label: "Callee", to: { view, ...selecting(callee) } } : null;
}
