// A function's source and disassembly side by side, shaded by heat and selected together.

import { assign, button, fill, h } from "../dom.js";
import { count, counted, percent, visible } from "../format.js";
import { Grid, headingRow } from "../grid.js";
import { empty, label, legend, tag } from "../parts.js";
import { hottest, linesByHeat } from "../report.js";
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

  const share = { title: "Share", classes: "number", hint: "Of the function's self time" };
  const source = new Grid({
    id: "source",
    label: "Source",
    rowHeight: 22,
    heading: headingRow([share, { title: "Line", classes: "number" }, { title: "Source" }]),
    draw: (index) => rows?.line(index) ?? h("div"),
    pick: (line) => store.adjust({ line, instruction: null }),
    open: () => store.go(onward(store.state)?.to ?? {}),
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
    open: (index) => rows?.follow(index),
  });

  /** The selected line's hottest instruction, or else its first, or -1. @param {State} state */
  function instructionOf({ line }) {
    const all = rows?.listing.instructions ?? [];
    const own = all.filter((instruction) => rows?.isWithin(instruction.line, line));
    return all.indexOf(own[hottest(own) ?? 0]);
  }

  /** @param {State} state */
  function onward(state) {
    const instruction = state.instruction === null ? instructionOf(state) : -1;
    return instruction < 0 ? null : { label: "Instruction", to: { instruction } };
  }

  const step = (/** @type {number} */ by) => () => {
    const rank = ranking.indexOf(store.state.line ?? -1);
    const line = ranking.at(rank < 0 ? 0 : (rank + by) % ranking.length);
    if (line !== undefined) store.adjust({ line, instruction: null });
  };

  const ids = Object.keys(listings).map(Number);
  const options = ids.map((id) =>
    h(
      "option",
      {},
      `${percent(report.whole.rows[id].self, report.whole.samples) || "0%"}  ${report.name(id)}`,
    ),
  );
  const picker = h(
    "select",
    { "aria-label": "Function" },
    ...options,
    h("option", { hidden: true }, "Embedded functions"),
  );
  picker.addEventListener("change", () => store.go(selecting(ids[picker.selectedIndex])));
  const title = h("div", "title");
  const scale = h("span", "aside");
  const next = button("Next hot line", step(1), { title: "n" });
  const toolbar = h("div", "toolbar", picker, title, scale, next);
  const notes = h("div", "notes");
  const panes = h("div", "split", source.element, disassembly.element);
  const nothing = h("div");

  /** @param {number} fn */
  function open(fn) {
    const listing = listings[fn];
    const isShown = listing !== undefined && listing.instructions.length + listing.lines.length > 0;
    rows = isShown ? new Rows(report, store, fn, listing) : undefined;
    ranking = listing ? linesByHeat(listing) : [];
    panes.hidden = !rows;
    next.hidden = ranking.length < 2;
    picker.selectedIndex = listing ? ids.indexOf(fn) : ids.length;
    const { self } = report.whole.rows[fn];
    const numbers = [
      report.place(report.data.functions[fn].place),
      self > 0 ? `${report.time(self)} self` : "no samples",
    ];
    fill(
      title,
      report.fullName(fn) !== report.name(fn) && label(report.fullName(fn)),
      h("span", "faint", numbers.filter(Boolean).join(" · ")),
      report.data.timeline && tag("all profiles", "Code is shaded by the sum of the profiles"),
    );
    fill(scale, rows && self > 0 && legend("", "hottest"));
    const remarks = [
      ...(listing?.caveats ?? []),
      omitsSource && "Source text was left out with --no-source.",
      listing?.instructions.some((it) => it.sharesBin && it.samples > 0) &&
        "≈ marks an even part of a bin that counts several instructions.",
    ];
    fill(notes, ...remarks.map((text) => rows && text && h("p", "footnote", visible(text))));
    const budget = `This page holds the code of ${counted(ids.length, "function")}, hottest first: its budget is ${count(mostFunctions)} functions and ${count(mostBytes / 1024)} KB of machine code. In a terminal, --code=NAME shows any function.`;
    fill(
      nothing,
      !rows &&
        (listing
          ? empty("No code", "The image holds no instructions for this row.")
          : empty("This function's code is not embedded", budget)),
    );
    if (!rows) return;

    const { lines, instructions } = rows.listing;
    /** @param {number[]} lengths */
    const longest = (lengths) => lengths.reduce((a, b) => Math.max(a, b), 0);
    source.element.hidden = lines.every(({ place }) => !place);
    assign(source.element, {
      "--characters": longest(lines.map(({ text, depth }) => (text?.length ?? 0) + 2 * depth)) + 20,
    });
    assign(disassembly.element, {
      "--characters": longest(instructions.map(({ operands }) => operands.length)) + 44,
      "--digits": Math.max(7, (instructions.at(-1)?.address.length ?? 0) - 2),
    });
    source.element.scrollTop = disassembly.element.scrollTop = 0;
  }

  /** @param {State} state */
  function update(state) {
    if (report.data.functions.length === 0) {
      toolbar.hidden = panes.hidden = true;
      return fill(
        nothing,
        empty(
          "No code to show",
          "This profile has neither samples nor calls. The summary says why.",
        ),
      );
    }
    if (state.fn === null) return store.adjust({ fn: 0 });
    if (state.fn !== rows?.fn) open(state.fn);
    if (!rows) return undefined;
    if (state.line === null && ranking.length > 0) return store.adjust({ line: ranking[0] });

    const isDescending = state.instruction !== null && disassembly.cursor < 0;
    source.show(rows.listing.lines.length, state.line ?? -1);
    source.reveal(source.cursor);
    disassembly.show(rows.listing.instructions.length, state.instruction ?? -1);
    disassembly.reveal(state.instruction ?? instructionOf(state), state.instruction === null);
    if (isDescending) disassembly.element.focus();
    return undefined;
  }
  return {
    element: h("div", "view code", toolbar, panes, nothing, notes),
    get focus() {
      return source.element.hidden || disassembly.cursor >= 0
        ? disassembly.element
        : source.element;
    },
    update,
    onward,
    keys: { n: step(1), p: step(-1) },
  };
}
