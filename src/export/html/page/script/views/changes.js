// The columns of the Diff view.

import { h, largest } from "../dom.js";
import { amount, count, fixed, ratio, signed } from "../format.js";
import { label } from "../names.js";
import { tag } from "../parts.js";

/** @import { Report } from "../report.js" */
/** @import { Change } from "../types.js" */
/** A symbol's change, or that of a function inlined into `holder`. @typedef {{change: Change, holder: Change}} Entry */

/** @param {Report} report @param {Change} change */
export function verdict({ data }, { growth, isBeyondNoise }) {
  if (!isBeyondNoise) return growth !== 0 && h("span", "faint", "within noise");
  const [more, less] = data.isTime ? ["▲ slower", "▼ faster"] : ["▲ more", "▼ less"];
  return h("strong", growth > 0 ? "slower" : "faster", growth > 0 ? more : less);
}

/** A load is a share of the time, and any other cost an amount. @param {Report} report @param {number} cost */
export function costOf({ data }, cost) {
  return data.diff?.isLoad ? `${fixed(100 * cost, 1)}%` : amount(cost, data.unit);
}

/** @param {Change} change */
export function ofBase({ percent }) {
  return signed(percent, (size) => `${fixed(size, 1)}%`);
}

/** @param {Report} report @param {Entry[]} entries @returns {import("../table.js").TableColumn<Entry>[]} */
export function changeColumns(report, entries) {
  const changes = entries.map(({ change }) => change);
  const time = (/** @type {number} */ cost) => costOf(report, cost);
  const size = (/** @type {Change} */ change) => Math.abs(change.growth);
  const calls = (/** @type {Change} */ change) => Math.abs(change.moreCalls ?? 0);
  const widest = largest(changes.map(size));

  /**
   * An inlined function sorts with the symbol that holds it.
   * @param {string} title @param {string} classes @param {string} width
   * @param {(change: Change) => number | string} key @param {(change: Change) => import("../dom.js").Child} draw
   */
  const column = (title, classes, width, key, draw) => ({
    title,
    classes,
    width,
    key: (/** @type {Entry} */ { holder }) => key(holder),
    draw: (/** @type {Entry} */ { change }) => [draw(change)],
  });
  /** @param {Entry} entry */
  function name({ change, holder }) {
    return [
      change !== holder && h("span", "faint", "└"),
      label(change),
      change !== holder && tag("inlined"),
      change.mark && tag(change.mark),
    ];
  }
  /** @param {Change} change */
  function swing(change) {
    const classes = `swing ${change.growth > 0 ? "slower" : "faster"} ${change.isBeyondNoise ? "" : "noise"}`;
    return h("span", { class: classes, "--total": ratio(size(change), widest) });
  }
  const noise = (/** @type {Change} */ change) => change.noise > 0 && `±${time(change.noise)}`;
  const more = (/** @type {Change} */ change) => signed(change.moreCalls, count);
  const difference = (/** @type {Change} */ change) => signed(change.growth, time);
  const direction = report.data.isTime ? "Faster or slower" : "Less or more";
  const digits = Math.max(5, count(largest(changes.map(calls))).length);
  const detail = "number optional";
  return [
    {
      title: "Function",
      classes: "named",
      width: "minmax(0, 3fr)",
      key: ({ holder }) => holder.name.toLowerCase(),
      draw: name,
    },
    column(
      "Base",
      detail,
      "60px",
      (it) => it.before,
      (it) => time(it.before),
    ),
    column(
      "Now",
      detail,
      "60px",
      (it) => it.after,
      (it) => time(it.after),
    ),
    // Beside two shares, a third that is their difference would be taken for the change.
    ...(report.data.diff?.isLoad ? [] : [column("Difference", detail, "76px", size, difference)]),
    column("Noise", `${detail} faint`, "68px", (it) => it.noise, noise),
    column("Change", "number", "68px", size, ofBase),
    column(direction, "centred optional", "minmax(100px, 1fr)", (it) => it.growth, swing),
    column(
      "Verdict",
      "clip",
      "84px",
      (it) => Number(it.isBeyondNoise),
      (it) => verdict(report, it),
    ),
    column("Calls", detail, `${8 + 7.5 * digits}px`, calls, more),
  ];
}
