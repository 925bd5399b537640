// Where the heat is in a function's listing.

/** @import { Listing } from "./types.js" */

/** The index of the first of the largest values, or null if all are 0. @param {number[]} values */
export function hottest(values) {
  const index = values.reduce((best, value, at) => (value > values[best] ? at : best), 0);
  return values[index] > 0 ? index : null;
}

/**
 * The lines with any heat, hottest first, by their own instructions.
 * @param {Listing} listing @param {number[]} [heats] For each instruction.
 */
export function linesByHeat({ lines, instructions }, heats = instructions.map((it) => it.samples)) {
  const own = lines.map((_, line) => ({ line, samples: 0 }));
  instructions.forEach(({ line }, at) => (own[line].samples += heats[at]));
  return own.filter(({ samples }) => samples > 0).sort((a, b) => b.samples - a.samples);
}

/**
 * The listing with the samples of a part of the profile.
 * @param {Listing} listing @param {Map<number, number>} samplesAt @returns {Listing}
 */
export function reheated(listing, samplesAt) {
  const instructions = listing.instructions.map((instruction) => {
    const parts = instruction.spots?.map(([spot, part]) => part * (samplesAt.get(spot) ?? 0));
    return { ...instruction, samples: parts?.reduce((a, b) => a + b, 0) ?? 0 };
  });
  const lines = listing.lines.map((line) => ({ ...line, samples: 0 }));
  for (const { line, samples } of instructions) lines[line].samples += samples;
  // A line also counts all that was inlined at it: the deeper lines that follow it.
  /** @type {number[]} */
  const below = [];
  for (const line of lines.toReversed()) {
    line.samples += below.splice(line.depth + 1).reduce((a, b) => a + b, 0);
    below[line.depth] = (below[line.depth] ?? 0) + line.samples;
  }
  return { ...listing, lines, instructions };
}
