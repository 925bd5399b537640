// A heat map of functions across profiles, under a row of total activity.

import { assign, clamp, fill, h, onKeys } from "../dom.js";
import { count, percent, ratio, visible } from "../format.js";
import { Grid, cell } from "../grid.js";
import { heated, label, legend, searchBox } from "../parts.js";
import { selecting } from "../state.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function timelineView(report, store) {
  const { axis, columns } = report.data.timeline ?? { axis: "", columns: [] };
  const cells = columns.map((column) => new Map(column.cells));
  const busiest = columns.reduce((most, { samples }) => Math.max(most, samples), 0);
  const hottest = columns
    .flatMap((column) => column.cells)
    .reduce((most, [, self]) => Math.max(most, self), 0);
  const sampled = report.whole.rows.filter((row) => row.self > 0);
  let rows = sampled;

  /** @param {number | null} profile */
  const narrow = (profile) => store.adjust({ profile, path: "", zoom: "" });

  const heads = columns.map(({ label, samples }, profile) => {
    const pillar = h("span", { class: "pillar", "--total": ratio(samples, busiest) });
    const parts = [
      h("span", "faint", report.time(samples)),
      pillar,
      h("span", "clip", visible(label)),
    ];
    const head = h(
      "div",
      { role: "columnheader", class: "activity", title: visible(label) },
      ...parts,
    );
    head.addEventListener("click", () => narrow(profile === store.state.profile ? null : profile));
    return head;
  });
  const corner = h(
    "div",
    { role: "columnheader", class: "corner" },
    h("span", {}, "Activity"),
    h("span", {}, "Function"),
  );
  const heading = h("div", { class: "row heading", role: "row" }, corner, ...heads);

  /** @param {number} index */
  function draw(index) {
    const { id, self } = rows[index];
    const name = cell(
      "named corner",
      label(report.name(id), report.fullName(id)),
      h("span", "number faint", percent(self, report.whole.samples)),
    );
    const heat = columns.map((column, profile) => {
      const samples = cells[profile].get(id) ?? 0;
      const box = heated(cell("box", samples > 0 && report.time(samples)), samples, hottest);
      const title = `${visible(column.label)}: ${count(samples)} samples, ${percent(samples, column.samples) || "0%"} of it`;
      assign(box, {
        title,
        "data-profile": profile,
        "aria-selected": profile === store.state.profile && id === store.state.fn,
      });
      return box;
    });
    return h("div", "row", name, ...heat);
  }

  /** @param {State} state */
  const onward = ({ fn, profile }) =>
    fn === null && profile === null
      ? null
      : { label: "Call path", to: { view: "paths", up: false } };
  const grid = new Grid({
    id: "timeline",
    label: "Self time by profile",
    heading,
    draw,
    rowHeight: 30,
    pick(index, target) {
      const profile = target?.closest("[data-profile]")?.getAttribute("data-profile");
      store.adjust({
        ...selecting(rows[index].id),
        ...(target && { profile: profile ? Number(profile) : null }),
      });
    },
    open: () => store.go({ view: "paths", up: false }),
  });
  assign(grid.element, { "--profiles": columns.length });
  const move = (/** @type {number} */ by) => () => {
    const profile = clamp((store.state.profile ?? -1) + by, -1, columns.length - 1);
    narrow(profile < 0 ? null : profile);
    heads[profile]?.scrollIntoView({ block: "nearest", inline: "center" });
  };
  onKeys(grid.element, { ArrowLeft: move(-1), ArrowRight: move(1) });

  const search = searchBox(store, "Search functions", () => grid.element.focus());
  const status = h("span", { class: "faint", role: "status" });
  const toolbar = h(
    "div",
    "toolbar",
    search,
    status,
    h("span", "aside", legend("Self time", report.time(hottest))),
  );

  /** @param {State} state */
  function update(state) {
    const matches = report.matcher((search.value = state.search));
    rows = sampled.filter(({ id }) => matches(id));
    fill(
      status,
      rows.length > 0
        ? `One column for each ${axis}. Select one to narrow the other views to it.`
        : "No sampled function to show.",
    );
    heads.forEach((head, profile) => assign(head, { "aria-current": profile === state.profile }));
    grid.show(
      rows.length,
      rows.findIndex(({ id }) => id === state.fn),
    );
    grid.reveal(grid.cursor);
  }
  return {
    element: h("div", "view timeline", toolbar, grid.element),
    focus: grid.element,
    update,
    onward,
  };
}
