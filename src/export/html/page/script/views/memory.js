// The summary's ranking of what gains most from fast memory.

import { h } from "../dom.js";
import { count, percent, visible } from "../format.js";
import { tag } from "../parts.js";

/** @import { Child } from "../dom.js" */
/** @import { FastMemory } from "../types.js" */

const COLUMNS = ["Share", "Bytes", "Total share", "Total bytes"];

/** It is folded away unless a budget was given. @param {FastMemory} data */
export function fastMemory({ busySamples, summary, remarks, rows, omitted }) {
  /** @param {string} classes @param {Child[]} name @param {string[]} numbers */
  const row = (classes, name, numbers) =>
    h(
      "div",
      `row ${classes}`,
      h("span", "named", ...name),
      ...numbers.map((it) => h("span", "number", it)),
    );
  const ranking = rows.map((it) =>
    row(
      "candidate",
      [h("span", "clip", visible(it.name)), it.isChosen && tag("chosen")],
      [
        percent(it.samples, busySamples),
        count(it.bytes),
        percent(it.runningSamples, busySamples),
        count(it.runningBytes),
      ],
    ),
  );
  const title = summary ?? "What gains most for each byte; --budget chooses among them";
  const details = h(
    "details",
    {},
    h("summary", {}, title),
    rows.length > 0 && row("faint", ["Function"], COLUMNS),
    ...ranking,
    omitted > 0 && h("p", "faint", `The JSON export has ${count(omitted)} more.`),
    ...remarks.map((it) => h("p", "faint", `Note: ${visible(it)}.`)),
  );
  details.toggleAttribute("open", summary !== null);
  return details;
}
