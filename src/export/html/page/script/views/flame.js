// Call paths as stacked frames, each as wide as its time.

import { sum } from "../bounds.js";
import { assign, button, fill, h, largest, onKeys } from "../dom.js";
import { doubts } from "../doubts.js";
import { count, counted, percent, range } from "../format.js";
import { label } from "../names.js";
import { partPicker } from "../narrowing.js";
import { directionSwitch, empty, heated, legend, searchBox } from "../parts.js";
import { searchResult } from "../search.js";
import { toFunction } from "../steps.js";

/** @import { Report } from "../report.js" */
/** @import { Store } from "../state.js" */
/** @import { State, View } from "../types.js" */
/** @import { PathNode, Tree } from "../tree.js" */
/** @typedef {{node: PathNode, left: number, width: number, element: HTMLElement}} Frame */

const NARROWEST_PIXELS = 2;
const NARROWEST_LABEL_PIXELS = 28;
const MOST_FRAMES = 4000;

/** @param {Report} report @param {Store} store @returns {View} */
export function flameView(report, store) {
  /** @type {Tree} */
  let tree;
  let layoutKey = "";
  let searched = "";
  /** Level by level, from the left. @type {Frame[]} */
  let frames = [];
  /** @type {Frame | undefined} */
  let selected;

  const canvas = h("div", {
    class: "frames",
    role: "tree",
    tabindex: 0,
    "aria-label": "Flame graph",
  });
  const scroller = h("div", "scroller", canvas);
  const readout = h("div", "readout");
  const status = h("span", { class: "faint", role: "status" });
  const limit = h("p", "limit");
  const scale = h("span", "aside");
  const nothing = empty("Nothing to draw", "A flame graph needs samples, and there are none here.");

  /** @param {PathNode} node */
  const selection = (node) => ({
    fn: tree.functionOf(node),
    path: node.path,
    line: null,
    instruction: null,
  });
  /** @param {PathNode} node */
  function numbers(node) {
    const whole = tree.scope.samples;
    const doubt = tree.isCertain(node) ? "" : ` (a guess within ${range(node.bounds, whole)})`;
    const self = doubt ? "" : ` · self ${percent(node.self, whole) || "0%"}`;
    return `${percent(node.samples, whole)}${doubt} · ${report.quantity(node.samples)}${self}`;
  }
  /** @param {Frame | undefined} frame */
  const describe = (frame) =>
    fill(
      readout,
      ...(frame
        ? [...report.named(frame.node.id), h("span", "number clip", numbers(frame.node))]
        : [h("span", "faint clip", "Click a frame to zoom to it.")]),
    );

  /** @param {PathNode} node @param {number} left @param {number} width @param {number} pixels */
  function addFrame(node, left, width, pixels) {
    const hasRoom = width * pixels >= NARROWEST_LABEL_PIXELS;
    const element = h(
      "div",
      {
        id: `frame-${frames.length}`,
        class: `frame ${report.kind(node.id)}`,
        role: "treeitem",
        "aria-level": node.depth + 1,
        "aria-label": `${report.name(node.id)}, ${numbers(node)}`,
        "--left": left,
        "--width": width,
        "--depth": node.depth,
      },
      hasRoom && frameLabel(report, node.id),
      width * pixels > 200 && h("span", "number", tree.share(node)),
    );
    const frame = { node, left, width, element };
    element.addEventListener("click", () => store.go({ ...selection(node), zoom: node.path }));
    element.addEventListener("pointerenter", () => describe(frame));
    frames.push(frame);
  }

  /** @param {PathNode | undefined} zoom @param {number} pixels */
  function layOut(zoom, pixels) {
    const span = zoom?.samples || tree.scope.samples;
    const above = [];
    for (let node = zoom?.parent; node; node = node.parent) above.push(node);
    /** @type {HTMLElement[]} */
    const remainders = [];
    /** Whether the limit on frames has left any out. */
    let isCut = false;
    /** @param {PathNode[]} nodes @param {number} left */
    const place = (nodes, left) => {
      for (const [at, node] of nodes.entries()) {
        const width = node.samples / span;
        const isWide = width * pixels >= NARROWEST_PIXELS;
        if (!isWide || frames.length - above.length >= MOST_FRAMES) {
          isCut ||= isWide;
          const rest = nodes.slice(at).filter(({ samples }) => samples > 0);
          const restWidth = sum(rest, ({ samples }) => samples / span);
          if (restWidth * pixels >= NARROWEST_PIXELS)
            remainders.push(remainder(rest, left, restWidth));
          return;
        }
        addFrame(node, left, width, pixels);
        left += width;
      }
    };
    frames = [];
    for (const node of above.reverse()) addFrame(node, 0, 1, pixels);
    place(zoom ? [zoom] : tree.roots, 0);
    for (let at = above.length; at < frames.length; at++)
      place(tree.children(frames[at].node), frames[at].left);

    const hottest = largest(frames.map(({ node }) => node.self));
    for (const { element, node } of frames) heated(element, node.self, hottest);
    fill(scale, legend(`Self ${report.cost}`, percent(hottest, tree.scope.samples)));
    assign(canvas, { "--depth": (frames.at(-1)?.node.depth ?? 0) + 1 });
    fill(
      limit,
      isCut &&
        `Only the first ${count(MOST_FRAMES)} frames are drawn. Click one to zoom to it, and see what is below.`,
    );
    fill(canvas, ...frames.map((frame) => frame.element), ...remainders);
  }

  /** Dims what does not match. @param {string} text */
  function markMatches(text) {
    const matches = report.matcher(text);
    for (const { node, element } of frames) {
      element.classList.toggle("dimmed", text !== "" && !matches(node.id));
      element.classList.toggle("match", text !== "" && matches(node.id));
    }
  }

  /** @param {(from: Frame) => Frame | undefined} find */
  const move = (find) => () => {
    const frame = selected ? find(selected) : frames[0];
    if (frame) store.adjust(selection(frame.node));
  };
  /** @param {number} by */
  const sideways = (by) =>
    move((from) =>
      [frames[frames.indexOf(from) + by]].find((it) => it?.node.depth === from.node.depth),
    );
  onKeys(canvas, {
    ArrowUp: move((from) => frames.find(({ node }) => node === from.node.parent)),
    ArrowDown: move((from) => frames.find(({ node }) => node.parent === from.node)),
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    " ": () => store.go({ zoom: selected?.node.path ?? "" }),
  });
  canvas.addEventListener("pointerleave", () => describe(selected));
  new ResizeObserver(
    () => store.state.view === "flame" && requestAnimationFrame(() => update(store.state)),
  ).observe(scroller);

  const search = searchBox(store, () => canvas.focus());
  const direction = directionSwitch(store);
  const picker = partPicker(report, store);
  const reset = button("Zoom out", () => store.go({ zoom: "" }));

  /** @param {State} state */
  function update(state) {
    const before = tree;
    tree = report.tree({ ...state, root: null });
    nothing.hidden = tree.scope.samples > 0;
    scroller.hidden = !nothing.hidden;
    fill(footer, doubts(report, tree.scope));
    const layout = [state.zoom, canvas.clientWidth].join();
    if (tree !== before || layout !== layoutKey) layOut(tree.find(state.zoom), canvas.clientWidth);
    layoutKey = layout;
    if (tree !== before || state.search !== searched)
      fill(status, searchResult(report, tree.scope, state.search));
    searched = state.search;

    const node = tree.selected(state);
    selected?.element.removeAttribute("aria-selected");
    selected = frames.find((frame) => frame.node === node);
    selected?.element.setAttribute("aria-selected", "true");
    assign(canvas, { "aria-activedescendant": selected?.element.id });
    selected?.element.scrollIntoView({ block: "nearest" });
    describe(selected);
    markMatches((search.value = state.search));
    direction.update(state);
    picker.update(state);
    reset.hidden = !state.zoom;
  }
  const toolbar = h(
    "div",
    "toolbar",
    search,
    direction.element,
    picker.element,
    reset,
    status,
    scale,
  );
  const footer = h("div", "notes");
  return {
    element: h("div", "view flame", toolbar, limit, readout, scroller, nothing, footer),
    focus: canvas,
    update,
    onward: (state) => toFunction(report, state),
    keys: { u: direction.toggle },
  };
}

/** Stands for siblings that are too narrow or too many to draw. @param {PathNode[]} nodes @param {number} left @param {number} width */
function remainder(nodes, left, width) {
  const title = counted(nodes.length, "more frame");
  const place = { "--left": left, "--width": width, "--depth": nodes[0].depth };
  return h(
    "div",
    { class: "frame remainder", title, "aria-hidden": true, ...place },
    width > 0.1 && h("span", "clip", title),
  );
}

/** A frame has one line, so the narrowest show their function's own word alone. @param {Report} report @param {number} id */
function frameLabel(report, id) {
  const { name = report.name(id), own, shorter = [] } = report.data.functions[id] ?? {};
  return label({ name, own, shorter: own ? [...shorter, own] : undefined }, "");
}
