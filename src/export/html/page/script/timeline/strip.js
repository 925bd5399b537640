// A row of values as a drawing that stretches to any width, and takes its colours from the theme.

import { assign, largest } from "../dom.js";
import { ratio } from "../format.js";
import { heat } from "../parts.js";

const SHADES = 16;

/** @param {"svg" | "path"} tag @param {import("../dom.js").Attributes} attributes */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  assign(element, attributes);
  return element;
}

/** One unit wide for each value, and one high. @param {number} length @param {SVGElement[]} paths */
function drawing(length, paths) {
  const attributes = { viewBox: `0 0 ${length} 1`, preserveAspectRatio: "none" };
  const element = shape("svg", { ...attributes, "aria-hidden": true });
  element.append(...paths);
  return element;
}

/** @param {number[]} values @param {number} most @param {string} [classes] */
function shades(values, most, classes) {
  const outlines = Array.from({ length: SHADES + 1 }, () => "");
  values.forEach((value, at) => {
    outlines[Math.ceil(heat(value, most) * SHADES)] += `M${at} 0h1v1h-1z`;
  });
  return outlines.flatMap((d, shade) =>
    d && shade > 0 ? [shape("path", { d, class: classes, "fill-opacity": shade / SHADES })] : [],
  );
}

/**
 * @param {number[]} values @param {number} most The value of the deepest shade.
 * @param {number[]} [waiting] It is drawn in grey, under the values.
 */
export function heatStrip(values, most, waiting = []) {
  return drawing(values.length, [...shades(waiting, most, "waiting"), ...shades(values, most)]);
}

/** @param {number[]} values @param {number} gap The part of each bar's width that stays empty. */
export function barStrip(values, gap) {
  const most = largest(values);
  const bars = values.map((value, at) => {
    const height = ratio(value, most).toFixed(3);
    return `M${at + gap / 2} 1v-${height}h${1 - gap}v${height}z`;
  });
  return drawing(values.length, [shape("path", { d: bars.join("") })]);
}
