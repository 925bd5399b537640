// Through which calls the time went, as `model::sites` has it.

import { sum } from "./bounds.js";
import { tidy } from "./format.js";
import { ROOT } from "./graph.js";

/** @import { Graph } from "./graph.js" */
/** @import { Data, Outgoing, Through } from "./types.js" */

/** @param {Through[]} all @returns {Through} */
export function together(all) {
  return {
    samples: sum(all, (it) => it.samples),
    least: sum(all, (it) => it.least),
    most: sum(all, (it) => it.most),
    calls: all.some((it) => it.calls !== null) ? sum(all, (it) => it.calls ?? 0) : null,
    sharesCounter: all.some((it) => it.sharesCounter),
  };
}

/**
 * The calls in a part of a recording. In a recursion, a sample goes through the call of a
 * function's innermost frame alone, so that it counts once.
 * @param {Data} data @param {Graph} graph @param {number[]} sites For each link.
 */
export function outgoingOf({ functions }, graph, sites) {
  const { ids, callers, callees } = graph.data;
  const linkTo = new Uint32Array(ids.length);
  callees.forEach((callee, link) => (linkTo[callee] = link));
  const through = new Float64Array(callees.length);
  /** For each function, the latest leaf on whose stack it was met. */
  const metFrom = new Uint32Array(functions.length);
  for (let leaf = ROOT + 1; leaf < ids.length; leaf++) {
    if (graph.own[leaf] === 0) continue;
    let leftBy = -1;
    for (let node = leaf; node !== ROOT; node = callers[linkTo[node]]) {
      if (functions[ids[node]].kind === "inlined") continue;
      if (metFrom[ids[node]] !== leaf && leftBy >= 0) through[leftBy] += graph.own[leaf];
      metFrom[ids[node]] = leaf;
      leftBy = linkTo[node];
    }
  }
  const shown = [...sites.keys()].filter((link) => sites[link] >= 0 && through[link] > 0);
  const alike = Map.groupBy(shown, (link) => sites[link] * functions.length + ids[callees[link]]);
  return Array.from(alike.values(), (links) => {
    const samples = tidy(sum(links, (link) => through[link]));
    const [site, callee] = [sites[links[0]], ids[callees[links[0]]]];
    /** @type {Outgoing} */
    const outgoing = [site, callee, samples, samples, samples, null, false];
    return outgoing;
  });
}
