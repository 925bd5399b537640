// Zoom, search and keys for the flame graph, which is complete as a picture without them.

/**
 * @typedef {object} Frame
 * @property {SVGSVGElement} element
 * @property {string} name
 * @property {number} start The samples to its left.
 * @property {number} samples
 * @property {number} depth
 * @property {Frame | undefined} parent
 */

/** In pixels: a narrower frame has no room for a word. */
const NARROWEST_LABEL = 24;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`${selector} is missing`);
  return element;
}

const picture = find(":root", SVGSVGElement);
const header = find("#header", SVGGElement);
const graph = find("#graph", SVGSVGElement);
const statusLine = find("#status", SVGTextElement);
const searchBox = find("#search", HTMLInputElement);
const matchedShare = find("#matched", HTMLOutputElement);
const resetButton = find("#reset", HTMLButtonElement);

/** Callers come before their callees, and each row runs from left to right. */
const allFrames = readFrames();
const byElement = new Map(allFrames.map((frame) => [frame.element, frame]));
const whole = allFrames[0];
let zoomed = whole;
let current = whole;

/** @returns {Frame[]} */
function readFrames() {
  /** @type {Frame[]} */
  const path = [];
  return Array.from(graph.querySelectorAll("svg"), (element) => {
    const depth = Number(element.dataset.depth);
    path[depth] = {
      element,
      name: element.querySelector("text")?.textContent ?? "",
      start: Number(element.dataset.start),
      samples: Number(element.dataset.samples),
      depth,
      parent: path[depth - 1],
    };
    return path[depth];
  });
}

/** @param {Frame} frame */
function isShown(frame) {
  return !frame.element.classList.contains("outside");
}

/** @param {Frame} frame */
function isMatch(frame) {
  return frame.element.classList.contains("match");
}

/**
 * Gives `target` and its callers the full width.
 * @param {Frame} target
 */
function zoom(target) {
  zoomed = target;
  const above = new Set();
  for (let frame = target.parent; frame; frame = frame.parent) above.add(frame);
  const within = new Set([target]);
  for (const frame of allFrames) {
    if (frame.parent && within.has(frame.parent)) within.add(frame);
    const { element } = frame;
    const isBelow = within.has(frame) && frame !== target;
    const left = isBelow ? (frame.start - target.start) / target.samples : 0;
    const width = isBelow ? frame.samples / target.samples : 1;
    element.classList.toggle("above", above.has(frame));
    element.classList.toggle("outside", !above.has(frame) && !within.has(frame));
    element.classList.toggle("narrow", width * innerWidth < NARROWEST_LABEL);
    element.setAttribute("x", `${100 * left}%`);
    element.setAttribute("width", `${100 * width}%`);
  }
  resetButton.disabled = target === whole;
  if (!isShown(current)) makeCurrent(target);
}

/**
 * Makes `frame` the graph's one stop for the Tab key.
 * @param {Frame} frame
 */
function makeCurrent(frame) {
  current.element.removeAttribute("tabindex");
  frame.element.setAttribute("tabindex", "0");
  current = frame;
}

/** @param {Frame | undefined} frame */
function moveTo(frame) {
  if (!frame) return;
  if (!isShown(frame)) zoom(whole);
  makeCurrent(frame);
  frame.element.focus();
  const covered = header.getBoundingClientRect().bottom - frame.element.getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, -covered);
  describe(frame);
}

/** @param {Frame} frame */
function describe(frame) {
  statusLine.textContent = frame.element.querySelector("title")?.textContent ?? "";
}

/**
 * Names such as `operator[]` and `f(int)` are found as typed, whatever they mean as patterns.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function matcher(query) {
  /** @param {string} name */
  const contains = (name) => name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = new RegExp(query, "i");
    return (name) => contains(name) || pattern.test(name);
  } catch {
    return contains;
  }
}

function search() {
  const matches = matcher(searchBox.value);
  const counted = new Set();
  let samples = 0;
  for (const frame of allFrames) {
    const isFound = searchBox.value !== "" && frame !== whole && matches(frame.name);
    frame.element.classList.toggle("match", isFound);
    // A match below another is part of that one's time.
    if (isFound && !counted.has(frame.parent)) samples += frame.samples;
    if (isFound || counted.has(frame.parent)) counted.add(frame);
  }
  const found = counted.size ? `${((100 * samples) / whole.samples).toFixed(1)}% matched` : "no match";
  matchedShare.value = searchBox.value === "" ? "" : found;
}

/**
 * The first frame that passes `test`, going from the current one in `direction`.
 * @param {1 | -1} direction
 * @param {(frame: Frame) => boolean} test
 * @param {boolean} [wraps]
 */
function nearest(direction, test, wraps = false) {
  const ordered = direction === 1 ? allFrames : allFrames.toReversed();
  return ordered.slice(ordered.indexOf(current) + 1).find(test) ?? (wraps ? ordered.find(test) : undefined);
}

/** @param {Frame} frame */
function isInRow(frame) {
  return frame.depth === current.depth && isShown(frame);
}

function reset() {
  if (zoomed === whole) searchBox.value = "";
  zoom(whole);
  search();
}

/** @type {Record<string, (() => void) | undefined>} */
const keys = {
  ArrowUp: () => moveTo(current.parent),
  ArrowDown: () => moveTo(nearest(1, (frame) => frame.parent === current && isShown(frame))),
  ArrowLeft: () => moveTo(nearest(-1, isInRow)),
  ArrowRight: () => moveTo(nearest(1, isInRow)),
  Enter: () => zoom(current),
  Backspace: () => zoom(zoomed.parent ?? whole),
  Escape: reset,
  "/": () => {
    searchBox.focus();
    searchBox.select();
  },
  n: () => moveTo(nearest(1, isMatch, true)),
  N: () => moveTo(nearest(-1, isMatch, true)),
};

/** @type {typeof keys} */
const searchKeys = {
  Enter: keys.n,
  Escape: () => {
    searchBox.value = "";
    search();
    moveTo(current);
  },
};

/** @param {Event} event */
function frameAt({ target }) {
  const element = target instanceof Element && target.closest("svg");
  return element ? byElement.get(element) : undefined;
}

document.addEventListener("keydown", (event) => {
  const action = (event.target === searchBox ? searchKeys : keys)[event.key];
  const pressesButton = event.target === resetButton && event.key === "Enter";
  if (!action || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
graph.addEventListener("click", (event) => {
  const frame = frameAt(event);
  if (frame) zoom(frame);
  moveTo(frame);
});
graph.addEventListener("pointerover", (event) => describe(frameAt(event) ?? current));
graph.addEventListener("pointerleave", () => describe(current));
searchBox.addEventListener("input", search);
resetButton.addEventListener("click", () => zoom(whole));
addEventListener("resize", () => zoom(zoomed));
addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));

picture.classList.add("live");
picture.setAttribute("width", "100%");
makeCurrent(whole);
zoom(whole);
