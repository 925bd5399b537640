// Long names in little room. They come with their shorter forms, as the terminal would print them.

import { fill, h } from "./dom.js";
import { visible } from "./format.js";

/** @import { Named } from "./types.js" */

/** The name of each label that has shorter forms. @type {WeakMap<Element, Named>} */
const names = new WeakMap();

const resizes = new ResizeObserver((entries) => {
  // All are measured before any is changed, so that the page is laid out once.
  const rooms = entries.map(({ target }) => roomOf(target));
  entries.forEach(({ target }, at) => {
    const named = names.get(target);
    if (!named || !target.isConnected) resizes.unobserve(target);
    else if (rooms[at] >= 0) write(target.nextElementSibling, named, rooms[at] * named.name.length);
  });
});

/** The part of its whole name that a label has room for. NaN while it is hidden. @param {Element} ruler */
function roomOf(ruler) {
  const lines = Number(getComputedStyle(ruler).getPropertyValue("--filled-lines")) || 1;
  return (lines * ruler.clientWidth) / ruler.scrollWidth;
}

/** The longest form that fits in so many characters, or else the shortest. @param {Named} named @param {number} room */
export function within({ name, shorter = [] }, room) {
  return visible([name, ...shorter].find((it) => it.length <= room) ?? shorter.at(-1) ?? name);
}

/** All but the function's own word is faint. @param {Element | null} element @param {Named} named @param {number} room */
function write(element, named, room) {
  const [text, own] = [within(named, room), visible(named.own ?? "")];
  if (!element || element.textContent === text) return;
  const start = text.includes(`::${own}`)
    ? text.lastIndexOf(`::${own}`) + 2
    : text.lastIndexOf(own);
  if (!own || start < 0) return fill(element, text);
  const [before, after] = [text.slice(0, start), text.slice(start + own.length)];
  fill(
    element,
    before && h("span", "faint", before),
    h("span", "own", own),
    after && h("span", "faint", after),
  );
}

/**
 * Shows as much of a name as it has room for. Its ruler is as wide as the whole name would be, and
 * so tells how much of that fits.
 * @param {Named} named @param {string} [hint]
 */
export function label(named, hint = visible(named.name)) {
  const text = h("span", "words");
  write(text, named, Infinity);
  const ruler = named.shorter && h("span", { class: "whole", "data-name": visible(named.name) });
  if (ruler) {
    names.set(ruler, named);
    resizes.observe(ruler);
  }
  return h("span", { class: "label name", title: hint }, ruler, text);
}

/** Drops the words that all labels start or end with: of `gmon.out.PID` the PID stays. @param {string[]} labels */
export function distinctParts(labels) {
  const words = labels.map((text) => text.split(/(?<=[^\p{L}\p{N}])|(?=[^\p{L}\p{N}])/u));
  const spare = words.reduce((least, it) => Math.min(least, it.length), Infinity) - 1;
  const isShared = (/** @type {number} */ at) => words.every((it) => it.at(at) === words[0].at(at));
  let [head, tail] = [0, 0];
  while (head < spare && isShared(head)) head++;
  while (head + tail < spare && isShared(-1 - tail)) tail++;
  return words.map((it) => it.slice(head, it.length - tail).join(""));
}
