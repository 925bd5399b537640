// What was measured, whether to trust it, and where the time went.

import { sum } from "../bounds.js";
import { fill, h } from "../dom.js";
import { filterNotes } from "../doubts.js";
import { count, counted, visible } from "../format.js";
import { gateBox } from "../gate.js";
import { isWhole, partName, partPicker } from "../narrowing.js";
import { empty, facts, findingBoxes, meter } from "../parts.js";
import { toFunction } from "../steps.js";
import { ofBase } from "./changes.js";
import { hotFunctions, hotLines, hotPath } from "./hottest.js";
import { fastMemory } from "./memory.js";
import { stackRows, taskRows } from "./tasks.js";

/** @import { Child } from "../dom.js" */
/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */

const MOST_PROFILES = 8;

/** @param {Report} report @param {Store} store @returns {View} */
export function summaryView(report, store) {
  const sheet = h("div", "sheet");
  const scroller = h("div", { class: "scroller", tabindex: -1 }, sheet);
  const picker = partPicker(report, store);
  const toolbar = h("div", "toolbar", picker.element);
  const ranking = report.data.fastMemory ? [fastMemory(report.data.fastMemory)] : [];
  const memory = section("memory", "Fast memory", "of the whole profile's busy time", ranking);

  /** @param {State} state */
  function hot(state) {
    const scope = report.scope(state);
    if (scope.samples === 0) {
      const advice = !isWhole(state)
        ? `There are no samples in ${partName(report, state)}.`
        : scope.rows.length > 0
          ? "Functions and Call paths still show the calls that were counted."
          : "No calls were counted either.";
      return [empty("Nothing was sampled", advice)];
    }
    const kind = report.hasStacks ? report.isMeasured && "measured" : "as far as it is certain";
    const [self, total] = [`self ${report.cost}`, `total ${report.cost}${kind ? `, ${kind}` : ""}`];
    return [
      section("half hottest", "Hottest functions", self, hotFunctions(report, store)),
      scope.hasPaths && section("half path", "Hottest call path", total, hotPath(report, store)),
      section("lines", "Hottest lines", "of the embedded code", hotLines(report, store)),
    ];
  }

  /** @param {State} state */
  function update(state) {
    picker.update(state);
    toolbar.hidden = picker.element.hidden;
    const findings = report.findings();
    // The checks were made of the whole. A part may be better or worse.
    const whole = isWhole(state)
      ? undefined
      : report.recording
        ? "the whole recording"
        : "all profiles together";
    const remarks =
      findings.length > 0
        ? findingBoxes(findings, whole)
        : [h("p", "faint", `None: the checks found no problem with ${whole ?? "these numbers"}.`)];
    const aside = whole ? `not narrowed to ${partName(report, state)}` : "";
    const verdict = section("findings", "Findings", aside, remarks);
    const isUrgent = findings.some((finding) => finding.isWarning);
    const body = isUrgent ? [verdict, ...hot(state)] : [...hot(state), verdict];
    fill(
      sheet,
      gateBox(report),
      load(report, state),
      figures(report, state),
      notes(report, state),
      ...body,
      states(report, state),
      ...kernel(report, state),
      memory,
      about(report),
    );
  }
  return {
    element: h("div", "view summary", toolbar, scroller),
    focus: scroller,
    update,
    onward: (state) => toFunction(report, state),
  };
}

/** Nothing, if it has no rows. @param {string} classes @param {string} title @param {string} aside @param {Child[]} rows */
function section(classes, title, aside, rows) {
  const heading = h("header", {}, h("h2", {}, title), h("span", "faint", aside));
  return rows.length > 0 && h("section", classes, heading, ...rows);
}

/** As `--by state`, if there is more than one. @param {Report} report @param {State} state */
function states(report, state) {
  const all = report.recording?.samplesByState(state) ?? [];
  const rows = all.map(([name, samples]) => {
    const share = meter(0, samples, report.scope(state).samples);
    return h(
      "div",
      "row",
      h("span", {}, name),
      share,
      h("span", "number faint", report.time(samples)),
    );
  });
  return section("states", "States", report.cost, all.length > 1 ? rows : []);
}

