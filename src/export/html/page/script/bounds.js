// Sums and parts of the range in which the truth lies, as `stacks::bounds` has them.

/** @import { Bounds } from "./types.js" */

/** Below this fraction, a difference is rounding. */
export const ROUNDING = 1e-9;

/** @template T @param {T[]} items @param {(item: T) => number} value */
export function sum(items, value) {
  return items.reduce((sum, item) => sum + value(item), 0);
}

/** @param {number} samples @returns {Bounds} */
export function exactly(samples) {
  return { least: samples, most: samples };
}

/** @param {Bounds[]} all @returns {Bounds} */
export function total(all) {
  return { least: sum(all, (it) => it.least), most: sum(all, (it) => it.most) };
}

/** @param {Bounds} bounds @param {number} limit @returns {Bounds} */
export function atMost({ least, most }, limit) {
  return { least: Math.min(least, limit), most: Math.min(most, limit) };
}

/** A path is sure of a node's time only if no other path leads there. @param {Bounds} bounds @param {number} fraction */
export function ofFraction(bounds, fraction) {
  return fraction > 1 - ROUNDING ? bounds : { least: 0, most: bounds.most };
}
