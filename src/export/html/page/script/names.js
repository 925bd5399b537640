// Long names in little room: which of their words must stay in sight.

import { h } from "./dom.js";

/** @typedef {[start: number, end: number]} Range */

const BRACKET = /::(?!<)|->|\boperator(?:\(\)|[^\w( ]*)|[<([{>)\]}]/g;
const WORD = /[\p{L}\p{N}_]/u;
/** Of a word that tells two names apart, so much stays on either side of the difference. */
const CONTEXT = 12;

/** The function's own word, without its scope and its arguments. @param {string} name @returns {Range} */
function leafOf(name) {
  let [depth, start, end] = [0, 0, name.length];
  for (const { 0: token, index } of name.matchAll(BRACKET)) {
    if (token === "::" && depth === 0) [start, end] = [index + 2, name.length];
    if (token.length > 1) continue;
    if (depth === 0 && index > start) end = Math.min(end, index);
    depth += "<([{".includes(token) ? 1 : -1;
  }
  return [start, end];
}

/** The word of `name` at which it parts from `other`. @param {string} name @param {string} other @returns {Range} */
function difference(name, other) {
  let at = 0;
  while (at < name.length && name[at] === other[at]) at++;
  let [start, end] = [at, Math.min(at + 1, name.length)];
  while (start > at - CONTEXT && WORD.test(name[start - 1] ?? "")) start--;
  while (end < at + CONTEXT && WORD.test(name[end] ?? "")) end++;
  return [start, end];
}

/** Knows which names share their own word, as the instances of a template do. */
export class Namesakes {
  /** @type {Map<string, string[]>} */
  #byLeaf = new Map();
  #sorted = new WeakSet();

  /** @param {string[]} names */
  constructor(names) {
    for (const name of new Set(names)) {
      const leaf = name.slice(...leafOf(name));
      if (!this.#byLeaf.get(leaf)?.push(name)) this.#byLeaf.set(leaf, [name]);
    }
  }

  /** The words that tell a name from those most like it. @param {string} name */
  differences(name) {
    const group = this.#byLeaf.get(name.slice(...leafOf(name))) ?? [];
    if (!this.#sorted.has(group)) this.#sorted.add(group.sort());
    const at = group.indexOf(name);
    return [group[at - 1], group[at + 1]].flatMap((it) => (it ? [difference(name, it)] : []));
  }
}

/**
 * A name that gives up its arguments first, then its scope, then the `telling` words, and last its own.
 * @param {string} name @param {string} [hint] @param {Range[]} [telling]
 */
export function label(name, hint = name, telling = []) {
  const leaf = leafOf(name);
  const cuts = [...new Set([0, ...leaf, ...telling.flat(), name.length])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const start = cuts[at];
    const holds = (/** @type {Range} */ [from, to]) => from <= start && end <= to;
    const slack = start < leaf[0] ? "scope" : "tail";
    const role = holds(leaf)
      ? "leaf"
      : end - start < 3
        ? "joint"
        : telling.some(holds)
          ? "kept"
          : slack;
    return h("span", role, name.slice(start, end));
  });
  return h("span", { class: "label name", title: hint }, ...parts);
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
