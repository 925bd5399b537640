// Just enough colouring of C, C++ and Rust to let the eye find its way.

import { h } from "./dom.js";

const KEYWORDS =
  `as auto bool break case catch char class const constexpr continue default delete do
  double else enum extern float fn for goto if impl in inline int let long loop match mut namespace
  new operator pub return short signed sizeof static struct switch template throw try typedef typename
  union unsafe unsigned use using virtual void volatile while`.split(/\s+/);

// Lines come without their neighbours, so a line that starts with `* ` passes for a comment's middle.
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*)?$)`,
    String.raw`(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)`,
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.join("|")})\b)`,
  ].join("|"),
  "g",
);

/** @param {string} line */
export function highlight(line) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let end = 0;
  for (const { 0: token, index, groups = {} } of line.matchAll(TOKEN)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    parts.push(line.slice(end, index), h("span", kind, token));
    end = index + token.length;
  }
  return [...parts, line.slice(end)];
}
