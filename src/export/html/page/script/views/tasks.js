// The summary's tables of a kernel's tasks: why they waited, and how full their stacks got.

import { h } from "../dom.js";
import { count, visible } from "../format.js";
import { figureRow, tag } from "../parts.js";

/** @import { StackUse, Tasks } from "../types.js" */

/** Of one `thread`, or of all if that is null. @param {Tasks} tasks @param {number | null} thread */
export function taskRows({ rows, inversions }, thread) {
  const shown = rows.filter((it) => thread === null || it.thread === thread);
  if (shown.length === 0) return [];
  return [
    ...inversions.map((it) => h("p", "finding warning", visible(it))),
    figureRow("faint", ["Task"], ["Running", "Ready", "Blocked"]),
    ...shown.map((it) => figureRow(it.kind, [visible(it.text)], it.shares)),
  ];
}

/** Each opens to its deepest sample. @param {StackUse} stacks @param {number | null} thread */
export function stackRows({ headings, rows, notes }, thread) {
  const shown = rows.filter((it) => thread === null || it.thread === thread);
  if (shown.length === 0) return [];
  const stacks = shown.map(({ name, figures, warning, frames }) => {
    const row = figureRow("stack", [visible(name), warning && tag(warning, undefined, "warning")], figures);
    const path = frames.map(([frame, bytes]) => figureRow("stack-frame", [visible(frame)], ["", count(bytes)]));
    return path.length > 0 ? h("details", {}, h("summary", {}, row), ...path) : row;
  });
  return [figureRow("faint", ["Stack"], headings), ...stacks, ...notes.map((it) => h("p", "faint", it))];
}
