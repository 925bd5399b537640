// Small pieces that several views are built from.

import { assign, button, h } from "./dom.js";
import { percent, range, ratio, visible } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Store } from "./state.js" */
/** @import { Finding, State } from "./types.js" */

export const NOTHING = "There are neither samples nor calls here. The summary says why.";

/** A percentage and its bar. @param {number} self @param {number} total @param {number} whole */
export function meter(self, total, whole) {
  const bar = h("span", {
    class: "bar",
    "--self": ratio(self, whole),
    "--total": ratio(total, whole),
  });
  return h("span", "meter", h("span", "number", percent(total, whole)), bar);
}

/**
 * A percentage over a thin bar, for a narrow column. With `bounds`, the range that the data allows.
 * @param {number} self @param {number} total @param {number} whole @param {{least: number, most: number}} [bounds]
 */
export function gauge(self, total, whole, bounds) {
  const element = meter(self, bounds?.least ?? total, whole);
  element.className = total > 0 || bounds ? "gauge" : "";
  if (bounds) {
    assign(element, {
      "--most": ratio(bounds.most, whole),
      title: `Estimated from call counts: ${percent(total, whole) || "0%"}`,
    });
    element.firstElementChild?.replaceChildren(range(bounds, whole));
  }
  return element;
}

/** A function's self time as a share, or the range of that if a filter had to estimate it. @param {import("./types.js").Row | undefined} row @param {number} whole */
export function selfShare(row, whole) {
  return row?.selfBounds ? range(row.selfBounds, whole) : percent(row?.self ?? 0, whole);
}

/** From 0 to 1. The power keeps small shares in sight. @param {number} part @param {number} most */
export function heat(part, most) {
  return Math.min(1, ratio(part, most) ** 0.7);
}

/** Shades an element. @param {HTMLElement} element @param {number} part @param {number} most */
export function heated(element, part, most) {
  element.classList.add("heated");
  element.classList.toggle("deep", heat(part, most) > 0.3);
  element.style.setProperty("--heat", heat(part, most).toFixed(3));
  return element;
}

/** @param {string} title @param {string} most */
export function legend(title, most) {
  return h("span", "legend", `${title} 0`, h("span", "ramp"), most || "0");
}

/** @param {string} text @param {string} [hint] */
export function tag(text, hint, classes = "") {
  return h("span", { class: `tag ${classes}`, title: hint }, text);
}

/** @param {number} id Of a cycle, so below zero. */
export function cycleTag(id) {
  return tag(`cycle ${-id}`);
}

/** A name with figures after it. @param {string} classes @param {Child[]} name @param {string[]} figures */
export function figureRow(classes, name, figures) {
  const cells = figures.map((it) => h("span", "number", it));
  return h("div", `row ${classes}`, h("span", "named", ...name), ...cells);
}

export function inferred() {
  return tag("inferred", "This call was not recorded, but the code has no other direct call to the function");
}

/** Terms without a value are left out. @param {Record<string, Child>} values */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  const rows = given.flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]);
  return h("dl", "facts", ...rows);
}

/** @param {Finding[]} findings @param {string} [whole] What they are about, where they do not say. */
export function findingBoxes(findings, whole) {
  return findings.map(({ code, isWarning, message, ...finding }) => {
    const subject = finding.subject ?? whole;
    const title = (isWarning ? "Warning" : "Note") + (subject ? ` about ${visible(subject)}` : "");
    return h(
      "div",
      isWarning ? "finding warning" : "finding",
      h("div", "named", h("strong", {}, title), code && tag(code)),
      h("p", {}, visible(message)),
    );
  });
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
    store.follow(to);
  });
  return element;
}

/** @param {Store} store @param {() => void} enter */
export function searchBox(store, enter, placeholder = "Search names and files") {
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
