// A function's source and disassembly side by side, shaded by heat and selected together.

import { assign, button, fill, h, largest } from "../dom.js";
import { count, counted, percent, visible } from "../format.js";
import { Grid, headingRow } from "../grid.js";
import { hottest, linesByHeat } from "../listings.js";
import { partPicker } from "../narrowing.js";
import { NOTHING, empty, legend, tag } from "../parts.js";
import { selecting } from "../state.js";
import { Rows } from "./listing.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */

/** @param {Report} report @param {Store} store @returns {View} */
export function codeView(report, store) {
  const { listings, mostBytes, mostFunctions, omitsSource } = report.data.code;
  /** @type {Rows | undefined} */
  let rows;
  /** @type {number[]} */
  let ranking = [];
  /** @type {import("../scope.js").Scope} */
  let scope;

  const share = { title: "Share", classes: "number", hint: "Of the function's self time" };
  const source = new Grid({
    id: "source",
    label: "Source",
    rowHeight: 22,
    heading: headingRow([share, { title: "Line", classes: "number" }, { title: "Source" }]),
    draw: (index) => rows?.line(index) ?? h("div"),
    pick(index, click) {
      const { line = 0, caption } = rows?.source[index] ?? {};
      const isLeaving = caption && !click && line === store.state.line && line > 0;
      store.adjust({ line: isLeaving ? line - 1 : line, instruction: null });
    },
  });
  const disassembly = new Grid({
    id: "disassembly",
    label: "Disassembly",
    rowHeight: 22,
    heading: headingRow([
      share,
      { title: "Address", classes: "number" },
      { title: "" },
      { title: "Instruction" },
    ]),
    draw: (index) => rows?.instruction(index, store.state.line) ?? h("div"),
    pick: (instruction) =>
      store.adjust({ instruction, line: rows?.listing.instructions[instruction].line }),
  });

  /** The selected line's hottest instruction, or else its first, or -1. @param {State} state */
  function instructionOf({ line }) {
    const all = rows?.listing.instructions ?? [];
    const own = all.filter((it) => line === null || rows?.isWithin(it.line, line));
    return all.indexOf(own[hottest(own) ?? 0]);
  }

  /** @param {State} state */
  function onward(state) {
    if (state.instruction !== null) {
      const to = rows?.destination(state.instruction);
      return to ? { label: to.fn === state.fn ? "Branch target" : "Callee", to } : null;
    }
    const instruction = instructionOf(state);
    if (instruction < 0) return null;
    const line = state.line ?? rows?.listing.instructions[instruction].line;
    return { label: "Instruction", to: { instruction, line } };
  }

  const step = (/** @type {number} */ by) => () => {
    const rank = ranking.indexOf(store.state.line ?? -1);
    const line = ranking.at(rank < 0 ? 0 : (rank + by) % ranking.length);
    if (line !== undefined) store.adjust({ line, instruction: null });
  };

  /** The embedded functions, hottest first. @type {number[]} */
  let ids = [];
  const picker = h("select", { "aria-label": "Function" });
  picker.addEventListener("change", () => store.go(selecting(ids[picker.selectedIndex])));
  function listFunctions() {
    const embedded = scope.rows.filter(({ id }) => listings[id]);
    ids = embedded.map(({ id }) => id);
    const options = embedded.map(({ id, self }) =>
      h("option", {}, `${percent(self, scope.samples) || "0%"}  ${report.name(id)}`),
    );
    fill(picker, ...options, h("option", { hidden: true }));
  }

  const part = partPicker(report, store);
  const title = h("div", "title");
  const scale = h("span", "aside optional");
  const next = button("Next hot line", step(1), { title: "n" });
  const toolbar = h("div", "toolbar", picker, part.element, title, scale, next);
  const notes = h("div", "notes");
  const panes = h("div", "split", source.element, disassembly.element);
  const nothing = h("div", { tabindex: -1 });

  /** @param {number} fn */
  function open(fn) {
    const listing = scope.listing(fn);
    const isShown = listing !== undefined && listing.instructions.length + listing.lines.length > 0;
    rows = isShown ? new Rows(report, store, fn, listing) : undefined;
    ranking = listing ? linesByHeat(listing).map(({ line }) => line) : [];
    panes.hidden = !rows;
    next.hidden = ranking.length < 2;
    picker.lastElementChild?.replaceChildren(report.name(fn));
    picker.selectedIndex = ids.includes(fn) ? ids.indexOf(fn) : ids.length;
    const samples = rows?.samples ?? scope.rowOf[fn]?.self ?? 0;
    const hasInlined = samples > (scope.rowOf[fn]?.self ?? 0) + 1e-6;
    const numbers = [
      samples > 0
        ? `${report.quantity(samples)} ${hasInlined ? "with what is inlined" : "self"}`
        : "no samples",
      report.place(report.data.functions[fn].place),
      report.data.modules.length > 1 && report.module(fn),
    ];
    fill(
      title,
      ...report.named(fn, false).slice(1),
      h(
        "span",
        { class: "faint clip", title: report.fullName(fn) },
        numbers.filter(Boolean).join(" · "),
      ),
      scope.lacksCode && tag("all profiles", "The page had no room for this profile's own lines"),
    );
    fill(scale, rows && samples > 0 && legend("", "hottest"));
    const remarks = [
      ...(listing?.caveats ?? []),
      omitsSource && "Source text was left out with --no-source.",
      listing?.instructions.some((it) => it.sharesBin && it.samples > 0) &&
        "≈ marks an even part of a bin that counts several instructions.",
    ];
    fill(notes, ...remarks.map((text) => rows && text && h("p", "footnote", visible(text))));
    const budget = `This page holds the code of ${counted(Object.keys(listings).length, "function")}, hottest first: its budget is ${count(mostFunctions)} functions and ${count(mostBytes / 1024)} KB of machine code. In a terminal, --code=NAME shows any function.`;
    fill(
      nothing,
      !rows &&
        (listing || !report.isFunction(fn)
          ? empty("No code", "The image holds no instructions for this row.")
          : empty("This function's code is not embedded", budget)),
    );
    if (!rows) return;

    const { lines, instructions } = rows.listing;
    source.element.hidden = lines.every(({ place }) => !place);
    assign(source.element, {
      "--characters": largest(lines.map(({ text, depth }) => (text?.length ?? 0) + 2 * depth)) + 20,
    });
    assign(disassembly.element, {
      "--characters": largest(instructions.map(({ operands }) => operands.length)) + 44,
      "--digits": Math.max(7, (instructions.at(-1)?.address.length ?? 0) - 2),
    });
    source.element.scrollTop = disassembly.element.scrollTop = 0;
  }

  /** @param {State} state */
  function update(state) {
    const isNarrowed = scope !== report.scope(state);
    scope = report.scope(state);
    part.update(state);
    if (isNarrowed) listFunctions();
    picker.hidden = state.fn === null;
    if (state.fn === null) {
      if (ids.length > 0) return store.adjust({ fn: ids[0] });
      rows = undefined;
      panes.hidden = next.hidden = true;
      for (const element of [title, scale, notes]) fill(element);
      return fill(nothing, empty("No code to show", NOTHING));
    }
    if (state.fn !== rows?.fn || isNarrowed) open(state.fn);
    if (!rows) return undefined;
    if (state.line === null && ranking.length > 0) return store.adjust({ line: ranking[0] });

    const crosses = (state.instruction === null) !== disassembly.cursor < 0;
    const cursor = rows.source.findLastIndex(({ line }) => line === state.line);
    source.show(rows.source.length, cursor);
    disassembly.show(rows.listing.instructions.length, state.instruction ?? -1);
    if (state.instruction === null && state.line !== null)
      disassembly.reveal(instructionOf(state), true);
    if (crosses) focus().focus({ preventScroll: true });
    return undefined;
  }

  function focus() {
    if (!rows) return nothing;
    return source.element.hidden || disassembly.cursor >= 0 ? disassembly.element : source.element;
  }
  return {
    element: h("div", "view code", toolbar, panes, nothing, notes),
    get focus() {
      return focus();
    },
    update,
    onward,
    keys: { n: step(1), p: step(-1) },
  };
}
