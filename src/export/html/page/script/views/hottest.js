// The summary's lists: the hottest functions, call path and lines.

import { h } from "../dom.js";
import { counted, range, visible } from "../format.js";
import { linesByHeat } from "../listings.js";
import { link, meter, tag } from "../parts.js";
import { selecting } from "../state.js";
import { highlight } from "../syntax.js";

/** @import { Child } from "../dom.js" */
/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { Bounds, Listing, Row, State } from "../types.js" */

const MOST_ROWS = 8;
const MOST_LINES = 5;
/** Of a path that is too long, so many steps stay at the root; the rest of the room is the leaf's. */
const FIRST_STEPS = 2;

/**
 * A guess is no headline, so an amount that has bounds shows only those.
 * @param {Report} report @param {Store} store @param {Partial<State>} to
 * @param {{self: number, total: number, bounds: Bounds | null}} amount @param {Child[]} cells
 */
function row(report, store, to, { self, total, bounds }, ...cells) {
  const whole = report.scope(store.state).samples;
  const figures = bounds
    ? [h("span", "range faint", range(bounds, whole))]
    : [meter(self, total, whole), h("span", "number faint", report.time(total))];
  return link(store, to, "row", ...cells, ...figures);
}

/** @param {Report} report @param {Store} store */
export function hotFunctions(report, store) {
  const rows = report.scope(store.state).rows.slice(0, MOST_ROWS);
  return rows
    .filter(({ self }) => self > 0)
    .map(({ id, self, selfBounds }) => {
      const name = h("span", "named", ...report.named(id));
      return row(
        report,
        store,
        { view: "functions", ...selecting(id) },
        { self, total: self, bounds: selfBounds },
        name,
      );
    });
}

/** The path ends where the profile leaves open which way has most time. @param {Report} report @param {Store} store */
export function hotPath(report, store) {
  const tree = report.tree({ ...store.state, up: false, root: null });
  const path = tree.hotPath();
  const doubtful = path.findIndex((node) => !tree.isSurelyHeaviest(node));
  const steps = doubtful < 0 ? path : path.slice(0, doubtful);
  const skipped = steps.length > MOST_ROWS ? steps.length - MOST_ROWS + 1 : 0;
  /** @param {number} depth @param {Child[]} children */
  const indented = (depth, ...children) =>
    h("span", { class: "named indented", "--depth": depth }, ...children);

  const shown = steps.toSpliced(FIRST_STEPS, skipped);
  /** @type {HTMLElement[]} */
  const rows = shown.map((node, at) => {
    const to = { view: "paths", up: false, ...selecting(tree.functionOf(node)), path: node.path };
    const name = indented(at + Number(skipped > 0 && at >= FIRST_STEPS), ...report.named(node.id));
    const bounds = tree.isCertain(node) ? null : node.bounds;
    return row(report, store, to, { self: node.self, total: node.samples, bounds }, name);
  });
  if (skipped > 0) {
    const gap = indented(FIRST_STEPS, `⋮ ${counted(skipped, "more call")}`);
    rows.splice(FIRST_STEPS, 0, h("div", "row faint", gap));
  }
  if (steps.length < path.length) {
    const to = { view: "paths", up: false, ...selecting(null) };
    const doubt = `${steps.length > 0 ? "From here on, no" : "No"} path is certain: the profile does not say how the ${report.noun} of a function divides among its callers. `;
    const estimate = link(store, to, "", "Call paths");
    rows.push(h("p", "faint", doubt, estimate, " has an estimate; --record measures the stacks."));
  }
  return rows;
}

/** Whether a line is not that of an inlined function with a row of its own. @param {Listing} listing @param {number} line */
function isOwn({ lines }, line) {
  const { depth } = lines[line];
  const start = lines.findLast((it, at) => at <= line && it.depth === depth && it.inlined);
  return depth === 0 || start?.inlined?.id === null;
}

/** All that is open of a function's self time may be of one line. @param {Row | undefined} row @param {number} samples */
function boundsOfLine(row, samples) {
  if (!row?.selfBounds) return null;
  const { least, most } = row.selfBounds;
  return { least: Math.max(0, samples + least - row.self), most: samples + most - row.self };
}

/** @param {Report} report @param {Store} store */
export function hotLines(report, store) {
  const scope = report.scope(store.state);
  /** @type {{id: number, line: number, samples: number}[]} */
  let hottest = [];
  for (const { id, self } of scope.rows) {
    // No line of this function or of a later one can have more than its self time.
    if (self <= (hottest[MOST_LINES - 1]?.samples ?? 0)) break;
    const listing = scope.listing(id);
    const lines = listing ? linesByHeat(listing) : [];
    const own = lines.filter(({ line }) => listing?.lines[line].place && isOwn(listing, line));
    hottest = [...hottest, ...own.map((it) => ({ id, ...it }))]
      .sort((a, b) => b.samples - a.samples)
      .slice(0, MOST_LINES);
  }
  return hottest.map(({ id, line, samples }) => {
    const { place = null, text } = scope.listing(id)?.lines[line] ?? {};
    const source = text ? highlight(visible(text.trim())) : [report.place(place)];
    const isStale = !!text && !!place && report.data.code.editedPaths.includes(place[0]);
    const hint = "The file is newer than the image, so this may not be the line that ran";
    return row(
      report,
      store,
      { view: "code", ...selecting(id), line },
      { self: samples, total: samples, bounds: boundsOfLine(scope.rowOf[id], samples) },
      h("span", "named", isStale && tag("edited", hint, "warning"), h("code", "clip", ...source)),
      h(
        "span",
        { class: "clip faint optional", title: report.fullName(id) },
        `${report.place(place)} in ${report.briefName(id)}`,
      ),
    );
  });
}
