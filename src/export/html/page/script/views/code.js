// A function's source and disassembly side by side, shaded by heat and selected together.

import { assign, button, fill, h, largest } from "../dom.js";
import { count, counted, visible } from "../format.js";
import { Grid, headingRow } from "../grid.js";
import { hottest, linesByHeat } from "../listings.js";
import { partPicker } from "../narrowing.js";
import { NOTHING, empty, legend, selfShare, tag } from "../parts.js";
import { selecting } from "../state.js";
import { toCallee } from "../steps.js";
import { calleeList } from "./callees.js";
import { costText, footnotes } from "./captions.js";
import { Rows } from "./listing.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */

const SOURCE_COLUMNS = [
  { title: "Line", classes: "number", width: "38px" },
  { title: "Source", width: "1fr" },
];
const DISASSEMBLY_COLUMNS = [
  { title: "Address", classes: "number", width: "calc(var(--digits) * 7.6px)" },
  { title: "", width: "30px" },
  { title: "Instruction", width: "1fr" },
];
/** A column of costs takes about so many characters of a pane's width. */
const COST_CHARACTERS = 11;

/** @param {Report} report @param {Store} store @returns {View} */
export function codeView(report, store) {
  const { listings, mostBytes, mostFunctions } = report.data.code;
  /** @type {Rows | undefined} */
  let rows;
  /** @type {number[]} */
  let ranking = [];
  /** @type {import("../scope.js").Scope} */
  let scope;

  const source = new Grid({
    id: "source",
    label: "Source",
    heading: headingRow([]),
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
    heading: headingRow([]),
    draw: (index) => rows?.instruction(index, store.state.line) ?? h("div"),
    pick: (instruction) =>
      store.adjust({ instruction, line: rows?.listing.instructions[instruction].line }),
  });

  /** The selected line's hottest instruction, or else its first, or -1. @param {State} state */
  function instructionOf(state) {
    const own = rows?.instructionsOf(state) ?? [];
    return own[hottest(own.map((at) => rows?.heats[at] ?? 0)) ?? 0] ?? -1;
  }

  /** @param {State} state */
  function onward(state) {
    if (state.instruction !== null) {
      const to = rows?.destination(state.instruction);
      if (!to || to.fn === null || to.instruction === state.instruction) return null;
      return to.instruction === null
        ? toCallee(report, state, to.fn)
        : { label: "Branch target", to };
    }
    const [call] = rows?.callsOf(state) ?? [];
    if (call?.samples > (rows?.costs.lines[state.line ?? -1]?.own ?? Infinity))
      return toCallee(report, state, call.callee);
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
    const options = embedded.map((row) =>
      h("option", {}, `${selfShare(row, scope.samples) || "0%"}  ${report.briefName(row.id)}`),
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
  const callees = calleeList(report, store);
  const nothing = h("div", { tabindex: -1 });

  /** @param {number} fn */
  function open(fn) {
    const listing = scope.listing(fn);
    rows = listing && report.hasCode(fn) ? new Rows(report, store, fn, listing) : undefined;
    ranking = rows ? linesByHeat(rows.listing, rows.heats).map(({ line }) => line) : [];
    panes.hidden = !rows;
    next.hidden = ranking.length < 2;
    picker.lastElementChild?.replaceChildren(report.briefName(fn));
    picker.selectedIndex = ids.includes(fn) ? ids.indexOf(fn) : ids.length;
    const numbers = [
      costText(report, scope, fn, rows?.costs),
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
      scope.lacksCode && tag("all profiles", "This profile's own line counts were left out to limit the page's size"),
    );
    fill(scale, ranking.length > 0 && legend("", "hottest"));
    const remarks = rows ? footnotes(report, store.state, rows) : [];
    fill(notes, ...remarks.map((text) => text && h("p", "footnote", visible(text))));
    const budget = `This page holds the code of ${counted(Object.keys(listings).length, "function")}, the hottest and their callers: its limit is ${count(mostFunctions)} functions and ${count(mostBytes / 1024)} KB of machine code. In a terminal, --code=NAME shows any function.`;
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
    const { columns } = rows.costs;
    const margin = columns.length * COST_CHARACTERS;
    source.setColumns([...columns, ...SOURCE_COLUMNS]);
    disassembly.setColumns([...columns, ...DISASSEMBLY_COLUMNS]);
    assign(source.element, {
      "--characters":
        largest(lines.map(({ text, depth }) => (text?.length ?? 0) + 2 * depth)) + margin + 9,
    });
    assign(disassembly.element, {
      "--characters": largest(instructions.map(({ operands }) => operands.length)) + margin + 33,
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
      panes.hidden = next.hidden = callees.element.hidden = true;
      for (const element of [title, scale, notes]) fill(element);
      return fill(nothing, empty("No code to show", NOTHING));
    }
    if (state.fn !== rows?.fn || isNarrowed) open(state.fn);
    callees.update(rows);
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
    element: h("div", "view code", toolbar, panes, callees.element, nothing, notes),
    get focus() {
      return focus();
    },
    update,
    onward,
    keys: { n: step(1), p: step(-1) },
  };
}
