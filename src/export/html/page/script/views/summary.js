// What was measured, whether to trust it, and where the time went.

import { fill, h } from "../dom.js";
import { count, counted, percent, signed, visible } from "../format.js";
import { ESTIMATE, empty, label, link, meter, tag } from "../parts.js";
import { linesByHeat } from "../report.js";
import { selecting } from "../state.js";
import { highlight } from "../syntax.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { View } from "../types.js" */

const MOST_ROWS = 8;

/** @param {Report} report @param {Store} store @returns {View} */
export function summaryView(report, store) {
  const { data, whole } = report;
  const element = h("div", { class: "view summary", tabindex: -1 });
  /** @param {string} view @param {number} fn */
  const visit = (view, fn) => ({ view, profile: null, up: false, ...selecting(fn) });
  /** @param {number} id */
  const name = (id) => label(report.name(id), report.fullName(id));

  function hotFunctions() {
    const rows = whole.rows.slice(0, MOST_ROWS).filter((row) => row.self > 0);
    return rows.map(({ id, self }) =>
      link(
        store,
        visit("functions", id),
        "row",
        name(id),
        meter(self, self, whole.samples),
        h("span", "number faint", report.time(self)),
      ),
    );
  }

  function hotPath() {
    const tree = report.tree({ profile: null, up: false, root: null });
    return tree
      .hotPath()
      .slice(-MOST_ROWS)
      .map((node, depth) => {
        const to = { ...visit("paths", tree.functionOf(node)), path: node.path };
        const step = h("span", { class: "indented", "--depth": depth }, label(tree.name(node)));
        return link(
          store,
          to,
          "row",
          step,
          meter(node.self, node.samples, whole.samples),
          h("span", "number faint", report.time(node.samples)),
        );
      });
  }

  function hotLines() {
    const lines = Object.entries(data.code.listings).flatMap(([id, listing]) => {
      if (!listing) return [];
      return linesByHeat(listing)
        .slice(0, MOST_ROWS)
        .map((line) => ({ id: Number(id), line, ...listing.lines[line] }));
    });
    const hottest = lines.filter(({ place }) => place).sort((a, b) => b.samples - a.samples);
    return hottest
      .slice(0, 5)
      .map(({ id, line, place, text, samples }) =>
        link(
          store,
          { ...visit("code", id), line },
          "row",
          h("code", "clip", ...(text ? highlight(visible(text.trim())) : [report.name(id)])),
          h(
            "span",
            { class: "clip faint optional", title: report.fullName(id) },
            `${report.place(place)} in ${report.name(id)}`,
          ),
          meter(samples, samples, whole.samples),
          h("span", "number faint", report.time(samples)),
        ),
      );
  }

  function update() {
    const findings = data.findings.toSorted((a, b) => Number(b.isWarning) - Number(a.isWarning));
    const remarks = findings.map(({ code, isWarning, message }) =>
      h(
        "div",
        isWarning ? "finding warning" : "finding",
        h("div", "named", h("strong", {}, isWarning ? "Warning" : "Note"), tag(code)),
        h("p", {}, visible(message)),
      ),
    );
    const verdict = section(
      "findings",
      "Findings",
      "",
      remarks.length > 0
        ? remarks
        : [h("p", "faint", "None: no check found a reason to doubt these numbers.")],
    );
    const isUrgent = findings.some((finding) => finding.isWarning);
    const hot =
      whole.samples > 0
        ? [
            section("half", "Hottest functions", "self time", hotFunctions()),
            whole.edges.length > 0 &&
              section("half", "Hottest call path", "total time, estimated", hotPath(), ESTIMATE),
            section("lines", "Hottest lines", "of the embedded code that has lines", hotLines()),
          ]
        : [
            empty(
              "No time was sampled",
              whole.rows.length > 0
                ? "Functions and Call paths still show the calls that were counted."
                : "Nor were any calls counted.",
            ),
          ];
    fill(
      element,
      h(
        "div",
        "sheet",
        figures(report),
        isUrgent && verdict,
        ...hot,
        !isUrgent && verdict,
        about(report),
      ),
    );
  }
  return { element, focus: element, update };
}

/** Nothing, if it has no rows. @param {string} classes @param {string} title @param {string} aside @param {HTMLElement[]} rows @param {string} [hint] */
function section(classes, title, aside, rows, hint) {
  const heading = h(
    "header",
    {},
    h("h2", {}, title),
    h("span", { class: "faint", title: hint }, aside),
  );
  return rows.length > 0 && h("section", classes, heading, ...rows);
}

/** @param {Report} report */
function figures(report) {
  const { data, whole } = report;
  const calls = whole.rows.reduce((sum, row) => sum + (row.calls ?? 0), 0);
  const figures = [
    [data.isFiltered ? "Time after filters" : "Time sampled", report.time(whole.samples)],
    ["Samples", count(whole.samples)],
    [
      "Rate",
      data.unit === "seconds"
        ? `${count(data.rate)} Hz`
        : data.unit === "samples"
          ? "unknown"
          : count(data.rate),
    ],
    ["Functions", count(whole.rows.length)],
    ["Calls", count(calls)],
  ];
  if (data.diff) {
    const { growth, isBeyondNoise, before } = data.diff.whole;
    figures.push([
      "Against the base",
      isBeyondNoise ? signed(growth, (size) => percent(size, before ?? 0)) : "within noise",
    ]);
  }
  return h(
    "dl",
    "figures",
    ...figures.map(([term, value]) => h("div", {}, h("dt", "faint", term), h("dd", {}, value))),
  );
}

/** @param {Report} report */
function about({ data }) {
  const embedded = Object.keys(data.code.listings).length;
  const more = data.profiles.length - MOST_ROWS;
  const facts = [
    ["Image", `${data.image} (${data.machine})`],
    [
      "Profiles",
      data.profiles.slice(0, MOST_ROWS).join(", ") + (more > 0 ? ` and ${count(more)} more` : ""),
    ],
    [
      "Code",
      `Embedded for ${count(embedded)} of ${counted(data.functions.length, "function")}${data.code.omitsSource ? ", without source text" : ""}`,
    ],
    [
      "Made by",
      `rgprof ${data.version}, with precise attribution${data.isFiltered ? ", after --focus or --hide" : ""}`,
    ],
  ];
  const rows = facts.flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, visible(value))]);
  return section("", "About this report", "", [h("dl", "facts", ...rows)]);
}
