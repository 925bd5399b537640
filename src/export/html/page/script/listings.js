// Where the heat is in a function's listing.

/** @import { Listing } from "./types.js" */

/** The index of the first item with the most samples, or null if none has any. @param {{samples: number}[]} items */
export function hottest(items) {
  const index = items.reduce(
    (best, item, at) => (item.samples > items[best].samples ? at : best),
    0,
  );
  return items[index]?.samples > 0 ? index : null;
}

/** The sampled lines, hottest first, by their own instructions. @param {Listing} listing */
export function linesByHeat({ lines, instructions }) {
  const own = lines.map((_, line) => ({ line, samples: 0 }));
  for (const { line, samples } of instructions) own[line].samples += samples;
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
