// The frame around the views: tabs, theme and the keys that work everywhere.

import { assign, button, h, isChord, onKeys } from "./dom.js";
import { visible } from "./format.js";
import { helpDialog } from "./help.js";
import { Store } from "./state.js";
import { trail } from "./trail.js";

/** @import { Report } from "./report.js" */
/** @import { State, View } from "./types.js" */
/** @typedef {{id: string, title: string, create(report: Report, store: Store): View}} Tab */

/** @param {Report} report @param {Tab[]} tabs */
export function start(report, tabs) {
  const store = new Store((state) => mend(report, tabs, state), show);
  const image = visible(report.data.image);
  const help = helpDialog();
  const path = trail(report, store);
  const main = h("main");
  /** @type {Map<string, View>} */
  const views = new Map();
  /** @type {View | undefined} */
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
    document.title = `${image} · ${title} · rgprof`;

    const isNew = view !== current;
    current = view;
    view.update(store.state);
    path.update(view);
    if (isNew) buttons[index].scrollIntoView({ inline: "nearest", block: "nearest" });
    if (isNew || document.activeElement === document.body)
      view.focus?.focus({ preventScroll: true });
  }

  function stepBack() {
    const { search, zoom, root, profile } = store.state;
    if (search) store.adjust({ search: "" });
    else if (zoom || root !== null) store.go({ zoom: "", root: null });
    else if (profile !== null) store.go({ profile: null, path: "" });
    current?.focus?.focus();
  }

  addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (isChord(event) || help.open || (isTyping && event.key !== "Escape")) return;
    /** @type {Record<string, () => void>} */
    const keys = {
      ...Object.fromEntries(tabs.map(({ id }, at) => [at + 1, () => store.go({ view: id })])),
      "/": () => current?.element.querySelector("input")?.select(),
      "?": () => help.showModal(),
      t: switchTheme,
      Escape: stepBack,
      ...current?.keys,
    };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });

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
function mend({ data }, tabs, state) {
  /** @param {number | null} index @param {unknown[]} [list] */
  const within = (index, list = []) => (index !== null && index < list.length ? index : null);
  const listing = data.code.listings[state.fn ?? -1];
  return {
    ...state,
    view: tabs.some(({ id }) => id === state.view) ? state.view : tabs[0].id,
    profile: within(state.profile, data.timeline?.columns),
    fn: within(state.fn, data.functions),
    root: within(state.root, data.functions),
    line: within(state.line, listing?.lines),
    instruction: within(state.instruction, listing?.instructions),
  };
}
