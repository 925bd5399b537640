// Small pieces that several views are built from.

import { button, h } from "./dom.js";
import { percent, ratio } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Store } from "./state.js" */
/** @import { State } from "./types.js" */

export const ESTIMATE =
  "A profile records callers and callees, not stacks. A function's time is shared among its callers by call count.";

/**
 * A function's name. When room is short it gives up its arguments first, then its scope.
 * @param {string} name @param {string} [hint]
 */
export function label(name, hint = name) {
  let [depth, start, end] = [0, 0, name.length];
  for (const { 0: token, index } of name.matchAll(
    /::(?!<)|->|\boperator(?:\(\)|[^\w( ]*)|[<([{>)\]}]/g,
  )) {
    if (token === "::" && depth === 0) [start, end] = [index + 2, name.length];
    if (token.length > 1) continue;
    if (depth === 0 && index > start) end = Math.min(end, index);
    depth += "<([{".includes(token) ? 1 : -1;
  }
  const parts = {
    scope: name.slice(0, start),
    leaf: name.slice(start, end),
    tail: name.slice(end),
  };
  const spans = Object.entries(parts).map(([part, text]) => text && h("span", part, text));
  return h("span", { class: "label name", title: hint }, ...spans);
}

/** A percentage and its bar. @param {number} self @param {number} total @param {number} whole */
export function meter(self, total, whole) {
  const bar = h("span", {
    class: "bar",
    "--self": ratio(self, whole),
    "--total": ratio(total, whole),
  });
  return h("span", "meter", h("span", "number", percent(total, whole)), bar);
}

/** Shades an element. The power keeps small shares in sight. @param {HTMLElement} element @param {number} part @param {number} most */
export function heated(element, part, most) {
  element.classList.add("heated");
  const heat = Math.min(1, ratio(part, most) ** 0.7);
  element.classList.toggle("deep", heat > 0.3);
  element.style.setProperty("--heat", heat.toFixed(3));
  return element;
}

/** @param {string} title @param {string} most */
export function legend(title, most) {
  return h("span", "legend", `${title} 0`, h("span", "ramp"), most || "0");
}

/** @param {string} text @param {string} [hint] */
export function tag(text, hint) {
  return h("span", { class: "tag", title: hint }, text);
}

/** @param {string} title @param {Child[]} advice */
export function empty(title, ...advice) {
  return h("div", "empty", h("h2", {}, title), h("p", {}, ...advice));
}

/** @param {Store} store @param {Partial<State>} to @param {string} classes @param {Child[]} children */
export function link(store, to, classes, ...children) {
  const element = h("a", { class: classes, href: store.href(to) }, ...children);
  element.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    store.go(to);
  });
  return element;
}

/** @param {Store} store @param {string} placeholder @param {() => void} enter */
export function searchBox(store, placeholder, enter) {
  const input = h("input", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    spellcheck: false,
  });
  input.addEventListener("input", () => store.adjust({ search: input.value }));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    enter();
  });
  return input;
}

/** The control that narrows a view to one profile; hidden if there is only one. @param {import("./report.js").Report} report @param {Store} store */
export function profilePicker(report, store) {
  const labels = report.data.timeline?.columns.map((column) => column.label) ?? [];
  const options = ["All profiles", ...labels].map((text) => h("option", {}, text));
  const select = h("select", { "aria-label": "Profile" }, ...options);
  select.addEventListener("change", () => {
    store.go({
      profile: select.selectedIndex ? select.selectedIndex - 1 : null,
      path: "",
      zoom: "",
    });
  });
  const note = tag(
    "self time only",
    "The page had no room for this profile's calls. Export it alone to see them.",
  );
  const element = h("span", "named", select, note);
  element.hidden = labels.length === 0;
  /** @param {State} state */
  const update = ({ profile }) => {
    select.selectedIndex = (profile ?? -1) + 1;
    note.hidden = !report.scope(profile).lacksCalls;
  };
  return { element, update };
}

/** Two buttons that set the direction of call paths. @param {Store} store */
export function directionSwitch(store) {
  const turn = (/** @type {boolean} */ up) => store.go({ up, path: "", zoom: "" });
  const buttons = [button("Top down", () => turn(false)), button("Bottom up", () => turn(true))];
  /** @param {State} state */
  const update = ({ up }) =>
    buttons.forEach((it, at) => it.setAttribute("aria-pressed", String(up === (at === 1))));
  const element = h(
    "span",
    { class: "switch", role: "group", "aria-label": "Direction" },
    ...buttons,
  );
  return { element, update, toggle: () => turn(!store.state.up) };
}
