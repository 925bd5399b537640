// The verdict of `--fail-above`, in the terminal's words.

import { h } from "./dom.js";
import { visible } from "./format.js";

/** @import { Report } from "./report.js" */

/** @param {Report} report */
export function hasFailed({ data }) {
  return (data.diff?.gate?.objections.length ?? 0) > 0;
}

/** Nothing without a gate. It judges the whole, however a view is narrowed. @param {Report} report */
export function gateBox(report) {
  const gate = report.data.diff?.gate;
  if (!gate) return null;
  if (!hasFailed(report)) return h("div", "gate", h("h2", {}, `The gate passed: ${gate.flag}`));
  return h(
    "div",
    "gate failed",
    h("h2", {}, "The gate failed"),
    ...gate.objections.map((it) => h("p", {}, visible(it))),
    gate.doubt && h("p", "faint", gate.doubt),
  );
}
