// The frame around the views: tabs, theme and the keys that work everywhere.

import { listenToDoubleClicks, listenToKeys, returnFocus } from "./controls.js";
import { assign, button, h, onKeys } from "./dom.js";
import { counted, visible } from "./format.js";
import { hasFailed } from "./gate.js";
import { helpDialog } from "./help.js";
import { WHOLE, isWhole, narrowing } from "./narrowing.js";
import { Store } from "./state.js";
import { trail } from "./trail.js";

/** @import { Report } from "./report.js" */
/** @import { State, View } from "./types.js" */
/** @typedef {{id: string, title: string, create(report: Report, store: Store): View}} Tab */

/** @param {Report} report @param {Tab[]} tabs */
export function start(report, tabs) {
  /** @param {State} state */
  const isHidden = ({ view, fn, search }) =>
    view !== "code" &&
    fn !== null &&
    !report.matcher(search, view === "functions" ? "row" : "place")(fn);
  const store = new Store((state) => mend(report, tabs, state), show, isHidden);
  const image = visible(report.data.modules[0] ?? "");
  const help = helpDialog();
  const path = trail(report, store);
  const main = h("main");
  const warnings = report.findings().filter((finding) => finding.isWarning).length;
  const alarm = (/** @type {string} */ text) =>
    button(text, () => store.go({ view: "summary" }), { class: "warning" });
  /** @type {Map<string, View>} */
  const views = new Map();
  /** @type {View} */
  let current;

  const buttons = tabs.map(({ id, title }, at) => {
    const tab = button(title, () => store.go({ view: id }), { role: "tab", id: `tab-${id}` });
    const move = (/** @type {number} */ by) => () => {
      const next = (at + by + tabs.length) % tabs.length;
      store.go({ view: tabs[next].id });
      buttons[next].focus();
    };
    onKeys(tab, { ArrowLeft: move(-1), ArrowRight: move(1) });
    return tab;
  });
  const header = h(
    "header",
    "masthead",
    h("h1", { class: "clip", title: image }, h("span", "brand", "rgprof"), image),
    h("div", { role: "tablist", "aria-label": "Views" }, ...buttons),
    h(
      "div",
      "tools",
      hasFailed(report) && alarm("Gate failed"),
      warnings > 0 && alarm(counted(warnings, "warning")),
      button("Theme", switchTheme),
      button("Keys", () => help.showModal()),
    ),
  );

  function show() {
    const index = tabs.findIndex(({ id }) => id === store.state.view);
    const { id, title, create } = tabs[index];
    const view = views.get(id) ?? create(report, store);
    if (!views.has(id)) {
      assign(view.element, { role: "tabpanel", "aria-labelledby": `tab-${id}` });
      views.set(id, view);
      main.append(view.element);
    }
    for (const other of views.values()) other.element.hidden = other !== view;
    buttons.forEach((tab, at) =>
      assign(tab, { "aria-selected": at === index, tabindex: at === index ? 0 : -1 }),
    );
    document.title = `${hasFailed(report) ? "Gate failed · " : ""}${image} · ${title} · rgprof`;

    const isNew = view !== current;
    current = view;
    view.update(store.state);
    path.update(view);
    if (isNew) buttons[index].scrollIntoView({ inline: "nearest", block: "nearest" });
    if (isNew || document.activeElement === document.body)
      view.focus.focus({ preventScroll: true });
  }

  function stepBack() {
    const { search, zoom, root, span } = store.state;
    if (search && current.element.querySelector("input")) store.adjust({ search: "" });
    else if (zoom || root !== null) store.go({ zoom: "", root: null });
    else if (span) store.go(narrowing(report, store.state, { span: "" }));
    else
      store.go({ period: "", ...(!isWhole(store.state) && narrowing(report, store.state, WHOLE)) });
    current.focus.focus({ preventScroll: true });
  }

  function onward() {
    const step = current.onward(store.state);
    if (step) store.follow(step.to);
  }

  listenToKeys(
    () => current,
    () => ({
      ...Object.fromEntries(tabs.map(({ id }, at) => [at + 1, () => store.go({ view: id })])),
      "/": () => current.element.querySelector("input")?.select(),
      "?": () => help.showModal(),
      t: switchTheme,
      Enter: onward,
      Escape: stepBack,
      ...current.keys,
    }),
  );
  listenToDoubleClicks(store, onward);
  returnFocus(() => current);
  help.addEventListener("close", () => current.focus.focus({ preventScroll: true }));

  document.body.append(header, main, path.element, help);
  show();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** A link may have been made for another report. @param {Report} report @param {Tab[]} tabs @param {State} state @returns {State} */
function mend({ data, recording }, tabs, state) {
  /** @param {number | null} index @param {unknown[]} [list] */
  const within = (index, list = []) => (index !== null && index < list.length ? index : null);
  const listing = data.code.listings[state.fn ?? -1];
  return {
    ...state,
    view: tabs.some(({ id }) => id === state.view) ? state.view : tabs[0].id,
    profile: within(state.profile, data.dumps?.columns),
    thread: within(state.thread, data.recording?.threads),
    span: recording?.holds(state.span) ? state.span : "",
    period: recording?.holds(state.period) ? state.period : "",
    fn: within(state.fn, data.functions),
    root: within(state.root, data.functions),
    line: within(state.line, listing?.lines),
    instruction: within(state.instruction, listing?.instructions),
  };
}
