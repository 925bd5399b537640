// What got slower or faster since the base profile.

import { h } from "../dom.js";
import { amount, count, percent, ratio, signed, visible } from "../format.js";
import { label, tag } from "../parts.js";
import { matcherOf } from "../report.js";
import { selecting } from "../state.js";
import { Table } from "../table.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Change, State, View } from "../types.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function diffView(report, store) {
  const { whole, functions, sigmas } = /** @type {NonNullable<typeof report.data.diff>} */ (
    report.data.diff
  );
  const largest = Math.abs(functions[0]?.growth ?? 0);
  const time = (/** @type {number | null} */ value) =>
    value === null ? "" : amount(value, report.data.unit);
  const ofBase = (/** @type {Change} */ change) =>
    signed(change.growth, (size) => percent(size, whole.before ?? 0));
  /** A function that is gone has no id to select it by. @type {Change | undefined} */
  let picked;

  /** @param {Change} change */
  function verdict({ growth, isBeyondNoise }) {
    if (!isBeyondNoise) return growth !== 0 && h("span", "faint", "within noise");
    return h("strong", growth > 0 ? "slower" : "faster", growth > 0 ? "▲ slower" : "▼ faster");
  }

  /** @param {Change} change */
  function swing({ growth, isBeyondNoise }) {
    const classes = `swing ${growth > 0 ? "slower" : "faster"} ${isBeyondNoise ? "" : "noise"}`;
    return h("span", { class: classes, "--total": ratio(Math.abs(growth), largest) });
  }

  /** @type {import("../table.js").TableColumn<Change>[]} */
  const columns = [
    {
      title: "Function",
      classes: "named",
      key: (it) => it.name.toLowerCase(),
      draw: (it) => [
        label(visible(it.name)),
        it.before === null && tag("new"),
        it.after === null && tag("gone"),
      ],
    },
    {
      title: "Base",
      classes: "number optional",
      key: (it) => it.before ?? -1,
      draw: (it) => [time(it.before)],
    },
    {
      title: "Now",
      classes: "number optional",
      key: (it) => it.after ?? -1,
      draw: (it) => [time(it.after)],
    },
    {
      title: "Change",
      hint: "In self time; sorted by size",
      classes: "number",
      key: (it) => Math.abs(it.growth),
      draw: (it) => [signed(it.growth, time)],
    },
    {
      title: "Of base",
      hint: "The change, over the base's whole time",
      classes: "number optional",
      key: (it) => it.percent,
      draw: (it) => [ofBase(it)],
    },
    {
      title: "Faster or slower",
      classes: "centred optional",
      key: (it) => it.growth,
      draw: (it) => [swing(it)],
    },
    {
      title: "Verdict",
      hint: `Noise is ${sigmas.toFixed(1)} standard errors`,
      classes: "clip",
      key: (it) => Number(it.isBeyondNoise),
      draw: (it) => [verdict(it)],
    },
    {
      title: "Calls",
      hint: "The change in calls",
      classes: "number optional",
      key: (it) => Math.abs(it.moreCalls ?? 0),
      draw: (it) => [signed(it.moreCalls, count)],
    },
  ];
  /** @param {State} state */
  const onward = ({ fn }) =>
    fn === null ? null : { label: "Function", to: { view: "functions", profile: null } };
  const table = new Table(store, {
    id: "diff",
    label: "Changes",
    columns,
    sortedBy: "Change",
    pick: (change) => store.adjust(selecting((picked = change).id)),
    open: () => store.go(onward(store.state)?.to ?? {}),
  });
  const overall = h(
    "span",
    "named",
    h(
      "span",
      {},
      `The whole: ${time(whole.before ?? 0)} → `,
      h("strong", {}, time(whole.after ?? 0)),
    ),
    h("span", "faint", `${ofBase(whole)} (noise ±${time(whole.noise)})`),
    verdict(whole),
  );

  /** @param {State} state */
  function update(state) {
    const matches = matcherOf(state.search);
    /** @param {Change} change */
    const isSelected = (change) =>
      change.id === state.fn && (state.fn !== null || change === picked);
    table.update(functions, state, ({ name }) => matches(name.toLowerCase()), isSelected);
  }
  const toolbar = h("div", "toolbar", table.search, overall, table.status);
  return {
    element: h("div", "view diff", toolbar, table.element),
    focus: table.grid.element,
    update,
    onward,
  };
}
