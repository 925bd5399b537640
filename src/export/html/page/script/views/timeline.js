// Heat maps of threads and of functions over time or across profiles, under a row of activity.

import { assign, button, fill, h, largest, onKeys } from "../dom.js";
import { filterNotes, footnote } from "../doubts.js";
import { count, percent, visible } from "../format.js";
import { Grid, cell } from "../grid.js";
import { WHOLE, narrowing, partPicker } from "../narrowing.js";
import { legend, searchBox, selfShare, tag } from "../parts.js";
import { selecting } from "../state.js";
import { toPath } from "../steps.js";
import { dumpsChart } from "../timeline/dumps.js";
import { columnUnder, listenToDrags, stripOf } from "../timeline/pointer.js";
import { secondsChart } from "../timeline/seconds.js";
import { barStrip, heatStrip } from "../timeline/strip.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Chart, Dumps, Part, State, View } from "../types.js" */

/** A column this wide has room for its number. */
const NUMBERED_PIXELS = 56;

/** @param {Report} report @param {Store} store @returns {View} */
export function timelineView(report, store) {
  const { recording } = report;
  /** @type {Chart} */
  let chart;
  let [chartKey, isNumbered] = ["", false];
  /** @type {number[]} */
  let ids = [];
  /** @type {{all: number[], waiting: number[]}} */
  let byThread = { all: [], waiting: [] };
  let busiestThread = 0;

  const narrow = (/** @type {Partial<Part>} */ part) => narrowing(report, store.state, part);
  /** @param {Element} strip @param {MouseEvent} event */
  const column = (strip, event) => columnUnder(strip, event, chart.activity.length);

  /** @param {HTMLElement} strip @param {() => number[]} values @param {number[]} [waiting] */
  function explain(strip, values, waiting = []) {
    strip.addEventListener("pointermove", (event) => {
      const at = column(strip, event);
      const waited = waiting[at] > 0 ? `; ${report.quantity(waiting[at])} of waiting` : "";
      strip.title = `${chart.name(at)}: ${report.quantity(values()[at])}, ${count(values()[at])} samples${waited}`;
    });
    return strip;
  }

  /** @param {number[]} values */
  const numbers = (values) =>
    isNumbered &&
    h("div", "boxes", ...values.map((it) => h("span", "", it > 0 && report.time(it))));

  /** @param {(Node | false)[]} name @param {string} share @param {number[]} values @param {number} most @param {number[]} [waiting] */
  function row(name, share, values, most, waiting) {
    const strip = cell("strip", heatStrip(values, most, waiting), numbers(values));
    const corner = cell("named", ...name, h("span", "number faint", share));
    return h(
      "div",
      "row",
      corner,
      explain(strip, () => values, waiting),
    );
  }

  /** @param {string} title @param {HTMLElement} strip */
  function headingOf(title, strip) {
    assign(strip, { role: "columnheader" });
    const corner = h("div", { role: "columnheader", class: "corner" }, title);
    return h("div", { class: "row heading", role: "row" }, corner, strip);
  }

  const ruler = explain(h("div", "strip ruler"), () => chart.activity);
  ruler.addEventListener("click", (event) => {
    const at = column(ruler, event);
    const isNew = !recording && at !== store.state.profile;
    store.go(narrow(isNew ? chart.cell(at) : { profile: null, span: "" }));
  });

  /** The part that a click on a row's strip chooses. A blank cell chooses none. @param {MouseEvent | undefined} event @param {(number[] | undefined)[]} rows */
  function cellUnder(event, ...rows) {
    const strip = stripOf(event);
    const at = event && strip ? column(strip, event) : -1;
    return rows.some((values) => values?.[at]) ? chart.cell(at) : undefined;
  }

  const [tracks, order] = [recording?.threads ?? [], recording?.order ?? []];
  const threads = new Grid({
    id: "threads",
    label: `Threads by ${report.cost}`,
    heading: headingOf("Thread", h("div")),
    draw(index) {
      const thread = order[index];
      const { name, state } = tracks[thread];
      const [samples, waiting] = [byThread.all[thread], byThread.waiting[thread]];
      const waits = waiting < samples ? `${percent(waiting, samples)} waiting` : "waiting";
      const whole = byThread.all.reduce((a, b) => a + b);
      const element = row(
        [
          h("span", { class: "clip", title: visible(name) }, visible(name)),
          state !== "running" && tag(state),
          waiting > 0 && tag(waits),
        ],
        percent(samples, whole),
        chart.threads[thread],
        busiestThread,
        chart.waiting[thread],
      );
      const isApart = index > 0 && tracks[order[index - 1]].state !== state;
      assign(element, { "data-state": state, "data-apart": isApart ? "" : null });
      return element;
    },
    pick(index, event) {
      const thread = order[index];
      const isAgain = event && !stripOf(event) && thread === store.state.thread;
      const cell = cellUnder(event, chart.threads[thread], chart.waiting[thread]);
      const changes = { ...selecting(null), ...cell, thread: isAgain ? null : thread };
      if (event) store.go(changes);
      else store.nudge(changes);
    },
  });

  const functions = new Grid({
    id: "timeline",
    label: `Self ${report.cost} by function`,
    heading: headingOf(`Function, by self ${report.cost}`, h("div")),
    draw(index) {
      const [id, scope] = [ids[index], report.scope(store.state)];
      const share = selfShare(scope.rowOf[id], scope.samples);
      return row(
        report.named(id),
        share,
        chart.selfTime(id),
        chart.hottest,
        chart.waitingTime?.(id),
      );
    },
    pick(index, event) {
      const id = ids[index];
      const isOnName = event && !stripOf(event);
      const part =
        isOnName && !recording
          ? WHOLE
          : cellUnder(event, chart.selfTime(id), chart.waitingTime?.(id));
      // Back then returns to the chosen part, and not to before it.
      if (part || store.state.fn === null) store.go({ ...selecting(id), ...part });
      else store.adjust(selecting(id));
    },
  });

  /** @param {number} by */
  const move = (by) => (/** @type {KeyboardEvent} */ event) =>
    store.nudge(narrow(chart.move(store.state, by, event.shiftKey)));
  for (const { element } of [threads, functions])
    onKeys(element, { ArrowLeft: move(-1), ArrowRight: move(1) });

  const zoomIn = () => store.go({ period: store.state.span });
  const zoom = button("Zoom to the span", zoomIn, { title: "Space" });
  const reset = button("Zoom out", () => store.go({ period: "" }));
  const search = searchBox(store, () => {
    functions.element.focus();
    if (ids.length > 0 && functions.cursor < 0) store.adjust(selecting(ids[0]));
  });
  const picker = partPicker(report, store);
  const status = h("span", { class: "faint clip advice", role: "status" });
  const scale = h("span", "aside optional");
  const top = h("div", "overview", headingOf("Activity", ruler));
  const toolbar = h("div", "toolbar", search, picker.element, zoom, reset, status, scale);
  const footer = h("div", "notes");
  const kind = recording ? "recording" : "dumps";
  const element = h(
    "div",
    `view timeline ${kind}`,
    toolbar,
    top,
    threads.element,
    functions.element,
    footer,
  );
  threads.element.hidden = order.length < 2;

  /** @param {[number, number] | null} range */
  function markColumns(range) {
    const [start, end] = (range ?? [0, 0]).map((at) => at / chart.activity.length);
    assign(element, { "--from": start, "--to": end, "data-narrowed": range && "" });
  }
  if (recording) {
    listenToDrags(element, {
      columns: () => chart.activity.length,
      show: (start, end) => markColumns([start, end]),
      finish: (start, end) => store.go(narrow({ ...chart.drag?.(start, end) })),
      cancel: () => markColumns(chart.selection(store.state)),
    });
  }
  new ResizeObserver(
    () => element.hidden || requestAnimationFrame(() => update(store.state)),
  ).observe(element);

  /** @param {State} state @param {number} pixels */
  function layOut(state, pixels) {
    chart = recording
      ? secondsChart(recording, state, pixels)
      : dumpsChart(report, /** @type {Dumps} */ (report.data.dumps), pixels);
    const { activity, ticks, hasUprightTicks, hottest } = chart;
    busiestThread = largest([...chart.threads, ...chart.waiting].map(largest));
    isNumbered = pixels / activity.length >= NUMBERED_PIXELS;
    const labels = ticks.map(({ at, text }) => h("span", { "--left": at / activity.length }, text));
    const longest = largest(ticks.map(({ text }) => text.length));
    fill(
      ruler,
      numbers(activity),
      barStrip(activity, pixels / activity.length > 8 ? 0.15 : 0),
      h(
        "div",
        { class: hasUprightTicks ? "ticks upright" : "ticks", "--digits": longest },
        ...labels,
      ),
    );
    assign(element, { "--profiles": activity.length });
    fill(scale, legend(`Self ${report.cost}`, report.quantity(hottest)));
  }

  /** @param {State} state */
  function update(state) {
    const key = [ruler.clientWidth, state.thread, state.period].join();
    if (key !== chartKey) layOut(state, Math.max(1, ruler.clientWidth));
    chartKey = key;
    ids = chart.functions.filter(report.matcher((search.value = state.search)));
    const { rowOf } = report.scope(state);
    if (state.span) ids.sort((a, b) => (rowOf[b]?.self ?? 0) - (rowOf[a]?.self ?? 0));
    byThread = recording?.samplesByThread(state.span) ?? byThread;
    picker.update(state);
    zoom.hidden = !state.span || state.span === state.period;
    reset.hidden = !state.period;
    const selection = chart.selection(state);
    const advice = selection || state.thread !== null ? "" : chart.advice;
    fill(status, ids.length > 0 ? advice : "No sampled function to show.");
    fill(footer, footnote(filterNotes(report, report.scope(state))));
    markColumns(selection);
    threads.show(order.length, order.indexOf(state.thread ?? -1));
    functions.show(ids.length, ids.indexOf(state.fn ?? -1));
  }
  return {
    element,
    focus: functions.element,
    update,
    onward: (state) => toPath(report, state),
    keys: { " ": zoomIn },
  };
}
