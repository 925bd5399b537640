// What the code view says above and below a listing.

import { filterNotes } from "../doubts.js";
import { percent, range } from "../format.js";
import { isWhole, partName } from "../narrowing.js";

/** @import { Report } from "../report.js" */

/**
 * What a function costs by itself, and with what it calls.
 * @param {Report} report @param {import("../scope.js").Scope} scope @param {number} fn
 * @param {import("./costs.js").Costs} [costs] Those of its listing.
 */
export function costText(report, scope, fn, costs) {
  const row = scope.rowOf[fn];
  const [own, through] = [costs?.own ?? row?.self ?? 0, costs?.through.samples ?? 0];
  const kind = own > (row?.self ?? 0) + 1e-6 ? "including inlined code" : "self";
  const guess = row?.selfBounds ? ` (self is within ${range(row.selfBounds, scope.samples)})` : "";
  const text = own > 0 ? `${guess && "≈"}${report.quantity(own)} ${kind}${guess}` : "no samples";
  if (!row || through === 0) return text;
  const total = percent(own + through, scope.samples);
  const doubt = scope.confirms(row, own + through) ? "" : ` (${range(row, scope.samples)})`;
  return `${text}${own > 0 ? "" : " of its own"}; ${total}${doubt} with what it calls`;
}

/** @param {Report} report @param {import("../types.js").State} state @param {import("./listing.js").Rows} rows */
export function footnotes(report, state, { listing, costs }) {
  const scope = report.scope(state);
  const whole = isWhole(state) ? "the whole profile" : partName(report, state);
  const share = costs.own > 0 ? " Share is a percentage of this function's own samples." : "";
  return [
    ...listing.caveats,
    report.data.code.omitsSource && "Source text was left out with --no-source.",
    (scope.lacksCalls || scope.lacksCode) &&
      "This profile's totals for each call were left out to limit the page's size. Export the profile alone to see them.",
    costs.through.samples > 0 && `Total is a percentage of ${whole}, and includes the functions called there.${share}`,
    costs.hasEstimates &&
      `A total with a range is an estimate: a function's ${report.noun} is split among its call sites by call count. The true value lies in the range; --record measures it.`,
    costs.through.sharesCounter &&
      "≈ before a call count: the profiler counted neighbouring call sites together, so the count is split evenly among them.",
    listing.instructions.some((it) => it.sharesBin && it.samples > 0) &&
      "≈ before a share: one histogram bin covers several instructions, so its samples are split evenly among them.",
    report.data.flaw,
    ...filterNotes(report, scope),
  ];
}
