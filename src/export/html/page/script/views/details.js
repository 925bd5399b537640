// One function's numbers, callers and callees.

import { h } from "../dom.js";
import { count, counted, percent, visible } from "../format.js";
import { ESTIMATE, empty, label, link, meter } from "../parts.js";
import { selecting } from "../state.js";

const MOST_NEIGHBOURS = 100;

/** @param {import("../report.js").Report} report @param {import("../state.js").Store} store */
export function details(report, store) {
  const { fn, profile } = store.state;
  if (fn === null) return [empty("Select a function", "Its callers and callees will show here.")];
  const scope = report.scope(profile);
  const row = scope.rowOf[fn];
  if (!row)
    return [empty("Not in this profile", `${report.name(fn)} has neither samples nor calls here.`)];
  const { address, size, place } = report.data.functions[fn];
  /** @param {number} samples */
  const share = (samples) =>
    samples > 0 ? `${report.time(samples)} · ${percent(samples, scope.samples)}` : "0";

  /** @param {string} title @param {0 | 1} far Which end of an edge is listed. @param {string} none */
  const neighbours = (title, far, none) => {
    const edges = scope.edges
      .filter((edge) => edge[1 - far] === fn)
      .sort((a, b) => b[3] - a[3] || b[2] - a[2]);
    const whole = edges.reduce((sum, edge) => sum + edge[3], 0);
    const rows = edges.slice(0, MOST_NEIGHBOURS).map((edge) => {
      const [id, calls, samples] = [edge[far], edge[2], edge[3]];
      const isRecursive =
        id === fn || (row.cycle !== null && scope.rowOf[id ?? -1]?.cycle === row.cycle);
      const time = isRecursive
        ? h("span", "faint", "recursive")
        : meter(0, samples, Math.max(whole, row.total));
      const numbers = [h("span", "number", count(calls)), time];
      if (id === null)
        return h("div", "row", h("span", "faint clip", "outside the image"), ...numbers);
      return link(
        store,
        { ...selecting(id), search: "" },
        "row",
        label(report.name(id), report.fullName(id)),
        ...numbers,
      );
    });
    const more = edges.length - rows.length;
    const note =
      more > 0 ? `And ${count(more)} more, under Call paths.` : edges.length === 0 && none;
    const heading = h(
      "div",
      "row heading",
      h("h3", {}, title),
      h("span", "number", "Calls"),
      h("span", { title: ESTIMATE }, "Share of total"),
    );
    return h("section", { "aria-label": title }, heading, ...rows, note && h("p", "faint", note));
  };

  const facts = [
    ["Self", `${share(row.self)}${row.self > 0 ? ` · ${counted(row.self, "sample")}` : ""}`],
    ["Total", `${share(row.total)} · estimated`],
    ["Calls", count(row.calls) || "not counted"],
    ["Address", `${address} · ${counted(size, "byte")}`],
    ...(place ? [["Source", visible(`${report.data.paths[place[0]]}:${place[1]}`)]] : []),
  ];
  return [
    h("h2", "name", report.fullName(fn)),
    h("dl", "facts", ...facts.flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, value)])),
    neighbours("Callers", 0, "No call to it was counted."),
    neighbours("Callees", 1, "No call from it was counted."),
  ];
}