/** A chosen thread narrows these, but a span does not. @param {Report} report @param {State} state */
function kernel({ data: { tasks, stackUse } }, { thread, span }) {
  const caveat = span && ", not narrowed to the span";
  return [
    tasks && section("tasks", "Tasks", `in all ${tasks.length}${caveat}`, taskRows(tasks, thread)),
    stackUse &&
      section(
        "stacks",
        "Stacks",
        "in bytes, over the whole recording",
        stackRows(stackUse, thread),
      ),
  ];
}

/** How busy the cores were. The model says that only of the whole. @param {Report} report @param {State} state */
function load(report, state) {
  const lines = report.data.recording?.load ?? [];
  const caveat =
    !isWhole(state) && h("p", "faint", `Of the whole, not narrowed to ${partName(report, state)}:`);
  return lines.length > 0 && h("div", "load", caveat, ...lines.map((line) => h("p", {}, line)));
}

/** What the numbers leave out or hide. @param {Report} report @param {State} state */
function notes(report, state) {
  const events = report.data.recording?.otherEvents;
  const all = [
    events && `${capital(events)}.`,
    report.data.flaw,
    ...filterNotes(report, report.scope(state)),
  ];
  const lines = all.flatMap((note) => (note ? [h("p", {}, visible(note))] : []));
  return lines.length > 0 && h("div", "remarks faint", ...lines);
}

/** @param {string} text */
function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Report} report @param {State} state */
function figures(report, state) {
  const { data } = report;
  const scope = report.scope(state);
  const { samples, rows, bounds } = scope;
  const isEstimate = !scope.confirms(bounds, samples);
  /** @param {(samples: number) => string} write */
  const whole = (write) =>
    isEstimate ? `${write(bounds.least)} to ${write(bounds.most)}` : write(samples);
  const calls = sum(rows, (row) => row.calls ?? 0);
  const rate = data.unit === "seconds" ? `${count(data.rate)} Hz` : "unknown";
  const { recording } = report;
  const byThread = recording?.samplesByThread(state.span).all ?? [];
  const threads = byThread.filter((it, at) => it > 0 && recording?.threads[at].isThread).length;
  const amount = [whole((it) => report.quantity(it)), recording?.waitingIn(state)]
    .filter(Boolean)
    .join(" ");
  const change = data.diff?.whole;
  const figures = {
    [`${report.timeTitle} ${data.isFiltered ? "after filters" : "sampled"}`]:
      data.unit !== "samples" && amount,
    Samples: data.countsSamples && whole((it) => count(Math.round(it))),
    Rate: data.countsSamples && data.isTime && rate,
    Functions: count(rows.length),
    Threads: threads > 1 && state.thread === null && count(threads),
    Calls: !report.hasStacks && count(calls),
    "Against the baseline":
      !!change && isWhole(state) && (change.isBeyondNoise ? ofBase(change) : "within noise"),
  };
  const boxes = Object.entries(figures).map(
    ([term, value]) => value && h("div", {}, h("dt", "faint", term), h("dd", {}, value)),
  );
  return h("dl", "figures", ...boxes);
}

/** @param {Report} report */
function about({ data, hasStacks }) {
  const embedded = Object.keys(data.code.listings).length;
  const some = (/** @type {string[]} */ names) => {
    const more = names.length - MOST_PROFILES;
    const text = names.slice(0, MOST_PROFILES).join(", ");
    return visible(more > 0 ? `${text} and ${count(more)} more` : text);
  };
  const list = facts({
    Image: visible(data.modules[0] ?? "") + (data.machine ? ` (${data.machine})` : ""),
    Modules: data.modules.length > 1 && some(data.modules.slice(1)),
    Profiles: some(data.profiles),
    Base: data.diff && visible(data.diff.base),
    Stacks: hasStacks ? (data.flaw ?? "Measured") : "Estimated from the counts of calls",
    Code: `Embedded for ${count(embedded)} of ${counted(data.functions.length, "function")}${data.code.omitsSource ? ", without source text" : ""}`,
    "Made by": `rgprof ${data.version}, with precise attribution${data.isFiltered ? ", after filters" : ""}`,
  });
  return section("", "About this report", "", [list]);
}
