// The summary's ranking of what gains most from fast memory.

import { h } from "../dom.js";
import { count, percent, visible } from "../format.js";
import { label } from "../names.js";
import { figureRow, tag } from "../parts.js";

/** @import { FastMemory } from "../types.js" */

const COLUMNS = ["Share", "Bytes", "Total share", "Total bytes"];

/** It is folded away unless a budget was given. @param {FastMemory} data */
export function fastMemory({ busySamples, summary, remarks, rows, omitted }) {
  const ranking = rows.map((it) =>
    figureRow(
      "candidate",
      [label(it), it.isChosen && tag("chosen")],
      [
        percent(it.samples, busySamples),
        count(it.bytes),
        percent(it.runningSamples, busySamples),
        count(it.runningBytes),
      ],
    ),
  );
  const title = summary ?? "Functions that gain the most per byte of fast memory; --budget chooses among them";
  const details = h(
    "details",
    {},
    h("summary", {}, title),
    rows.length > 0 && figureRow("faint", ["Function"], COLUMNS),
    ...ranking,
    omitted > 0 && h("p", "faint", `The JSON export has ${count(omitted)} more.`),
    ...remarks.map((it) => h("p", "faint", `Note: ${visible(it)}.`)),
  );
  details.toggleAttribute("open", summary !== null);
  return details;
}
