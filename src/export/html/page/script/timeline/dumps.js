// The timeline of several profiles: a column for each.

import { clamp, largest } from "../dom.js";
import { counted, visible } from "../format.js";
import { distinctParts } from "../names.js";

/** @import { Chart, Dumps } from "../types.js" */

const CHARACTER_PIXELS = 7.5;
const LINE_PIXELS = 14;

/** @param {import("../report.js").Report} report @param {Dumps} dumps @param {number} pixels @returns {Chart} */
export function dumpsChart(report, { axis, columns, mostFunctions }, pixels) {
  const cells = columns.map((column) => new Map(column.cells));
  const labels = columns.map(({ label }) => visible(label));
  const width = pixels / columns.length;
  const fit = (/** @type {string[]} */ texts) =>
    texts.every((text) => (text.length + 1) * CHARACTER_PIXELS <= width);
  const names = fit(labels) ? labels : distinctParts(labels);
  const stride = fit(names) ? 1 : Math.ceil(LINE_PIXELS / width);
  const activity = columns.map(({ samples }) => samples);
  const sampled = report.whole.rows.filter((row) => row.self > 0);
  return {
    advice: `${counted(columns.length, "profile")}, one for each ${axis}. Select one to narrow every view to it.`,
    activity,
    ticks: names.flatMap((text, at) => (at % stride ? [] : [{ at: at + 0.5, text }])),
    hasUprightTicks: !fit(names),
    threads: [],
    waiting: [],
    functions: sampled.slice(0, mostFunctions).map(({ id }) => id),
    selfTime: (id) => cells.map((column) => column.get(id) ?? 0),
    hottest: largest(cells.map((column) => largest(column.values()))),
    name: (column) => labels[column],
    selection: ({ profile }) => (profile === null ? null : [profile, profile + 1]),
    cell: (profile) => ({ profile }),
    move({ profile }, by) {
      const next = clamp((profile ?? -1) + by, -1, columns.length - 1);
      return { profile: next < 0 ? null : next };
    },
  };
}
