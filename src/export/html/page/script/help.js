// The dialog that lists the keys.

import { h } from "./dom.js";

const KEYS = [
  ["1 2 3 …", "Go to a view"],
  ["↑ ↓ ← →", "Move the selection; open and close call paths"],
  ["Shift ← →", "Shorten or lengthen the span of time"],
  ["Enter", "Open the selection in more detail, down to its code"],
  ["/", "Search"],
  ["Esc", "Clear the search, then the zoom, then the filters"],
  ["Space", "Zoom the flame graph or the timeline to the selection"],
  ["n p", "Go to the next or the previous hottest line"],
  ["u", "Invert the call paths"],
  ["t", "Switch between light and dark"],
  ["?", "Show this list"],
];

export function helpDialog() {
  const rows = KEYS.flatMap(([keys, meaning]) => [
    h("dt", {}, ...keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, meaning),
  ]);
  const top = h("form", { method: "dialog" }, h("h2", {}, "Keys"), h("button", {}, "Close"));
  return h("dialog", { "aria-label": "Keys" }, top, h("dl", "facts", ...rows));
}
