// The part of the profile that every view shows: one profile of several, a thread, a span of time.

import { button, fill, h } from "./dom.js";
import { visible } from "./format.js";
import { tag } from "./parts.js";
import { selecting } from "./state.js";

/** @import { Report } from "./report.js" */
/** @import { Part, State } from "./types.js" */

/** @type {Part} */
export const WHOLE = { profile: null, thread: null, span: "" };

/**
 * Narrows. It drops what was selected only because it was hot before, and a function that did not
 * run in the new part.
 * @param {Report} report @param {State} state @param {Partial<Part>} part @returns {Partial<State>}
 */
export function narrowing(report, state, part) {
  const { rowOf } = report.scope({ ...state, ...part });
  const [fn, root] = [state.fn, state.root].map((id) => (rowOf[id ?? -1] ? id : null));
  return { ...part, ...selecting(fn), root };
}

/** @param {Part} part */
export function isWhole({ profile, thread, span }) {
  return profile === null && thread === null && span === "";
}

/** Empty if the report has no parts. @param {Report} report @param {Part} part */
export function partName({ data }, { profile, thread, span }) {
  if (data.dumps) return visible(data.dumps.columns[profile ?? -1]?.label ?? "All profiles");
  if (!data.recording) return "";
  const name = data.recording.threads[thread ?? -1]?.name ?? "All threads";
  return visible(name) + (span && `, ${spanName(span)}`);
}

/** @param {string} span */
function spanName(span) {
  return `${span.replace(",", " to ")} s`;
}

/** The controls that narrow a view; hidden if the report has no parts. @param {Report} report @param {import("./state.js").Store} store */
export function partPicker(report, store) {
  const { dumps } = report.data;
  const field = dumps ? "profile" : "thread";
  const indices = [null, ...(dumps?.columns.keys() ?? report.recording?.order ?? [])];
  const options = indices.map((at) => h("option", {}, partName(report, { ...WHOLE, [field]: at })));
  const select = h("select", { "aria-label": dumps ? "Profile" : "Thread" }, ...options);
  select.addEventListener("change", () =>
    store.go(narrowing(report, store.state, { [field]: indices[select.selectedIndex] })),
  );
  select.hidden = indices.length < 3;
  const widen = button("", () => store.go(narrowing(report, store.state, { span: "" })), {
    class: "chip",
    title: "Show the whole recording",
  });
  const note = tag(
    `self ${report.cost} only`,
    "This profile's calls were left out to limit the page's size. Export the profile alone to see them.",
  );
  const waiting = tag(
    "",
    "A waiting thread is not running, so it adds nothing to the load",
    "waiting",
  );
  const element = h("span", "named part", select, widen, note, waiting);

  /** @param {State} state */
  function update(state) {
    select.selectedIndex = indices.indexOf(state[field]);
    fill(widen, spanName(state.span));
    widen.hidden = !state.span;
    note.hidden = !report.scope(state).lacksCalls;
    fill(waiting, report.recording?.waitingIn(state));
    waiting.hidden = !waiting.textContent;
    element.hidden = select.hidden && widen.hidden && waiting.hidden;
  }
  return { element, update };
}
