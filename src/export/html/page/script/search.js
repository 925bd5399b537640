// How much time a search finds in the call paths.

import { ROUNDING, sum } from "./bounds.js";
import { largest } from "./dom.js";
import { count, counted, percent, range, tidy } from "./format.js";

/** @import { Scope } from "./scope.js" */
/** @import { Row } from "./types.js" */

/**
 * The time in or under some functions, with its bounds. One has its total. Several have what
 * `--focus` keeps of them, which is all of a cycle for the sake of any member.
 * @param {Scope} scope @param {Row[]} rows
 */
function timeUnder({ graph }, rows) {
  if (rows.length === 1) return { ...rows[0], samples: rows[0].total };
  const ids = new Set(rows.map(({ id }) => id));
  const cycles = new Set(rows.flatMap(({ cycle }) => cycle ?? []));
  const surely = graph.within((id) => ids.has(id));
  const maybe = cycles.size > 0 ? graph.within((id) => ids.has(id) || cycles.has(id)) : surely;
  const nodes = [...maybe.keys()].filter((node) => maybe[node] > 0);
  const certain = nodes.filter((node) => surely[node] > 1 - ROUNDING);
  const reached = sum(nodes, (node) => graph.ownBoundsAt(node).most);
  return {
    samples: tidy(sum(nodes, (node) => maybe[node] * graph.own[node])),
    least: sum(certain, (node) => graph.ownBoundsAt(node).least),
    // Stacks may lack what a function calls.
    most: Math.max(reached, largest(rows.map(({ most }) => most))),
  };
}

/** It counts all stacks, whether or not they are in sight. @param {import("./report.js").Report} report @param {Scope} scope @param {string} search */
export function searchResult(report, scope, search) {
  if (!search) return "";
  const [matches, isNamed] = [report.matcher(search), report.matcher(search, "name")];
  const found = scope.rows.filter(({ id, total }) => total > 0 && matches(id));
  if (found.length === 0) return `No function with ${report.cost} matches`;
  const time = timeUnder(scope, found);
  const doubt = scope.confirms(time, time.samples) ? "" : ` (${range(time, scope.samples)})`;
  const byPlace = found.filter(({ id }) => !isNamed(id)).length;
  const places = byPlace > 0 ? `, ${count(byPlace)} matched by file name` : "";
  const share = (doubt && "≈") + percent(time.samples, scope.samples) + doubt;
  return `${share} in or under ${counted(found.length, "function")}${places}`;
}
